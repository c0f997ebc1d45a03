"""The functions and constants of the expression language, each guarded against huge numbers."""

from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import sympy as sp

from jeffsym.calculus.functions import Phi, expit, logit
from jeffsym.errors import ModelError
from jeffsym.notation.growth import (
    LARGEST_FACTORIAL,
    TOO_LARGE,
    digits,
    largest,
    power,
    require_digits,
    require_modest_exponent,
)
from jeffsym.notation.limits import MAX_CASES, MAX_DIGITS

_LARGEST_ORDER = 100


class Total(sp.Function):  # type: ignore[misc]
    """sum(...) as typed: the sum of its argument over the rows of a sample."""

    nargs = 1
    is_real = True


def number(text: str) -> sp.Rational:
    """The exact value of a decimal."""
    mantissa, _, exponent = text.lower().partition("e")
    require_digits(len(exponent) * MAX_DIGITS / 10)
    require_digits(len(mantissa) + abs(int(exponent or 0)) - 1)
    return sp.Rational(*Decimal(text).as_integer_ratio())


def _exp(z: sp.Expr) -> sp.Expr:
    require_modest_exponent(z)
    return sp.exp(z)


def _expit(z: sp.Expr) -> sp.Expr:
    require_modest_exponent(z)
    return expit(z)


def _modest(function: Callable[..., sp.Expr], *bounds: int) -> Callable[..., sp.Expr]:
    """`function`, which SymPy evaluates at exact numbers however long that takes."""

    def guarded(*arguments: sp.Expr) -> sp.Expr:
        for argument, limit in zip(arguments, bounds, strict=True):
            if argument.has(sp.oo, -sp.oo):
                raise ModelError("This function takes no infinite argument. Write its limit.")
            cases = [case.expr for each in argument.atoms(sp.Piecewise) for case in each.args]
            numbers = (value for value in (argument, *cases) if value.is_Rational)
            if any(max(abs(value), value.q / 10**6) > limit for value in numbers):
                raise ModelError(TOO_LARGE)
        return function(*arguments)

    return guarded


def _binomial(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    if k.is_number and (n.is_number or not k.is_Integer):
        if not k.is_Integer or not n.is_Rational:
            return _gamma(n + 1) / _gamma(k + 1) / _gamma(n - k + 1)
        steps = min(abs(k), abs(n - k)) if n.is_Integer else abs(k)
        require_digits(largest(steps) * max(digits(n), 1))
    return sp.binomial(n, k)


def _log(x: sp.Expr, base: sp.Expr | None = None) -> sp.Expr:
    return sp.log(x) if base is None else sp.log(x) / sp.log(base)


factorial = _modest(sp.factorial, LARGEST_FACTORIAL)
_gamma = _modest(sp.gamma, LARGEST_FACTORIAL)
_loggamma = _modest(sp.loggamma, LARGEST_FACTORIAL)


def _polygamma(order: sp.Expr, x: sp.Expr) -> sp.Expr:
    if x.is_Rational:
        require_digits(largest(x) * largest(order + 1))  # SymPy writes out Σ 1/k^(order + 1)
    return _modest(sp.polygamma, _LARGEST_ORDER, LARGEST_FACTORIAL)(order, x)


class Function(NamedTuple):
    apply: Callable[..., sp.Basic]
    least: int = 1
    most: int = 1
    takes: str = "expression"
    """Or "condition", or "pair" for (expression, condition)."""


_MANY = 10_000
_SPELLINGS = {
    "log ln": Function(_log, 1, 2),
    "log10": Function(lambda x: _log(x, sp.Integer(10))),
    "log2": Function(lambda x: _log(x, sp.Integer(2))),
    "log1p": Function(lambda x: sp.log(1 + x)),
    "exp": Function(_exp),
    "expm1": Function(lambda x: _exp(x) - 1),
    "sqrt": Function(lambda x: power(x, sp.S.Half)),
    "pow": Function(power, 2, 2),
    "sech": Function(lambda x: 1 / sp.cosh(x)),
    "Abs abs": Function(sp.Abs),
    "atan arctan": Function(sp.atan),
    "asin arcsin": Function(sp.asin),
    "acos arccos": Function(sp.acos),
    "atanh arctanh": Function(sp.atanh),
    "asinh arcsinh": Function(sp.asinh),
    "acosh arccosh": Function(sp.acosh),
    "atan2": Function(sp.atan2, 2, 2),
    "gamma Gamma": Function(_gamma),
    "loggamma lgamma gammaln": Function(_loggamma),
    "factorial": Function(factorial),
    "lfactorial": Function(lambda n: sp.log(factorial(n))),
    "beta B": Function(_modest(sp.beta, LARGEST_FACTORIAL, LARGEST_FACTORIAL), 2, 2),
    "lbeta betaln": Function(lambda a, b: _loggamma(a) + _loggamma(b) - _loggamma(a + b), 2, 2),
    "polygamma": Function(_polygamma, 2, 2),
    "digamma": Function(lambda x: _polygamma(sp.S.Zero, x)),
    "trigamma": Function(lambda x: _polygamma(sp.S.One, x)),
    "binomial choose C": Function(_binomial, 2, 2),
    "lchoose": Function(lambda n, k: sp.log(_binomial(n, k)), 2, 2),
    "besseli": Function(_modest(sp.besseli, _LARGEST_ORDER, 10**300), 2, 2),
    "besselk": Function(_modest(sp.besselk, _LARGEST_ORDER, 10**300), 2, 2),
    "lowergamma": Function(_modest(sp.lowergamma, _LARGEST_ORDER, 10**300), 2, 2),
    "uppergamma": Function(_modest(sp.uppergamma, _LARGEST_ORDER, 10**300), 2, 2),
    "zeta": Function(_modest(sp.zeta, LARGEST_FACTORIAL)),
    "Min min": Function(sp.Min, 2, 20),
    "Max max": Function(sp.Max, 2, 20),
    "logit qlogis": Function(logit),
    "expit inv_logit invlogit plogis sigmoid": Function(_expit),
    "probit qnorm": Function(lambda p: -sp.sqrt(2) * sp.erfcinv(2 * p)),
    "cloglog": Function(lambda p: sp.log(-sp.log(1 - p))),
    "inv_cloglog": Function(lambda z: 1 - _exp(-_exp(z))),
    "Phi pnorm": Function(Phi),
    "sum Sigma": Function(Total),
    "Piecewise": Function(sp.Piecewise, 1, MAX_CASES, "pair"),
    "Eq": Function(sp.Eq, 2, 2),
    "Ne": Function(sp.Ne, 2, 2),
    "And": Function(sp.And, 1, _MANY, "condition"),
    "Or": Function(sp.Or, 1, _MANY, "condition"),
    "Not": Function(sp.Not, 1, 1, "condition"),
} | {
    name: Function(getattr(sp, name))
    for name in ("sign", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc")
}
FUNCTIONS = {name: function for names, function in _SPELLINGS.items() for name in names.split()}
CONSTANTS = {
    "pi": sp.pi,
    "E": sp.E,
    "EulerGamma": sp.EulerGamma,
    "oo": sp.oo,
    "inf": sp.oo,
    "Inf": sp.oo,
    "infinity": sp.oo,
    "True": sp.true,
    "False": sp.false,
}
RELATIONS = {"<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge, "=": sp.Eq, "!=": sp.Ne}
