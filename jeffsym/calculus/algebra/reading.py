"""From SymPy expressions to ratios."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.elementary import LARGEST_POWER, exp, log_of_product
from jeffsym.calculus.algebra.ratio import Ratio
from jeffsym.calculus.algebra.special import FUNCTIONS, loggamma

if TYPE_CHECKING:
    from jeffsym.calculus.algebra.field import Algebra

_TRUE_FOR = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


def read(algebra: Algebra, expr: sp.Expr) -> Ratio:
    convert = algebra.convert
    if expr.is_Rational:
        return algebra.coerce(fmpq(expr.p, expr.q))
    if expr.is_Symbol:
        return algebra.symbol(expr).value
    if expr.is_Add:
        return algebra.total(map(convert, expr.args))
    if expr.is_Mul:
        return algebra.product((convert(factor), 1) for factor in expr.args)
    if expr.is_Pow:
        return _power(algebra, expr)
    if expr is sp.E or isinstance(expr, sp.exp):
        exponent = expr.args[0] if expr.args else sp.S.One
        return algebra.product((exp(convert(term)), 1) for term in sp.Add.make_args(exponent))
    if isinstance(expr, sp.log) and len(expr.args) == 1:
        return read_log(algebra, expr.args[0])
    if isinstance(expr, sp.binomial) and _gamma_factors(algebra, expr):
        return exp(read_log(algebra, expr))
    if expr.func in FUNCTIONS:
        return FUNCTIONS[expr.func](*map(convert, expr.args))
    if expr in (sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise ZeroDivisionError
    branch = _branch(algebra, expr)
    if branch is not None:
        return convert(branch)
    if expr.func in (sp.erf, sp.erfc, sp.atan, sp.expint, sp.zeta):
        return algebra.apply(expr.func, *map(convert, expr.args)).value
    if isinstance(expr, sp.Integral | sp.Sum) and (number := expr.function.as_coeff_Mul()[0]) != 1:
        return convert(number) * convert(expr.func(expr.function / number, *expr.limits))
    algebra.assumes_real |= bool(expr.args)
    return algebra.opaque(expr).value


def _power(algebra: Algebra, expr: sp.Pow) -> Ratio:
    base, exponent = expr.args
    if exponent.is_Integer and abs(exponent) <= LARGEST_POWER:
        return algebra.convert(base) ** int(exponent)
    if not algebra.convert(base) and algebra.sign(algebra.convert(exponent)) == 1:
        return algebra.zero
    if _may_alternate(algebra, expr):
        algebra.assumes_real = True
        return algebra.opaque(expr).value
    return exp(algebra.convert(exponent) * read_log(algebra, base))


def _may_alternate(algebra: Algebra, power: sp.Pow) -> bool:
    """A whole exponent makes a power real even where its base is negative."""
    return bool(power.exp.is_integer) and algebra.weak_sign(algebra.convert(power.base)) != 1


def read_log(algebra: Algebra, expr: sp.Expr) -> Ratio:
    """The logarithm of a positive expression, without multiplying out its factors."""
    total, powers = algebra.zero, []
    pending = [(expr, 1)]
    while pending:
        factor, outer = pending.pop()
        if factor.is_Mul:
            pending += [(part, outer) for part in reversed(factor.args)]
        elif isinstance(factor, sp.exp):
            total += outer * algebra.convert(factor.args[0])
        elif factor.is_Pow and factor.exp.is_Integer:
            pending.append((factor.base, outer * int(factor.exp)))
        elif factor.is_Pow and not _may_alternate(algebra, factor):
            total += outer * algebra.convert(factor.exp) * read_log(algebra, factor.base)
        elif gammas := _gamma_factors(algebra, factor):
            total += outer * algebra.total(side * loggamma(z) for z, side in gammas)
        elif (branch := _branch(algebra, factor)) is not None:
            pending.append((branch, outer))
        else:
            powers.append((algebra.convert(factor), outer))
    return total + log_of_product(powers) if powers else total


def _gamma_factors(algebra: Algebra, expr: sp.Expr) -> list[tuple[Ratio, int]]:
    """The arguments and exponents of the gamma functions in `expr`, if all are positive."""
    if expr.func not in (sp.gamma, sp.factorial, sp.beta, sp.binomial):
        return []
    a, b = algebra.convert(expr.args[0]), algebra.convert(expr.args[-1])
    factors = {
        sp.gamma: [(a, 1)],
        sp.factorial: [(a + 1, 1)],
        sp.beta: [(a, 1), (b, 1), (a + b, -1)],
        sp.binomial: [(a + 1, 1), (b + 1, -1), (a - b + 1, -1)],
    }[expr.func]
    return factors if all(algebra.sign(z) == 1 for z, _ in factors) else []


def _branch(algebra: Algebra, expr: sp.Expr) -> sp.Expr | None:
    """The one branch of a piecewise function that the region leaves."""
    if isinstance(expr, sp.Piecewise):
        for value, condition in expr.args:
            holds = decide(algebra, condition)
            if holds is not False:
                return value if holds else None
    elif isinstance(expr, sp.sign):
        sign = algebra.sign(algebra.convert(expr.args[0]))
        return None if sign is None else sp.Integer(sign)
    elif isinstance(expr, sp.Min | sp.Max):
        beaten = 1 if isinstance(expr, sp.Min) else -1
        values = [algebra.convert(arg) for arg in expr.args]
        for arg, value in zip(expr.args, values, strict=True):
            if all(beaten not in algebra.signs(value - other) for other in values):
                return arg
    return None


def decide(algebra: Algebra, condition: sp.Basic) -> bool | None:
    """Whether a condition holds everywhere on the region, or nowhere."""
    if condition in (sp.true, sp.false):
        return bool(condition)
    if isinstance(condition, sp.Rel):
        if condition.lhs.is_infinite or condition.rhs.is_infinite:
            return None
        signs = algebra.signs(algebra.convert(condition.lhs) - algebra.convert(condition.rhs))
        true_for = _TRUE_FOR[condition.rel_op]
        return True if signs <= true_for else False if signs.isdisjoint(true_for) else None
    if not isinstance(condition, sp.And | sp.Or | sp.Not):
        return None
    parts = [decide(algebra, part) for part in condition.args]
    if isinstance(condition, sp.Not):
        return None if parts[0] is None else not parts[0]
    decisive = isinstance(condition, sp.Or)
    return decisive if decisive in parts else None if None in parts else not decisive
