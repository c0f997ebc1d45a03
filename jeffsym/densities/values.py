"""A kernel's value at a point or on arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.region import Region
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.notation.names import listed, look_up, shown
from jeffsym.notation.values import parse_point, parse_value

_TOLERANCE = 1e-11
_LEAST_ACCURACY = 1e-7


def kernel_at(measure: Measure, point: object, log: bool) -> Any:
    """The kernel or its logarithm. A finite measure has its weights as its kernel."""
    kernel = _weights(measure) if measure.states else measure.kernel
    values = _values(point, measure.region, kernel.free_symbols)
    found = arrays.estimate(kernel, values)
    with np.errstate(all="ignore"):
        size = np.maximum(1, np.nan_to_num(np.abs(found.log), posinf=1))
        # Below the least float, only the logarithm has digits to get right.
        slack = size if log else np.where(found.log + found.error < -746, np.inf, 1)
        arrays.repair(kernel, values, found, ~(found.error <= _TOLERANCE * slack), _TOLERANCE)
        _require(found.error <= _LEAST_ACCURACY * slack, found.mantissa >= 0, values)
        result = found.log if log else found.plain
    return result if np.ndim(result) else float(result)


def _weights(measure: Measure) -> sp.Expr:
    states = [
        (weight, sp.And(*map(sp.Eq, measure.params, state))) for state, weight in measure.states
    ]
    return sp.Add(*(sp.Piecewise(state, (0, True)) for state in states))


def _values(point: object, region: Region, needed: set[sp.Symbol]) -> dict[sp.Symbol, Any]:
    """Exact numbers for single values, and floats for arrays."""
    many: dict[sp.Symbol, Any] = {}
    if isinstance(point, Mapping):
        listings = {name for name, v in point.items() if hasattr(v, "__len__") and _is_array(v)}
        for name in sorted(listings, key=str):
            symbol = look_up(name, region.by_name, "names that take a value here")
            many[symbol] = _floats(symbol, point[name])
        point = {name: value for name, value in point.items() if name not in listings}
    values = {**parse_point(point, region, partial=True), **many}
    missing = [symbol for symbol in region if symbol in needed and symbol not in values]
    if missing:
        raise ModelError(f"No value was given for {listed(missing)}. Add it to the point.")
    try:
        np.broadcast_shapes(*map(np.shape, many.values()))
    except ValueError:
        shapes = listed(f"{symbol}: {array.shape}" for symbol, array in many.items())
        raise ModelError(f"The shapes do not broadcast ({shapes}). Make them agree.") from None
    if many:
        _require_inside(values, region)
    return values


def _is_array(value: Any) -> bool:
    return not isinstance(value, str | bytes | Mapping) and getattr(value, "ndim", 1) > 0


def _floats(symbol: sp.Symbol, value: Any) -> arrays.Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ModelError(f"{symbol} = {shown(value)} is ragged. Give a full array.") from None
    if array.dtype.kind in "iuf":
        return array.astype(float)
    return np.array([float(parse_value(x)) for x in array.ravel().tolist()]).reshape(array.shape)


def _require_inside(values: dict[sp.Symbol, Any], region: Region) -> None:
    from jeffsym.report.text import plain

    for symbol, domain in region.items():
        if symbol in values and domain.free_symbols <= set(values):
            stand_in = sp.Dummy(real=True)
            numbers = arrays.evaluate(symbol, values)
            if domain.values:
                inside = np.isin(numbers, [float(value) for value in domain.values])
            else:
                inside = arrays.holds(domain.condition(stand_in), {**values, stand_in: numbers})
            inside = inside & np.isfinite(numbers) & ((numbers % 1 == 0) | (not domain.integer))
            if not inside.all():
                raise ModelError(
                    f"{symbol} = {numbers[~inside].flat[0]:g} is outside its domain, "
                    f"{plain(domain)}. Choose values inside it."
                )


def _require(known: Any, nonnegative: Any, values: dict[sp.Symbol, Any]) -> None:
    bad = ~(known & nonnegative)
    if not bad.any():
        return
    first = tuple(np.argwhere(bad)[0])
    place = listed(f"{s} = {arrays.evaluate(s, values)[first]:g}" for s in values)
    if known[first]:
        raise ModelError(f"The kernel is negative at {place}. A density must be nonnegative.")
    raise UndecidedError(
        f"The kernel has no finite value that jeffsym can find at {place}. Try a point beside it."
    )
