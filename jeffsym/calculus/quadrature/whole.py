"""Sums over whole numbers, of terms that come with errors."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature import landmarks
from jeffsym.calculus.quadrature.panels import Estimate, log_sums
from jeffsym.calculus.quadrature.terms import Points
from jeffsym.calculus.quadrature.weights import log_rule
from jeffsym.calculus.region import Region
from jeffsym.errors import UndecidedError
from jeffsym.timing import checkpoint

Terms = Callable[[Points, Array], Estimate]

_TOLERANCE = 1e-12
_MOST_POINTS = 5000


def added(terms: Estimate, log_weights: Array | float = 0.0) -> Estimate:
    owner = np.zeros(len(terms.log), np.intp)
    sign, log = log_sums(owner, terms.log + log_weights, 1, terms.sign)
    return Estimate(sign, log, log_sums(owner, terms.error + log_weights, 1)[1])


def series(
    terms: Callable[[Array], Estimate], low: float, high: float, breaks: Iterable[float] = ()
) -> Estimate:
    """The sum from `low` to `high`. Far out, the terms must be smooth between whole numbers."""

    def sizes(nodes: Array) -> Array:
        found = terms(nodes)
        return np.where(found.error < np.inf, np.logaddexp(found.log, found.error), np.nan)

    try:
        nodes, logs = log_rule(sizes, low, high, True, breaks, _TOLERANCE, negligible=45)
    except UndecidedError:
        return Estimate(np.zeros(1), np.full(1, -np.inf), np.full(1, np.inf))
    if not len(nodes):
        return Estimate(np.zeros(1), np.full(1, -np.inf), np.full(1, -np.inf))
    sign, log, error = terms(nodes)
    size = np.logaddexp(log, error)
    return added(Estimate(sign, log, np.logaddexp(error, size + np.log(_TOLERANCE))), logs - size)


class Lattice:
    """The points of a region of whole or listed variables. With no variables, there is one."""

    def __init__(self, region: Region) -> None:
        self.region = region
        points = listed_points(region, _MOST_POINTS)
        self.count = len(points or ())
        self.points = {x: np.array([float(point[x]) for point in points or ()]) for x in region}
        if points is None and (len(region) > 1 or any(d.free_symbols for d in region.values())):
            raise UndecidedError(
                f"The whole-number parameters {', '.join(map(str, region))} take more than "
                f"{_MOST_POINTS:,} values together, or depend on a continuous one. "
                "Fix one of them, or give each a shorter, fixed range."
            )

    def _ends(self) -> tuple[sp.Symbol, float, float]:
        ((x, domain),) = self.region.items()
        return x, float(domain.low), float(domain.high)

    def sum(self, terms: Terms, floor: float, breaks: Iterable[float] = ()) -> Estimate:
        with np.errstate(all="ignore"):
            if self.count:
                return added(terms(self.points, np.full(self.count, floor - np.log(self.count))))
            x, low, high = self._ends()
            return series(
                lambda k: terms({x: k}, floor - 2 * np.log(2 + abs(k))), low, high, breaks
            )

    def breaks(self, condition: sp.Basic, point: Mapping[sp.Symbol, float]) -> list[float]:
        """Cuts on both sides of each place where the condition jumps along a long range."""
        if self.count:
            return []
        (x,) = self.region
        borders = [b for b in landmarks.switches(condition) if b.free_symbols - set(point) == {x}]
        roots = [root for border in borders for root in landmarks.zeros(border, x) or ()]
        places = [float(arrays.evaluate(root, point, np.inf)) for root in roots]
        return [np.round(place) - side for place in places if np.isfinite(place) for side in (0, 1)]

    def cloud(self, terms: Terms) -> tuple[Points, Array]:
        points = self.points
        with np.errstate(all="ignore"):
            if self.count:
                logs = terms(points, np.full(self.count, -np.inf)).log
            else:
                x, low, high = self._ends()
                nodes, logs = log_rule(
                    lambda k: terms({x: k}, np.full(len(k), -np.inf)).log,
                    low,
                    high,
                    True,
                    negligible=30,
                )
                points = {x: np.round(nodes)}
            weights = np.exp(logs - logs.max())
        return points, weights / weights.sum()


def listed_points(region: Region, most: int) -> list[dict[sp.Symbol, sp.Expr]] | None:
    """Every point of a region of whole or listed variables, unless there are too many."""
    points: list[dict[sp.Symbol, sp.Expr]] = [{}]
    for x, domain in region.items():
        longer = []
        for point in points:
            checkpoint()
            low, high = domain.low.xreplace(point), domain.high.xreplace(point)
            if not domain.values and not (low.is_Integer and high.is_Integer and high - low < most):
                return None
            longer += [
                {**point, x: v} for v in domain.values or map(sp.Integer, range(low, high + 1))
            ]
            if len(longer) > most:
                return None
        points = longer
    return points
