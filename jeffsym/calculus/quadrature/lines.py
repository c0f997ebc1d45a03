"""One variable of a nested integral, along many lines: one for each value of the outer ones."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature import panels as pn
from jeffsym.calculus.quadrature.chart import Axis, Chart
from jeffsym.calculus.quadrature.panels import Estimate, Index, Panels
from jeffsym.calculus.quadrature.peaks import Peaks, find_peaks
from jeffsym.calculus.quadrature.terms import Places, Points, Term, picked, spread

Inner = Callable[[Points, Array], Estimate]
"""An integral over the deeper variables, at points and with floors."""

_EDGES = np.array([-3.2, -1.4, 0.0, 1.4, 3.2])
_NEAR = np.array([1.0, 2.2, 4.5, 9, 20, 60, 300, 3e3, 1e5])
_LOGARITHMIC = np.array([0.7, 1.5, 2.5, 4, 6, 9, 13, 19, 27, 40])
_LINEAR = 10.0 ** np.array([-6, -3, -1, -0.4, 0, 0.4, 0.8, 1.3, 2, 3, 4.5, 6, 9, 12])


class Lines:
    """The integral over `axis` and all deeper ones, remembered by the outer values that matter.

    Along a line, z = center + width · sinh(t), so that even power tails fall exponentially in t.
    """

    def __init__(
        self,
        chart: Chart,
        axis: Axis,
        own: sp.Expr,
        child: "Lines | None",
        keys: Sequence[sp.Symbol],
        marks: tuple[Places, Places],
        tolerance: float,
    ) -> None:
        self.chart, self.axis, self.child, self.keys = chart, axis, child, tuple(keys)
        self.z, self.tolerance = axis.z, tolerance
        self.own = Term(own, chart.definitions, tolerance)
        self.landmarks, self.kinks = marks
        self.hint: tuple[float, float] | None = None
        self._known: dict[tuple[float, ...], int] = {}
        self._frames = np.empty((0, 3))
        self._spans = np.empty((0, 2), np.intp)
        self._panels = np.empty(0, pn.PANEL)

    @property
    def inner(self) -> Inner | None:
        return self.child.mass if self.child else None

    def mass(self, points: Points, floor: Array) -> Estimate:
        """The integral at each point, to the tolerance or to its floor."""
        lines, first, back = np.unique(self.find(points, floor), True, True)
        least = np.full(len(lines), np.inf)
        np.minimum.at(least, back, floor)
        before = self.panels(lines)
        guess = np.where(self._frames[lines, 2] < np.inf, self._frames[lines, 2], -np.inf)
        panels = self.refined(before, lines, picked(points, first), least, self.inner, guess=guess)
        if panels is not before:
            self._store(lines, panels)
            self._frames[lines, 2] = -np.inf
        return Estimate(*(part[back] for part in pn.totals(panels, len(lines))))

    def peak(self, points: Points) -> tuple[float, float]:
        """The center and width of the line through one point."""
        line = self.find(points, np.full(1, -np.inf))[0]
        return float(self._frames[line, 0]), float(self._frames[line, 1])

    def lower_by_peak(self, points: Points) -> None:
        """Count the logarithms of the only line from its peak, before it is evaluated."""
        height = self.own.heights({symbol: value[:, None] for symbol, value in points.items()})
        if np.isfinite(height).all():
            self.own.shift = float(height[0, 0])
            self._frames[:, 2] -= self.own.shift
            self._panels["noise"] -= self.own.shift

    def find(self, points: Points, floor: Array) -> Index:
        """The number of the line through each point. New lines get panels yet to be evaluated."""
        keys = list(zip(*(points[key].tolist() for key in self.keys), strict=True)) or [()] * len(
            floor
        )
        count, known = len(self._known), self._known
        fresh: dict[tuple[float, ...], int] = {}
        lines = np.array(
            [
                known[key] if key in known else fresh.setdefault(key, count + len(fresh))
                for key in keys
            ],
            np.intp,
        )
        if fresh:
            new = np.flatnonzero(lines >= count)
            least = np.full(len(fresh), np.inf)
            np.minimum.at(least, lines[new] - count, floor[new])
            columns = np.array(list(fresh)).reshape(len(fresh), -1).T
            peaks = self._peaks(
                dict(zip(self.keys, columns, strict=True)), len(fresh), lambda _: least - 30
            )
            self._add(peaks)
            known.update(fresh)
        return lines

    def panels(self, lines: Index) -> Panels:
        """A copy of each line's panels, owned by its position in `lines`."""
        start, size = self._spans[lines].T
        owner = np.repeat(np.arange(len(lines)), size)
        found = self._panels[np.arange(len(owner)) + (start - np.cumsum(size) + size)[owner]]
        found["owner"] = owner
        return found

    def to_z(self, lines: Index, t: Array) -> Array:
        """For rows of t, one for each line."""
        return np.asarray(self._frames[lines, :1] + self._frames[lines, 1:2] * np.sinh(t))

    def to_t(self, lines: Index, z: Array) -> Array:
        return np.asarray(np.arcsinh((z - self._frames[lines, :1]) / self._frames[lines, 1:2]))

    def refined(
        self,
        panels: Panels,
        lines: Index,
        points: Points,
        floor: Array,
        inner: Inner | None,
        own: Term | None = None,
        guess: Any = -np.inf,
    ) -> Panels:
        """The panels for the integral of own factors times `inner`, along each line."""

        def integrand(owner: Index, t: Array, allowed: Array) -> Estimate:
            return self.density(lines[owner], picked(points, owner), t, allowed, inner, own)

        def middle(cut: Panels) -> tuple[Array, Any]:
            half = (cut["low"] + cut["high"]) / 2
            if not self.kinks:
                return half, False
            kinks = self.to_t(
                lines[cut["owner"]], self.kinks(picked(points, cut["owner"]), len(cut))
            )
            away = np.nan_to_num(np.abs(kinks - half[:, None]), nan=np.inf)
            nearest = kinks[np.arange(len(cut)), away.argmin(1)]
            inside = away.min(1) < (cut["high"] - half) * (1 - 1e-10)
            return np.where(inside, nearest, half), inside

        # On a linear scale, a kernel can stay level out to the largest float.
        regrowth = 200 if self.axis.ends else 750
        return pn.refined(panels, integrand, floor, self.tolerance, middle, guess, regrowth)

    def density(
        self,
        lines: Index,
        points: Points,
        t: Array,
        allowed: Array,
        inner: Inner | None,
        own: Term | None = None,
    ) -> Estimate:
        """The integrand in t, at a row of nodes on each line."""
        own, z = own or self.own, self.to_z(lines, t)
        slope = np.log(self._frames[lines, 1:2] * np.cosh(t))
        values = {**{symbol: value[:, None] for symbol, value in points.items()}, self.z: z}
        found = own.estimate(values)
        rest = Estimate(np.ones(1), slope, np.full(1, -np.inf))
        if inner is not None:
            floors = allowed[:, None] - slope - own.bound(found)
            deep = inner(
                spread(values, z.shape),
                np.nan_to_num(floors, nan=np.inf, posinf=np.inf, neginf=-np.inf).ravel(),
            )
            sign, log, error = (part.reshape(z.shape) for part in deep)
            rest = Estimate(sign, log + slope, error + slope)
        near = own.repaired(values, found, allowed[:, None] - np.logaddexp(rest.log, rest.error))
        # A node is only as exact as the float that holds it.
        blur = np.log(2.0**-53 * np.abs(z)) - slope + near.log
        return _product(Estimate(near.sign, near.log, np.logaddexp(near.error, blur)), rest)

    def _peaks(self, points: Points, count: int, floor: Callable[[Array], Array]) -> Peaks:
        def heights(rows: Index, z: Array, dull: Array) -> Array:
            values = {**{s: value[rows, None] for s, value in points.items()}, self.z: z}
            own = self.own.heights(values)
            if self.child is None:
                return own
            return own + self.child.rough(spread(values, z.shape), own, dull)

        alone = count == 1 and self.child is None
        return find_peaks(
            heights, self._grid(points, count, alone), floor, 64 if alone else 4 if count > 1 else 8
        )

    def rough(self, points: Points, offset: Array, dull: Array) -> Array:
        """Rough log masses. In each row, only those near the best, with `offset`, matter."""
        if not self.keys:
            return np.full(offset.shape, self.mass({}, np.full(1, -np.inf)).log[0])
        live = np.flatnonzero(offset > -np.inf)
        row, shift = live // offset.shape[1], offset.ravel()[live]

        def floor(best: Array) -> Array:
            top = dull + 60
            np.maximum.at(top, row, best + shift)
            return np.asarray(top[row] - 90 - shift)

        found = np.full(offset.size, -np.inf)
        if len(live):
            points = {key: points[key][live] for key in self.keys}
            found[live] = self._peaks(points, len(live), floor).mass
        return found.reshape(offset.shape)

    def _grid(self, points: Points, count: int, alone: bool) -> Array:
        steps = _LOGARITHMIC if self.axis.ends else _LINEAR
        if alone:
            steps = np.concatenate(
                [steps, np.sinh(np.arange(1, 100) * (0.06 if self.axis.ends else 0.2))]
            )
        grid = _both_ways(steps)
        if self.hint is not None and not alone:
            grid = np.concatenate([self.hint[0] + self.hint[1] * _both_ways(_NEAR), grid[::4]])
        marks = [self.landmarks.thinned(points, count, 200 if alone else 24 if count == 1 else 5)]
        if self.kinks:
            kinks = np.sort(self.kinks.thinned(points, count, 200 if alone else 8), 1)
            marks += [kinks, (kinks[:, 1:] + kinks[:, :-1]) / 2]
        return np.hstack([np.broadcast_to(grid, (count, len(grid))), *marks])

    def _add(self, peaks: Peaks) -> None:
        count = len(peaks.center)
        lines = len(self._frames) + np.arange(count)
        frames = np.column_stack([peaks.center, peaks.width, peaks.mass])
        self._frames = np.vstack([self._frames, frames])
        self._spans = np.vstack([self._spans, np.zeros((count, 2), np.intp)])
        others = self.to_t(lines, peaks.others)
        edges = np.hstack([np.tile(_EDGES, (count, 1)), others])
        if others.size:
            past = np.where(np.abs(others) > _EDGES[-1] - 0.5, others + np.sign(others), np.nan)
            edges = np.sort(np.hstack([edges, past]), 1)
        owner, column = np.nonzero(edges[:, 1:] > edges[:, :-1])
        panels = pn.blank(owner, edges[owner, column], edges[owner, column + 1], peaks.most[owner])
        panels["open"] = 1.0 * (np.diff(owner, append=count) > 0) - (np.diff(owner, prepend=-1) > 0)
        self._store(lines, panels)

    def _store(self, lines: Index, panels: Panels) -> None:
        sizes = np.bincount(panels["owner"], minlength=len(lines))
        spans = np.column_stack([len(self._panels) + np.cumsum(sizes) - sizes, sizes])
        self._panels = pn.joined(self._panels, panels[np.argsort(panels["owner"], kind="stable")])
        self._spans[lines] = spans


def _both_ways(steps: Array) -> Array:
    return np.concatenate([-steps[::-1], [0.0], steps])


def _product(a: Estimate, b: Estimate) -> Estimate:
    error = np.logaddexp(a.error + np.logaddexp(b.log, b.error), a.log + b.error)
    return Estimate(a.sign * b.sign, a.log + b.log, np.where(np.isnan(error), -np.inf, error))
