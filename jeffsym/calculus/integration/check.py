"""Compare closed values with quadrature of the integral that they claim to be."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays, balls
from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.integration.pieces import UnsplitError, breakpoints
from jeffsym.calculus.integration.problem import Problem, Value, positive_part
from jeffsym.calculus.integration.substitutions import moves
from jeffsym.calculus.quadrature import rule
from jeffsym.calculus.region import Point
from jeffsym.errors import OutOfTimeError, UndecidedError

TOLERANCE = 1e-6
_TRIES = 12


def floats(point: Point) -> dict[sp.Symbol, float]:
    return {symbol: float(value) for symbol, value in point.items()}


def number(expr: sp.Expr, point: Point) -> float:
    return float(expr) if expr.is_Number else float(arrays.evaluate(expr, floats(point)))


def nodes_of(problem: Problem, weight: sp.Expr, point: Point) -> tuple[Array, Array, float]:
    """Nodes, weights that add to one, and the logarithm of the mass of exp(weight) at a point."""
    x, *ends = problem.limits
    low, high = (number(end, point) for end in ends)
    try:
        cuts = [number(problem.algebra.express(cut), point) for cut in breakpoints(problem)]
    except UnsplitError:
        cuts = []
    values, peak = floats(point), [-np.inf]

    def log_weight(tolerance: float, nodes: Array) -> Array:
        logs = arrays.evaluate(weight, {**values, x: nodes}, tolerance)
        if peak[0] == -np.inf:
            peak[0] = np.max(logs, where=np.isfinite(logs), initial=-np.inf)
        # An omitted constant can be too large for floats.
        return np.asarray(logs - (peak[0] if abs(peak[0]) < np.inf else 0))

    try:
        nodes, weights = rule(partial(log_weight, np.inf), low, high, problem.discrete, cuts, 1e-9)
    except OutOfTimeError:
        raise
    except UndecidedError:
        # Gamma functions cancel in a far tail, which the slower evaluation repairs.
        if not weight.has(sp.loggamma, sp.gamma, sp.factorial, sp.binomial, sp.beta):
            raise
        peak[0] = -np.inf
        nodes, weights = rule(partial(log_weight, 1e-10), low, high, problem.discrete, cuts, 1e-9)
    total = weights.sum()
    if not 0 < total < np.inf:
        raise UndecidedError("Quadrature found no finite mass.")
    return nodes, weights / total, float(np.log(total) + peak[0])


def confirms(problem: Problem, values: Sequence[Value]) -> bool:
    """Whether the values agree with quadrature at two points where their conditions hold."""
    agreed = 0
    for point in _points(problem, values):
        verdict = _agrees(problem, values, point, changes=2)
        agreed += bool(verdict)
        if verdict is False or agreed == 2:
            return bool(verdict)
    return agreed > 0


def _points(problem: Problem, values: Sequence[Value]) -> Iterator[Point]:
    algebra = problem.algebra
    conditions = [c for value in values for c in value.conditions]
    ratios = [problem.weight, *problem.integrands, problem.low, problem.high, *conditions]
    symbols = frozenset().union(*(ratio.symbols for ratio in ratios if ratio))
    region = algebra.region.needed_for(symbols - problem.x.symbols)
    exprs = [algebra.express(condition) for condition in dict.fromkeys(conditions)]
    points = (point for seed in range(20 * _TRIES) for point in region.opposite_points(seed))
    usable = (
        p for p in islice(points, None if region else 1) if all(number(e, p) > 0.2 for e in exprs)
    )
    yield from islice(usable, _TRIES)


def _agrees(problem: Problem, values: Sequence[Value], point: Point, changes: int) -> bool | None:
    """None where quadrature gives no number, even after substituting away what floats lose."""
    verdicts = [
        _matches(problem, *pair, point) for pair in zip(problem.integrands, values, strict=True)
    ]
    if all(verdicts):
        return True
    move = next(moves(problem), []) if changes and not problem.discrete else []
    if len(move) == 1 and None in verdicts:
        return _agrees(move[0].apply(problem), values, point, changes - 1)
    return False if False in verdicts else None


def _matches(problem: Problem, integrand: Ratio, value: Value, point: Point) -> bool | None:
    algebra = problem.algebra
    # Factors of one sign join the weight, so that the nodes go where the integral's mass is.
    logarithm, rest = positive_part(integrand)
    weight = algebra.express_sum(problem.weight + logarithm - value.scale)
    try:
        nodes, weights, log_mass = nodes_of(problem, weight, point)
    except OutOfTimeError:
        raise
    except UndecidedError:
        return None
    kept = weights > 1e-40
    terms = weights[kept] * arrays.evaluate(
        algebra.express(rest), {**floats(point), problem.symbol: nodes[kept]}, np.inf
    )
    factor = algebra.express(value.factor)
    claimed = balls.to_float(balls.evaluate(factor, point, 10) / arb(log_mass).exp())
    if not np.isfinite(terms.sum() + claimed):
        return None
    if abs(terms.sum() - claimed) <= TOLERANCE * np.abs(terms).sum():
        return True
    return None if crowds_an_end(problem, nodes, weights, point) else False


def crowds_an_end(problem: Problem, nodes: Array, weights: Array, point: Point) -> bool:
    """Some of the mass lies closer to an end than floats can tell."""
    ends = [number(end, point) for end in problem.limits[1:] if end.is_finite]
    close = (weights[abs(nodes - end) < 1e-12 * abs(end) + 1e-90].sum() for end in ends)
    return not problem.discrete and sum(close) > TOLERANCE / 100
