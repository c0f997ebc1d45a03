"""Exact rewriting that brings out the sign of a sum."""

from collections.abc import Callable, Set

import sympy as sp

from jeffsym.calculus.cases import Case
from jeffsym.calculus.convergence.several.product import separated, spread, summed, varies
from jeffsym.calculus.region import Region
from jeffsym.calculus.roots.finder import KINKS
from jeffsym.calculus.tidy import tidy

NOT_SMOOTH = (*KINKS, sp.floor, sp.ceiling)


def over_one_denominator(expr: sp.Expr, region: Region, variables: Set[sp.Symbol]) -> sp.Expr:
    """A product of powers of expanded sums. On an orthant, 1 - xy has no negative term left."""

    def expanded(factor: sp.Expr) -> sp.Expr:
        base, power = factor.as_base_exp()
        if not (base.is_Add and varies(base, variables)):
            return factor
        return summed(spread(sp.expand_multinomial(base), variables)) ** power

    return sp.Mul(*map(expanded, sp.Mul.make_args(tidy(expr, region))))


def coefficients(expr: sp.Expr, x: sp.Expr, most: int) -> list[sp.Expr] | None:
    """`expr` as a polynomial in x of degree at most `most`, lowest power first."""
    symbols = x.free_symbols
    if not varies(expr, symbols):
        return [expr]
    if expr == x:
        return [sp.S.Zero, sp.S.One]
    if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= most:
        arguments = (expr.base,) * int(expr.exp)
    elif expr.is_Add or expr.is_Mul:
        arguments = expr.args
    else:
        return None
    found = [sp.S.Zero if expr.is_Add else sp.S.One]
    for argument in arguments:
        own = coefficients(argument, x, most)
        if own is None:
            return None
        found = _added(found, own) if expr.is_Add else _convolved(found, own)
    return found if len(found) <= most + 1 else None


def _added(left: list[sp.Expr], right: list[sp.Expr]) -> list[sp.Expr]:
    return [sp.Add(*left[k : k + 1], *right[k : k + 1]) for k in range(max(len(left), len(right)))]


def _convolved(left: list[sp.Expr], right: list[sp.Expr]) -> list[sp.Expr]:
    return [
        sp.Add(*(a * right[k - j] for j, a in enumerate(left) if 0 <= k - j < len(right)))
        for k in range(len(left) + len(right) - 1)
    ]


def as_squares(
    expr: sp.Expr, variables: tuple[sp.Symbol, ...], sign_of: Callable[[sp.Expr], int], case: Case
) -> sp.Expr | None:
    """A quadratic as squares and a remainder that all have one sign."""
    for position, x in enumerate(variables):
        found = coefficients(expr, x, 2)
        if found and len(found) == 3 and found[1] != 0 and (sign := sign_of(found[2])):
            c, b, a = found
            rest = sp.expand(c - b**2 / (4 * a))
            square = a * (x + sp.expand(b / (2 * a))) ** 2
            if not varies(rest, set(variables)) and case.is_zero(rest):
                return square
            later = as_squares(rest, variables[position + 1 :], sign_of, case)
            rest = rest if later is None else later
            if sign_of(rest) == sign:
                return square + (rest if rest.is_polynomial() or later else sp.factor(rest))
    return None


def as_binomial(expr: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """(a, k, b) such that `expr` is a·x^k + b, with b perhaps zero."""
    terms = spread(expr, {x})
    constant, found = terms.pop(sp.S.One, sp.S.Zero), dict[sp.Expr, sp.Expr]()
    for part, coefficient in terms.items():
        monomial = as_monomial(part, x)
        if monomial is None:
            return None
        found[monomial[1]] = found.get(monomial[1], sp.S.Zero) + coefficient * monomial[0]
    if len(found) != 1:
        return None
    ((power, coefficient),) = found.items()
    return coefficient, power, constant


def as_monomial(expr: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """(a, k) such that `expr` is a·x^k. Unless k is whole, x must be positive."""
    if not varies(expr, {x}):
        return expr, sp.S.Zero
    if expr == x:
        return sp.S.One, sp.S.One
    if isinstance(expr, sp.exp):
        terms = spread(sp.expand_log(expr.args[0]), {x})
        if set(terms) <= {sp.S.One, sp.log(x)}:
            return sp.exp(terms.get(sp.S.One, sp.S.Zero)), terms.get(sp.log(x), sp.S.Zero)
    elif expr.is_Pow and not varies(expr.exp, {x}):
        base = as_monomial(expr.base, x)
        return base and (base[0] ** expr.exp, base[1] * expr.exp)
    elif expr.is_Mul:
        constant, moving = separated(expr, {x})
        parts = [part for f in sp.Mul.make_args(moving) if (part := as_monomial(f, x))]
        if len(parts) == len(sp.Mul.make_args(moving)):
            return constant * sp.Mul(*(a for a, _ in parts)), sp.Add(*(k for _, k in parts))
    return None


def degree(expr: sp.Basic, weights: dict[sp.Symbol, sp.Expr], zeros: list[sp.Expr]) -> sp.Expr:
    """The degree of `expr`, for these of its symbols, if the forms added to `zeros` vanish."""
    if not varies(expr, weights.keys()):
        return sp.S.Zero
    if expr.is_Symbol:
        return weights[expr]
    if isinstance(expr, sp.Integral):
        own = {x: sp.Dummy() for x, *ends in expr.limits if set(ends) <= {0, sp.oo, -sp.oo}}
        zeros += [degree(end, weights, zeros) for _, *ends in expr.limits for end in ends]
        return degree(expr.function, weights | own, zeros) + sp.Add(*own.values())
    if isinstance(expr, sp.Sum):
        zeros += [degree(end, weights, zeros) for _, *ends in expr.limits for end in ends]
        return degree(expr.function, weights, zeros)
    degrees = [degree(argument, weights, zeros) for argument in expr.args]
    if expr.is_Mul:
        return sp.Add(*degrees)
    if expr.is_Pow and expr.exp.is_Rational:
        return degrees[0] * expr.exp
    if expr.is_Add or isinstance(expr, sp.Abs | sp.Max | sp.Min):
        zeros += [each - degrees[0] for each in degrees[1:]]
        return degrees[0]
    zeros += degrees
    return sp.S.Zero
