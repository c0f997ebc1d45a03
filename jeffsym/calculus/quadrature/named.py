"""The integrals and infinite sums that stand inside expressions."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays
from jeffsym.calculus.quadrature.chart import Chart
from jeffsym.calculus.quadrature.nested import Nested
from jeffsym.calculus.quadrature.panels import Estimate, to_ball
from jeffsym.calculus.quadrature.tables import Table
from jeffsym.calculus.quadrature.terms import Points, picked
from jeffsym.calculus.quadrature.whole import series
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.scaled import EPSILON, Scaled

_TOLERANCES = (1e-13, 1e-11, 1e-8)
_FEW = 500
"""Up to this many values of one argument, each is integrated and none is interpolated."""
_LIMIT = sp.Symbol("'limit", positive=True)


def named_value(expr: sp.Expr, values: Mapping[sp.Symbol, arb]) -> arb:
    """At one point. The radius is an estimate."""
    if not all(value.is_finite() for value in values.values()):
        return arb.nan()
    points = {symbol: np.array([float(value.mid())]) for symbol, value in values.items()}
    with np.errstate(all="ignore"):
        return to_ball(_estimates(expr, points, 1, repairs=True))


def named_values(expr: sp.Expr, values: Mapping[sp.Symbol, Scaled]) -> Scaled:
    """On arrays, which broadcast. Floats alone are used, since most of the points never matter."""
    columns = np.broadcast_arrays(*(value.plain for value in values.values()))
    table = np.column_stack([column.ravel() for column in columns])
    distinct, back = np.unique(
        np.where(np.isfinite(table), table, 1.0), axis=0, return_inverse=True
    )
    if len(values) == 1 and len(distinct) > _FEW:
        found = _table(expr, *values)(distinct[:, 0])
    else:
        found = _estimates(expr, dict(zip(values, distinct.T, strict=True)), len(distinct), False)
    sign, log, error = (part[back].reshape(columns[0].shape) for part in found)
    sign = np.where(np.isfinite(table).all(1).reshape(sign.shape), sign, np.nan)
    doubtful = (error >= log) & (error > -np.inf)
    size = np.where(doubtful, error, np.where(sign == 0, 0.0, log))
    relative = np.where(doubtful, 2.0, np.exp(error - size))
    inherited = (4 + np.abs(size)) * (EPSILON + sum(value.error for value in values.values()))
    return Scaled(np.where(doubtful, 1.0, sign), size, relative + inherited)


@lru_cache(maxsize=256)
def through_limit(expr: sp.Expr) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
    """An integral in its own symbols, or in one for its limit if all else is free of them."""
    for end in (end for limit in expr.limits for end in limit[1:] if end.free_symbols):
        if (shorter := expr.xreplace({end: _LIMIT})).free_symbols == {_LIMIT} and end.is_positive:
            return shorter, {_LIMIT: end}
    return expr, {symbol: symbol for symbol in sorted(expr.free_symbols, key=str)}


@lru_cache(maxsize=64)
def _table(expr: sp.Expr, symbol: sp.Symbol) -> Table:
    return Table(lambda x: _estimates(expr, {symbol: x}, len(x), False))


def _estimates(expr: sp.Expr, points: Points, count: int, repairs: bool) -> Estimate:
    unknown = Estimate(np.zeros(count), np.full(count, -np.inf), np.full(count, np.inf))
    if any(len(limit) != 3 for limit in expr.limits) or len(expr.limits) > len(_TOLERANCES):
        return unknown
    if isinstance(expr, sp.Sum):
        sums = [_sum(expr, picked(points, [row])) for row in range(count)]
        return Estimate(*map(np.concatenate, zip(*sums, strict=True)))
    chart, kernel, factors = _charted(expr)
    nested = Nested(chart, kernel, factors, list(chart.axes), _TOLERANCES[len(chart.axes) - 1])
    for level in nested.levels:
        level.own.repairs = repairs
    return nested.levels[0].mass(points, np.full(count, -np.inf))


@lru_cache(maxsize=256)
def _charted(expr: sp.Integral) -> tuple[Chart, sp.Expr, list[sp.Expr]]:
    chart = Chart(Region((x, Domain(low, high)) for x, low, high in reversed(expr.limits)))
    return chart, chart.boxed(expr.function), chart.factors(expr.function)


def _sum(expr: sp.Sum, point: Points) -> Estimate:
    *inner, (index, *ends) = expr.limits
    body = sp.Sum(expr.function, *inner) if inner else expr.function
    values = {symbol: value[0] for symbol, value in point.items()}
    low, high = (float(end if end.is_infinite else arrays.evaluate(end, values)) for end in ends)

    def terms(nodes: arrays.Array) -> Estimate:
        here = {**values, index: nodes}
        found = arrays.estimate(body, here)
        reliable = np.where(found.error < 0.1, found.log, -np.inf)
        # Far terms of a slow series count for the whole stretch that they stand for.
        reach = np.log1p(np.abs(nodes))
        matters = ~(found.log + np.log(found.error) + reach < reliable.max() - 28)
        vanished = found.log + found.error + reach < reliable.max() - 28
        arrays.repair(body, here, found, matters & ~vanished & ~(found.error < 1e-12), 1e-13)
        return Estimate(np.sign(found.mantissa), found.log, found.log + np.log(found.error))

    return series(terms, low, high)
