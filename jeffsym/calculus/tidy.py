"""Expressions in the form that a book prints: cancelled, factored, with signs resolved."""

from collections.abc import Iterable

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.elementary import by_logarithm
from jeffsym.calculus.algebra.ratio import TooLargeError
from jeffsym.calculus.region import Region

_UNTIDY = (ZeroDivisionError, TooLargeError)


def tidy(expr: sp.Expr, region: Region) -> sp.Expr:
    """An equal expression. One that would grow much longer stays as it is."""
    if expr.is_Atom:
        return expr
    algebra = Algebra(region)
    try:
        ratio = algebra.convert(expr)
        return expr if ratio.size > 60 + 2 * _size(expr) else algebra.express(ratio)
    except _UNTIDY:
        return expr


def _size(expr: sp.Expr) -> int:
    return sum(1 for _ in sp.preorder_traversal(expr))


def is_zero(expr: sp.Expr, region: Region) -> bool:
    """True only when proved."""
    algebra = Algebra(region)
    try:
        return not algebra.reduced(algebra.convert(expr))
    except _UNTIDY:
        return False


def root(expr: sp.Expr, region: Region) -> sp.Expr:
    """The square root of a nonnegative expression."""
    algebra = Algebra(region)
    try:
        return algebra.express_exp(algebra.convert_log(expr) / 2)
    except _UNTIDY:
        return sp.sqrt(expr)


def split_constant(
    expr: sp.Expr, symbols: Iterable[sp.Symbol], region: Region
) -> tuple[sp.Expr, sp.Expr]:
    """A nonnegative expression as (the factors free of `symbols`, the others)."""
    symbols = tuple(symbols)
    try:
        return split_logarithm(Algebra(region).convert_log(expr), symbols)
    except _UNTIDY:
        constant, kernel = expr.as_independent(*symbols, as_Add=False)
        return (constant, kernel) if constant.is_positive else (sp.S.One, expr)


def split_logarithm(logarithm: Ratio, symbols: Iterable[sp.Symbol]) -> tuple[sp.Expr, sp.Expr]:
    """`split_constant` of exp(logarithm)."""
    algebra, varying = logarithm.algebra, frozenset(symbols)
    coefficients, rest = by_logarithm(logarithm)
    constant = algebra.zero if rest.symbols & varying else rest
    for atom, coefficient in coefficients.items():
        if varying.isdisjoint(atom.symbols) and not coefficient.denominator.symbols & varying:
            free = coefficient.collect(coefficient.atoms_in(varying)).get((), algebra.zero)
            constant += free * atom.value
    return algebra.express_exp(constant), algebra.express_exp(logarithm - constant)
