"""Expressions on NumPy arrays. Floats carry an error bound, and balls redo what they get wrong.

A value is an array, a number, or an expression in the other symbols. Arrays broadcast.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import NDArray

from jeffsym.calculus import balls, rare, scaled, special
from jeffsym.calculus.gammas import Rising
from jeffsym.calculus.gram import gram_determinant
from jeffsym.calculus.rows import ROW, Entry, Gram, is_row_sum
from jeffsym.calculus.scaled import EPSILON, Scaled
from jeffsym.timing import checkpoint

Array = NDArray[np.float64]
Values = Mapping[sp.Symbol, Any]

_BLOCK = 2**15
"""Rows are taken in blocks of about this many numbers, which stay in the processor's cache."""
_MANY = 1000
"""Fewer values of a rare function cost less in balls than importing SciPy does."""
_NARROW = 16
"""NumPy is slow to add up the rows of an array with fewer columns, unless it has just one."""


def evaluate(expr: sp.Expr, values: Values, tolerance: float = 1e-9) -> Array:
    """`expr` within a relative `tolerance`; nan where it is not real or cannot be had.

    With an infinite tolerance, nothing is redone.
    """
    found = estimate(expr, values)
    with np.errstate(all="ignore"):
        if tolerance < np.inf:
            vanished = found.log + found.error < -746
            repair(expr, values, found, ~((found.error <= tolerance) | vanished), tolerance)
        return np.asarray(found.plain)


def log_evaluate(expr: sp.Expr, values: Values, tolerance: float = 1e-9) -> Array:
    """log(expr), within `tolerance` times the larger of 1 and its size; nan where expr < 0."""
    found = estimate(expr, values)
    with np.errstate(all="ignore"):
        if tolerance < np.inf:
            good = found.error <= tolerance * np.maximum(1, np.abs(found.log))
            repair(expr, values, found, ~good, tolerance)
        return np.where(found.mantissa < 0, np.nan, found.log)


def estimate(expr: sp.Expr, values: Values) -> Scaled:
    """`expr` in floats alone, as three fresh arrays of the full shape."""
    with np.errstate(all="ignore"):
        walk = _Walk(values)
        found = scaled.spread_out(walk(expr), walk.shape)
        found.error[~(np.isfinite(found.mantissa) & (found.scale < np.inf))] = np.nan
    return found


def holds(condition: sp.Basic, values: Values) -> NDArray[np.bool_]:
    """Where `condition` is true, as floats see it."""
    return decided(condition, values)[0]


def decided(condition: sp.Basic, values: Values) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The same, and where rounding leaves that in doubt."""
    with np.errstate(all="ignore"):
        walk = _Walk(values)
        truth, doubt = walk.truth(condition)
        return np.broadcast_to(truth, walk.shape), np.broadcast_to(doubt, walk.shape)


def repair(expr: sp.Expr, values: Values, found: Scaled, where: Any, tolerance: float) -> None:
    """Redo the chosen elements of an `estimate` in balls, in place."""
    if not np.any(where):
        return
    exact = {s: v for s, v in values.items() if isinstance(v, sp.Basic)}
    shape = found.mantissa.shape
    inexact = {s: np.broadcast_to(v, shape) for s, v in values.items() if s not in exact}
    digits = int(min(15, 2 - np.log10(tolerance)))
    for index in map(tuple, np.argwhere(where)):
        point = {symbol: float(array[index]) for symbol, array in inexact.items()}
        value = balls.evaluate(expr, {**exact, **point}, digits)
        found.mantissa[index], found.scale[index], found.error[index] = parts_of(value)


def parts_of(value: arb) -> tuple[float, float, float]:
    """A ball as a mantissa, a scale and a relative error."""
    if not value.is_finite():
        return np.nan, 0.0, np.nan
    with balls.precision(80):
        if value.contains(0):
            if balls.to_float(value) == 0:
                return 0.0, 0.0, 0.0
            return 1.0, float(abs(value).upper().log().mid()), 2.0
        middle = value.mid()
        error = float((value.rad() / abs(middle)).mid()) + EPSILON
        if 1e-100 < abs(float(middle)) < 1e100:
            return float(middle), 0.0, error
        scale = float(abs(middle).log().mid())
        if abs(scale) < 1e15:
            return float((middle / arb(scale).exp()).mid()), scale, error
        return (1.0 if middle > 0 else -1.0), scale, error


@lru_cache(maxsize=4096)
def _constant(expr: sp.Expr) -> Scaled:
    if expr.is_Rational and max(abs(expr.p), expr.q) < 2**53:
        return Scaled(np.float64(expr.p / expr.q), None, EPSILON * bool(expr.q & (expr.q - 1)))
    if expr.is_infinite and expr.is_extended_real:
        return Scaled(np.float64(expr))
    mantissa, scale, error = parts_of(balls.evaluate(expr, {}, 17))
    return Scaled(np.float64(mantissa), np.float64(scale) if scale else None, error)


@lru_cache(maxsize=4096)
def _symbols(expr: sp.Basic) -> frozenset[sp.Symbol]:
    return frozenset(expr.free_symbols)


class _Walk:
    """One evaluation, which visits each distinct subexpression once."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self.seen: dict[sp.Basic, Scaled] = {}
        shapes = {np.shape(v) for v in values.values() if not isinstance(v, sp.Basic)}
        self.shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)

    def __call__(self, expr: Any) -> Scaled:
        value = self.seen.get(expr)
        if value is None:
            value = self.seen[expr] = self._compute(expr)
        return value

    def _compute(self, expr: Any) -> Scaled:
        if expr.is_Symbol:
            value = self.values[expr]
            if isinstance(value, sp.Basic):
                return self(value)
            return scaled.in_range(Scaled(np.asarray(value, dtype=np.float64)))
        if expr.is_Atom:
            return _constant(expr)
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul:
            return scaled.multiply([self(factor) for factor in expr.args])
        if expr.is_Pow:
            base, exponent = expr.args
            if exponent.is_Rational and exponent.q <= 2 and abs(exponent.p) <= 3:
                return scaled.small_power(self(base), exponent.p / exponent.q)
            if self._is_near_one(base) and np.all(self(base).mantissa > 0):
                return scaled.exp(self._log(expr))
            return scaled.power(self(base), self(exponent))
        kind = type(expr)
        if kind is sp.log:
            return self._log(expr.args[0])
        if kind is not sp.exp and not _symbols(expr):
            return _constant(expr)
        if kind in special.FUNCTIONS:
            return special.FUNCTIONS[kind](*map(self, expr.args))
        if kind is sp.Piecewise:
            return self._piecewise(expr)
        if kind is Gram or is_row_sum(expr):
            return self._over_rows(expr)
        if kind in balls.FUNCTIONS:
            return _applied(kind, [self(argument) for argument in expr.args])
        symbols = sorted(_symbols(expr), key=str)
        if kind in (sp.Integral, sp.Sum):
            from jeffsym.calculus.quadrature.named import named_values, through_limit

            shorter, arguments = through_limit(expr)
            return named_values(shorter, {s: self(value) for s, value in arguments.items()})
        return _one_by_one(
            lambda *point: balls.evaluate(expr, dict(zip(symbols, point, strict=True))),
            [self(symbol) for symbol in symbols],
        )

    def _is_near_one(self, base: Any) -> bool:
        """Whether it is a power of 1 + x, whose logarithm keeps digits that it loses itself."""
        if base.is_Symbol:
            return isinstance(self.values[base], sp.Basic) and self._is_near_one(self.values[base])
        if base.is_Pow:
            return self._is_near_one(base.base)
        return bool(base.is_Add and base.args[0] is sp.S.One)

    def _sum(self, expr: sp.Add) -> Scaled:
        scale, rest = balls.complemented(expr) or (None, sp.S.One)
        if type(rest) in special.TAILS:
            tail = special.TAILS[type(rest)](self(rest.args[0]))
        elif rest.is_Pow and np.all(self(rest.base).mantissa > 0):
            tail = -scaled.expm1(scaled.multiply([self(rest.exp), self._log(rest.base)]))
        else:
            return self._added(expr)
        return scaled.multiply([self(scale), tail])

    def _added(self, expr: sp.Add) -> Scaled:
        total = scaled.add([self(term) for term in expr.args])
        if (pair := balls.differenced(expr)) is None:
            return total
        kind, scale, first, second = pair
        tails = scaled.add([special.TAILS[kind](self(second)), -special.TAILS[kind](self(first))])
        return scaled.choose(
            tails.error < total.error, scaled.multiply([self(scale), tails]), total
        )

    def _log(self, expr: sp.Expr) -> Scaled:
        if expr.is_Symbol and isinstance(self.values[expr], sp.Basic):
            return self._log(self.values[expr])
        if isinstance(expr, sp.exp):
            return self(expr.args[0])
        if isinstance(expr, Rising):
            return special.log_rising(*map(self, expr.args))
        if expr.is_Pow and np.all(self(expr.base).mantissa > 0):
            return scaled.multiply([self(expr.exp), self._log(expr.base)])
        if expr.is_Add and expr.args[0] is sp.S.One and not balls.complemented(expr):
            rest = [self(term) for term in expr.args[1:]]
            return scaled.log1p(scaled.add(rest) if len(rest) > 1 else rest[0])
        return scaled.log(self(expr))

    def truth(self, condition: Any) -> tuple[Any, Any]:
        """Where `condition` holds, and where rounding leaves that in doubt."""
        if condition.is_Relational:
            gap = scaled.add([self(condition.lhs), -self(condition.rhs)])
            signs = list(balls.SIGNS[condition.rel_op])
            return np.isin(np.sign(gap.mantissa), signs), ~(np.asarray(gap.error) < 1)
        if condition.is_Atom:
            return np.bool_(bool(condition)), np.False_
        if not isinstance(condition, sp.And | sp.Or):
            return self.truth(condition.to_nnf())
        truth, doubt = self.truth(condition.args[0])
        for other, unsure in map(self.truth, condition.args[1:]):
            truth = truth & other if isinstance(condition, sp.And) else truth | other
            doubt = doubt | unsure
        return truth, doubt

    def _piecewise(self, expr: sp.Piecewise) -> Scaled:
        result = Scaled(np.float64("nan"), None, np.nan)
        for piece, condition in reversed(expr.args):
            truth, doubt = self.truth(condition)
            result = scaled.choose(truth, self(piece), result)
            result = Scaled(result.mantissa, result.scale, np.where(doubt, np.inf, result.error))
        return result

    def _needed(self, expr: sp.Basic) -> dict[sp.Symbol, Any]:
        """The values on which `expr` depends."""
        needed = {s: self.values[s] for s in _symbols(expr)}
        for value in list(needed.values()):
            needed |= self._needed(value) if isinstance(value, sp.Basic) else {}
        return needed

    def _over_rows(self, expr: Any) -> Scaled:
        """Once for each distinct value of what it depends on, a few points at a time."""
        needed = self._needed(expr)
        moving = sorted((s for s, v in needed.items() if np.ndim(v) > 0), key=str)
        columns = np.broadcast_arrays(*(needed[symbol] for symbol in moving))
        if not moving or not columns[0].size:
            return _Walk(needed)._rows_at_once(expr)
        flat, back = [column.ravel() for column in columns], np.arange(columns[0].size)
        if len(moving) == 1:
            flat[0], back = np.unique(flat[0], return_inverse=True)
        _, first, last = expr.args[-1]
        step = _BLOCK // int(last - first + 1)
        if step < _NARROW:
            step = 1 if isinstance(expr, Gram) or len(flat[0]) < _NARROW else 4 * _NARROW
        found = scaled.spread_out(scaled.ONE, flat[0].shape)
        for start in range(0, len(flat[0]), step):
            checkpoint()
            chunk = {
                s: column[start : start + step] for s, column in zip(moving, flat, strict=True)
            }
            scaled.put(found, slice(start, start + step), _Walk(needed | chunk)._rows_at_once(expr))
        found.scale = found.scale if found.scale.any() else None
        return scaled.taken(found, flat[0].shape, back.reshape(columns[0].shape))

    def _rows_at_once(self, expr: Any) -> Scaled:
        if isinstance(expr, Gram):
            return self._gram(*expr.args)
        blocks = self._blocks(expr.limits[0])
        return scaled.add([scaled.add_along(b(expr.function), b.shape) for b in blocks])

    def _blocks(self, limits: sp.Tuple) -> Iterator["_RowWalk"]:
        size = max(1, _BLOCK // max(1, prod(self.shape)))
        for start in range(int(limits[1]) - 1, int(limits[2]), size):
            checkpoint()
            yield _RowWalk(self, start, min(start + size, int(limits[2])))

    def _gram(self, terms: sp.Tuple, limits: sp.Tuple) -> Scaled:
        rows = _RowWalk(self, int(limits[1]) - 1, int(limits[2]))
        weights = [rows(weight) for weight, _ in terms]
        vectors = [[rows(entry) for entry in vector] for _, vector in terms]
        return gram_determinant(weights, vectors, rows.shape)


def _applied(kind: type, given: list[Scaled]) -> Scaled:
    """A function that only balls, or SciPy, can evaluate."""
    shape = np.broadcast_shapes(*(np.shape(x.plain) for x in given))
    if kind not in rare.FUNCTIONS or prod(shape) < _MANY:
        return _one_by_one(balls.FUNCTIONS[kind], given)
    found = scaled.spread_out(rare.FUNCTIONS[kind](*given), shape)
    poor = ~(found.error < 1e-9)
    if poor.any():
        rest = [scaled.taken(x, shape, poor) for x in given]
        scaled.put(found, poor, _one_by_one(balls.FUNCTIONS[kind], rest))
    return scaled.in_range(found)


def _one_by_one(function: Callable[..., arb], given: list[Scaled]) -> Scaled:
    """Apply a function of balls, once for each distinct set of arguments."""
    parts = [(x.mantissa, 0.0 if x.scale is None else x.scale, x.error) for x in given]
    columns = np.broadcast_arrays(*(part for three in parts for part in three))
    rows = np.stack([column.ravel() for column in columns], axis=1).tolist()
    known: dict[tuple[float, ...], tuple[float, float, float]] = {}
    for row in dict.fromkeys(map(tuple, rows)):
        checkpoint()
        with balls.precision(96):
            point = [_ball(*row[k : k + 3]) for k in range(0, len(row), 3)]
            known[row] = parts_of(function(*point))
    found = np.array([known[tuple(row)] for row in rows]).reshape(-1, 3)
    mantissa, scale, error = (part.reshape(columns[0].shape) for part in found.T)
    # Radii fed through a special function grow far too much. A slope of a few is typical.
    inherited = sum(x.error for x in given) * (
        4 + np.abs(np.log(np.abs(mantissa) + 1e-300) + scale)
    )
    return Scaled(mantissa, scale if scale.any() else None, error + inherited)


def _ball(mantissa: float, scale: float, _error: float) -> arb:
    return (arb(mantissa) * arb(scale).exp()).mid() if scale else arb(mantissa)


class _RowWalk(_Walk):
    """The evaluation of a block of rows, which lie along a new first axis."""

    def __init__(self, outer: _Walk, start: int, stop: int) -> None:
        self.outer, self.rows = outer, slice(start, stop)
        self.values, self.seen, self.shape = outer.values, {}, (stop - start, *outer.shape)

    def _compute(self, expr: Any) -> Scaled:
        if ROW not in _symbols(expr):
            return self.outer(expr)
        if isinstance(expr, Entry):
            floats = expr.args[0].floats[self.rows].reshape(-1, *(1 for _ in self.outer.shape))
            return scaled.in_range(Scaled(floats, None, EPSILON))
        return super()._compute(expr)
