"""The ends of the target on a system with givens, once a single unknown is left."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp

from jeffsym.identification.sets.projection import End, Slab, slabs
from jeffsym.identification.sets.ring import (
    Poly,
    Ratio,
    StuckError,
    cancelled,
    coefficients,
    degree,
    ratio_at,
    remainder,
    substituted,
)
from jeffsym.identification.sets.system import (
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    System,
)

LOWER, UPPER = -1, 1


@dataclass(frozen=True)
class Piece:
    """Where `when` holds, part of the target's range ends at the innermost of the terms."""

    side: int
    terms: tuple[sp.Expr, ...]
    when: System


def pieces(system: System) -> list[Piece] | None:
    """None while there is more to eliminate."""
    if not system.unknowns:
        value = (_expr(system, system.target),)
        return [Piece(LOWER, value, system), Piece(UPPER, value, system)]
    if len(system.unknowns) > 1 or not system.aimed_at:
        return None
    (x,), (top, bottom) = system.unknowns, system.target
    if any(equation.degrees[x] == 1 for equation in system.equations):
        return None
    if system.equations:
        return [piece for slab in slabs(system, x) for piece in _isolated(slab)]
    turning = top.derivative(x) * bottom - top * bottom.derivative(x)
    return [
        piece
        for slope, signs in ((1, NONNEGATIVE), (-1, NEGATIVE))
        for part in system.where((turning, signs))
        for slab in slabs(part, x)
        for base in slab.shadow()
        for outward in (LOWER, UPPER)
        for piece in _end_pieces(slab, base, outward, slope * outward)
    ]


def _isolated(slab: Slab) -> Iterator[Piece]:
    """A slab whose first ends, low and high, are one root of an equation."""
    if not (slab.lows and slab.lows[0] in slab.highs):
        raise StuckError
    for base in slab.shadow():
        value = (_value(base, slab.x, slab.lows[0]),)
        yield from (Piece(LOWER, value, base), Piece(UPPER, value, base))


def _expr(system: System, ratio: Ratio) -> sp.Expr:
    top, bottom = map(system.ring.expr, cancelled(*ratio))
    return top / bottom


def _gap(a: End, b: End, outward: int) -> Poly:
    """Nonnegative where `a` binds before `b`."""
    assert a.ratio and b.ratio
    return outward * (b.ratio[0] * a.ratio[1] - a.ratio[0] * b.ratio[1])


def _binding(ends: tuple[End, ...], base: System, outward: int) -> list[End]:
    kept = list(ends)
    for end in ends:
        rivals = [other for other in kept if other is not end and other.ratio and end.ratio]
        if any(not base.possible(_gap(other, end, outward)) & NEGATIVE for other in rivals):
            kept = [other for other in kept if other is not end]
    return kept


def _end_pieces(slab: Slab, base: System, outward: int, side: int) -> Iterator[Piece]:
    """The target, which is monotone on the slab, at the slab's low or high end."""
    x, (top, bottom) = slab.x, base.target
    ends = _binding(slab.lows if outward == LOWER else slab.highs, base, outward)
    if not ends:
        yield from _at_infinity(base, x, side)
    elif degree(top, x) <= 1 and degree(bottom, x) == 0:
        yield Piece(side, tuple(_value(base, x, end) for end in ends), base)
    elif all(end.ratio for end in ends):
        for i, end in enumerate(ends):
            first = [(_gap(end, other, outward), POSITIVE) for other in ends[:i]]
            rest = [(_gap(end, other, outward), NONNEGATIVE) for other in ends[i + 1 :]]
            for part in base.where(*first, *rest):
                yield from _at_ratio(part, x, end, side)
    elif len(ends) == 1:
        yield Piece(side, (_value(base, x, ends[0]),), base)
    elif degree(bottom, x) == 0:
        itself = replace(base, target=(base.ring.gens[x], base.ring.one))
        innermost = sp.Max if outward == LOWER else sp.Min
        place = innermost(*(_value(itself, x, end) for end in ends), evaluate=False)
        yield Piece(side, (_expr(base, base.target).xreplace({base.ring.symbols[x]: place}),), base)
    else:
        raise StuckError


def _value(base: System, x: int, end: End) -> sp.Expr:
    """The target at an end; at a root, as p + q √discriminant."""
    if end.ratio:
        return _expr(base, ratio_at(base.target, x, end.ratio))
    ring, (c, b, a) = base.ring, coefficients(end.quadratic, x)
    spread, square = ring.gens[x], b * b - 4 * a * c
    top, bottom = ratio_at(base.target, x, ((spread if end.larger else -spread) - b, 2 * a))
    conjugate = substituted(bottom, x, (-spread, ring.one))
    top, bottom = (remainder(p * conjugate, spread**2 - square, x) for p in (top, bottom))
    if base.possible(bottom) == ZERO:
        raise StuckError
    base.where((bottom, ZERO))  # This notes the special shares at which the form is 0/0.
    plain, rooted = (_expr(base, (part, bottom)) for part in coefficients(top, x, 1))
    return plain + rooted * sp.sqrt(ring.expr(square))


def _at_ratio(base: System, x: int, end: End, side: int) -> Iterator[Piece]:
    assert end.ratio
    pole = substituted(base.target[1], x, end.ratio)
    for part in base.where((pole, ZERO)):
        yield Piece(side, (side * sp.oo,), part)
    for part in base.where((pole, NEGATIVE | POSITIVE)):
        yield Piece(side, (_value(part, x, end),), part)


def _at_infinity(base: System, x: int, side: int) -> Iterator[Piece]:
    order = max(degree(part, x) for part in base.target)
    top, bottom = (coefficients(part, x, order)[order] for part in base.target)
    for part in base.where((bottom, ZERO), (top, NEGATIVE | POSITIVE)):
        yield Piece(side, (side * sp.oo,), part)
    for part in base.where((bottom, NEGATIVE | POSITIVE)):
        yield Piece(side, (_expr(part, (top, bottom)),), part)
