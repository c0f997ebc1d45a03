"""The functions and constants of the expression language, each guarded against huge numbers."""

from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from math import log10
from typing import NamedTuple

import sympy as sp

from jeffsym.calculus.functions import Phi, expit, logit
from jeffsym.notation.limits import MAX_DIGITS

_LARGEST_FACTORIAL = 3248  # the last with at most MAX_DIGITS digits
_LARGEST_ORDER = 100
_MAX_DIGITS_UNDER_ROOT = 300  # SymPy looks for factors and perfect powers there


class TooLargeError(ArithmeticError):
    """Evaluating this would give a number past the limit."""


class Total(sp.Function):  # type: ignore[misc]
    """sum(...) as typed: the sum of its argument over the rows of a sample."""

    nargs = 1
    is_real = True


def digits(expr: sp.Expr) -> float:
    """About how many digits the exact numbers take that multiply `expr`."""
    if expr.is_Rational:
        return log10(max(abs(expr.p), expr.q))
    if expr.is_Mul:
        return sum(map(digits, expr.args))
    if expr.is_Pow and expr.base.is_Rational:
        return digits(expr.base) * _largest(expr.exp)
    return 0.0


def _largest(expr: sp.Expr) -> float:
    return float(min(max((abs(n) for n in expr.atoms(sp.Rational)), default=1), 10**300))


def _require_digits(count: float) -> None:
    if count > MAX_DIGITS:
        raise TooLargeError


def number(text: str) -> sp.Rational:
    """The exact value of a decimal."""
    mantissa, _, exponent = text.lower().partition("e")
    _require_digits(len(exponent) * MAX_DIGITS / 10)
    _require_digits(len(mantissa) + abs(int(exponent or 0)) - 1)
    return sp.Rational(*Decimal(text).as_integer_ratio())


def add(terms: Iterable[sp.Expr]) -> sp.Expr:
    terms = list(terms)
    _require_digits(
        sum(map(log10, {term.as_coeff_Mul()[0].as_numer_denom()[1].p for term in terms}))
    )
    return sp.Add(*terms)


def multiply(factors: list[sp.Expr]) -> sp.Expr:
    _require_digits(sum(map(digits, factors)))
    return sp.Mul(*factors)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E or isinstance(base, sp.exp):
        _check_exponent(base.as_base_exp()[1] * exponent)
    size = digits(base)
    if size:
        _require_digits(size * _largest(exponent))
        if size > _MAX_DIGITS_UNDER_ROOT and not exponent.is_Integer:
            raise TooLargeError
    return sp.Pow(base, exponent)


def _check_exponent(exponent: sp.Expr) -> None:
    """SymPy turns exp(n log(9)) into 9^n."""
    for term in sp.Add.make_args(exponent):
        size = sum(digits(logarithm.args[0]) for logarithm in term.atoms(sp.log))
        _require_digits(size and size * _largest(term.as_coeff_Mul()[0]))


def _exp(z: sp.Expr) -> sp.Expr:
    _check_exponent(z)
    return sp.exp(z)


def _expit(z: sp.Expr) -> sp.Expr:
    _check_exponent(z)
    return expit(z)


def _modest(function: Callable[..., sp.Expr], *largest: int) -> Callable[..., sp.Expr]:
    """`function`, which SymPy evaluates at exact numbers however long that takes."""

    def guarded(*arguments: sp.Expr) -> sp.Expr:
        for argument, limit in zip(arguments, largest, strict=True):
            if argument.is_Rational and max(abs(argument), argument.q / 10**6) > limit:
                raise TooLargeError
        return function(*arguments)

    return guarded


def _binomial(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    if n.is_number and k.is_Rational:
        steps = min(abs(k), abs(n - k)) if n.is_Integer and k.is_Integer else abs(k)
        if not k.is_Integer or not n.is_Rational:
            return _gamma(n + 1) / _gamma(k + 1) / _gamma(n - k + 1)
        _require_digits(_largest(steps) * max(digits(n), 1))
    return sp.binomial(n, k)


def _log(x: sp.Expr, base: sp.Expr | None = None) -> sp.Expr:
    return sp.log(x) if base is None else sp.log(x) / sp.log(base)


factorial = _modest(sp.factorial, _LARGEST_FACTORIAL)
_gamma = _modest(sp.gamma, _LARGEST_FACTORIAL)
_loggamma = _modest(sp.loggamma, _LARGEST_FACTORIAL)
_polygamma = _modest(sp.polygamma, _LARGEST_ORDER, _LARGEST_FACTORIAL)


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
    "beta": Function(_modest(sp.beta, _LARGEST_FACTORIAL, _LARGEST_FACTORIAL), 2, 2),
    "lbeta betaln": Function(lambda a, b: _loggamma(a) + _loggamma(b) - _loggamma(a + b), 2, 2),
    "polygamma": Function(_polygamma, 2, 2),
    "digamma": Function(lambda x: _polygamma(sp.S.Zero, x)),
    "trigamma": Function(lambda x: _polygamma(sp.S.One, x)),
    "binomial choose": Function(_binomial, 2, 2),
    "lchoose": Function(lambda n, k: sp.log(_binomial(n, k)), 2, 2),
    "besseli": Function(_modest(sp.besseli, _LARGEST_ORDER, 10**300), 2, 2),
    "besselk": Function(_modest(sp.besselk, _LARGEST_ORDER, 10**300), 2, 2),
    "lowergamma": Function(_modest(sp.lowergamma, _LARGEST_ORDER, 10**300), 2, 2),
    "uppergamma": Function(_modest(sp.uppergamma, _LARGEST_ORDER, 10**300), 2, 2),
    "zeta": Function(_modest(sp.zeta, _LARGEST_FACTORIAL)),
    "Min min": Function(sp.Min, 2, 20),
    "Max max": Function(sp.Max, 2, 20),
    "logit qlogis": Function(logit),
    "expit inv_logit invlogit plogis": Function(_expit),
    "Phi pnorm": Function(Phi),
    "sum Sigma": Function(Total),
    "Piecewise": Function(sp.Piecewise, 1, 100, "pair"),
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


def substituted(expr: sp.Expr, point: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """`expr` at these values, where a factorial too large to write out stays as it is."""

    def at_point(part: sp.Expr) -> sp.Expr:
        arguments = [argument.xreplace(point) for argument in part.args]
        huge = all(a.is_number for a in arguments) and max(arguments) > _LARGEST_FACTORIAL
        return part.func(*arguments, evaluate=not huge)

    factorials = expr.atoms(sp.factorial, sp.gamma, sp.loggamma, sp.binomial)
    return expr.xreplace({**{part: at_point(part) for part in factorials}, **point})
