"""A kernel on a region, integrated one variable inside another."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import sympy as sp

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature import landmarks
from jeffsym.calculus.quadrature import panels as pn
from jeffsym.calculus.quadrature.chart import Chart
from jeffsym.calculus.quadrature.events import Event
from jeffsym.calculus.quadrature.lines import Lines
from jeffsym.calculus.quadrature.panels import Estimate
from jeffsym.calculus.quadrature.terms import Places, Points, picked

_MOST_LINES = 400


class Nested:
    """The product of `factors`, with the first variable of `order` outermost.

    Symbols that are not the chart's take their values from the points of each call.
    """

    def __init__(
        self,
        chart: Chart,
        kernel: sp.Expr,
        factors: Sequence[sp.Expr],
        order: Sequence[sp.Symbol],
        tolerance: float,
    ) -> None:
        self.chart, self.order = chart, tuple(order)
        self.levels: list[Lines] = []
        sums, switches = (
            landmarks.sums(kernel),
            landmarks.switches(kernel) + landmarks.divisors(kernel),
        )
        needed: set[sp.Symbol] = set()
        for depth in reversed(range(len(order))):
            axis = chart.axes[order[depth]]
            own = sp.Mul(*(f for f in factors if self.depth(f) == depth), evaluate=False)
            needed = (needed | chart.coordinates(own) | chart.coordinates(axis.x)) - {axis.z}
            marks = [
                Places(
                    [e for e in exprs if self._is_along(e, depth, needed)], axis, chart.definitions
                )
                for exprs in (sums, switches)
            ]
            child = self.levels[0] if self.levels else None
            keys = sorted(needed, key=str)
            self.levels.insert(
                0, Lines(chart, axis, own, child, keys, (marks[0], marks[1]), tolerance)
            )

    def depth(self, expr: sp.Basic) -> int:
        """That of the innermost variable of `expr`."""
        variables = self.chart.variables(expr)
        return max((k for k, x in enumerate(self.order) if x in variables), default=0)

    def _is_along(self, expr: sp.Expr, depth: int, keys: set[sp.Symbol]) -> bool:
        z = self.chart.axes[self.order[depth]].z
        return self.chart.coordinates(expr) - keys == {z}

    def settle(self) -> None:
        """Find the main peak, near which later searches start. For a kernel of no other symbols."""
        with np.errstate(all="ignore"):
            points: Points = {}
            for level in self.levels:
                level.hint = level.peak(points)
                points = {**points, level.z: np.array(level.hint[:1])}
            if len(self.levels) == 1:
                level.lower_by_peak(points)

    @property
    def shift(self) -> float:
        """What every logarithm of an integral leaves out."""
        return sum(level.own.shift for level in self.levels)

    def integral(self, function: sp.Expr, points: Points, floor: Array) -> Estimate:
        """Of the kernel times a function in the chart's symbols."""
        last = self.depth(function)
        own = self.levels[last].own.times(function)

        def along(depth: int, points: Points, floors: Array) -> Estimate:
            level = self.levels[depth]
            lines = level.find(points, floors - 100)
            panels = pn.forgotten(level.panels(lines))
            inner = partial(along, depth + 1) if depth < last else level.inner
            term = None if depth < last else own
            return pn.totals(level.refined(panels, lines, points, floors, inner, term), len(lines))

        return along(0, points, floor)

    def within(self, event: Event, points: Points, floor: Array) -> Estimate:
        """The integral of the kernel where the event holds."""

        def along(depth: int, points: Points, floors: Array) -> Estimate:
            level = self.levels[depth]
            lines = level.find(points, floors)
            # Lines that are each met once are not worth integrating outside the event.
            if depth < len(self.levels) - 1 or 2 * len(np.unique(lines)) <= len(lines) + 1:
                level.mass(points, floors)
            panels, lost = event.cut(depth, level, lines, points, floors)
            inner = partial(along, depth + 1) if depth < event.depth else level.inner
            found = pn.totals(level.refined(panels, lines, points, floors, inner), len(lines))
            return found._replace(error=np.logaddexp(found.error, lost))

        return along(0, points, floor)

    def cloud(self, depth: int, points: Points, weights: Array) -> tuple[Points, Array]:
        """Points in the variables down to `depth`, with weights that roughly give the density."""
        with np.errstate(all="ignore"):
            for level in self.levels[: depth + 1]:
                if len(weights) > _MOST_LINES:
                    shares = (np.arange(_MOST_LINES) + 0.5) / _MOST_LINES
                    rows, counts = np.unique(
                        np.searchsorted(weights.cumsum(), shares), return_counts=True
                    )
                    points, weights = picked(points, rows), counts / _MOST_LINES
                lines = level.find(points, np.full(len(weights), -np.inf))
                panels = level.panels(lines)
                panels = panels[panels["mass"] > -np.inf]
                owner, t = panels["owner"], pn.nodes(panels)
                found = level.density(
                    lines[owner], picked(points, owner), t, panels["floor"] + 5, level.inner
                )
                logs, rows = (found.log + pn.log_weights(panels)).ravel(), owner.repeat(pn.ORDER)
                weights = weights[rows] * np.exp(
                    logs - pn.log_sums(rows, logs, len(lines))[1][rows]
                )
                points = {**picked(points, rows), level.z: level.to_z(lines[owner], t).ravel()}
                kept = np.flatnonzero(weights > 1e-12)
                points, weights = picked(points, kept), weights[kept] / weights[kept].sum()
        return points, weights
