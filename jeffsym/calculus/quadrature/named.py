"""The integrals and infinite sums that stand inside expressions."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays
from jeffsym.calculus.quadrature.chart import Chart
from jeffsym.calculus.quadrature.nested import Nested
from jeffsym.calculus.quadrature.panels import Estimate, log_sums, to_ball
from jeffsym.calculus.quadrature.tables import Table
from jeffsym.calculus.quadrature.terms import Points, picked
from jeffsym.calculus.quadrature.whole import series
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import ROW, Entry
from jeffsym.calculus.scaled import EPSILON, Scaled

_TOLERANCES = (1e-13, 1e-11, 1e-8)
_MOST_REPAIRS = 2000
_FEW = 500
"""Up to this many values of one argument, each is integrated and none is interpolated."""
_LIMIT = sp.Symbol("'limit", positive=True)


def named_value(expr: sp.Expr, values: Mapping[sp.Symbol, arb]) -> arb:
    """At one point. The radius is an estimate."""
    if not all(value.is_finite() for value in values.values()):
        return arb.nan()
    return _value(expr, frozenset((s, float(value.mid())) for s, value in values.items()))


@lru_cache(maxsize=256)
def _value(expr: sp.Expr, point: frozenset[tuple[sp.Symbol, float]]) -> arb:
    """Remembered, since balls ask again at each higher precision."""
    points = {symbol: np.array([value]) for symbol, value in point}
    with np.errstate(all="ignore"):
        return to_ball(_estimates(expr, points, 1, _MOST_REPAIRS))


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
        found = _estimates(expr, dict(zip(values, distinct.T, strict=True)), len(distinct), 0)
    sign, log, error = (part[back].reshape(columns[0].shape) for part in found)
    sign = np.where(np.isfinite(table).all(1).reshape(sign.shape), sign, np.nan)
    doubtful = (error >= log) & (error > -np.inf)
    size = np.where(doubtful, error, np.where(sign == 0, 0.0, log))
    relative = np.where(doubtful, 2.0, np.exp(error - size))
    inherited = (4 + np.abs(size)) * (EPSILON + sum(value.error for value in values.values()))
    return Scaled(np.where(doubtful, 1.0, sign), size, relative + inherited)


@lru_cache(maxsize=256)
def through_limit(expr: sp.Expr) -> tuple[sp.Expr, dict[sp.Symbol, sp.Expr]]:
    """An integral in its own symbols, or in one for its limit if all else is free of them.

    Inside a sum over rows, each entry of data is an argument too.
    """
    if ROW in expr.free_symbols and (entries := sorted(expr.atoms(Entry), key=str)):
        stand_ins = {sp.Symbol(f"'entry{k}", real=True): e for k, e in enumerate(entries)}
        shorter, arguments = through_limit(expr.xreplace({e: s for s, e in stand_ins.items()}))
        return shorter, {s: value.xreplace(stand_ins) for s, value in arguments.items()}
    for end in (end for limit in expr.limits for end in limit[1:] if end.free_symbols):
        if (shorter := expr.xreplace({end: _LIMIT})).free_symbols == {_LIMIT} and end.is_positive:
            return shorter, {_LIMIT: end}
    return expr, {symbol: symbol for symbol in sorted(expr.free_symbols, key=str)}


@lru_cache(maxsize=64)
def _table(expr: sp.Expr, symbol: sp.Symbol) -> Table:
    return Table(lambda x: _estimates(expr, {symbol: x}, len(x), 0))


def _estimates(expr: sp.Expr, points: Points, count: int, repairs: int) -> Estimate:
    unknown = Estimate(np.zeros(count), np.full(count, -np.inf), np.full(count, np.inf))
    if any(len(limit) != 3 for limit in expr.limits) or len(expr.limits) > len(_TOLERANCES):
        return unknown
    for choice in sorted(sp.Tuple(*expr.limits).atoms(sp.Piecewise), key=sp.default_sort_key):
        if (condition := choice.args[0].cond).free_symbols <= set(points):
            return _by_cases(expr, condition, points, repairs)
    if isinstance(expr, sp.Sum) and _has_power_tail(expr):
        return _windowed(expr, points, count, repairs)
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


def _by_cases(expr: sp.Expr, condition: sp.Basic, points: Points, repairs: int) -> Estimate:
    """A limit may be infinite at some points and finite at others."""
    holds = arrays.holds(condition, points)
    found = Estimate(*np.zeros((3, len(holds))))
    for truth, rows in ((sp.true, holds), (sp.false, ~holds)):
        if rows.any():
            case = _estimates(
                expr.xreplace({condition: truth}), picked(points, rows), rows.sum(), repairs
            )
            for whole, part in zip(found, case, strict=True):
                whole[rows] = part
    return found


def _has_power_tail(expr: sp.Sum) -> bool:
    """Whether the terms are made of powers and logarithms of the index, and so have no spike."""
    (index, low, high), *outer = expr.limits
    if outer or not (low.is_Integer and low > 0 and high == sp.oo):
        return False
    k = sp.Dummy(positive=True)
    parts = [e for e in sp.preorder_traversal(expr.function.xreplace({index: k})) if e.has(k)]
    return all(
        all(term.is_nonnegative for term in part.args)
        if part.is_Add
        else part == k or isinstance(part, sp.Mul | sp.log) or (part.is_Pow and not part.exp.has(k))
        for part in parts
    )


def _windowed(expr: sp.Sum, points: Points, count: int, repairs: int) -> Estimate:
    """The first terms fade out smoothly, and an integral fades in, for all points at once."""
    ((index, low, _),) = expr.limits
    fading = sp.exp((index - low - 200) / 4)
    tail = sp.Integral(expr.function / (1 + 1 / fading), (index, low + 20, sp.oo))
    rest = _estimates(tail, points, count, repairs)
    values = {symbol: value[:, None] for symbol, value in points.items()}
    indices = float(low) + np.arange(400.0)[None]
    first = arrays.estimate(expr.function / (1 + fading), {**values, index: indices})
    signs = np.column_stack([np.sign(first.mantissa), rest.sign]).ravel()
    logs = np.column_stack([first.log, rest.log]).ravel()
    errors = np.column_stack([first.log + np.log(first.error), rest.error]).ravel()
    owner = np.arange(count).repeat(401)
    return Estimate(*log_sums(owner, logs, count, signs), log_sums(owner, errors, count)[1])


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
