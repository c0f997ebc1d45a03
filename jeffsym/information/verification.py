"""The independent check: the covariance of numerical scores, by quadrature of the density."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.algebra import Algebra
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.integration.check import floats, nodes_of, number
from jeffsym.calculus.region import Domain, Point, Region
from jeffsym.errors import UndecidedError
from jeffsym.information.blocks import Block, Blocks, Part
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.support import sign_cases
from jeffsym.timing import attempt

TOLERANCE = 1e-5
_STEP = 1e-5
_SEEDS = 3
_LIGHTEST = 1e-20
"""Further out, difference quotients of gamma functions are rounding noise."""


def agrees(model: Blocks, matrix: sp.Matrix, moving: bool) -> bool | None:
    """Whether `matrix` is the information at two points. None if quadrature gives no number."""
    agreed = 0
    for seed in range(_SEEDS):
        for point in model.likelihood.given.opposite_points(seed):
            with np.errstate(all="ignore"):
                numerical = attempt(partial(_total_covariance, model, point, moving))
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
    return agreed > 0 or None


def values_at(matrix: sp.Matrix, point: Point, tolerance: float) -> Array:
    entries = matrix.flat()
    values = {entry: number(entry, point, tolerance) for entry in dict.fromkeys(entries)}
    return np.reshape([values[entry] for entry in entries], matrix.shape)


def _total_covariance(model: Blocks, point: Point, moving: bool) -> Array:
    return np.asarray(sum(_covariance(model, block, point, moving) for block in model.blocks))


def _covariance(model: Blocks, block: Block, point: Point, moving: bool) -> Array:
    found = [_scores(model, part, point, moving) for part in block.parts]
    top = max(log_mass for _, _, log_mass in found)
    weights = np.concatenate([own * np.exp(log_mass - top) for _, own, log_mass in found])
    scores = np.concatenate([own for own, _, _ in found], axis=1)
    weights /= weights.sum()
    scores -= (scores @ weights)[:, None]
    return np.asarray(number(block.size, point) * (scores * weights) @ scores.T)


def _scores(model: Blocks, part: Part, point: Point, moving: bool) -> tuple[Array, Array, float]:
    params = model.likelihood.params.symbols
    values: dict[sp.Symbol, object] = dict(floats(point))
    if part.symbols:
        if (found := nodes_of(part.problem, part.written, point)) is None:
            raise UndecidedError("Quadrature did not settle.")
        nodes, weights, log_mass = found
        kept = weights > (0 if moving else _LIGHTEST)
        nodes, weights = nodes[kept], weights[kept]
        values[part.symbols[0]] = nodes
    else:
        weights, log_mass = np.ones(1), float(arrays.evaluate(part.written, point))
    if moving:
        # A difference quotient would step across the moving point.
        slopes = (arrays.evaluate(part.written.diff(p), values, np.inf) for p in params)
        scores = np.array([np.broadcast_to(slope, weights.shape) for slope in slopes])
    else:
        scores = _difference_quotients(part.written, model.likelihood.params, point, values)
    lost = ~np.isfinite(scores).all(axis=0)
    if weights[lost].sum() > 1e-10:
        raise UndecidedError("The score has no value at some nodes.")
    scores = np.where(lost, 0, scores)
    for end in part.problem.limits[1:] if part.symbols and not part.problem.discrete else ():
        edge = number(end, point)
        if np.isfinite(edge):
            shares = (1 + scores**2) * weights
            blurred = shares[:, abs(nodes - edge) < 1e-11 * abs(edge) + 1e-90]
            if (blurred.sum(axis=1) > TOLERANCE / 100 * shares.sum(axis=1)).any():
                raise UndecidedError(
                    "Some of the information lies closer to an end than floats tell."
                )
    return scores, weights, log_mass


def _difference_quotients(
    expr: sp.Expr, params: Region, point: Point, values: arrays.Values
) -> Array:
    """A row for each parameter."""
    steps = _STEP * np.array(
        [_room(domain.subs(point), float(point[p])) for p, domain in params.items()]
    )
    shifts = np.concatenate([np.diag(steps), -np.diag(steps)])
    shifted = {p: float(point[p]) + shifts[:, [k]] for k, p in enumerate(params)}
    above, below = np.split(arrays.evaluate(expr, {**values, **shifted}, np.inf), 2)
    return np.asarray((above - below) / (2 * steps[:, None]))


def is_gradient(likelihood: Likelihood, slopes: Sequence[sp.Expr]) -> bool:
    for case in sign_cases(likelihood):
        for point in case.region.opposite_points():
            numerical = _difference_quotients(case.loglik, case.params, point, floats(point))
            claimed = values_at(sp.Matrix(slopes), point, 1e-9)
            if (abs(numerical - claimed) > TOLERANCE * (1 + abs(claimed))).any():
                return False
    return True


def _room(domain: Domain, value: float) -> float:
    return min(1.0, value - float(domain.low), float(domain.high) - value)


def cells_agree(likelihood: Likelihood, sizes: Sequence[sp.Expr], matrix: sp.Matrix) -> bool:
    """The same check for cells, each of which is an outcome with no variable."""
    algebra = Algebra(likelihood.given)
    blocks = []
    for group, size in zip(likelihood.groups, sizes, strict=True):
        logs = (sp.log(probability, evaluate=False) for _, probability in group if probability != 0)
        blocks.append(Block(tuple(Part((), algebra.zero, log) for log in logs), size=size))
    return bool(agrees(Blocks(likelihood, algebra, tuple(blocks)), matrix, moving=False))
