"""Quantiles and highest-density intervals, from probabilities."""

import math

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.maps.regions import opened
from jeffsym.calculus.quadrature.distribution import Goal, Law
from jeffsym.calculus.signs import sign
from jeffsym.timing import checkpoint

_LEVEL = sp.Symbol("'level", real=True)
_OTHER = sp.Symbol("'other", real=True)
_MOST_STEPS = 200
_NARROW = 1e-4


class Quantiles:
    """The distribution of one function of the variables.

    Its values are counted from `origin`, so that floats resolve a narrow peak far from zero.
    """

    def __init__(self, distribution: Law, function: sp.Expr) -> None:
        self.distribution, self.origin = distribution, sp.S.Zero
        self._survey(function)
        if self.spread < _NARROW * abs(self.middle) and not function.is_integer:
            ends = self._ends()
            near = [end for end in ends if abs(end - self.middle) < 100 * self.spread]
            self.origin = near[0] if near else sp.Rational(repr(self.middle))
            self._survey(function - self.origin)

    def _ends(self) -> list[sp.Expr]:
        """Those of the function's range that are plain to see, before any shift."""
        domain = self.distribution.region.get(self.function + self.origin)
        return [] if domain is None or domain.free_symbols else [domain.low, domain.high]

    def _survey(self, function: sp.Expr) -> None:
        self.function, distribution = function, self.distribution
        (values,), weights = distribution.sample([function])
        kept = np.flatnonzero(np.isfinite(values))
        order = kept[np.argsort(values[kept], kind="stable")]
        self.values, weights = values[order], weights[order]
        below, above = weights.cumsum() - weights / 2, weights[::-1].cumsum()[::-1] - weights / 2
        with np.errstate(all="ignore"):
            self.logits = np.nan_to_num(np.log(below / above))
        self.middle = self.guess(0)
        self.spread = self.guess(1) - self.guess(-1) or float(np.ptp(self.values))
        self.spread = self.spread or 1e-16 * abs(self.middle) or 1.0
        self.side = sign(function, opened(distribution.region, distribution.region)) or 0
        if self.side:
            self.values = self.side * np.maximum(self.side * self.values, 1e-300)

    def guess(self, logit: float) -> float:
        return float(np.interp(logit, self.logits, self.values))

    def _warped(self, value: float) -> float:
        """A scale on which even heavy tails make the logit of the probability nearly straight."""
        if self.side:
            return self.side * math.log(self.side * value)
        return math.asinh((value - self.middle) / self.spread)

    def _unwarped(self, place: float) -> float:
        place = min(max(place, -700), 700)
        if self.side:
            return self.side * math.exp(self.side * place)
        return self.middle + self.spread * math.sinh(place)

    def _logit(self, value: float, target: float, effort: int) -> tuple[float, float]:
        """The logit of P(function ≤ value) and its error, from the smaller tail."""
        condition = self.function <= _LEVEL if target <= 0 else self.function > _LEVEL
        expected = 1 / (1 + math.exp(abs(target)))
        found = self.distribution.probability(
            condition, {_LEVEL: value}, Goal(expected, effort, relative=False)
        )
        share, error = float(found.mid()), float(found.rad())
        if not error < expected / 100:
            return math.nan, math.inf
        inside = error < share < 1 - error
        logit = math.log(share / (1 - share)) if inside else math.copysign(math.inf, share - 0.5)
        return (logit if target <= 0 else -logit), error / (share * (1 - share)) if inside else 0.0

    def at(self, level: sp.Expr, effort: int = 0) -> arb:
        return self.unshifted(self.solve(float(sp.log(level / (1 - level)).evalf(20)), effort))

    def unshifted(self, value: arb) -> arb:
        with balls.precision(128):
            return value + balls.enclose(self.origin, {})

    def solve(self, target: float, effort: int = 0) -> arb:
        """The value where the logit of the probability is `target`, by inverse interpolation."""
        low, high = -math.inf, math.inf
        tried: list[tuple[float, float]] = []
        place, reach = (
            self._warped(self.guess(target)),
            abs(self._warped(self.guess(1)) - self._warped(self.guess(-1))) or 1.0,
        )
        for count in range(_MOST_STEPS):
            checkpoint()
            logit, noise = self._logit(self._unwarped(place), target, effort)
            if noise == math.inf:
                break
            miss = logit - target
            low, high = (place, high) if miss < -noise else (low, place)
            if math.isfinite(miss):
                tried.append((miss, place))
            tried = sorted(dict(tried).items(), key=lambda pair: abs(pair[0]))[:3]
            step, error = _interpolated(tried, noise)
            if error < math.inf:
                return self._ball(step, error)
            if len(tried) == 1 and count == 0:
                aim = self._warped(self.guess(target - miss))
                step = (
                    aim
                    if abs(aim - place) > 1e-4 * reach
                    else place - math.copysign(1e-4 * reach, miss)
                )
            if self.function.is_integer and high - low < math.inf:
                first, last = (math.floor(self._unwarped(end)) for end in (low, high))
                if last - first == 1:
                    return arb(last)
            if high - low < 1e-13 * max(abs(low), abs(high), reach):
                return self._ball(high, high - low)
            if not low < step < high or (count > 8 and count % 2):
                if high - low < math.inf:
                    step = (low + high) / 2
                else:
                    step = place - math.copysign(
                        reach * 2.0**count / 4, miss if abs(miss) > noise else 1
                    )
            place = step
            if abs(place) > 1e4:
                break
        return arb.nan()

    def _ball(self, place: float, error: float) -> arb:
        if abs(place) > 699:
            return arb.nan()
        value = self._unwarped(place)
        spread = max(abs(self._unwarped(place + side * error) - value) for side in (-1, 1))
        return arb(value, spread + 1e-14 * (abs(value) + (0 if self.side else abs(self.middle))))

    def edge(self, side: float) -> arb:
        """The end of the range, where the density does not vanish: what far quantiles settle on."""
        for end in self._ends():
            gap = balls.evaluate(end - self.origin, {}, 20)
            last = self.guess(side * 20)
            if side * (gap - self.middle) >= 0 and abs(gap - last) < 1e-3 * self.spread:
                return gap
        near, nearer = (self.solve(side * logit) for logit in (20, 26))
        return nearer + arb(0, (abs(nearer - near) / 100).upper()) if nearer.is_finite() else nearer

    def log_density(self, value: float) -> float:
        """From the probability of a short interval, which is found to full relative accuracy."""
        if not math.isfinite(value):
            return math.nan
        room = min(abs(value - self.values[0]), abs(self.values[-1] - value), self.spread)
        half = max(5e-5 * room, 1e-13 * abs(value), 1e-300)
        condition = sp.And(self.function > _LEVEL, self.function <= _OTHER)
        point = {_LEVEL: value - half, _OTHER: value + half}
        share = float(self.distribution.probability(condition, point, Goal(1e-5)).mid())
        return math.log(share / (point[_OTHER] - point[_LEVEL])) if share > 0 else -math.inf


def _interpolated(tried: list[tuple[float, float]], noise: float) -> tuple[float, float]:
    """The place where the miss is zero, and its error once only noise is left of that."""
    if len(tried) < 2:
        return math.nan, math.inf
    (y0, x0), (y1, x1) = tried[:2]
    slope = (x1 - x0) / (y1 - y0)
    place = x0 - slope * y0
    if len(tried) < 3:
        return place, math.inf
    y2, x2 = tried[2]
    bend = ((x2 - x1) / (y2 - y1) - slope) / (y2 - y0)
    correction = bend * y0 * y1
    straight = slope > 0 and abs(bend * (y1 - y0)) < 0.1 * slope and abs(y1) < 1e-2
    settled = (
        straight and abs(y0 * y1) <= noise + 1e-14 and abs(correction) <= slope * (noise + 1e-14)
    )
    return place + correction, 2 * slope * (noise + 1e-14) if settled else math.inf
