"""Flat directions as formulas: the null space of the Jacobian of the identified combinations."""

from typing import Any

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.ratio import TooLargeError
from jeffsym.calculus.balls import to_number
from jeffsym.identification.jets import Gradient, Number
from jeffsym.identification.nullspace import NullSpace
from jeffsym.identification.sites import Linearized, Site
from jeffsym.timing import checkpoint

Named = dict[str, sp.Expr]

_LONGEST = 400
"""Terms in a formula past which numbers say more."""


class _FormulaSpace(NullSpace):
    def _pivot(self, slopes: dict[int, Number], row: Gradient) -> int | None:
        checkpoint()
        if any(slope.size > _LONGEST for slope in slopes.values()):
            raise TooLargeError
        return min(slopes, key=lambda free: slopes[free].size, default=None)


def flat_directions(
    sites: list[Site], moving: tuple[sp.Symbol, ...], combinations: tuple[sp.Expr, ...] | None
) -> tuple[tuple[Named, ...], Named | None]:
    """The directions, with the point at which they hold if they are not formulas."""
    lowest = min(sites, key=lambda site: site.rank)
    if combinations is not None and len(combinations) == lowest.rank:
        found = _formulas(lowest, moving, combinations) if moving else ()
        if found is not None:
            return found, None
    point = {s.name: v if v.is_Integer else sp.Float(v, 6) for s, v in lowest.point.items()}
    return lowest.in_balls(lambda at: _numbers(at, lowest.observables.params)), point


def _formulas(
    site: Site, moving: tuple[sp.Symbol, ...], combinations: tuple[sp.Expr, ...]
) -> tuple[Named, ...] | None:
    algebra = Algebra(site.observables.likelihood.given)
    space = _FormulaSpace(len(moving), algebra.one)
    try:
        for combination in combinations:
            ratio = algebra.convert(combination)
            slopes = {i: algebra.diff(ratio, s) for i, s in enumerate(moving) if combination.has(s)}
            space.absorb({i: slope for i, slope in slopes.items() if slope})
        vectors = [_cleared(vector) for vector in space.vectors.values()]
    except (TooLargeError, ZeroDivisionError):
        return None
    if len(vectors) != len(site.observables.params) - site.rank:
        return None
    return tuple(
        {moving[i].name: _in_cases(algebra.express(v[i])) for i in sorted(v) if v[i]}
        for v in vectors
    )


def _in_cases(rate: sp.Expr) -> sp.Expr:
    """The slopes of Min and Max come as step functions."""
    if not rate.has(sp.Heaviside):
        return rate
    steps = {h: sp.Piecewise((1, h.args[0] > 0), (0, True)) for h in rate.atoms(sp.Heaviside)}
    return sp.piecewise_fold(rate.xreplace(steps))


def _cleared(vector: dict[int, Ratio]) -> dict[int, Ratio]:
    for i in list(vector):
        bottom = vector[i].denominator
        vector = {j: entry * bottom for j, entry in vector.items()}
    if any(entry.size > _LONGEST for entry in vector.values()):
        raise TooLargeError
    return vector


def _numbers(at: Linearized, params: tuple[sp.Symbol, ...]) -> tuple[Named, ...]:
    def named(vector: dict[int, Any]) -> Named:
        return {params[i].name: to_number(vector[i], 6) for i in sorted(vector) if vector[i] != 0}

    return tuple(map(named, at.space.vectors.values()))
