"""Compare closed values with quadrature of the integral that they claim to be."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays, balls
from jeffsym.calculus.algebra.elementary import exp, log
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.integration.pieces import UnsplitError, breakpoints
from jeffsym.calculus.integration.problem import Problem, Value, positive_part
from jeffsym.calculus.integration.substitutions import Change
from jeffsym.calculus.quadrature import rule
from jeffsym.calculus.region import Point
from jeffsym.errors import UndecidedError
from jeffsym.timing import attempt

TOLERANCE = 1e-6
_TRIES = 12
_MOST_REPAIRS = 250


def floats(point: Point) -> dict[sp.Symbol, float]:
    return {symbol: float(value) for symbol, value in point.items()}


def number(expr: sp.Expr, point: Point, tolerance: float = 1e-9) -> float:
    """nan where it cannot be had."""
    if expr.is_Number:
        return float(expr)
    value = attempt(partial(arrays.evaluate, expr, point, tolerance))
    return np.nan if value is None else float(value)


def nodes_of(problem: Problem, weight: sp.Expr, point: Point) -> tuple[Array, Array, float] | None:
    """Nodes, weights that add to one, and the log mass of exp(weight). None if not settled."""
    x, *ends = problem.limits
    low, high = (number(end, point) for end in ends)
    try:
        cuts = [number(problem.algebra.express(cut), point) for cut in breakpoints(problem)]
    except UnsplitError:
        cuts = []
    values, peak = floats(point), [-np.inf]
    if x in problem.algebra.region and (listed := problem.algebra.region[x].values):
        nodes = np.array(listed, dtype=float)
        logs = arrays.evaluate(weight, {**values, x: nodes})
        log_mass = float(np.logaddexp.reduce(logs))
        return nodes, np.exp(logs - log_mass), log_mass

    def log_weight(offset: float, nodes: Array) -> Array:
        logs = _log_weights(weight, {**values, x: nodes}, nodes, (low, high), problem.discrete)
        peak[0] = np.max(logs, where=np.isfinite(logs), initial=peak[0])
        return logs - offset

    def solved(offset: float = 0.0) -> tuple[Array, Array, float] | None:
        nodes, weights = rule(partial(log_weight, offset), low, high, problem.discrete, cuts, 1e-9)
        total = weights.sum()
        if not offset and 200 < abs(peak[0]) < np.inf and not 1e-80 < total < 1e80:
            return solved(peak[0])  # An omitted constant was too large for floats.
        return (
            (nodes, weights / total, float(np.log(total) + offset)) if 0 < total < np.inf else None
        )

    return attempt(solved)


def _log_weights(
    weight: sp.Expr, values: arrays.Values, nodes: Array, ends: tuple[float, float], discrete: bool
) -> Array:
    """Only those nodes are redone in balls at which rounding could move the integral."""
    found = arrays.estimate(weight, values)
    logs = np.asarray(found.plain)
    errors = np.abs(logs) * found.error
    if (errors > 1e-8).any():
        reach = (
            np.minimum(np.minimum(nodes - ends[0], ends[1] - nodes), 1 + np.abs(nodes)) + discrete
        )
        masses = logs + np.log(reach)
        heaviest = np.max(masses, where=errors < 1e-3, initial=-np.inf)
        doubtful = (errors > 1e-8) & (masses + errors + np.log(errors) > heaviest - 20)
        doubtful &= found.error > 1e-10
        if doubtful.sum() > _MOST_REPAIRS:
            raise UndecidedError("Floats lose too much of this integral.")
        arrays.repair(weight, values, found, doubtful, 1e-10)
    return np.asarray(found.plain)


def confirms(problem: Problem, values: Sequence[Value]) -> bool:
    """Whether the values agree with quadrature at two points where their conditions hold."""
    agreed = 0
    for point in _points(problem, values):
        verdict = _agrees(problem, values, point)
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


def _agrees(problem: Problem, values: Sequence[Value], point: Point) -> bool | None:
    """None where quadrature gives no number."""
    pending, verdict = list(range(len(values))), None
    for form in _forms(problem):
        verdicts = {k: _matches(form, k, values[k], point) for k in pending}
        pending = [k for k in pending if not verdicts[k]]
        verdict = False if False in verdicts.values() else None
        if not pending:
            return True
    return verdict


def _forms(problem: Problem) -> Iterator[list[Problem]]:
    yield [problem]
    yield from filter(None, (from_ends(problem, logarithmic) for logarithmic in (False, True)))


def from_ends(problem: Problem, logarithmic: bool) -> list[Problem]:
    """The integral in the distance from each finite end, where floats are dense, or in its log."""
    ends = [(end, side) for end, side in ((problem.low, 1), (problem.high, -1)) if end is not None]
    if problem.discrete or not ends:
        return []
    reach = (ends[1][0] - ends[0][0]) / 2 if len(ends) == 2 else None
    u = problem.fresh(None if logarithmic else 0, reach and (log(reach) if logarithmic else reach))
    distance = exp(u.value) if logarithmic else u.value
    return [Change(u, end + side * distance).apply(problem) for end, side in ends]


def _matches(form: list[Problem], position: int, value: Value, point: Point) -> bool | None:
    algebra = form[0].algebra
    found = []
    for problem in form:
        # Factors of one sign join the weight, so that the nodes go where the integral's mass is.
        # In a sum they stay out, as they may vanish at a node.
        integrand = problem.integrands[position]
        logarithm, rest = (
            (algebra.zero, integrand) if problem.discrete else positive_part(integrand)
        )
        weight = algebra.express_sum(problem.weight + logarithm - value.scale)
        if (quadrature := nodes_of(problem, weight, point)) is None:
            return None
        nodes, weights, log_mass = quadrature
        at = {**floats(point), problem.symbol: nodes[weights > 1e-40]}
        terms = weights[weights > 1e-40] * arrays.evaluate(algebra.express(rest), at, np.inf)
        found.append((terms, log_mass))
    top = max(log_mass for _, log_mass in found)
    terms = np.concatenate([own * np.exp(log_mass - top) for own, log_mass in found])
    claimed = balls.to_float(
        balls.evaluate(algebra.express(value.factor), point, 10) / arb(top).exp()
    )
    if not np.isfinite(terms.sum() + claimed):
        return None
    return bool(abs(terms.sum() - claimed) <= TOLERANCE * np.abs(terms).sum())
