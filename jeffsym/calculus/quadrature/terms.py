"""Expressions as quadrature needs them: on rows of nodes, and redone only where that matters."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array, Values
from jeffsym.calculus.quadrature.chart import Axis
from jeffsym.calculus.quadrature.landmarks import zeros
from jeffsym.calculus.quadrature.panels import Estimate, Index
from jeffsym.calculus.rows import Entry
from jeffsym.calculus.scaled import Scaled
from jeffsym.timing import checkpoint

Points = Mapping[sp.Symbol, Array]
"""Flat arrays of one length."""

_CHUNK = 2**14
_COSTLY_ERROR = 2e-8
"""Where balls are slow, floats this accurate will do."""


def picked(points: Points, rows: Index) -> Points:
    return {symbol: values[rows] for symbol, values in points.items()}


def spread(values: Values, shape: tuple[int, ...]) -> Points:
    return {symbol: np.broadcast_to(value, shape).ravel() for symbol, value in values.items()}


def most_rows(expr: sp.Basic) -> int:
    return max((len(entry.args[0].floats) for entry in expr.atoms(Entry)), default=1)


class Term:
    """An expression in the symbols of a chart. Its values come as two-dimensional arrays."""

    def __init__(self, expr: sp.Expr, definitions: Values, tolerance: float) -> None:
        self.expr, self.definitions, self.tolerance = expr, definitions, tolerance
        self.rows = most_rows(expr)
        cheap = tolerance < 1e-10 and self.rows < 20 and not expr.has(sp.Integral)
        self.enough = 100 * tolerance if cheap else _COSTLY_ERROR
        self.repairs = np.inf
        """How many more values may be redone in balls. The rest only report their error."""
        self.shift = 0.0
        """Taken off every logarithm, since a huge one has no digits left for the shape."""

    def times(self, factor: sp.Expr) -> "Term":
        term = Term(sp.Mul(self.expr, factor, evaluate=False), self.definitions, self.tolerance)
        term.shift = self.shift
        return term

    def estimate(self, values: Values) -> Scaled:
        shape = np.broadcast_shapes(*map(np.shape, values.values()))
        step = max(1, _CHUNK // prod(shape[1:]))
        parts = []
        for start in range(0, max(shape[0], 1), step):
            checkpoint()
            chunk = {symbol: value[start : start + step] for symbol, value in values.items()}
            parts.append(arrays.estimate(self.expr, {**self.definitions, **chunk}))
        if len(parts) == 1:
            return parts[0]
        return Scaled(
            *(
                np.concatenate([getattr(p, n) for p in parts])
                for n in ("mantissa", "scale", "error")
            )
        )

    def log(self, found: Scaled) -> Array:
        return np.asarray(np.log(np.abs(found.mantissa)) + (found.scale - self.shift))

    def bound(self, found: Scaled) -> Array:
        """The most that each logarithm could be. Failing that, the row's nearest known one."""
        upper = self.log(found) + np.where(
            found.error < 1e-3 * np.abs(found.scale), found.error, np.log1p(found.error)
        )
        unknown = ~(upper < np.inf)
        if not unknown.any():
            return np.asarray(upper)
        columns = np.arange(upper.shape[1])
        before = np.maximum.accumulate(np.where(unknown, 0, columns), 1)
        after = np.minimum.accumulate(np.where(unknown, columns[-1], columns)[:, ::-1], 1)[:, ::-1]
        upper[unknown] = np.nan
        beside = np.fmax(np.take_along_axis(upper, before, 1), np.take_along_axis(upper, after, 1))
        guess = np.nan_to_num(beside + 20, nan=np.inf, neginf=-np.inf)
        return np.asarray(np.where(unknown, guess, upper))

    def repaired(self, values: Values, found: Scaled, allowed: Array) -> Estimate:
        """The values, redone where their error is above both `allowed` and the tolerance."""
        doubtful = ~(found.error <= self.enough)
        if not doubtful.any():
            log = self.log(found)
            return Estimate(np.sign(found.mantissa), log, log + np.log(found.error))
        bound = self.bound(found)
        matters = doubtful & (
            bound + np.log(np.fmin(found.error, 1)) > allowed + np.log(self.enough / self.tolerance)
        )
        self.repairs -= matters.sum()
        matters &= self.repairs >= 0
        arrays.repair(self.expr, {**self.definitions, **values}, found, matters, 1e-12)
        known, log = found.error < 1, self.log(found)
        if matters.any():
            bound = self.bound(found)
        return Estimate(
            np.where(known, np.sign(found.mantissa), 0),
            np.where(known, log, -np.inf),
            np.where(known, log + np.log(found.error), bound),
        )

    def heights(self, values: Values) -> Array:
        """Logarithms for a search, in which what floats cannot tell counts as nothing."""
        found = self.estimate(values)
        known = found.error < np.maximum(0.3, 1e-3 * np.abs(found.scale))
        if self.repairs > 0 and len(known) == 1 and not known.any():
            arrays.repair(self.expr, {**self.definitions, **values}, found, ~known, 1e-3)
            known = found.error < 0.3
        return np.where(known, self.log(found), -np.inf)


class Places:
    """The z at which any of some expressions vanish, as far as formulas give them."""

    def __init__(self, exprs: Iterable[sp.Expr], axis: Axis, definitions: Values) -> None:
        self.definitions = definitions
        self.unsolved: list[sp.Expr] = []
        self.formulas: list[tuple[sp.Expr, dict[sp.Symbol, Array]]] = []
        for expr in exprs:
            roots = zeros(expr, axis.x)
            if roots is None:
                self.unsolved.append(expr)
            self.formulas += [
                _with_rows(axis, root) for root in roots or () if not _outside(root, axis)
            ]

    def __bool__(self) -> bool:
        return bool(self.formulas)

    def __call__(self, points: Points, count: int) -> Array:
        """A row for each point, with nan for a place that is not there."""
        return self.thinned(points, count, 5000)

    def thinned(self, points: Points, count: int, most: int) -> Array:
        """The same, from at most so many rows of data."""
        outer = {**self.definitions, **{symbol: value[:, None] for symbol, value in points.items()}}
        found = [np.empty((count, 0))]
        for formula, data in self.formulas:
            size = max(map(len, data.values()), default=1)
            rows = np.linspace(0, size - 1, min(size, most)).round().astype(int)
            values = {**outer, **{symbol: column[None, rows] for symbol, column in data.items()}}
            found.append(
                np.broadcast_to(arrays.evaluate(formula, values, np.inf), (count, len(rows)))
            )
        places = np.hstack(found)
        return np.where(np.isfinite(places), places, np.nan)


def _outside(root: sp.Expr, axis: Axis) -> bool:
    return bool(
        (root - axis.low).is_extended_nonpositive or (axis.high - root).is_extended_nonpositive
    )


def _with_rows(axis: Axis, root: sp.Expr) -> tuple[sp.Expr, dict[sp.Symbol, Any]]:
    """The root's z with a symbol for each column of data, and their distinct rows in order."""
    entries = sorted(root.atoms(Entry), key=sp.default_sort_key)
    if not entries or root.has(sp.Sum):
        return axis.coordinate(root), {}
    symbols = [sp.Symbol(f"'{position}", real=True) for position in range(len(entries))]
    table = np.unique(np.column_stack([entry.args[0].floats for entry in entries]), axis=0)
    formula = axis.coordinate(root.xreplace(dict(zip(entries, symbols, strict=True))))
    return formula, dict(zip(symbols, table.T, strict=True))
