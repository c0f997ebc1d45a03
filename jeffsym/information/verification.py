"""The independent check: the covariance of numerical scores, by quadrature of the density."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.integration.check import floats, from_ends, nodes_of, number
from jeffsym.calculus.integration.problem import Problem
from jeffsym.calculus.region import Domain, Point, Region
from jeffsym.errors import UndecidedError
from jeffsym.information.blocks import Blocks, Part
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.support import sign_cases
from jeffsym.timing import attempt

TOLERANCE = 1e-5
_STEP, _STEP_ACROSS_KINKS = 1e-5, 1e-7
_SEEDS = 3
_LIGHTEST = 1e-20
"""Further out, difference quotients of gamma functions are rounding noise."""


@dataclass(frozen=True)
class _Outcomes:
    """A log density on a range, or with no range on one outcome."""

    weight: sp.Expr
    range: Problem | None = None
    slopes: Sequence[sp.Expr] = ()
    """The scores. Without them, difference quotients of the weight are taken."""


_Form = list[tuple[sp.Expr, list[_Outcomes]]]
"""Independent blocks of outcomes, each with its number of observations."""


def agrees(model: Blocks, matrix: sp.Matrix, moving: bool) -> bool | None:
    """Whether `matrix` is the information at two points. None if quadrature gives no number."""
    step = _STEP_ACROSS_KINKS if moving else _STEP
    for form, decisive in _forms(model, moving):
        verdict = _agrees(model.likelihood, form, matrix, step)
        if verdict or (verdict is False and decisive):
            return verdict
    return None


def cells_agree(likelihood: Likelihood, sizes: Sequence[sp.Expr], matrix: sp.Matrix) -> bool:
    """The same check for cells, each of which is one outcome."""
    form = [
        (size, [_Outcomes(sp.log(cell, evaluate=False)) for _, cell in group if cell != 0])
        for group, size in zip(likelihood.groups, sizes, strict=True)
    ]
    return bool(_agrees(likelihood, form, matrix, _STEP))


def _forms(model: Blocks, moving: bool) -> Iterator[tuple[_Form, bool]]:
    """The density as written, then factored from its ends; and whether a mismatch is final."""
    params = model.likelihood.params.symbols
    ends = [end for part in model.parts if part.symbols for end in part.problem.limits[1:]]

    def as_written(part: Part, exact: bool) -> _Outcomes:
        slopes = [part.written.diff(p) for p in params] if exact else []
        return _Outcomes(part.written, part.problem if part.symbols else None, slopes)

    def from_its_ends(part: Part, logarithmic: bool) -> list[_Outcomes]:
        whole, algebra = as_written(part, True), model.algebra
        if whole.range is None:
            return [whole]
        scored = replace(whole.range, integrands=tuple(map(algebra.convert, whole.slopes)))
        return [
            _Outcomes(algebra.express_sum(p.weight), p, [*map(algebra.express_sum, p.integrands)])
            for p in from_ends(scored, logarithmic) or [scored]
        ]

    # Beside an edge that moves, floats cannot tell the nodes from the edge.
    for exact in () if any(end.has(*params) for end in ends) else (False, True)[: 1 + moving]:
        form = [(sp.S.One, [as_written(p, exact) for p in block.parts]) for block in model.blocks]
        yield form, exact or not moving
    for logarithmic in (False, True) if not all(end.is_infinite for end in ends) else (False,):
        blocks = ((from_its_ends(p, logarithmic) for p in block.parts) for block in model.blocks)
        yield [(sp.S.One, [each for part in parts for each in part]) for parts in blocks], True


def _agrees(likelihood: Likelihood, form: _Form, matrix: sp.Matrix, step: float) -> bool | None:
    agreed = 0
    for seed in range(_SEEDS):
        for point in likelihood.given.opposite_points(seed):
            with np.errstate(all="ignore"):
                numerical = attempt(partial(_covariance, likelihood.params, form, point, step))
            if numerical is None or not np.isfinite(numerical).all():
                continue
            claimed = values_at(matrix, point, 1e-7)
            if not np.isfinite(claimed).all():
                continue
            scale = np.sqrt(np.diag(numerical))
            if (abs(numerical - claimed) > TOLERANCE * np.outer(scale, scale) + 1e-18).any():
                return False
            agreed += 1
            if agreed == 2:
                return True
        if not agreed:
            return None
    return True


def values_at(matrix: sp.Matrix, point: Point, tolerance: float) -> Array:
    entries = matrix.flat()
    values = {entry: number(entry, point, tolerance) for entry in dict.fromkeys(entries)}
    return np.reshape([values[entry] for entry in entries], matrix.shape)


def _covariance(params: Region, form: _Form, point: Point, step: float) -> Array:
    total = np.zeros((len(params), len(params)))
    for size, block in form:
        found = [_scores(params, outcomes, point, step) for outcomes in block]
        top = max(log_mass for _, _, log_mass in found)
        weights = np.concatenate([own * np.exp(log_mass - top) for _, own, log_mass in found])
        scores = np.concatenate([own for own, _, _ in found], axis=1)
        weights /= weights.sum()
        scores -= (scores @ weights)[:, None]
        total += number(size, point) * (scores * weights) @ scores.T
    return total


def _scores(
    params: Region, outcomes: _Outcomes, point: Point, step: float
) -> tuple[Array, Array, float]:
    """A row of scores for each parameter, the weights of their nodes, and the log mass."""
    values: dict[sp.Symbol, object] = dict(floats(point))
    problem = outcomes.range
    if problem is None:
        weights, log_mass = np.ones(1), number(outcomes.weight, point)
    else:
        if (found := nodes_of(problem, outcomes.weight, point)) is None:
            raise UndecidedError("Quadrature did not settle.")
        nodes, weights, log_mass = found
        kept = weights > (0 if outcomes.slopes else _LIGHTEST)
        nodes, weights = nodes[kept], weights[kept]
        values[problem.symbol] = nodes
    if outcomes.slopes:
        scores = np.array([_slope(slope, values, weights) for slope in outcomes.slopes])
    else:
        scores = _difference_quotients(outcomes.weight, params, point, values, step)
    lost = ~np.isfinite(scores).all(axis=0)
    if weights[lost].sum() > 1e-10:
        raise UndecidedError("The score has no value at some nodes.")
    scores = np.where(lost, 0, scores)
    for end in problem.limits[1:] if problem and not problem.discrete else ():
        edge = number(end, point)
        if np.isfinite(edge):
            shares = (1 + scores**2) * weights
            blurred = shares[:, abs(nodes - edge) < 1e-11 * abs(edge) + 1e-90]
            if (blurred.sum(axis=1) > TOLERANCE / 100 * shares.sum(axis=1)).any():
                raise UndecidedError("Some information lies closer to an end than floats tell.")
    return scores, weights, log_mass


def _slope(slope: sp.Expr, values: arrays.Values, weights: Array) -> Array:
    """Redone in balls where rounding could move its variance."""
    found = arrays.estimate(slope, values)
    arrays.repair(slope, values, found, weights * (found.plain * found.error) ** 2 > 1e-16, 1e-7)
    return np.broadcast_to(found.plain, weights.shape)


def _difference_quotients(
    expr: sp.Expr, params: Region, point: Point, values: arrays.Values, step: float = _STEP
) -> Array:
    """A row for each parameter."""
    present = expr.free_symbols
    own = params.only(present) or params
    steps = step * np.array([_room(d.subs(point), float(point[p])) for p, d in own.items()])
    shifts = np.concatenate([np.diag(steps), -np.diag(steps)])
    shifted = {p: float(point[p]) + shifts[:, [k]] for k, p in enumerate(own)}
    used = {
        symbol: value
        for symbol, value in values.items()
        if symbol in present or isinstance(value, np.ndarray)
    }
    above, below = np.split(arrays.evaluate(expr, used | shifted, np.inf), 2)
    rows = np.zeros((len(params), above.shape[1]))
    rows[[p in own for p in params]] = (above - below) / (2 * steps[:, None])
    return rows


def _room(domain: Domain, value: float) -> float:
    return min(1.0, value - float(domain.low), float(domain.high) - value)


def is_gradient(likelihood: Likelihood, slopes: Sequence[sp.Expr]) -> bool:
    for case in sign_cases(likelihood):
        for point in case.region.opposite_points():
            numerical = _difference_quotients(case.loglik, case.params, point, floats(point))
            claimed = values_at(sp.Matrix(slopes), point, 1e-9)
            if (abs(numerical - claimed) > TOLERANCE * (1 + abs(claimed))).any():
                return False
    return True
