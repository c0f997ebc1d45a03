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
from jeffsym.identification.sets.problem import Problem, Question
from jeffsym.identification.sets.ring import Poly, Ratio, StuckError, coefficients, substituted
from jeffsym.identification.sets.system import ZERO, Setting, System

Floats = Any

_POINT_BITS = 16
_LEAST_DIGITS, _MOST_DIGITS = 2, 5


@dataclass(frozen=True)
class Limit:
    """Summaries of the target with unlimited data. An unbounded target gets no mean or sd."""

    mean: sp.Expr | None
    sd: sp.Expr | None
    interval: tuple[sp.Expr, sp.Expr]


class IdentifiedSet:
    """The set as the graph of a function over some free parameters, and points spread over it."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.solved = _solution(question)
        self.free = question.params.without(self.solved).symbols
        self.samples = [self._sample(seed) for seed in (1, 2)]

    def _sample(self, seed: int) -> tuple[dict[sp.Symbol, Floats], Floats]:
        """Quasi-random points, each with the logarithm of its weight under a flat prior."""
        from scipy.stats import qmc

        size = len(self.free)
        cube = qmc.Sobol(size, rng=seed).random_base2(_POINT_BITS) if size else np.empty((1, 0))
        points, weight = {}, np.zeros(len(cube))
        for symbol, column in zip(self.free, cube.T, strict=True):
            ends = exact_ends(replace(self.question, target=symbol))
            if ends is None:
                raise StuckError
            points[symbol], stretch = _spread(column, *map(float, ends))
            weight += np.log(stretch)
        for symbol, value in reversed(self.solved.items()):
            points[symbol] = np.broadcast_to(arrays.evaluate(value, points, np.inf), weight.shape)
        inside = np.ones(len(cube), dtype=bool)
        for symbol, domain in self.question.params.items():
            low, high = (arrays.evaluate(end, points, np.inf) for end in (domain.low, domain.high))
            inside &= (low < points[symbol]) & (points[symbol] < high)
        points = {symbol: values[inside] for symbol, values in points.items()}
        return points, weight[inside] - self._log_steepness(points, int(inside.sum()))

    def _log_steepness(self, points: dict[sp.Symbol, Floats], count: int) -> Floats:
        slopes = FloatJets(points, list(self.solved)).stacked(self.question.cells, (count,))[1]
        return np.linalg.slogdet(slopes.transpose(0, 2, 1) @ slopes)[1] / 2

    def limit(self, prior: Measure, level: float, bounded: bool) -> Limit | None:
        """None where two independent sets of points do not agree to two digits."""
        found = []
        for points, weight in self.samples:
            logs = weight + arrays.log_evaluate(prior.kernel, points, np.inf)
            for symbol, domain in prior.params.items():
                low, high = (arrays.evaluate(e, points, np.inf) for e in (domain.low, domain.high))
                logs = np.where((low < points[symbol]) & (points[symbol] < high), logs, -np.inf)
            values = np.broadcast_to(arrays.evaluate(self.question.target, points), logs.shape)
            usable = np.isfinite(logs) & np.isfinite(values)
            if not usable.any():
                return None
            found.append(_summaries(values[usable], logs[usable], level))
        wanted = slice(0 if bounded else 2, None)
        middle, gaps = (found[0] + found[1]) / 2, abs(found[0] - found[1])[wanted]
        digits = int(-np.log10(3 * gaps.max() / max(abs(middle[wanted]).max(), 1e-300) + 1e-16))
        if digits < _LEAST_DIGITS:
            return None
        return _written(middle, min(digits, _MOST_DIGITS), bounded)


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
    return _written(_summaries(values, logs, level), _MOST_DIGITS, True) if best else None


def _written(summaries: Floats, digits: int, bounded: bool) -> Limit:
    mean, sd, low, high = (sp.Float(value, digits) for value in summaries)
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


def _solution(question: Question) -> dict[sp.Symbol, sp.Expr]:
    """Each solved parameter in terms of later and free ones. It must be the only solution."""
    problem = Problem(question)
    if len(problem.cases) != 1 or problem.unknowns != question.params or problem.atoms:
        raise StuckError
    setting = Setting(ring := problem.ring(()))
    interior = Problem(replace(question, params=_opened(question))).cases[0].region(setting, False)
    if len(interior) != 1 or 0 in question.shares:
        raise StuckError
    (system,), solved = interior, {}
    equations, divisors = problem.cases[0].equations(ring, problem.shares), [ring.one]
    while equations := [_essential(e, system, divisors) for e in equations if not e.is_zero()]:
        options = [(e, x) for e in equations for x in ring.unknowns(e) if e.degrees()[x] == 1]
        if not options or any(equation.is_constant() for equation in equations):
            raise StuckError
        equation, x = min(options, key=lambda pair: pair[0].derivative(pair[1]).total_degree())
        offset, slope = coefficients(equation, x)
        if len(ring.factor(equation)[1]) > 1:
            raise StuckError
        value: Ratio = (-offset, slope)
        solved[ring.symbols[x]] = ring.expr(-offset) / ring.expr(slope)
        equations = [substituted(each, x, value) for each in equations]
        divisors = [slope, *(substituted(each, x, value) for each in divisors)]
    return solved


def _opened(question: Question) -> Any:
    return type(question.params)(
        (symbol, replace(domain, closed=(False, False)))
        for symbol, domain in question.params.items()
    )


def _essential(equation: Poly, system: System, divisors: list[Poly]) -> Poly:
    """Without the factors that do not vanish inside the region, or that were divided by."""
    ring, kept = system.ring, system.ring.one
    divided = {factor for divisor in divisors for factor, _ in ring.factor(divisor)[1]}
    for factor, _ in ring.factor(equation)[1]:
        if system.possible(factor.poly) & ZERO and factor not in divided:
            kept *= factor.poly
    return kept
