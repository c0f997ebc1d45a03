"""Nodes and weights for one density, by the trapezoid rule after a double-exponential map."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from jeffsym.calculus.arrays import Array
from jeffsym.errors import UndecidedError
from jeffsym.timing import checkpoint

LogWeight = Callable[[Array], Array]
Rule = tuple[Array, Array]

_REACH = 7.25
_FIRST_STEP, _LAST_STEP = 2.0**-5, 2.0**-10
_NEGLIGIBLE = 345.0
"""Nodes are kept down to exp(-345) of the heaviest, since moments feel a power tail that far."""
_DIRECT = 4096
_WINDOW = 4.0


def rule(
    log_weight: LogWeight,
    low: float,
    high: float,
    integer: bool = False,
    breaks: Iterable[float] = (),
    tolerance: float = 1e-10,
) -> Rule:
    """Nodes and weights such that Σ weight · g(node) is the integral of g · exp(log_weight).

    Kinks and interior singularities must be among the `breaks`. A sum with a long tail gets
    nodes between the integers there. Raises `UndecidedError` if the total does not settle.
    """
    nodes, logs = log_rule(log_weight, low, high, integer, breaks, tolerance)
    with np.errstate(over="ignore"):
        return nodes, np.exp(logs)


def log_rule(
    log_weight: LogWeight,
    low: float,
    high: float,
    integer: bool = False,
    breaks: Iterable[float] = (),
    tolerance: float = 1e-10,
    negligible: float = _NEGLIGIBLE,
) -> Rule:
    """`rule`, with the logarithms of the weights."""
    with np.errstate(all="ignore"):
        cuts = sorted({cut for cut in breaks if low - integer < cut < high})
        if integer:
            cuts = cuts or ([0.0] if low == -np.inf and high == np.inf else [])
            starts = sorted({low, *(math.floor(cut) + 1.0 for cut in cuts), high + 1})
            pieces = [_sum(log_weight, a, b - 1, tolerance) for a, b in pairwise(starts)]
        else:
            pieces = [
                _integral(log_weight, *ends, tolerance) for ends in pairwise([low, *cuts, high])
            ]
        nodes, logs = (
            pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))
        )
        if not np.all(logs < np.inf):
            raise UndecidedError(f"A term of the sum from {low:g} to {high:g} has no finite value.")
        kept = logs > logs.max(initial=-np.inf) - negligible
        return nodes[kept], logs[kept]


def _integral(log_weight: LogWeight, low: float, high: float, tolerance: float) -> Rule:
    """Nodes and log weights. The map is centered on the peak, then the step is halved."""
    center, width, step = 0.0, 1.0, _FIRST_STEP
    for _ in range(60):
        checkpoint()
        t = np.arange(-_REACH, _REACH + step / 2, step)
        stretch, slope = np.sinh(t), np.cosh(t) * (width * step)
        if low == -np.inf and high == np.inf:
            stretch, slope = np.sinh(stretch / 2) * 2, np.cosh(stretch / 2) * slope
        z = center + width * stretch
        nodes, density = _on_line(log_weight, low, high, z)
        logs = density + np.log(slope)
        known = logs < np.inf
        logs = np.where(known, logs, -np.inf)
        if logs.max() == -np.inf:
            if known.any():
                return nodes[:0], logs[:0]
            break
        shares = np.exp(logs - logs.max())
        total = shares.sum()
        # Where floats give out, what is lost is judged by the last node that has a value.
        lost = shares[1:-1][~(known[:-2] & known[2:])].sum() + shares[0] + shares[-1]
        change = abs(2 * shares[::2].sum() - total)
        if change <= 100 * tolerance * total and lost <= 100 * tolerance * total:
            return nodes, logs
        peak = int(np.where(known, density, -np.inf).argmax())
        before, after = max(peak - 1, 0), min(peak + 1, len(z) - 1)
        drop = 2 * density[peak] - density[before] - density[after]
        gap = (z[after] - z[before]) / 2
        natural = gap / math.sqrt(drop) if 0 < drop < 10 else gap
        if not drop < 10 or (
            step == _FIRST_STEP and abs(z[peak] - center) > 4 * width and drop > 1e-3
        ):
            center, width = z[peak], min(natural, gap * 32)
        elif step > _LAST_STEP:
            step /= 2
        else:
            break
    raise UndecidedError(f"Quadrature over ({low:g}, {high:g}) did not settle.")


def _on_line(log_weight: LogWeight, low: float, high: float, z: Array) -> Rule:
    """The points for z on the whole line, and the log density of z."""
    if low == -np.inf and high == np.inf:
        return z, np.where(np.abs(z) < 1e150, log_weight(np.clip(z, -1e150, 1e150)), np.nan)
    if np.isinf(high - low):
        end, inward = (low, 1.0) if high == np.inf else (high, -1.0)
        nodes, logs = _beside(log_weight, end, inward, z)
        return nodes, logs + z
    near = math.log(high - low) - np.logaddexp(0, np.abs(z))
    nodes, logs = _beside(log_weight, np.where(z < 0, low, high), np.where(z < 0, 1.0, -1.0), near)
    return nodes, logs + 2 * near + np.abs(z) - math.log(high - low)


def _beside(
    log_weight: LogWeight, end: Array | float, inward: Array | float, log_gap: Array
) -> Rule:
    """Points at distances from an end. Closer than floats can go, a power law is followed."""
    least = np.maximum(np.abs(end) * 2.0**-51, 1e-100)
    nodes = end + inward * np.clip(np.exp(log_gap), least, 1e100)
    edge = np.broadcast_to(end + inward * least * np.array([[2.0**8], [1.0]]), (2, len(nodes)))[
        :, [0, -1]
    ]
    logs = log_weight(np.concatenate([nodes, edge.ravel()]))
    ends = np.broadcast_to(end, nodes.shape)[[0, -1]]
    gaps = np.log(np.abs(edge - ends))
    powers = np.nan_to_num((logs[-4:-2] - logs[-2:]) / (gaps[0] - gaps[1]), posinf=0, neginf=0)
    power = np.where(inward == np.ravel(inward)[0], *powers)
    moved = log_gap - np.log(np.abs(nodes - end))
    fixed = logs[:-4] + np.where(log_gap < np.log(least) + 20, power * moved, 0.0)
    return nodes, np.where(log_gap < 230, fixed, np.nan)


def _sum(log_weight: LogWeight, low: float, high: float, tolerance: float) -> Rule:
    """Terms near the ends are added up. Smooth windows hand the rest over to an integral."""
    if low == -np.inf:
        nodes, logs = _sum(lambda k: log_weight(-k), -high, np.inf, tolerance)
        return -nodes, logs
    if high - low < _DIRECT:
        nodes = np.arange(low, high + 1)
        return nodes, log_weight(nodes)
    nodes = np.arange(low, low + 400)
    logs = log_weight(nodes)
    if high == np.inf and logs[-2:].max() < logs.max() - 100:
        return nodes, logs

    def log_window(k: Array, side: int) -> Array:
        inside = (np.minimum(k - low, high - k) - 200) / _WINDOW
        return np.asarray(-np.logaddexp(0, -side * inside))

    between, rest = _integral(
        lambda k: log_weight(k) + log_window(k, 1), low + 20, high - 20, tolerance
    )
    bulk = between[rest > rest.max(initial=-np.inf) - 100]
    if len(bulk) and np.ptp(bulk) < _DIRECT:
        # A peak this narrow can tell integers from reals.
        between = np.arange(np.floor(bulk.min()), np.ceil(bulk.max()) + 1)
        rest = log_weight(between) + log_window(between, 1)
    if high < np.inf:
        nodes = np.concatenate([nodes, np.arange(high - 399, high + 1)])
    logs = log_weight(nodes) + log_window(nodes, -1)
    return np.concatenate([nodes, between]), np.concatenate([logs, rest])
