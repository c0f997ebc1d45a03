"""What a posterior becomes as the counts grow in fixed proportions.

The likelihood then confines the parameters to the identified set, and is flat on it. What is left
is the prior on that set, divided by how steeply the cells change across it.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays, balls
from jeffsym.densities.measure import Measure
from jeffsym.identification.jets import FloatJets
from jeffsym.identification.sets.exact import exact_ends
from jeffsym.identification.sets.problem import Question
from jeffsym.identification.sets.ring import StuckError
from jeffsym.identification.sets.solution import Solution
from jeffsym.timing import checkpoint

Floats = Any

_TRIAL_BITS, _POINT_BITS = 12, 15
_TRIALS, _REPLICATES = 4, 5
_SHARES = np.linspace(0, 1, 41)
_LEAST_DIGITS, _MOST_DIGITS = 2, 4


@dataclass(frozen=True)
class Limit:
    """Summaries of the target with unlimited data. An unbounded target gets no mean or sd."""

    mean: sp.Expr | None
    sd: sp.Expr | None
    interval: tuple[sp.Expr, sp.Expr]


class IdentifiedSet:
    """Weighted quasi-random points of the set, by their free parameters."""

    def __init__(self, question: Question) -> None:
        self.question, self.solution = question, Solution(question)
        self.ranges = {}
        for symbol in self.solution.free:
            if (ends := exact_ends(replace(question, target=symbol))) is None:
                raise StuckError
            self.ranges[symbol] = float(ends[0]), float(ends[1])

    def limit(self, prior: Measure, level: float, bounded: bool) -> Limit | None:
        """With the digits on which independent sets of points agree; None if those are few."""
        marks, found = [_SHARES] * len(self.ranges), []
        for seed in range(_TRIALS + _REPLICATES):
            checkpoint()
            cube, logs = _cube(marks, _TRIAL_BITS if seed < _TRIALS else _POINT_BITS, seed)
            values, more = self._weighed(cube, prior)
            usable = np.isfinite(logs + more) & np.isfinite(values)
            if not usable.any():
                return None
            logs = (logs + more)[usable]
            if seed < _TRIALS:
                marks = [_marks(column[usable], logs) for column in cube.T]
            else:
                found.append(_summaries(values[usable], logs, level))
        middle, error = np.mean(found, axis=0), np.std(found, axis=0, ddof=1) * 1.5
        width = middle[3] - middle[2] + 1e-12 * abs(middle[3])
        if error[0 if bounded else 2 :].max() > width / 10**_LEAST_DIGITS:
            return None
        return _written(middle, error, bounded)

    def _weighed(self, cube: Floats, prior: Measure) -> tuple[Floats, Floats]:
        """The target at each point, and the logarithm of the limiting density there."""
        points, logs = {}, np.zeros(len(cube))
        for (symbol, ends), column in zip(self.ranges.items(), cube.T, strict=True):
            points[symbol], stretch = _spread(column, *ends)
            logs += np.log(stretch)

        def at(expr: sp.Expr) -> Floats:
            return np.broadcast_to(arrays.evaluate(expr, points, np.inf), logs.shape)

        points |= {symbol: at(value) for symbol, value in self.solution.values.items()}
        for symbol, domain in (*self.question.params.items(), *prior.params.items()):
            logs[~((at(domain.low) < points[symbol]) & (points[symbol] < at(domain.high)))] = np.nan
        values, inside = at(self.question.target), np.isfinite(logs)
        kept = {symbol: column[inside] for symbol, column in points.items()}
        jets = FloatJets(kept, list(self.solution.values))
        slopes = jets.stacked(self.question.cells, (int(inside.sum()),))[1]
        steepness = np.linalg.slogdet(slopes.transpose(0, 2, 1) @ slopes)[1] / 2
        logs[inside] += arrays.log_evaluate(prior.kernel, kept, np.inf) - steepness
        return values, logs


def _cube(marks: list[Floats], bits: int, seed: int) -> tuple[Floats, Floats]:
    """Points that fall evenly between the marks of each axis, and their log weights."""
    from scipy.stats import qmc

    cube = qmc.Sobol(len(marks), rng=seed).random_base2(bits) if marks else np.empty((1, 0))
    logs = np.zeros(len(cube))
    for j, edges in enumerate(marks):
        logs += np.log(np.diff(edges))[(cube[:, j] * (len(edges) - 1)).astype(int)]
        cube[:, j] = np.interp(cube[:, j], _SHARES, edges)
    return cube, logs


def _marks(column: Floats, logs: Floats) -> Floats:
    """Closer where the mass is, and never so far apart that a region goes unseen."""
    grid = np.linspace(0, 1, 201)
    mass = np.histogram(column, grid, weights=np.exp(logs - logs.max()))[0]
    mass = np.convolve(mass, [1, 2, 3, 2, 1], "same")
    below = np.append(0, np.cumsum(0.8 * mass / mass.sum() + 0.2 / len(mass)))
    return np.interp(_SHARES, below / below[-1], grid)


def finite_limit(question: Question, prior: Measure, level: float) -> Limit | None:
    """The states whose cells are nearest to the shares keep their prior odds; the others die."""
    pairs = zip(question.shares, question.cells, strict=True)
    fit = sp.Add(*(share * sp.log(cell) for share, cell in pairs if share))
    points = [dict(zip(prior.params, point, strict=True)) for point, _ in prior.states]
    fits = [balls.evaluate(fit, point, 60) for point in points]
    possible = [each for each in fits if each.is_finite()]
    best = [i for i, f in enumerate(fits) if f.is_finite() and not any(g > f for g in possible)]
    values = np.array([float(question.target.xreplace(points[i])) for i in best])
    logs = np.log([float(prior.states[i][1]) for i in best])
    return _written(_summaries(values, logs, level), np.zeros(4), True) if best else None


def _written(summaries: Floats, errors: Floats, bounded: bool) -> Limit:
    def rounded(value: float, error: float) -> sp.Expr:
        digits = int(np.clip(np.log10(abs(value) / (error + 1e-300) + 1), 1, _MOST_DIGITS))
        return sp.Float(f"{value:.{digits - 1}e}", digits) if abs(value) > error else sp.S.Zero

    mean, sd, low, high = map(rounded, summaries, errors)
    return Limit(mean if bounded else None, sd if bounded else None, (low, high))


def _summaries(values: Floats, logs: Floats, level: float) -> Floats:
    order = np.argsort(values)
    values, weights = values[order], np.exp(logs[order] - logs.max())
    weights /= weights.sum()
    places = np.searchsorted(np.cumsum(weights), [(1 - level) / 2, (1 + level) / 2])
    mean = weights @ values
    sd = np.sqrt(weights @ (values - mean) ** 2)
    return np.array([mean, sd * (sd > 1e-12 * abs(mean)), *values.take(places, mode="clip")])


def _spread(cube: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """Values between the ends, denser near them, where priors have poles; and dvalue/dcube."""
    share, stretch = np.sin(np.pi * cube / 2) ** 2, np.sin(np.pi * cube)
    if np.isfinite(low) and np.isfinite(high):
        return low + (high - low) * share, stretch
    if np.isfinite(low) or np.isfinite(high):
        reach = share / (1 - share)
        return low + reach if np.isfinite(low) else high - reach, stretch / (1 - share) ** 2
    return np.tan(np.pi * (cube - 0.5)), np.sin(np.pi * cube) ** -2
