"""Rarer special functions on long arrays, through SciPy. A nan is left for balls to fill in."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus.scaled import Scaled

_ACCURACY = 2e-15
"""SciPy's relative error, for each unit of the logarithms that it adds up."""


def _scipy() -> Any:
    from scipy import special

    return special


def _scaled(value: Any, scale: Any, size: Any, arguments: tuple[Scaled, ...]) -> Scaled:
    """`size` bounds the relative change of the function under one of its arguments."""
    value = np.where((value > 1e-280) & (value < np.inf), value, np.nan)
    error = (4 + np.abs(size)) * sum(x.error for x in arguments)
    return Scaled(value, scale, error + _ACCURACY * (4 + np.abs(np.log(value))))


def _beta_between(regularized: bool) -> Callable[..., Scaled]:
    def apply(*arguments: Scaled) -> Scaled:
        (a, b, low, high), special = (x.plain for x in arguments), _scipy()
        above = np.where(high == 1, special.betaincc(a, b, low), np.nan)
        value = np.where(low == 0, special.betainc(a, b, high), above)
        whole, cut = special.betaln(a, b), np.where(low == 0, high, low)
        slope = np.exp(a * np.log(cut) + (b - 1) * np.log1p(-cut) - whole) / value
        found = _scaled(value, 0.0 if regularized else whole, slope + a + b, arguments)
        found.error += _ACCURACY * (a + b)
        return found

    return apply


def _incomplete_gamma(name: str) -> Callable[..., Scaled]:
    def apply(a: Scaled, x: Scaled) -> Scaled:
        value, whole = getattr(_scipy(), name)(a.plain, x.plain), _scipy().gammaln(a.plain)
        size = np.abs(whole) + a.plain + np.abs(np.log(value))
        found = _scaled(value, whole, size, (a, x))
        found.error += _ACCURACY * size
        return found

    return apply


def _bessel(name: str, growth: int) -> Callable[..., Scaled]:
    def apply(order: Scaled, x: Scaled) -> Scaled:
        value = getattr(_scipy(), name)(order.plain, np.where(x.plain > 0, x.plain, np.nan))
        size = x.plain + np.abs(order.plain) + np.abs(np.log(value))
        found = _scaled(value, growth * x.plain, size, (order, x))
        found.error += 10 * _ACCURACY * (order.plain % 1 != 0) + _ACCURACY * np.abs(order.plain)
        return found

    return apply


FUNCTIONS: dict[type, Callable[..., Scaled]] = {
    sp.betainc: _beta_between(regularized=False),
    sp.betainc_regularized: _beta_between(regularized=True),
    sp.lowergamma: _incomplete_gamma("gammainc"),
    sp.uppergamma: _incomplete_gamma("gammaincc"),
    sp.besseli: _bessel("ive", 1),
    sp.besselk: _bessel("kve", -1),
}
