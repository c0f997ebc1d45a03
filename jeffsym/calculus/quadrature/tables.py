"""A costly function of one positive number, interpolated in cells that are filled when needed."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature.panels import Estimate

_NODES = chebyshev.chebpts2(21)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_NODES, len(_NODES) - 1)).T
_WIDTHS = (0.5, 0.125, 0.03125)
"""Of the cells, in asinh(log x). Where one is too coarse, the next is tried."""
_TOLERANCE = 1e-11


class Table:
    def __init__(self, function: Callable[[Array], Estimate]) -> None:
        self.function = function
        self._cells: dict[tuple[float, float], Array] = {}

    def __call__(self, x: Array) -> Estimate:
        found = Estimate(*np.zeros((3, len(x))))
        place = np.arcsinh(np.log(x))
        pending = np.ones(len(x), bool)
        for width in _WIDTHS:
            rows = np.flatnonzero(pending & (np.abs(place) < 7))
            if len(rows) < len(_NODES):
                break
            for whole, part in zip(found, self._interpolated(place[rows], width), strict=True):
                whole[rows] = part
            pending[rows] = ~(found.error[rows] < found.log[rows] + np.log(_TOLERANCE))
        if pending.any():
            for whole, part in zip(found, self.function(x[pending]), strict=True):
                whole[pending] = part
        return found

    def _interpolated(self, place: Array, width: float) -> Estimate:
        starts, back = np.unique(np.floor(place / width) * width, return_inverse=True)
        if missing := [start for start in starts if (start, width) not in self._cells]:
            self._fill(np.array(missing), width)
        sign, error, *series = np.array([self._cells[start, width] for start in starts])[back].T
        within = 2 * (place - starts[back]) / width - 1
        log = chebyshev.chebval(within, np.array(series), tensor=False)
        return Estimate(sign, log, log + np.log(error))

    def _fill(self, starts: Array, width: float) -> None:
        """A cell holds the sign, the relative error and the series of the logarithm."""
        nodes = np.exp(np.sinh(starts[:, None] + width * (1 + _NODES) / 2))
        sign, log, error = (part.reshape(nodes.shape) for part in self.function(nodes.ravel()))
        series = log @ _TO_SERIES
        doubt = np.abs(series[:, -3:]).sum(1) + 3 * np.exp(error - log).max(1)
        doubt = np.where(np.ptp(sign, axis=1) == 0, doubt, np.inf)
        for start, cell in zip(starts, np.column_stack([sign[:, 0], doubt, series]), strict=True):
            self._cells[start, width] = cell
