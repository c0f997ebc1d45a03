"""The conditional priors within a reference prior, and their limits as compact sets grow.

An improper conditional has its mass ever nearer to the ends where it diverges. A normalizing
constant or a mean is then that of the leading terms there. If those ends disagree, the limit
depends on how fast each is approached, and none is given.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import sympy as sp

from jeffsym.calculus.asymptotics import leading_term, limit
from jeffsym.calculus.convergence import Verdict, converges
from jeffsym.calculus.integration import integrate
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.tidy import tidy
from jeffsym.errors import UndecidedError
from jeffsym.notation.names import listed
from jeffsym.priors.groups import kernel_in
from jeffsym.report.text import plain
from jeffsym.steps import Expected, Step, equation, step


@dataclass(frozen=True)
class Conditional:
    """kernel / mass is the prior of `over`, up to a factor that is free of all parameters."""

    over: Region
    kernel: sp.Expr
    parents: frozenset[sp.Symbol]
    """The earlier parameters on which it depends, if only while the compact sets are finite."""
    exact: bool
    """Its kernel is the same on every compact set, and not just a limit."""
    mass: sp.Expr = sp.S.One

    @property
    def density(self) -> sp.Expr:
        return self.kernel / self.mass

    def given(self, region: Region) -> Region:
        return region.only(region.symbols[: min(map(region.symbols.index, self.over))])


def separated(
    kernel: sp.Expr, group: Iterable[sp.Symbol], region: Region
) -> list[tuple[Region, sp.Expr]]:
    """The finest blocks of the group that neither the kernel nor their ranges tie together."""
    over = region.only(group)
    if len(over) == 1:
        return [(over, kernel)]
    blocks: list[set[sp.Symbol]] = []
    for symbol, domain in over.items():
        tied = {symbol, *domain.free_symbols, *kernel_in(kernel, [symbol], region).free_symbols}
        tied &= set(over)
        blocks = [b for b in blocks if not b & tied] + [
            tied.union(*(b for b in blocks if b & tied))
        ]
    return [(over.only(block), kernel_in(kernel, block, region)) for block in blocks]


def normalized(part: Conditional, region: Region) -> tuple[Conditional, list[Step]]:
    """With its normalizing constant, as far as that depends on earlier parameters."""
    if not part.parents:
        return part, []
    if (mass := _mass(part, region)) is not None:
        text = "The prior of {0} is proper, so the compact sets do not matter. Its mass is"
        told = step("reference-normalize", text, part.over.symbols, show=[equation(mass)])
        return replace(part, mass=mass), [told]
    mass, _ = _escaping(part.kernel, part, part.parents, region)
    text = (
        "The prior of {0} is improper. As its compact set grows, its mass gathers where it "
        "diverges, and becomes proportional to {1}."
    )
    return replace(part, mass=mass), [step("reference-limit", text, part.over.symbols, mass)]


def _mass(part: Conditional, region: Region) -> sp.Expr | None:
    """The integral of the kernel; None if it is infinite."""
    given = part.given(region)
    found = integrate(part.kernel, part.over, given)
    if found is not None and found.condition == sp.true:
        return found.value
    verdict = converges(part.kernel, part.over, given).verdict
    if verdict not in (Verdict.PROPER, Verdict.IMPROPER):
        _refuse(part, f"it is not shown whether {plain(part.kernel)} has a finite mass")
    return _named_integral(part.kernel, part.over) if verdict == Verdict.PROPER else None


def _named_integral(integrand: sp.Expr, over: Region) -> sp.Expr:
    # With one index, equal integrals are equal expressions, and are computed once.
    bound = {s: sp.Dummy(s.name, dummy_index=0, **s.assumptions0) for s in over}
    limits = [(bound[s], d.subs(bound).low, d.subs(bound).high) for s, d in over.items()]
    return sp.Integral(integrand.xreplace(bound), *limits[::-1])


def averaged(
    mixed: sp.Expr, moving: set[sp.Symbol], later: Sequence[Conditional], region: Region
) -> tuple[sp.Expr, set[sp.Symbol], list[Step]]:
    """The limit of exp E[log mixed] over the later groups, and all on which it depended."""
    involved = set(mixed.free_symbols)
    steps: list[Step] = []
    for part in reversed(later):
        factor = kernel_in(mixed, part.over, region)
        if factor == 1:
            continue
        involved |= part.parents
        if (mass := _mass(part, region)) is not None:
            mean = _geometric_mean(factor, part, mass, region)
            text = "Under the proper prior of {0},"
        else:
            others = {s for other in later if other is not part for s in other.over}
            if steps or others & {*factor.free_symbols, *part.parents}:
                _refuse(part, "its limit is entangled with that of other nuisance parameters")
            mean, shapes = _escaping(factor, part, moving - set(part.over), region)
            if part.parents & moving:
                if (drift := _drift(shapes, part, region)) is None:
                    _refuse(part, f"the mean of log({plain(factor)}) has no limit that was found")
                mean *= drift
            text = "The prior of {0} is improper. In the limit, and up to a constant,"
        shown = equation(Expected(sp.log(factor, evaluate=False)), sp.log(mean))
        steps.append(step("reference-average", text, part.over.symbols, show=[shown]))
        mixed = kernel_in(mixed / factor * mean, moving, region)
    return mixed, involved, steps


def _geometric_mean(factor: sp.Expr, part: Conditional, mass: sp.Expr, region: Region) -> sp.Expr:
    given, logarithm = part.given(region), sp.log(factor)
    found = integrate(part.kernel * logarithm, part.over, given)
    if found is not None and found.condition == sp.true:
        return sp.exp(found.value / mass)
    if converges(part.kernel * (1 + logarithm**2), part.over, given).verdict != Verdict.PROPER:
        _refuse(part, f"the mean of log({plain(factor)}) is not shown to be finite")
    return sp.exp(_named_integral(part.kernel * logarithm, part.over) / mass)


def _escaping(
    expr: sp.Expr, part: Conditional, symbols: Iterable[sp.Symbol], region: Region
) -> tuple[sp.Expr, dict[bool, sp.Expr]]:
    """Where the mass of `part` goes: how `expr` depends on `symbols`, and its shape at each end."""
    if len(part.over) > 1 or not part.exact:
        _refuse(part, "it is improper, and the limit of its compact sets was not found")
    ((x, domain),) = part.over.items()
    symbols, coefficients, shapes = tuple(symbols), [], {}
    for upper in _divergent_ends(part, region):
        end = domain.high if upper else domain.low
        term = leading_term(expr, x, end, -1 if upper else 1, part.given(region))
        if term is None or term[1].has(*symbols) or end.has(*symbols, *part.parents):
            _refuse(part, f"the behavior as {x} tends to {plain(end)} does not factorize")
        coefficients.append(kernel_in(term[0], symbols, region))
        shapes[upper] = term[1]
    if kernel_in(coefficients[0] / coefficients[-1], symbols, region) != 1:
        raise UndecidedError(
            f"This reference prior depends on the compact sets: on whether those of {x} approach "
            f"{plain(domain.low)} or {plain(domain.high)} faster. One gives a factor "
            f"{plain(coefficients[0])} and the other {plain(coefficients[1])}. Choose another "
            "order or grouping, or bound that range."
        )
    return coefficients[0], shapes


def _drift(shapes: dict[bool, sp.Expr], part: Conditional, region: Region) -> sp.Expr | None:
    """How exp E[log shape] depends on the parents of `part` in the limit; None if not found.

    Let shape and kernel be like d^a and c·d^b, for the distance d to a single end. If the mass
    grows like a power, all but a power-small share lies near the edge, and there is no dependence.
    If it grows like c·|log d| + A, the mean of log d is half its last value, moved by A/(2c).
    """
    if set(shapes.values()) == {sp.S.One}:
        return sp.S.One
    ((x, domain),), upper = part.over.items(), min(shapes)
    end, given = domain.high if upper else domain.low, part.given(region)
    approach = (x, end, -1 if upper else 1, given)
    distance = x if end.is_infinite else x - end
    term = leading_term(part.kernel, *approach)
    if len(shapes) > 1 or term is None:
        return None
    b, a = (limit(distance * m.diff(x) / m, *approach) for m in (term[1], shapes[upper]))
    if a is None or b is None or not (a.is_Rational and b.is_Rational):
        return None
    if b != -1:
        return sp.S.One
    if tidy(term[1] * distance, region).has(x) or tidy(shapes[upper] / distance**a, region).has(x):
        return None
    # The parents move A as they move the mass of kernel / c, whose slope in them is integrable.
    if len(part.parents) > 1 or domain.free_symbols & part.parents:
        return None
    (parent,) = part.parents
    slope = integrate(tidy((part.kernel / term[0]).diff(parent), region), part.over, given)
    if slope is None or slope.condition != sp.true:
        return None
    power = tidy(slope.value * parent, region)
    return None if power.has(parent) else parent ** ((-a if end.is_infinite else a) * power / 2)


def _divergent_ends(part: Conditional, region: Region) -> list[bool]:
    """For each end at which the kernel diverges, whether it is the upper one."""
    ((x, domain),) = part.over.items()
    low, high = domain.low, domain.high
    inside = (
        (low + high) / 2 if domain.bounded else low + 1 if low != -sp.oo else sp.Min(high, 1) - 1
    )
    verdicts = {
        upper: converges(part.kernel, Region({x: half}), part.given(region)).verdict
        for upper, half in ((False, Domain(low, inside)), (True, Domain(inside, high)))
    }
    ends = [upper for upper, verdict in verdicts.items() if verdict != Verdict.PROPER]
    if {verdicts[upper] for upper in ends} != {Verdict.IMPROPER}:
        _refuse(part, f"it is not shown at which end {plain(part.kernel)} diverges")
    return ends


def _refuse(part: Conditional, reason: str) -> NoReturn:
    raise UndecidedError(
        f"The reference prior was not established at the conditional prior of {listed(part.over)}: "
        f"{reason}. Choose another order or grouping, or parameters that are orthogonal."
    )
