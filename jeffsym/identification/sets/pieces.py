"""The ends of the target on a system with givens, once a single unknown is left."""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from jeffsym.identification.sets.fractions import fraction_terms, is_fraction_on_polygon
from jeffsym.identification.sets.monotone import Edge, binding, edges
from jeffsym.identification.sets.projection import End, Slab, slabs
from jeffsym.identification.sets.ring import (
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
    ANY,
    NEGATIVE,
    POSITIVE,
    ZERO,
    System,
)


@dataclass(frozen=True)
class Piece:
    """Where `when` holds, part of the target's range ends at the innermost of the terms."""

    side: int
    terms: tuple[sp.Expr, ...]
    when: System


def pieces(system: System) -> list[Piece] | None:
    """None while there is more to eliminate."""
    if not system.unknowns:
        return [Piece(side, (_expr(system, system.target),), system) for side in system.sides]
    if is_fraction_on_polygon(system):
        return [Piece(side, terms, base) for base, side, terms in fraction_terms(system)]
    if len(system.unknowns) > 1 or not system.aimed_at:
        return None
    (x,) = system.unknowns
    if any(equation.degrees[x] == 1 for equation in system.equations):
        return None
    if system.equations:
        return [piece for slab in slabs(system, x) for piece in _isolated(slab)]
    return [piece for edge in edges(system, x) for piece in _at_edge(edge, x)]


def _isolated(slab: Slab) -> Iterator[Piece]:
    """A slab whose first ends, low and high, are one root of an equation."""
    if not (slab.lows and slab.lows[0] in slab.highs):
        raise StuckError
    for base in slab.shadow():
        value = (_value(base, slab.x, slab.lows[0]),)
        yield from (Piece(side, value, base) for side in base.sides)


def _expr(system: System, ratio: Ratio) -> sp.Expr:
    top, bottom = map(system.ring.expr, cancelled(*ratio))
    return top / bottom


def _at_edge(edge: Edge, x: int) -> Iterator[Piece]:
    base, side, outward, ends = edge
    if not ends:
        yield from _at_infinity(base, x, side)
    elif _keeps_order(base, x, ends):
        yield Piece(side, tuple(_value(base, x, end) for end in ends), base)
    else:
        for part, end in binding(base, ends, outward, x):
            yield from _at_end(part, x, end, side)


def _keeps_order(base: System, x: int, ends: tuple[End, ...]) -> bool:
    """Whether the target is monotone across all the ends: no pole lies between them."""
    top, bottom = base.target
    if degree(top, x) > 1 or degree(bottom, x) > 1:
        return False
    if degree(bottom, x) == 0:
        return True
    signs = {base.possible(substituted(bottom, x, e.ratio)) if e.ratio else ANY for e in ends}
    return signs in ({POSITIVE}, {NEGATIVE})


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


def _at_end(base: System, x: int, end: End, side: int) -> Iterator[Piece]:
    if end.ratio is None:
        yield Piece(side, (_value(base, x, end),), base)
        return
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
