"""Climbing to a local maximum of a kernel, on its region and the region's boundary."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.gammas import paired_gammas
from jeffsym.calculus.quadrature import landmarks
from jeffsym.calculus.quadrature.chart import Axis, Chart
from jeffsym.calculus.quadrature.peaks import find_peaks
from jeffsym.calculus.quadrature.terms import Places, Term
from jeffsym.calculus.region import Region
from jeffsym.timing import checkpoint

END = 150.0
"""The coordinate that stands for an end of a variable's range."""

_STEP = 0.01
_OFFSETS = np.array([-3, -2, -1, 1, 2, 3])
_SIXTH_ORDER = np.array([-1, 9, -45, 45, -9, 1]) / 60
_FOURTH_ORDER = np.array([0, 1, -8, 8, -1, 0]) / 12
_STRIDES = 2.0 ** np.arange(-16, 7)
_NEAR_STRIDES = 2.0 ** np.arange(-1, 3)
_MOST_POLISHES = 8
_SIXTH_DIFFERENCE = np.array([1, -6, 15, 15, -6, 1]) / 30
"""Of heights counted from the middle one. What is left is their noise."""
_REACH = np.sinh(np.linspace(-30, 30, 41))
_FLAT = 1e-7


@dataclass
class Summit:
    """A local maximum, in the coordinates of a chart."""

    z: Array
    height: float
    error: Array
    spread: Array
    """How far each coordinate can move before the height falls by about a half."""
    pinned: Any
    """The coordinates that sit at an end or on a kink."""
    flat: Any
    """Those that can move without any fall."""
    unbounded: bool


class Landscape:
    """The logarithm of a kernel, with no Jacobian, in coordinates that range over all space."""

    def __init__(self, kernel: sp.Expr, region: Region) -> None:
        self.region = region
        self.chart = chart = Chart(region)
        self.axes = list(chart.axes.values())
        boxed = chart.boxed(paired_gammas(kernel))
        self.term = Term(chart.precise(boxed), chart.definitions, 1e-13)
        switches = landmarks.switches(boxed)
        self.kinks = [
            Places([e for e in switches if e.has(a.x)], a, chart.definitions) for a in self.axes
        ]

    def coordinates(self, values: Array) -> Array:
        """A row of coordinates for each column of values of the region's variables."""
        point = dict(zip(self.region, values, strict=True))
        places = [
            Axis(x, domain.low, domain.high).coordinate(x) for x, domain in self.region.items()
        ]
        return np.column_stack([arrays.evaluate(place, point, np.inf) for place in places])

    def heights(self, points: Array, precise: bool = False, floor: float = -np.inf) -> Array:
        """At each row of `points`. Those that are surely below `floor` are never precise."""
        values = {axis.z: points[:, k, None] for k, axis in enumerate(self.axes)}
        found = self.term.estimate(values)
        best = np.fmax.reduce(np.where(found.error < 1e-2, self.term.log(found), -np.inf), None)
        if precise or best == -np.inf:
            return self.term.repaired(values, found, np.full((len(points), 1), floor)).log[:, 0]
        return np.where(
            found.error < np.maximum(1e-2, 1e-9 * np.abs(found.scale)),
            self.term.log(found),
            -np.inf,
        )[:, 0]

    def climb(self, start: Array) -> Summit:
        z, free = start.copy(), np.ones(len(start), bool)
        spread = self._sweep(z)
        self.term.shift += np.nan_to_num(self.heights(z[None])[0], neginf=0)
        while True:
            error, flat = self._newton(z, free, spread)
            if not self._pin(z, free, spread):
                break
        height = self.heights(z[None], precise=True)[0]
        halfway = np.where(~free & (np.abs(z) == END), z / 2, z)
        growing = height > self.heights(halfway[None], precise=True)[0] + 1e-3
        # Where the height is infinite, it is so whatever the other coordinates are.
        flat = flat | (free if growing else self._is_level(z, ~free & (halfway == z), height))
        return Summit(z, height + self.term.shift, error, spread, ~free, flat, bool(growing))

    def _is_level(self, z: Array, kinked: Any, height: float) -> Any:
        """Which coordinates sit on a kink at the edge of a flat top, as a median can."""
        level = np.zeros(len(z), bool)
        for k in np.flatnonzero(kinked):
            gaps = self._kinks(z, k) - z[k]
            gaps = gaps[np.abs(gaps) > 1e-12 * max(abs(z[k]), 1)]
            trials = np.tile(z, (len(gaps[:20]) + 1, 1))
            trials[1:, k] += gaps[:20] / 2
            level[k] = np.any(np.abs(self.heights(trials, precise=True)[1:] - height) < 1e-11)
        return level

    def _kinks(self, z: Array, k: Any) -> Array:
        """Those along one axis, nearest first."""
        kinks = self.kinks[k]({a.z: z[j : j + 1] for j, a in enumerate(self.axes)}, 1)[0]
        kinks = kinks[np.isfinite(kinks)]
        return np.asarray(kinks[np.argsort(np.abs(kinks - z[k]))])

    def _sweep(self, z: Array) -> Array:
        """A search along each axis in turn, which finds the peak's scale however far off it is."""
        spread = np.ones(len(z))
        for k, axis in [*enumerate(self.axes)] * (1 + (1 < len(z) < 4)):

            def along(_: Any, at: Array, __: Any, k: int = k) -> Array:
                points = np.tile(z, (at.size, 1))
                points[:, k] = np.clip(at.ravel(), -END, END) if self.axes[k].ends else at.ravel()
                return self.heights(points).reshape(at.shape)

            # Only the slope that the start lies on is followed, so that each summit keeps its own.
            grid = z[k] + _REACH * 1e-3
            heights = along(None, grid[None], None)[0]
            low = high = len(grid) // 2
            while low > 0 and heights[low - 1] >= heights[low] - 1:
                low -= 1
            while high < len(grid) - 1 and heights[high + 1] >= heights[high] - 1:
                high += 1
            peaks = find_peaks(
                along, grid[None, max(low - 1, 0) : high + 2], lambda best: best - 5, 1
            )
            z[k] = np.clip(peaks.center[0], -END, END) if axis.ends else peaks.center[0]
            spread[k] = min(peaks.width[0], 1.0) if axis.ends else peaks.width[0]
        return spread

    def _newton(self, z: Array, free: Any, spread: Array) -> tuple[Array, Any]:
        """Newton's method by differences, in a basis that it keeps scaled to the curvature."""
        basis = np.diag(spread)[:, free]
        error, flat = np.zeros(len(z)), np.zeros(len(z), bool)
        logarithmic = np.array([bool(axis.ends) for axis in self.axes])
        polishes = 0
        for count in range(200 if free.any() else 0):
            checkpoint()
            slope, doubt, curvature = self._derivatives(z, basis)
            if not np.isfinite(curvature).all() or not np.isfinite(slope).all():
                basis, error = basis / 8, np.abs(basis).sum(1)
                if count > 40:
                    break
                continue
            bends, turn = np.linalg.eigh(-curvature)
            level = np.abs(bends) < _FLAT
            gains = np.where(level, np.abs(turn.T @ slope) > _FLAT, 1 / np.abs(bends))
            move = basis @ turn @ (gains * (turn.T @ slope))
            error = np.abs(basis @ turn) @ (gains * (np.abs(turn.T) @ doubt)) + np.abs(move)
            reach = np.abs(basis @ turn)
            flat = free & (reach[:, level].sum(1) > 1e-4 * reach.sum(1))
            close = np.abs(gains * (turn.T @ slope)).max() < 1e-3 and np.all(level | (bends > 0.05))
            polishes += bool(close)
            z[:], gain = (z + move, 0.0) if close else self._stride(z, move, logarithmic)
            basis = basis @ turn / np.sqrt(np.where(level, 1, np.clip(np.abs(bends), 1e-2, 1e8)))
            basis /= np.maximum(1, np.abs(basis[logarithmic]).max(0, initial=0))
            spread[free] = np.linalg.norm(basis, axis=1)[free]
            settled = np.all(2 * np.abs(move) <= error + 1e-13 * spread)
            if settled or polishes > _MOST_POLISHES if close else gain <= 1e-13 and count > 3:
                break
        return error, flat

    def _stride(self, z: Array, move: Array, logarithmic: Any) -> tuple[Array, float]:
        """The best point in the direction of `move`, and how much higher it is."""
        for strides in (_NEAR_STRIDES, _STRIDES):
            trials = z + np.append(0, strides)[:, None] * move
            trials = np.where(logarithmic, np.clip(trials, -END, END), trials)
            heights = self.heights(trials)
            if 1 < heights.argmax() < len(strides):
                break
        return trials[heights.argmax()], heights.max() - heights[0]

    def _derivatives(self, z: Array, basis: Array) -> tuple[Array, Array, Array]:
        """The gradient, its error and the Hessian, along the columns of `basis`."""
        steps, size = _STEP * basis.T, basis.shape[1]
        pairs = list(combinations(range(size), 2))
        mixed = [steps[j] + steps[k] for j, k in pairs]
        moves = np.vstack(
            [
                0 * z,
                (steps[:, None] * _OFFSETS[:, None]).reshape(-1, len(z)),
                *mixed,
                *(-m for m in mixed),
            ]
        )
        found = self.heights(z + moves, precise=True)
        found = found[1:] - found[0]
        along, across = found[: 6 * size].reshape(size, 6), found[6 * size :].reshape(2, -1)
        slope = along @ _SIXTH_ORDER / _STEP
        second = along[:, 2] + along[:, 3]
        curvature = np.diag(second)
        for (j, k), both in zip(pairs, across.sum(0), strict=True):
            curvature[j, k] = curvature[k, j] = (both - second[j] - second[k]) / 2
        noise = 3 * np.abs(along @ _SIXTH_DIFFERENCE).max() / _STEP
        doubt = np.abs(slope - along @ _FOURTH_ORDER / _STEP) / 4 + noise + 1e-12
        return slope, doubt, curvature / _STEP**2

    def _pin(self, z: Array, free: Any, spread: Array) -> bool:
        """Fix one more coordinate at an end or a kink, if the height is no less there."""
        for k in np.flatnonzero(free):
            axis = self.axes[k]
            ends = [-END, END] if axis.ends else []
            beside = [
                kink + side * 1e-14 * max(abs(kink), 1)
                for kink in self._kinks(z, k)[:1]
                for side in (-1, 1)
            ]
            toward = [np.clip(z[k] + np.sign(end) * spread[k], -END, END) for end in ends]
            trials = np.tile(z, (1 + len(toward + ends + beside), 1))
            trials[1:, k] = toward + ends + beside
            found = self.heights(trials, precise=True, floor=-100)
            here, (first, there) = found[0], np.split(found[1:], [len(ends)])
            # An end that lies beyond a valley is another summit.
            there[: len(ends)][first < here - 1e-10] = -np.inf
            good = there >= here - 1e-10
            if good.any() and not (ends and good[:2].all() and there.max() <= here + 1e-10):
                z[k], free[k] = (ends + beside)[there.argmax()], False
                return True
        return False
