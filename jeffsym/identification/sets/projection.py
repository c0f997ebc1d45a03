"""Removing an unknown exactly: it exists when each of its lower ends is below each upper end.

That is Fourier-Motzkin elimination. The roots of one quadratic may also serve as ends, because the
signs of q(v) and q'(v) say where v lies among the roots of q.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from jeffsym.calculus.linear import maximize
from jeffsym.identification.sets.ring import (
    Poly,
    Ratio,
    StuckError,
    coefficients,
    degree,
    remainder,
    substituted,
)
from jeffsym.identification.sets.system import (
    EACH,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    ZERO,
    Condition,
    Signs,
    System,
    flipped,
)
from jeffsym.timing import checkpoint

_MOST_INEQUALITIES, _MOST_THINNED = 3000, 200


@dataclass(frozen=True)
class End:
    """A ratio with a positive denominator, or else a root of a convex quadratic."""

    strict: bool
    ratio: Ratio | None = None
    quadratic: Poly = None
    larger: bool = False


@dataclass(frozen=True)
class Slab:
    """The points over `base` whose x lies above every low end and below every high end."""

    base: System
    x: int
    lows: tuple[End, ...] = ()
    highs: tuple[End, ...] = ()

    def shadow(self) -> list[System]:
        """The part of the base over which there is such an x."""
        pairs = list(product(self.lows, self.highs))
        systems = self.base.where(*(_order(a, b) for a, b in pairs if a.ratio and b.ratio))
        for low, high in pairs:
            if (low.ratio is None) != (high.ratio is None):
                systems = ordered(systems, low, high, self.x)
        return systems


def ordered(systems: list[System], low: End, high: End, x: int) -> list[System]:
    """The parts on which `low` is below `high`. At most one of them is a root."""
    cases = [[_order(low, high)]] if low.ratio and high.ratio else _beside_root(low, high, x)
    return [part for system in systems for case in cases for part in system.where(*case)]


def _order(low: End, high: End) -> Condition:
    assert low.ratio and high.ratio
    gap = high.ratio[0] * low.ratio[1] - low.ratio[0] * high.ratio[1]
    return gap, POSITIVE if low.strict or high.strict else NONNEGATIVE


def _beside_root(low: End, high: End, x: int) -> list[list[Condition]]:
    """The disjoint cases in which low ≤ high, where one of them is a root."""
    root, ratio = (high, low.ratio) if low.ratio else (low, high.ratio)
    assert ratio
    height = substituted(root.quadratic, x, ratio)
    slope = substituted(root.quadratic.derivative(x), x, ratio)
    outward = -slope if low.ratio else slope
    touching = 0 if low.strict or high.strict else ZERO
    if root.larger != bool(low.ratio):  # The ratio must lie outside both roots.
        return [[(height, POSITIVE | touching), (outward, POSITIVE | touching)]]
    return [[(outward, POSITIVE)], [(outward, NONPOSITIVE), (height, NEGATIVE | touching)]]


def slabs(system: System, x: int) -> Iterator[Slab]:
    """The system as a union of slabs in x."""
    held = system.holding(x)
    conditions = [(factor.poly, signs) for factor, signs in held.items()]
    conditions.sort(key=lambda each: (each[1] != ZERO, degree(each[0], x)))
    return _slabs(Slab(system.without(held), x), conditions)


def _slabs(slab: Slab, conditions: list[Condition]) -> Iterator[Slab]:
    checkpoint()
    if not conditions:
        yield slab
        return
    (poly, signs), *rest = conditions
    order = degree(poly, slab.x)
    if order == 0:
        for base in slab.base.where((poly, signs)):
            yield from _slabs(replace(slab, base=base), rest)
        return
    if order > 2:
        raise StuckError
    lead = coefficients(poly, slab.x)[-1]
    for sign in EACH:
        for base in slab.base.where((lead, sign)):
            part = replace(slab, base=base)
            if sign == ZERO:
                lower = poly - lead * base.ring.gens[slab.x] ** order
                yield from _slabs(part, [(lower, signs), *rest])
                continue
            rising = (poly, signs) if sign == POSITIVE else (-poly, flipped(signs))
            left = rest
            if signs == ZERO and order == 2:
                left = [(remainder(other, rising[0], slab.x), its) for other, its in rest]
            for cut in _cut_by_line(part, *rising) if order == 1 else _cut_by_curve(part, *rising):
                yield from _slabs(cut, left)


def _cut_by_line(slab: Slab, poly: Poly, signs: Signs) -> Iterator[Slab]:
    offset, slope = coefficients(poly, slab.x)
    end = (End(not signs & ZERO, (-offset, slope)),)
    lows, highs = end * (not signs & NEGATIVE), end * (not signs & POSITIVE)
    yield replace(slab, lows=slab.lows + lows, highs=slab.highs + highs)


def _cut_by_curve(slab: Slab, poly: Poly, signs: Signs) -> Iterator[Slab]:
    c, b, a = coefficients(poly, slab.x)
    discriminant, strict = b * b - 4 * a * c, not signs & ZERO
    smaller, larger = (End(strict, None, poly, False),), (End(strict, None, poly, True),)
    cuts: list[tuple[tuple[End, ...], tuple[End, ...]]]
    if signs & POSITIVE:
        real, cuts = POSITIVE | (ZERO if strict else 0), [((), smaller), (larger, ())]
        for base in slab.base.where((discriminant, NEGATIVE | (0 if strict else ZERO))):
            yield replace(slab, base=base)
    else:
        real = POSITIVE if strict else NONNEGATIVE
        cuts = [(smaller, larger)] if signs & NEGATIVE else [(smaller, smaller), (larger, larger)]
    for base in slab.base.where((discriminant, real)):
        if any(end.ratio is None for end in slab.lows + slab.highs):
            raise StuckError
        for lows, highs in cuts:
            yield Slab(base, slab.x, slab.lows + lows, slab.highs + highs)


def projected(system: System, x: int) -> list[System]:
    return [part for slab in slabs(system, x) for part in slab.shadow()]


def is_polyhedral(system: System, unknowns: list[int]) -> bool:
    """Whether these unknowns enter only linearly, with numbers for coefficients."""
    return all(f.poly.derivative(x).is_constant() for x in unknowns for f in system.holding(x))


def polyhedron_projected(system: System, unknowns: list[int]) -> list[System]:
    """Remove many unknowns from linear inequalities.

    A sum of inequalities is redundant when another sum uses only some of the same ones
    (Chernikov's rule). What is left are the vertices of the dual program.
    """
    held = {f: signs for x in unknowns for f, signs in system.holding(x).items()}
    strict = sum(1 << i for i, signs in enumerate(held.values()) if not signs & ZERO)
    rows = {1 << i: f.poly if s & POSITIVE else -f.poly for i, (f, s) in enumerate(held.items())}
    rows, left = _irredundant(rows, strict), list(unknowns)
    while left:
        sides = {x: _sides(rows, x) for x in left}
        x = min(left, key=lambda x: len(sides[x][0]) * len(sides[x][1]))
        left.remove(x)
        rows = _combined(rows, *sides[x], most=len(unknowns) - len(left) + 1)
    rows = _irredundant(rows, strict) if len(rows) <= _MOST_THINNED else rows
    conditions = [(poly, POSITIVE if used & strict else NONNEGATIVE) for used, poly in rows.items()]
    return system.without(held).where(*conditions)


def _irredundant(rows: dict[int, Poly], strict: int) -> dict[int, Poly]:
    """Without the inequalities that are sums of others, as a simplex's upper ends are."""
    monomials = sorted({m for poly in rows.values() for m in poly.monoms()})
    kept = dict(rows)
    for used, poly in rows.items():
        others = {key: other for key, other in kept.items() if key != used}
        table = [[other[m] for other in others.values()] for m in monomials]
        found = maximize([0] * len(others), A_eq=table, b_eq=[poly[m] for m in monomials])
        sources = [key for key, weight in zip(others, found.point, strict=False) if weight]
        if found.status == "optimal" and (any(k & strict for k in sources) or not used & strict):
            kept = others
    return kept


def _sides(rows: dict[int, Poly], x: int) -> tuple[dict[int, Poly], dict[int, Poly]]:
    """The rows that bound x from below and from above, scaled so that a pair adds up without x."""
    below: dict[int, Poly] = {}
    above: dict[int, Poly] = {}
    for used, poly in rows.items():
        if slope := poly.derivative(x).leading_coefficient():
            (below if slope > 0 else above)[used] = poly / abs(slope)
    return below, above


def _combined(
    rows: dict[int, Poly], below: dict[int, Poly], above: dict[int, Poly], most: int
) -> dict[int, Poly]:
    kept = {used: poly for used, poly in rows.items() if used not in below and used not in above}
    pairs = [(a, b) for a, b in product(below, above) if (a | b).bit_count() <= most]
    for a, b in sorted(pairs, key=lambda pair: (pair[0] | pair[1]).bit_count()):
        checkpoint()
        if not any(used & ~(a | b) == 0 for used in kept):
            kept[a | b] = below[a] + above[b]
        if len(kept) > _MOST_INEQUALITIES:
            raise StuckError
    return kept
