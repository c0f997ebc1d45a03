"""Removing unknowns one at a time, in ways that keep the set of the target's values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, permutations
from typing import Generic, TypeVar

from jeffsym.identification.sets.monotone import at_ends, slope
from jeffsym.identification.sets.projection import is_polyhedral, polyhedron_projected, projected
from jeffsym.identification.sets.ring import (
    Factor,
    Ratio,
    StuckError,
    cancelled,
    coefficients,
    degree,
    echelon,
    ratio_at,
    remainder,
    substituted,
)
from jeffsym.identification.sets.system import (
    ANY,
    NEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    System,
    raised,
    times,
)
from jeffsym.timing import checkpoint

Answer = TypeVar("Answer")
Move = Callable[[], list[System]]

_ALTERNATIVES = 5


@dataclass
class Search(Generic[Answer]):
    """Simplifies systems until `finish` can answer for each, trying another order when stuck."""

    finish: Callable[[System], list[Answer] | None]
    patience: int = 6000
    """How many more systems may be visited."""
    _stuck: set[tuple[object, ...]] = field(default_factory=set)

    def answers(self, system: System) -> list[Answer]:
        checkpoint()
        self.patience -= 1
        pruned = system.pruned()
        if pruned is None:
            return []
        key = (frozenset(pruned.signs.items()), pruned.sides, *map(str, pruned.target))
        if self.patience < 0 or key in self._stuck:
            raise StuckError
        self._stuck.add(key)
        found = self._attempted(pruned)
        self._stuck.remove(key)
        return found

    def _attempted(self, system: System) -> list[Answer]:
        finished = self.finish(system)
        if finished is not None:
            return finished
        for move in islice(_moves(system), _ALTERNATIVES):
            try:
                return [answer for part in move() for answer in self.answers(part)]
            except StuckError:
                if self.patience < 0:
                    break
        raise StuckError


def _moves(system: System) -> Iterator[Move]:
    """What can be done, the most promising first."""
    equations, aimed_at = system.equations, system.aimed_at
    for equation in equations:
        if corner := system.cornered(equation):
            yield partial(system.without([equation]).where, *corner)
            return
    solvable = [(f, x) for f in equations for x in f.unknowns if f.degrees[x] == 1]
    for equation, x in sorted(solvable, key=lambda pair: _cost_of_solving(system, *pair)):
        yield partial(solved, system, equation, x)
    if solvable:
        return
    for low, high in permutations(equations, 2):
        for x in low.unknowns:
            if low.degrees[x] <= high.degrees[x]:
                yield partial(_reduced, system, high, low, x)
    others = [x for x in system.unknowns if x not in aimed_at]
    sheared = _sheared(system) if len(aimed_at) > 1 else None
    if not equations and len(system.unknowns) > 2:
        if sheared and is_polyhedral(system, system.unknowns):
            yield sheared
        elif len(others) > 1 and is_polyhedral(system, others):
            yield partial(polyhedron_projected, system, others)
    costs = {x: _cost_of_projecting(system, x) for x in system.unknowns}
    order = sorted(system.unknowns, key=lambda x: costs[x])
    yield from (partial(projected, system, x) for x in order if x in others and costs[x][0] < 2)
    loose = [x for x in order if x in aimed_at and not any(f.degrees[x] for f in equations)]
    if len(aimed_at) > 1:
        steady = (x for x in loose if costs[x][:2] == (1, 0) and slope(system, x))
        fractional = bool(system.ring.unknowns(system.target[1]))
        yield from islice((partial(at_ends, system, x, fractional) for x in steady), 2)
        straight = [x for x in order if max(degree(part, x) for part in system.target) == 1]
        yield from (partial(_made_target, system, x) for x in straight[:2])
        if sheared:
            yield sheared
        yield from (partial(at_ends, system, x, True) for x in loose[:2])
    yield from (partial(projected, system, x) for x in order if x in others and costs[x][0] >= 2)
    if aimed_at and len(system.unknowns) > 1 and system.target[0] not in system.ring.gens:
        yield partial(_named_target, system)


def _cost_of_solving(system: System, equation: Factor, x: int) -> tuple[int, ...]:
    lead = equation.poly.derivative(x)
    varying = len(system.ring.unknowns(lead))
    shared, curved = len(equation.unknowns) > 1, max(equation.degrees[: system.ring.size]) > 1
    sizes = varying, len(lead), len(equation.poly)
    return shared, varying > 0, curved, system.aimed_at == (x,), *sizes


def _cost_of_projecting(system: System, x: int) -> tuple[int, ...]:
    held = system.holding(x)
    leads = [factor.poly.derivative(x) for factor in held]
    # A lead without unknowns vanishes only for special shares, which make no case of their own.
    signs = [system.possible(p) & (ANY if system.ring.unknowns(p) else NONZERO) for p in leads]
    unsettled = sum(each not in (NEGATIVE, POSITIVE) for each in signs)
    return max((factor.degrees[x] for factor in held), default=0), unsettled, len(held)


def _put(system: System, x: int, value: Ratio) -> list[System]:
    """Put a value in for x, where its denominator is not zero. It may use x as a new name."""
    held = system.holding(x)
    top, bottom = ratio_at(system.target, x, value)
    results = []
    for sign in (POSITIVE, NEGATIVE):
        for base in system.without(held).where((value[1], sign)):
            conditions = [
                (substituted(f.poly, x, value), times(signs, raised(sign, f.degrees[x])))
                for f, signs in held.items()
            ]
            parts = base.where(*conditions, (bottom, NONZERO))
            results += [replace(part, target=cancelled(top, bottom)) for part in parts]
    return results


def solved(system: System, equation: Factor, x: int) -> list[System]:
    """Solve lead · x + offset = 0 for x, or else both parts vanish."""
    offset, lead = coefficients(equation.poly, x)
    rest = system.without([equation])
    return _put(rest, x, (-offset, lead)) + rest.where((lead, ZERO), (offset, ZERO))


def _reduced(system: System, high: Factor, low: Factor, x: int) -> list[System]:
    """One step of Euclid's algorithm on two equations."""
    lead = coefficients(low.poly, x)[-1]
    tail = low.poly - lead * system.ring.gens[x] ** low.degrees[x]
    lowered = system.without([high]).where(
        (lead, NONZERO), (remainder(high.poly, low.poly, x), ZERO)
    )
    return lowered + system.without([low]).where((lead, ZERO), (tail, ZERO))


def _made_target(system: System, x: int) -> list[System]:
    """Let the target take the place of x, where it is a one-to-one function of x."""
    (top0, top1), (bottom0, bottom1) = (coefficients(part, x, 1) for part in system.target)
    gen, change = system.ring.gens[x], top1 * bottom0 - top0 * bottom1
    value = (gen * bottom0 - top0, top1 - gen * bottom1)
    moving = [part for base in system.where((change, NONZERO)) for part in _put(base, x, value)]
    return [replace(part, renamed=True) for part in moving] + system.where((change, ZERO))


def _named_target(system: System) -> list[System]:
    """Tie the spare unknown, which is the last, to the target by an equation."""
    spare = system.ring.size - 1
    if spare in system.unknowns:
        raise StuckError
    gen, (top, bottom) = system.ring.gens[spare], system.target
    named = replace(system, target=(gen, system.ring.one), renamed=True)
    return named.where((gen * bottom - top, ZERO))


def _sheared(system: System) -> Move | None:
    """A linear change of unknowns after which fewer of them are in the target."""
    aimed_at, ring = system.aimed_at, system.ring
    rows = []
    for part in system.target:
        slopes = [part.derivative(x) for x in aimed_at]
        monomials = sorted({m for each in slopes for m in each.monoms()})
        rows += [[each[m] for each in slopes] for m in monomials]
    forms = echelon(rows)
    if len(forms) == len(aimed_at):
        return None
    images = list(ring.gens)
    for form in forms:
        (pivot, _), *others = [(x, k) for x, k in zip(aimed_at, form, strict=True) if k]
        images[pivot] -= sum(k * ring.gens[x] for x, k in others)

    def move() -> list[System]:
        top, bottom = (part.compose(*images) for part in system.target)
        conditions = [(f.poly.compose(*images), signs) for f, signs in system.signs.items()]
        return replace(system, target=(top, bottom), signs={}, renamed=True).where(*conditions)

    return move
