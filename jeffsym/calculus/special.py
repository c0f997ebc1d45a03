"""The special functions that posteriors use most, on scaled arrays and without SciPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import scaled
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.gammas import Rising
from jeffsym.calculus.scaled import EPSILON, ONE, Scaled, add, choose, multiply, with_error

_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6, -3617 / 510)
_SHIFT = 14
"""From this argument on, the asymptotic series reach full precision."""


def _each(function: Callable[[float], float], x: Any) -> Any:
    x = np.asarray(x)
    return np.fromiter(map(function, x.ravel().tolist()), float, x.size).reshape(x.shape)


def _times(factor: float, x: Scaled) -> Scaled:
    return multiply([Scaled(np.float64(factor), None, EPSILON), x])


def log_gamma(x: Scaled) -> Scaled:
    plain = x.plain
    value = _each(math.lgamma, np.where((plain > 0) & (plain < 1e300), plain, np.nan))
    size = np.abs(value)
    result = with_error(value, (size + plain + 1) * x.error + 4 * EPSILON * (size + 2))
    if x.scale is None:
        return result
    far, logarithm = x.log, scaled.log(x)
    return choose(
        far < -40, -logarithm, choose(far > 50, multiply([x, add([logarithm, -ONE])]), result)
    )


def _stirling_rest(x: Any) -> Any:
    terms = [b / (2 * k * (2 * k - 1)) for k, b in enumerate(_BERNOULLI, 1)]
    return np.polyval(terms[::-1], x**-2.0) / x


def log_rising(x: Scaled, step: Scaled) -> Scaled:
    """log Γ(x + step) - log Γ(x). For large x, Stirling's series are subtracted term by term."""
    start, gain = x.plain, step.plain
    large = np.minimum(start, start + gain) > _SHIFT
    value = np.where(
        start < 1e100,
        (start - 0.5) * np.log1p(gain / start)
        + gain * (np.log(start + gain) - 1)
        + (_stirling_rest(start + gain) - _stirling_rest(start)),
        gain * x.log,
    )
    spread = 2 * np.abs(gain) * x.error + (np.abs(value) + 2 * np.abs(gain)) * (
        step.error + 4 * EPSILON
    )
    if np.all(large):
        return with_error(value, spread)
    return choose(large, with_error(value, spread), add([log_gamma(add([x, step])), -log_gamma(x)]))


def _gammas(above: list[Scaled], below: list[Scaled]) -> Scaled:
    return scaled.exp(add([*map(log_gamma, above), *(-log_gamma(x) for x in below)]))


def _binomial(n: Scaled, k: Scaled) -> Scaled:
    return _gammas([add([n, ONE])], [add([k, ONE]), add([n, -k, ONE])])


def _polygamma(order: Scaled, x: Scaled) -> Scaled:
    if np.ndim(order.mantissa) or order.plain not in range(5):
        return Scaled(np.float64("nan"))
    n, plain = int(order.plain), np.where(x.mantissa > 0, x.plain, np.nan)
    near = math.factorial(n) * sum((1 / (plain + k)) ** (n + 1) for k in range(_SHIFT))
    inverse = 1 / (plain + _SHIFT)
    terms = [b * math.gamma(2 * k + n) / math.factorial(2 * k) for k, b in enumerate(_BERNOULLI, 1)]
    rest = inverse**n * (
        math.factorial(n) * inverse / 2 + np.polyval([*terms[::-1], 0], inverse**2)
    )
    logarithm = scaled.log(x)
    if n == 0:
        value = -np.log(inverse) - rest - near
        result = with_error(value, (1 + 1 / plain) * x.error + 4 * EPSILON * (near + abs(value)))
        large = logarithm
    else:
        value = (-1) ** (n + 1) * (near + rest + math.factorial(n - 1) * inverse**n)
        result = Scaled(value, None, (n + 1) * x.error + 8 * EPSILON)
        large = _times((-1) ** (n + 1) * math.factorial(n - 1), scaled.power(x, -order))
    small = _times((-1) ** (n + 1) * math.factorial(n), scaled.power(x, Scaled(np.float64(-n - 1))))
    return choose(logarithm.plain > 40, large, choose(logarithm.plain < -40, small, result))


def erfc(x: Scaled) -> Scaled:
    plain = x.plain
    reach = np.maximum(plain, 0)
    error = (2 * reach**2 + 2 * np.minimum(np.abs(plain), 1)) * (x.error + EPSILON) + 4 * EPSILON
    result = Scaled(_each(math.erfc, plain), None, error)
    far = plain > 12
    if not far.any():
        return result
    series = np.polyval(np.cumprod([1.0, *range(-1, -24, -2)])[::-1], 0.5 / plain**2)
    tail = scaled.exp(-scaled.small_power(x, 2))
    rest = Scaled(series / math.sqrt(math.pi), -x.log, 4 * EPSILON)
    return choose(far, multiply([tail, rest]), result)


def _phi(z: Scaled) -> Scaled:
    return _times(0.5, erfc(_times(-math.sqrt(0.5), z)))


def _odd(function: Callable[[Any], Any], slope: float = 1.0) -> Callable[[Scaled], Scaled]:
    """An odd function that is concave above zero, and so loses no relative accuracy."""

    def apply(x: Scaled) -> Scaled:
        result = Scaled(function(x.plain), None, x.error + 2 * EPSILON)
        return result if x.scale is None else choose(x.log < -40, _times(slope, x), result)

    return apply


def _wave(function: Callable[[Any], Any]) -> Callable[[Scaled], Scaled]:
    return lambda x: with_error(function(x.plain), np.abs(x.plain) * x.error)


def _sin(x: Scaled) -> Scaled:
    return choose(x.log < -40, x, _wave(np.sin)(x))


def _cosh(x: Scaled) -> Scaled:
    return _times(0.5, add([scaled.exp(x), scaled.exp(-x)]))


def _extreme(side: int) -> Callable[..., Scaled]:
    def pick(first: Scaled, *rest: Scaled) -> Scaled:
        for other in rest:
            gap = add([first, -other])
            best = choose(side * gap.mantissa >= 0, first, other)
            error = np.where(gap.error < 1, best.error, first.error + other.error)
            first = Scaled(best.mantissa, best.scale, np.where(np.isnan(gap.error), np.nan, error))
        return first

    return pick


def _ratio(top: Scaled, bottom: Scaled) -> Scaled:
    return multiply([top, scaled.small_power(bottom, -1)])


_erf = _odd(lambda x: _each(math.erf, x), 2 / math.sqrt(math.pi))
_tanh = _odd(np.tanh)

FUNCTIONS: dict[type, Callable[..., Scaled]] = {
    sp.exp: scaled.exp,
    sp.Abs: lambda x: Scaled(np.abs(x.mantissa), x.scale, x.error),
    sp.sign: lambda x: Scaled(np.sign(x.mantissa), None, np.where(x.error < 1, 0.0, 2.0)),
    sp.Min: _extreme(-1),
    sp.Max: _extreme(1),
    sp.sin: _sin,
    sp.cos: _wave(np.cos),
    sp.tan: lambda x: _ratio(_sin(x), _wave(np.cos)(x)),
    sp.atan: _odd(np.arctan),
    sp.tanh: _tanh,
    sp.cosh: _cosh,
    sp.sinh: lambda x: multiply([_tanh(x), _cosh(x)]),
    sp.loggamma: log_gamma,
    sp.gamma: lambda x: _gammas([x], []),
    sp.factorial: lambda x: _gammas([add([x, ONE])], []),
    sp.beta: lambda a, b: _gammas([a, b], [add([a, b])]),
    sp.binomial: _binomial,
    Rising: lambda x, step: scaled.exp(log_rising(x, step)),
    sp.polygamma: _polygamma,
    sp.erf: _erf,
    sp.erfc: erfc,
    Phi: _phi,
}
"""Any other function is evaluated element by element, in balls."""

TAILS: dict[type, Callable[[Scaled], Scaled]] = {
    Phi: lambda z: _phi(-z),
    sp.erf: erfc,
    sp.erfc: _erf,
    sp.exp: lambda z: -scaled.expm1(z),
    sp.tanh: lambda z: _ratio(scaled.exp(-z), _cosh(z)),
}
"""1 - f(z), without the cancellation."""
