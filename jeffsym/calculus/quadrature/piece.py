"""A kernel on one part of its region: summed over whole variables, integrated over the rest."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature import landmarks
from jeffsym.calculus.quadrature.chart import Chart
from jeffsym.calculus.quadrature.events import Event
from jeffsym.calculus.quadrature.nested import Nested
from jeffsym.calculus.quadrature.panels import Estimate, to_ball
from jeffsym.calculus.quadrature.terms import Points, most_rows
from jeffsym.calculus.quadrature.whole import Lattice
from jeffsym.calculus.region import UNIT, Region
from jeffsym.calculus.rows import Gram

Order = tuple[sp.Symbol, ...]

_SPIKE = 1e-4
_MANY_ROWS = 50
_STAND_IN = sp.Symbol("'unit", positive=True)


class Piece:
    def __init__(self, kernel: sp.Expr, region: Region) -> None:
        self.region = region
        whole = region.only(x for x, domain in region.items() if domain.discrete)
        self.lattice = Lattice(whole)
        # A sum alone is taken as a sum of integrals of a constant.
        self.chart = Chart(region.without(whole) or Region({_STAND_IN: UNIT}))
        self.kernel, self.factors = self.chart.boxed(kernel), self.chart.factors(kernel)
        self._nests: dict[tuple[Order, float], Nested] = {}
        self._totals: dict[tuple[Order, float], arb] = {}
        self._events: dict[tuple[sp.Basic, Order], Event] = {}
        self._ranks: dict[sp.Basic, list[sp.Symbol]] = {}

    @cached_property
    def costly(self) -> set[sp.Symbol]:
        """The variables of long sums over rows."""
        sums = [e for e in self.kernel.atoms(sp.Sum, Gram) if most_rows(e) >= _MANY_ROWS]
        return self.chart.variables(sp.Tuple(*sums))

    @property
    def orders(self) -> list[Order]:
        """Those in which the total has been found."""
        return [order for (order, _), total in self._totals.items() if total > 0]

    def _nested(self, order: Order, tolerance: float) -> Nested:
        if (order, tolerance) not in self._nests:
            nested = Nested(self.chart, self.kernel, self.factors, order, tolerance)
            if not self.lattice.region:
                nested.settle()
            self._nests[order, tolerance] = nested
        return self._nests[order, tolerance]

    def total(self, order: Order, tolerance: float) -> arb:
        if (order, tolerance) not in self._totals:
            nested = self._nested(order, tolerance)
            found = self.lattice.sum(nested.levels[0].mass, -np.inf)
            self._totals[order, tolerance] = to_ball(found, nested.shift)
        return self._totals[order, tolerance]

    def integral(self, function: sp.Expr, order: Order, tolerance: float, floor: float) -> arb:
        nested, function = (
            self._nested(order, tolerance),
            self.chart.precise(self.chart.boxed(function)),
        )
        found = self.lattice.sum(lambda *at: nested.integral(function, *at), floor - nested.shift)
        return to_ball(found, nested.shift)

    def within(
        self,
        condition: sp.Basic,
        point: dict[sp.Symbol, float],
        order: Order,
        tolerance: float,
        floor: float,
    ) -> arb:
        nested = self._nested(order, tolerance)
        if (condition, order) not in self._events:
            self._events[condition, order] = Event(self.chart.boxed(condition), self.chart, order)

        def inside(points: Points, floors: Array) -> Estimate:
            given = {symbol: np.full(len(floors), value) for symbol, value in point.items()}
            return nested.within(self._events[condition, order], {**points, **given}, floors)

        breaks = self.lattice.breaks(condition, point)
        return to_ball(self.lattice.sum(inside, floor - nested.shift, breaks), nested.shift)

    def _points(self, expr: sp.Basic, order: Order, tolerance: float) -> tuple[Points, Array]:
        nested = self._nested(order, tolerance)
        return nested.cloud(nested.depth(expr), *self.lattice.cloud(nested.levels[0].mass))

    def cloud(
        self, exprs: Sequence[sp.Expr], order: Order, tolerance: float
    ) -> tuple[Array, Array]:
        boxed = self.chart.boxed(sp.Tuple(*exprs))
        points, weights = self._points(boxed, order, tolerance)
        values = {**self.chart.definitions, **points}
        found = [arrays.evaluate(self.chart.precise(expr), values, np.inf) for expr in boxed]
        return np.array(found), weights

    def by_influence(
        self, condition: sp.Basic, point: dict[sp.Symbol, float], order: Order, tolerance: float
    ) -> list[sp.Symbol]:
        """The variable that moves the condition most goes innermost, which smooths the others."""
        if condition not in self._ranks:
            boxed = self.chart.boxed(condition)
            used = [x for x in order if x in self.chart.variables(boxed)]
            points, weights = self._points(boxed, order, tolerance)
            rows = np.random.default_rng(0).choice(len(weights), 200, p=weights)
            values = {**self.chart.definitions, **point, **{s: v[rows] for s, v in points.items()}}
            borders = landmarks.switches(boxed)
            before = [arrays.evaluate(border, values, np.inf) for border in borders]

            def influence(x: sp.Symbol) -> float:
                z = self.chart.axes[x].z
                shuffled = {**values, z: values[z][::-1]}
                moves = [
                    arrays.evaluate(b, shuffled, np.inf) - v
                    for b, v in zip(borders, before, strict=True)
                ]
                return float(
                    sum(np.median(np.nan_to_num(np.abs(move), posinf=1e300)) for move in moves)
                )

            last = max(used, key=influence)
            linked = {
                x
                for f in self.factors
                if last in self.chart.variables(f)
                for x in self.chart.variables(f)
            }
            outer = sorted((x for x in used if x != last), key=lambda x: x not in linked)
            self._ranks[condition] = [*outer, last, *(x for x in order if x not in used)]
        return self._ranks[condition]

    def spike(self, order: Order, tolerance: float) -> tuple[sp.Symbol, sp.Expr] | None:
        """A variable whose peak is too narrow for where it stands, and that place."""
        for level in self._nested(order, tolerance).levels:
            axis = level.axis
            if level.hint and axis.x in self.region and not self.region[axis.x].free_symbols:
                center, width = level.hint
                if width < _SPIKE * max(abs(center), bool(axis.ends)) and abs(center) < (
                    600 if axis.ends else 1e150
                ):
                    gap = min(
                        axis.gaps, key=lambda g: (g == axis.below) == (center > 0), default=None
                    )
                    size = arrays.evaluate(
                        axis.x if gap is None else gap, {**axis.definitions, axis.z: center}
                    )
                    exact = sp.Rational(repr(float(size)))
                    if gap is None:
                        return axis.x, exact
                    return axis.x, axis.low + exact if gap == axis.below else axis.high - exact
        return None
