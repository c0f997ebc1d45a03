"""The interval of highest density, from quantiles and the density between them."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np
from flint import arb

from jeffsym.calculus.quadrature.quantiles import Quantiles
from jeffsym.timing import checkpoint

_FARTHEST = 24.0
"""The logit of the share of the left-out mass that goes below the interval, at most."""
_PROBES = 24


def highest_interval(quantiles: Quantiles, level: float) -> tuple[arb, arb] | None:
    """None if the density is not higher everywhere inside the best interval than outside."""

    def ends(split: float) -> tuple[arb, arb]:
        below, above = ((1 - level) / (1 + math.exp(side * split)) for side in (-1, 1))
        return quantiles.solve(math.log(below / (1 - below))), quantiles.solve(
            math.log((1 - above) / above)
        )

    def tilt(split: float) -> float:
        low, high = (quantiles.log_density(float(end.mid())) for end in ends(split))
        return low - high

    near, slope = 0.0, tilt(0.0)
    way, reach = -math.copysign(1, slope), 0.5
    while (beyond := tilt(far := way * min(reach, _FARTHEST))) * slope > 0 and reach < _FARTHEST:
        near, slope, reach = far, beyond, 3 * reach
    if math.isnan(beyond * slope):
        return arb.nan(), arb.nan()
    if beyond * slope > 0:
        # The density is highest at an end of the range, and the interval starts there.
        inner = quantiles.solve(way * math.log((1 - level) / level))
        edge = quantiles.edge(way)
        found = (edge, inner) if way < 0 else (inner, edge)
    else:
        split, error = _root(tilt, near, far, slope, beyond)
        before, after = ends(split - error), ends(split + error)
        found = before[0].union(after[0]), before[1].union(after[1])
    low, high = (float(end.mid()) for end in found)
    if math.isfinite(low + high) and not _is_highest(quantiles, low, high, level):
        return None
    return quantiles.unshifted(found[0]), quantiles.unshifted(found[1])


def _root(
    function: Callable[[float], float], a: float, b: float, fa: float, fb: float
) -> tuple[float, float]:
    """A zero between a and b, by false position, and how far the densities' error could move it."""
    slope = abs((fb - fa) / (b - a))
    for _ in range(60):
        checkpoint()
        if abs(fb) < 1e-9 or abs(b - a) < 1e-9:
            break
        trial = b - fb * (b - a) / (fb - fa) if math.isfinite(fa * fb) else (a + b) / 2
        value = function(trial)
        slope = abs((value - fb) / (trial - b)) if abs(trial - b) > 1e-4 else slope
        if value * fb > 0:
            fa *= 1 - value / fb if value / fb < 1 else 0.5
        else:
            a, fa = b, fb
        b, fb = trial, value
    return b, min(2e-8 / slope, 1.0) if slope > 0 else 1.0


def _is_highest(quantiles: Quantiles, low: float, high: float, level: float) -> bool:
    """Compares the density inside and outside, at even steps of both value and probability."""
    reach = 2 - math.log(min(1 - level, level) / 10)
    marks = [quantiles.guess(logit) for logit in np.linspace(-reach, reach, _PROBES)]
    places = [
        *marks,
        *np.linspace(low, high, _PROBES // 2)[1:-1],
        *((a + b) / 2 for a, b in pairwise(marks)),
    ]
    inside = [quantiles.log_density(x) for x in places if low < x < high]
    outside = [quantiles.log_density(x) for x in places if not low <= x <= high]
    return min(inside) > max(outside, default=-math.inf) + 1e-7
