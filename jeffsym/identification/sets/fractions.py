"""A ratio of linear forms on a polygon whose sides move with the givens.

With t = N/D and s = 1/D, the side aN + bD ≥ e becomes at + b ≥ es. Removing s pairs the sides with
e ≥ 0 and e ≤ 0. Each pair gives one term with its own guard, so the cases do not multiply.
"""

from collections.abc import Iterator
from itertools import permutations

import sympy as sp

from jeffsym.identification.sets.projection import is_polyhedral, polyhedron_projected
from jeffsym.identification.sets.ring import Poly, StuckError, cancelled
from jeffsym.identification.sets.system import (
    NONNEGATIVE,
    POSITIVE,
    Condition,
    System,
)
from jeffsym.timing import checkpoint

Side = tuple[Poly, Poly, Poly]

_MOST_SIDES = 30
_FEWEST_SIDES = 7
"""On simpler polygons, following the edges gives shorter formulas."""


def is_fraction_on_polygon(system: System) -> bool:
    unknowns = system.unknowns
    sides = sum(bool(factor.unknowns) for factor in system.signs)
    if len(unknowns) != 2 or system.equations or sides < _FEWEST_SIDES:
        return False
    (a, b), (c, d) = slopes = [[part.derivative(x) for x in unknowns] for part in system.target]
    linear = all(each.is_constant() for row in slopes for each in row)
    return linear and a * d != b * c and is_polyhedral(system, unknowns)


def fraction_terms(system: System) -> Iterator[tuple[System, int, tuple[sp.Expr, ...]]]:
    """Where the polygon exists: a side of the target, and the terms whose innermost ends it."""
    if sum(bool(factor.unknowns) for factor in system.signs) > _MOST_SIDES:
        raise StuckError
    for sign in (1, -1):
        top, bottom = (sign * part for part in system.target)
        for part in system.where((bottom, POSITIVE)):
            sides = _sides(part, top, bottom)
            for base in polyhedron_projected(part, system.unknowns):
                for side in system.sides:
                    yield base, side, tuple(_terms(base, sides, side)) or (side * sp.oo,)


def _sides(system: System, top: Poly, bottom: Poly) -> list[Side]:
    x, y = system.unknowns

    def cross(p: Poly, q: Poly) -> Poly:
        return p.derivative(x) * q.derivative(y) - p.derivative(y) * q.derivative(x)

    sides, scale = [], cross(top, bottom)
    for factor, signs in system.signs.items():
        if factor.unknowns:
            poly = factor.poly if signs & POSITIVE else -factor.poly
            a, b = cross(poly, bottom) / scale, cross(top, poly) / scale
            sides.append((a, b, a * top + b * bottom - poly))
    return sides


def _terms(base: System, sides: list[Side], side: int) -> Iterator[sp.Expr]:
    lines: list[tuple[Poly, Poly, list[Condition]]] = [
        (a, b, [(e, NONNEGATIVE)]) for a, b, e in sides
    ]
    for (a, b, e), (c, d, f) in permutations(sides, 2):
        lines.append((e * c - f * a, e * d - f * b, [(e, NONNEGATIVE), (-f, NONNEGATIVE)]))
    for slope, offset, guards in lines:
        guards.append((-side * slope, POSITIVE))
        if all(base.possible(poly) & signs for poly, signs in guards):
            top, bottom = map(base.ring.expr, cancelled(-offset, slope))
            relations = [
                (sp.Gt if signs == POSITIVE else sp.Ge)(base.ring.expr(poly), 0)
                for poly, signs in guards
                if base.possible(poly) & ~signs
            ]
            checkpoint()
            yield sp.Piecewise((top / bottom, sp.And(*relations)), (side * sp.oo, True))
