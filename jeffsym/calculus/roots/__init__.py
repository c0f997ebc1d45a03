"""The real zeros of an expression in an interval, found rigorously."""

import sympy as sp

from jeffsym.calculus.cases import Hidden, Split, Unknown, whole
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots.finder import Finder

Signed = list[tuple[sp.Expr, sp.Expr, int]]


def sign_pattern(expr: sp.Expr, x: sp.Symbol, domain: Domain, given: Region) -> Signed | None:
    """Open intervals (low, high, sign) in order, on which `expr` is continuous and of one sign.

    The points between them are its zeros, singular points and kinks. One with no closed form is a
    Float. None if they were not all located, or if the pattern depends on the constants.
    """
    finder, ends = Finder(x, whole(given)), (domain.low, domain.high)
    try:
        pieces = finder.pieces(finder.zeros(expr, *ends) + finder.singular(expr, *ends), *ends)
        pattern = [(low, high, finder.local(low, 1).sign(expr)) for low, high in pieces]
    except (Split, Unknown):
        return None
    pattern = [(finder.shown(low), finder.shown(high), sign) for low, high, sign in pattern]
    return None if any(low.has(Hidden) for low, _, _ in pattern) else pattern
