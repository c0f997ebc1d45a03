"""Arrays of floats that neither overflow nor hide their rounding error.

The arithmetic here expects NumPy's warnings to be off. Whatever goes wrong ends as a nan.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

EPSILON = 2.0**-53
_SMALL, _LARGE = 1e-100, 1e100


class Scaled:
    """mantissa · exp(scale), within a relative `error` to first order. No scale means zero.

    An error above one leaves the sign in doubt, and the size below exp(error) times that shown.
    """

    __slots__ = ("error", "mantissa", "scale")

    def __init__(self, mantissa: Any, scale: Any = None, error: Any = 0.0) -> None:
        self.mantissa, self.scale, self.error = mantissa, scale, error

    @property
    def plain(self) -> Any:
        return self.mantissa if self.scale is None else self.mantissa * np.exp(self.scale)

    @property
    def log(self) -> Any:
        """The logarithm of the absolute value."""
        size = np.log(np.abs(self.mantissa))
        return size if self.scale is None else size + self.scale

    def __neg__(self) -> "Scaled":
        return Scaled(-self.mantissa, self.scale, self.error)


ONE = Scaled(np.float64(1))


def spread_out(x: Scaled, shape: tuple[int, ...]) -> Scaled:
    """As three fresh arrays of the full shape."""
    found = Scaled(np.empty(shape), np.empty(shape), np.empty(shape))
    put(found, ..., x)
    return found


def put(target: Scaled, where: Any, x: Scaled) -> None:
    """Into a value that is spread out."""
    target.mantissa[where], target.error[where] = x.mantissa, x.error
    target.scale[where] = 0.0 if x.scale is None else x.scale


def taken(x: Scaled, shape: tuple[int, ...], where: Any) -> Scaled:
    parts = (x.mantissa, x.scale, x.error)
    return Scaled(*(p if p is None else np.broadcast_to(p, shape)[where] for p in parts))


def largest(values: Any) -> Any:
    """The largest value that is not nan."""
    return np.fmax.reduce(values, None, initial=-np.inf) if np.ndim(values) else values


def in_range(x: Scaled) -> Scaled:
    """`x`, with any mantissa that a few products could overflow moved into the scale."""
    size = np.abs(x.mantissa)
    far = (size > _LARGE) | ((size < _SMALL) & (size > 0))
    if not far.any():
        return x
    moved = np.where(far, np.log(size), 0.0)
    scale = moved if x.scale is None else x.scale + moved
    mantissa = np.where(far, np.sign(x.mantissa), x.mantissa)
    return Scaled(mantissa, scale, x.error + EPSILON * np.abs(moved))


def with_error(mantissa: Any, spread: Any, scale: Any = None) -> Scaled:
    """A value that is off by at most `spread`. A doubtful zero stands at the size of its doubt."""
    error = spread / np.abs(mantissa)
    if not np.all(mantissa):
        zero = mantissa == 0
        mantissa, error = np.where(zero, spread, mantissa), np.where(zero, 2 * (spread > 0), error)
    return Scaled(mantissa, scale, error + EPSILON)


def multiply(factors: Sequence[Scaled]) -> Scaled:
    product = factors[0]
    for count, factor in enumerate(factors[1:], 2):
        scale = product.scale if factor.scale is None else factor.scale
        if product.scale is not None and factor.scale is not None:
            scale = product.scale + factor.scale
        error = product.error + (factor.error + EPSILON)
        product = Scaled(product.mantissa * factor.mantissa, scale, error)
        if count % 2 or count == len(factors):
            product = in_range(product)
    return product


def add(terms: Sequence[Scaled]) -> Scaled:
    top = None
    if any(term.scale is not None for term in terms):
        scales = [_telling_scale(term) for term in terms]
        top = np.maximum(reduce(np.maximum, scales), -1e308)
        parts = [t.mantissa * np.exp(s - top) for t, s in zip(terms, scales, strict=True)]
    else:
        parts = [term.mantissa for term in terms]
    rounding = EPSILON * (len(terms) - 2 + (top is not None))
    spread = sum(np.abs(p) * (t.error + rounding) for p, t in zip(parts, terms, strict=True))
    return with_error(sum(parts[1:], parts[0]), spread, top)


def add_along(x: Scaled, shape: tuple[int, ...]) -> Scaled:
    """The sum over the first axis of `x`, once broadcast to `shape`."""
    top, parts = None, x.mantissa
    if x.scale is not None:
        scale = np.broadcast_to(_telling_scale(x), shape)
        top = np.maximum(scale.max(0), -1e308)
        parts = parts * np.exp(scale - top)
    parts = np.broadcast_to(parts, shape)
    return with_error(parts.sum(0), (np.abs(parts) * (x.error + 2 * EPSILON)).sum(0), top)


def _telling_scale(x: Scaled) -> Any:
    """The scale, which must not let a zero outweigh other terms."""
    scale = 0.0 if x.scale is None else x.scale
    return scale if np.all(x.mantissa) else np.where(x.mantissa == 0, -np.inf, scale)


def small_power(x: Scaled, exponent: float) -> Scaled:
    """A power up to 3 in size, which the mantissa can take."""
    scale = None if x.scale is None else exponent * x.scale
    error = abs(exponent) * (x.error if exponent > 0 else _doubt(x.error)) + EPSILON
    return in_range(Scaled(x.mantissa**exponent, scale, error))


def _doubt(error: Any) -> Any:
    """A divisor or a logarithm's argument that might be zero leaves nothing known."""
    return error if largest(error) < 0.5 else np.where(error < 0.5, error, np.inf)


def power(x: Scaled, exponent: Scaled) -> Scaled:
    y, size = exponent.plain, x.log
    scale, sign = y * size, ONE.mantissa
    error = np.abs(scale) * (exponent.error + 2 * EPSILON) + np.abs(y) * x.error
    if not np.all(x.mantissa > 0):
        odd = np.where(y == np.rint(y), 1 - 2 * (y % 2), np.nan)
        sign = np.where(x.mantissa < 0, odd, np.where(x.mantissa == 0, 0.0**y, np.sign(x.mantissa)))
        scale, error = np.where(x.mantissa == 0, 0.0, scale), np.where(x.mantissa == 0, 0.0, error)
    if largest(x.error) >= 0.5:
        # An error from a huge scale bounds the logarithm; one from cancellation does not.
        error = np.where((y < 0) & _cancelled(x, size), np.inf, error)
    return _vanishing(Scaled(sign, scale, error), ~np.isnan(x.error))


def _cancelled(x: Scaled, size: Any) -> Any:
    return (x.error >= 0.5) & (x.error > 1e-6 * np.abs(size))


def exp(x: Scaled) -> Scaled:
    scale = x.plain
    error = np.abs(scale) * (x.error + EPSILON)
    if largest(np.abs(scale)) < 200:
        return Scaled(np.exp(scale), None, error + EPSILON)
    return _vanishing(Scaled(ONE.mantissa, scale, error), x.error < 0.5)


def _vanishing(x: Scaled, sure: Any = True) -> Scaled:
    """exp(-inf) is a zero without error, so that it spoils no sum."""
    if largest(x.error) < np.inf:
        return x
    return Scaled(x.mantissa, x.scale, np.where((x.scale == -np.inf) & sure, 0.0, x.error))


def log(x: Scaled) -> Scaled:
    value = np.log(x.mantissa) if x.scale is None else np.log(x.mantissa) + x.scale
    spread = x.error
    if largest(spread) >= 0.5:
        spread = np.where(_cancelled(x, value), np.inf, spread)
    result = with_error(value, spread)
    return result if x.scale is None else in_range(result)


def log1p(x: Scaled) -> Scaled:
    plain = x.plain
    value = np.log1p(plain)
    # For x > 0, the relative error of log(1 + x) is below that of x.
    gain = 1.0 if np.all(plain >= 0) else np.where(plain == 0, 1, plain / ((1 + plain) * value))
    result = Scaled(value, None, gain * x.error + 2 * EPSILON)
    if x.scale is None or largest(np.abs(x.scale)) < 200:
        return result
    size = x.log
    return choose(size < -40, x, choose(size > 40, log(x), result))


def expm1(x: Scaled) -> Scaled:
    plain = x.plain
    high = np.maximum(plain, 0)
    value = -np.sign(plain) * np.expm1(-np.abs(plain))
    result = Scaled(value, high if high.any() else None, (1 + high) * (x.error + EPSILON))
    return result if x.scale is None else choose(x.log < -40, x, result)


def choose(mask: Any, first: Scaled, second: Scaled) -> Scaled:
    if not np.any(mask):
        return second
    scale = None
    if first.scale is not None or second.scale is not None:
        scale = np.where(mask, *(0.0 if x.scale is None else x.scale for x in (first, second)))
    mantissa = np.where(mask, first.mantissa, second.mantissa)
    return Scaled(mantissa, scale, np.where(mask, first.error, second.error))
