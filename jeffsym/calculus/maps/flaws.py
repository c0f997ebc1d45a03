"""Witnesses that a map is not smooth and one-to-one."""

from collections.abc import Sequence
from random import Random

import sympy as sp

from jeffsym.calculus.balls import enclose, precision
from jeffsym.calculus.maps.monotone import guards
from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.tidy import is_zero
from jeffsym.steps import Step, equation, step

_POINTS = 40


def find_flaw(
    functions: Sequence[sp.Expr], old: Sequence[sp.Symbol], over: Region, given: Region
) -> Step | None:
    """Why the functions cannot replace `old`, if test points show it."""
    slopes = sp.Matrix(functions).jacobian(list(old))
    determinant = slopes.det(method="berkowitz")
    if is_zero(determinant, given + over):
        return step("map-flat", "its Jacobian determinant is zero everywhere")
    random = Random(_POINTS)
    relevant = sp.Tuple(*functions).free_symbols
    for constants in given.test_points(3):
        points = [over.sample(random, constants, wide=bool(k % 2)) for k in range(_POINTS)]
        for guard, positive in guards(sp.Tuple(*functions)):
            seen = _signs(guard, points, relevant)
            if positive and -1 in seen:
                return step("map-undefined", "it has no real value at {0}", seen[-1])
            if {1, -1} <= set(seen) and _is_pole(guard, functions):
                text = "it is undefined where {0}, between {1} and {2}"
                return step("map-undefined", text, equation(guard, 0), seen[-1], seen[1])
        # On a connected region, a continuous one-to-one map keeps one orientation.
        seen = _signs(determinant, points, relevant)
        if {1, -1} <= set(seen) and not sp.Tuple(*functions).has(sp.Piecewise, sp.sign, sp.atan2):
            return step("map-folds", "it turns back between {0} and {1}", seen[-1], seen[1])
    return None


def _is_pole(guard: sp.Expr, functions: Sequence[sp.Expr]) -> bool:
    return not sp.Tuple(*functions).has(abs(guard))


def _signs(
    expr: sp.Expr, points: Sequence[Point], shown: set[sp.Symbol]
) -> dict[int, tuple[object, ...]]:
    """For each sign that `expr` certainly takes, the first point where it does."""
    seen: dict[int, tuple[object, ...]] = {}
    with precision(100):
        for point in points:
            value = enclose(expr, point)
            if (way := (value > 0) - (value < 0)) and way not in seen:
                seen[way] = tuple(equation(s, sp.N(at, 3)) for s, at in point.items() if s in shown)
    return seen
