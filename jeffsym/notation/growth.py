"""Refuses expressions on which SymPy would spend unbounded time or memory, and cannot be stopped.

Each check comes before the step that would be costly, so it costs little itself.
"""

from collections.abc import Iterable, Mapping
from math import e, log10
from typing import NamedTuple

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.errors import ModelError
from jeffsym.notation import limits

LARGEST_FACTORIAL = 3248  # the last with at most MAX_DIGITS digits
_LONG = 300  # SymPy looks for the factors of a number under a root, or whose sign it wants
_BRANCHES = (sp.Abs, sp.Min, sp.Max, sp.Piecewise)
_FACTORIALS = (sp.factorial, sp.gamma, sp.loggamma, sp.binomial)
_EXPONENTIALS = (sp.exp, sp.sinh, sp.cosh, *_FACTORIALS)
TOO_LARGE = (
    f"This number is too large to keep exact (the limit is {limits.MAX_DIGITS:,} digits). "
    "Rescale it or leave it out."
)


def digits(expr: sp.Expr) -> float:
    """About how many digits the exact numbers take that multiply `expr`."""
    if expr.is_Rational:
        return log10(max(abs(expr.p), expr.q))
    if expr.is_Mul:
        return sum(map(digits, expr.args))
    if expr.is_Pow and expr.base.is_Rational:
        return digits(expr.base) * largest(expr.exp)
    return 0.0


def largest(expr: sp.Expr) -> float:
    return float(min(max((abs(n) for n in expr.atoms(sp.Rational)), default=1), 10**300))


def require_digits(count: float) -> None:
    if count > limits.MAX_DIGITS:
        raise ModelError(TOO_LARGE)


def add(terms: Iterable[sp.Expr]) -> sp.Expr:
    terms = list(terms)
    require_digits(
        sum(map(log10, {term.as_coeff_Mul()[0].as_numer_denom()[1].p for term in terms}))
    )
    return sp.Add(*terms)


def multiply(factors: list[sp.Expr]) -> sp.Expr:
    require_digits(sum(map(digits, factors)))
    return sp.Mul(*factors)


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E or isinstance(base, sp.exp):
        require_modest_exponent(base.as_base_exp()[1] * exponent)
    if size := digits(base):
        require_digits(size * largest(exponent))
        if size > _LONG and not exponent.is_Integer:
            raise ModelError(f"A number under a root is past the limit of {_LONG} digits.")
    return sp.Pow(base, exponent)


def require_modest_exponent(exponent: sp.Expr) -> None:
    """SymPy turns exp(n log(9)) into 9^n."""
    if exponent.is_Rational:
        require_digits(largest(exponent) * log10(e))
    for term in sp.Add.make_args(exponent):
        size = sum(digits(logarithm.args[0]) for logarithm in term.atoms(sp.log))
        require_digits(size and size * largest(term.as_coeff_Mul()[0]))


def _require_real_and_modest(number: sp.Expr) -> None:
    value = balls.evaluate(number, {}, digits=3)
    if not value.is_finite():
        raise ModelError("This has no real value, or one too large. Check the signs and sizes.")
    if abs(value).lower() > arb(10) ** limits.MAX_DIGITS:
        raise ModelError(TOO_LARGE)


class _Size(NamedTuple):
    parts: int = 1
    branching: int = 0
    tower: int = 0
    degree: int = 0


class Gauge:
    """Measures expressions as they are built, each distinct part once."""

    def __init__(self) -> None:
        self._sizes: dict[sp.Basic, _Size] = {}

    def require_modest(self, expr: sp.Basic) -> None:
        size = self._size(expr)
        limits.require_within(size.parts, limits.MAX_PARTS, "names, numbers and operations")
        nested = "nested levels of abs, min, max and Piecewise"
        limits.require_within(size.branching, limits.MAX_BRANCHING, nested)
        limits.require_within(size.tower, limits.MAX_TOWER, "nested exponentials and factorials")
        self.require_low_degree(expr)
        if expr.args and expr.is_number and not expr.has(sp.oo, -sp.oo, sp.Sum, sp.Integral):
            _require_real_and_modest(expr)

    def require_low_degree(self, *terms: sp.Basic) -> None:
        """For the sign of a sum, or to compare two sides, SymPy writes dense polynomials."""
        is_sum = len(terms) > 1 or terms[0].is_Add
        if is_sum and max(self._size(term).degree for term in terms) > limits.MAX_DEGREE:
            raise ModelError(
                f"A power in a sum, a comparison or a function is past the limit of "
                f"{limits.MAX_DEGREE:,}. Keep the exponent as a named constant."
            )

    def _size(self, expr: sp.Basic) -> _Size:
        if expr not in self._sizes:
            self._sizes[expr] = self._measured(expr)
        return self._sizes[expr]

    def _measured(self, expr: sp.Basic) -> _Size:
        if not expr.args:
            if expr.is_Integer and digits(expr) > _LONG:
                # Asked for its sign any other way, SymPy may first test it for being prime.
                _ = expr.is_extended_positive, expr.is_extended_negative
            return _Size(degree=int(expr.is_Symbol))
        parts, branchings, towers, degrees = zip(*map(self._size, expr.args), strict=True)
        tower = max(towers) + isinstance(expr, _EXPONENTIALS)
        degree = sum(degrees) if expr.is_Mul else max(degrees) if expr.is_Add else 0
        if expr.is_Pow and expr.exp.is_Rational:
            degree = degrees[0] * int(abs(expr.exp))
        elif expr.is_Pow:
            tower = max(towers[0], towers[1] + 1)
        return _Size(1 + sum(parts), max(branchings) + isinstance(expr, _BRANCHES), tower, degree)


def substituted(expr: sp.Expr, point: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """`expr` at these values, where a factorial too large to write out stays as it is."""
    gauge, done = Gauge(), dict(point)

    def at_point(part: sp.Basic) -> sp.Basic:
        if part not in done:
            arguments = tuple(map(at_point, part.args))
            done[part] = part if arguments == part.args else _applied(part, arguments)
            if done[part] is not part:
                gauge.require_low_degree(done[part])
        return done[part]

    return at_point(expr)


def _applied(like: sp.Basic, arguments: tuple[sp.Expr, ...]) -> sp.Basic:
    if like.is_Pow:
        return power(*arguments)
    if isinstance(like, _FACTORIALS) and all(argument.is_Rational for argument in arguments):
        return like.func(*arguments, evaluate=bool(max(arguments) <= LARGEST_FACTORIAL))
    return like.func(*arguments)
