"""Where the mass lies along many lines at once: a scan, then a zoom on each local maximum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature.panels import Index
from jeffsym.timing import checkpoint

Heights = Callable[[Index, Array, Array], Array]
"""(lines, points in rows, the height that is of no interest in each row) to log heights."""

_RESOLVED = 4.0
"""A peak is found once its neighbors lie less than this far below it, in logarithms."""
_OUTWARD = np.array([1.0, 4.0, 20.0, 200.0, 1e4])
_ROUNDS = 80


class Peaks(NamedTuple):
    center: Array
    width: Array
    mass: Array
    """A rough logarithm of the line's mass."""
    most: Array
    """The most that it could be: infinite if the scan did not see the end of it."""
    others: Array
    """The places of other peaks that matter, in rows padded with nan."""


def find_peaks(heights: Heights, grid: Array, floor: Callable[[Array], Array], most: int) -> Peaks:
    """`grid` has a row of points for each line, or nan. `floor` maps best heights to dull ones."""
    count = len(grid)
    grid = _distinct(grid)
    known = np.isfinite(grid)
    scan = heights(
        np.arange(count), np.where(known, grid, grid[:, :1]), floor(np.full(count, -np.inf))
    )
    scan = np.where(known, scan, -np.inf)
    line, column = _maxima(scan, most)
    last = known.sum(1)[line] - 1
    columns = np.stack([np.maximum(column - 1, 0), column, np.minimum(column + 1, last)], 1)
    places, values = grid[line[:, None], columns], scan[line[:, None], columns]
    for _ in range(_ROUNDS):
        checkpoint()
        best = _largest(line, values[:, 1], count)
        dull = np.maximum(floor(best), best - 60)[line]
        gain = _gain(places, values)
        narrow = places[:, 2] - places[:, 0] < 4e-15 * np.abs(places[:, 1]) + 1e-150
        busy = (gain > _RESOLVED + 1e-13 * np.abs(values[:, 1])) & (values[:, 1] + 3 * gain > dull)
        busy &= ~narrow & (np.abs(places[:, 1]) < 1e150)
        if not busy.any():
            break
        trials = _trials(places[busy], values[busy])
        found = heights(line[busy], trials, np.maximum(dull, values[:, 1] - 60)[busy])
        places[busy], values[busy] = _bracket(
            np.hstack([places[busy], trials]), np.hstack([values[busy], found])
        )
    return _summed_up(line, places, values, grid, scan)


def _distinct(grid: Array) -> Array:
    grid = np.sort(np.where(np.isfinite(grid), grid, np.nan), 1)
    repeated = np.diff(grid, axis=1) <= 1e-15 * np.abs(grid[:, 1:])
    grid[:, 1:][repeated] = np.nan
    return np.sort(grid, 1)


def _maxima(scan: Array, most: int) -> tuple[Index, Index]:
    """The highest point of each row, and its highest other local maxima."""
    padded = np.pad(scan, ((0, 0), (1, 1)), constant_values=-np.inf)
    local = (scan > padded[:, :-2] + 1e-9) & (scan >= padded[:, 2:])
    ranked = np.where(local, scan, -np.inf)
    ranked[np.arange(len(scan)), scan.argmax(1)] = np.inf
    order = np.argsort(-ranked, 1)[:, :most]
    line, rank = np.nonzero(np.take_along_axis(ranked, order, 1) > -np.inf)
    return line, order[line, rank]


def _largest(line: Index, values: Array, count: int) -> Array:
    best = np.full(count, -np.inf)
    np.maximum.at(best, line, values)
    return best


def _gain(places: Array, values: Array) -> Array:
    """How much higher a concave function could be inside each bracket."""
    gaps = np.diff(places, axis=1)
    drops = values[:, 1:2] - values[:, ::2]
    gains = np.where(drops < np.inf, drops * np.maximum(1, gaps[:, ::-1] / gaps), np.nan)
    gain = np.nan_to_num(np.fmax(gains[:, 0], gains[:, 1]), nan=np.inf, posinf=np.inf)
    rising = (gaps == 0).any(1) & (drops.max(1) > 0)
    return np.where(values[:, 1] == -np.inf, 0, np.where(rising, np.inf, gain))


def _trials(places: Array, values: Array) -> Array:
    """Around the top of the parabola through the bracket, and well inside each side."""
    low, middle, high = places.T
    left, right = middle - low, high - middle
    rise, fall = (values[:, 1] - values[:, 0]) / left, (values[:, 1] - values[:, 2]) / right
    bend = 2 * (rise + fall) / (left + right)
    top, spread = middle - left / 2 + rise / bend, 1.5 / np.sqrt(bend)
    # A cliff on one side pulls the parabola's top to the middle of the other.
    fitted = np.isfinite(top) & (rise < 1e4 * fall) & (fall < 1e4 * rise)
    spread = np.minimum(np.maximum(spread, 1e-7 * (left + right)), (left + right) / 8)
    near = np.where(
        fitted[:, None],
        top[:, None] + spread[:, None] * [-1, 0, 1],
        middle[:, None]
        + np.stack([-left / 9, right / 9, np.where(rise > fall, -left, right) * 0.7], 1),
    )
    inside = np.column_stack([np.clip(near.T, low, high).T, middle - left / 3, middle + right / 3])
    outward = middle[:, None] + (left - right)[:, None] * _OUTWARD
    return np.where(((left == 0) | (right == 0))[:, None], outward, inside)


def _bracket(places: Array, values: Array) -> tuple[Array, Array]:
    """The best point of each row, between its nearest neighbors."""
    best = np.where(values.max(1) > values[:, 1], values.argmax(1), 1)
    offsets = places - np.take_along_axis(places, best[:, None], 1)
    before = np.where(offsets < 0, offsets, -np.inf).argmax(1)
    after = np.where(offsets > 0, offsets, np.inf).argmin(1)
    columns = np.stack(
        [
            np.where(offsets.min(1) < 0, before, best),
            best,
            np.where(offsets.max(1) > 0, after, best),
        ],
        1,
    )
    return np.take_along_axis(places, columns, 1), np.take_along_axis(values, columns, 1)


def _summed_up(line: Index, places: Array, values: Array, grid: Array, scan: Array) -> Peaks:
    count = len(grid)
    center, height = places[:, 1], values[:, 1]
    distances = np.abs(np.hstack([places, grid[line]]) - center[:, None])
    drops = height[:, None] - np.hstack([values, scan[line]])
    telling = (drops > 0.2) & (distances > 0)
    widths = np.where(telling, distances / np.sqrt(2 * np.minimum(drops, _RESOLVED)), np.inf)
    # Beside a jump, the other side tells the width.
    smooth = np.where(drops < np.inf, widths, 8 * widths).min(1)
    width = np.where(smooth < np.inf, smooth, np.nanmax(distances, 1))
    mass = height + np.log(2.5 * width)
    main = np.zeros(count, np.intp)
    order = np.argsort(mass, kind="stable")
    main[line[order]] = order
    reach = scan + np.log(np.abs(grid - center[main, None]))
    total = np.fmax(mass[main], np.fmax.reduce(reach, 1) - 1)
    edges = np.fmax(reach[:, 0], reach[np.arange(count), np.isfinite(grid).sum(1) - 1])
    unseen = np.where(_gain(places, values) > _RESOLVED, _gain(places, values), 0)[main]
    most = np.where((edges > total - 5) | (total == -np.inf), np.inf, total + 10 + unseen)
    matters = (mass > total[line] - 45) & (np.arange(len(line)) != main[line])
    rank = np.arange(len(line)) - np.searchsorted(line, line)
    others = np.full((count, rank[matters].max(initial=-1) + 1), np.nan)
    others[line[matters], rank[matters]] = center[matters]
    return Peaks(center[main], width[main], total, most, others)
