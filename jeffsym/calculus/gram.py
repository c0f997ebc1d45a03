"""det(XᵀWX) on arrays, without cancellation however far apart the weights are."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jeffsym.calculus.scaled import EPSILON, Scaled, put, taken

_MANY_ROWS = 32
_GOOD = 5e-12


def gram_determinant(
    weights: Sequence[Scaled], vectors: Sequence[Sequence[Scaled]], shape: tuple[int, ...]
) -> Scaled:
    """The determinant of Σ weight · v vᵀ over terms and rows. Rows lie along the first axis."""
    fixed = all(np.size(x.mantissa) <= shape[0] and x.scale is None for v in vectors for x in v)
    if not fixed or shape[0] < _MANY_ROWS or len(shape) > 2:
        return _by_elimination(weights, vectors, shape, fixed)
    found = _by_products(weights, vectors, shape)
    poor = ~(found.error < _GOOD)
    if poor.all():
        return _by_elimination(weights, vectors, shape, fixed)
    if poor.any():
        rest = [taken(weight, shape, (slice(None), poor)) for weight in weights]
        put(found, poor, _by_elimination(rest, vectors, (shape[0], poor.sum()), fixed))
    return found


def _by_products(
    weights: Sequence[Scaled], vectors: Sequence[Sequence[Scaled]], shape: tuple[int, ...]
) -> Scaled:
    """The matrix itself, scaled to a unit diagonal. Its eigenvalues tell what rounding costs."""
    order, rows = len(vectors[0]), shape[0]
    logs = [np.broadcast_to(np.where(w.mantissa < 0, np.nan, w.log), shape) for w in weights]
    log = np.concatenate(logs).reshape(rows * len(weights), -1).T.copy()
    design = np.hstack([[np.broadcast_to(np.ravel(x.mantissa), rows) for x in v] for v in vectors])
    top = log.max(1)
    matrix = (np.exp(log - top[:, None])[:, None] * design) @ design.T
    roots = np.sqrt(np.diagonal(matrix, axis1=1, axis2=2))
    unit = np.nan_to_num(matrix / roots[:, None] / roots[:, :, None], posinf=0, neginf=0)
    values = np.linalg.eigvalsh(unit)
    scale = order * top + 2 * np.log(roots).sum(1)
    entry_error = max(np.max(x.error) for v in vectors for x in v)
    rounding = (np.sqrt(rows) * EPSILON + 2 * entry_error) * (order / np.abs(values)).sum(1)
    inherited = np.max([np.broadcast_to(w.error, shape).max(0) for w in weights], 0)
    error = rounding + order * inherited + EPSILON * np.abs(scale)
    error = np.where(roots.min(1) > 1e-100, error, np.inf)
    return Scaled(*(part.reshape(shape[1:]) for part in (values.prod(1), scale, error)))


def _by_elimination(
    weights: Sequence[Scaled],
    vectors: Sequence[Sequence[Scaled]],
    shape: tuple[int, ...],
    fixed: bool,
) -> Scaled:
    """`fixed` says that the vectors are data alone.

    Eliminating on the heaviest entry of each column leaves X = L·U with no weighted multiplier
    above one. The determinant is then the product of the weighted pivots, times that of LᵀL,
    which is well conditioned. Weights stay as logarithms throughout.
    """

    def stacked(parts: Sequence[Any]) -> Any:
        return np.concatenate([np.broadcast_to(part, shape) for part in parts])

    half = stacked([np.where(w.mantissa < 0, np.nan, w.log) / 2 for w in weights])
    entries = list(zip(*vectors, strict=True))
    columns = [stacked([x.plain for x in column]) for column in entries]
    doubts = [stacked([np.abs(x.plain) * x.error for x in column]) for column in entries]
    scale, error, multipliers = 0.0, 0.0, []
    while columns:
        column, doubt = columns.pop(0), doubts.pop(0)
        if fixed:
            # A row of data that is in the span of the pivot rows, but for rounding, is in it.
            spanned = np.abs(column) <= 4 * doubt
            column, doubt = np.where(spanned, 0.0, column), np.where(spanned, 0.0, doubt)
        size = half + np.log(np.abs(column))
        row = size.argmax(0)[None]
        top, pivot = _taken(size, row), _taken(column, row)
        multipliers.append(np.sign(column) * np.exp(size - top))
        scale, error = scale + 2 * top, error + 4 * np.exp(half + np.log(doubt) - top).max(0)
        ratio = column / pivot
        slack = (doubt + np.abs(ratio) * _taken(doubt, row)) / np.abs(pivot)
        is_pivot = np.arange(len(ratio)).reshape(-1, *(1 for _ in shape[1:])) == row
        for k, other in enumerate(columns):
            lead = _taken(other, row)
            added = np.abs(ratio) * (_taken(doubts[k], row) + 2 * EPSILON * np.abs(lead))
            doubts[k] = np.where(is_pivot, 0.0, doubts[k] + added + slack * np.abs(lead))
            columns[k] = np.where(is_pivot, 0.0, other - ratio * lead)
    matrix = np.array([[(a * b).sum(0) for a in multipliers] for b in multipliers])
    share = sum(multiplier**2 for multiplier in multipliers)
    error = error + (np.minimum(share, 1) * stacked([w.error for w in weights])).sum(0)
    value = np.linalg.det(np.moveaxis(matrix, (0, 1), (-2, -1)))
    return Scaled(value, scale, error + EPSILON * (np.abs(scale) + 8 * len(multipliers)))


def _taken(values: Any, row: Any) -> Any:
    return np.take_along_axis(values, row, 0)[0]
