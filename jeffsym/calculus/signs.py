"""Signs of expressions, proved on a region. Closed ends count; poles do not."""

from functools import lru_cache

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.ratio import TooLargeError
from jeffsym.calculus.algebra.signs import ANY, ZERO, Signs
from jeffsym.calculus.region import Region


def sign(expr: sp.Expr, region: Region) -> int | None:
    """1, -1 or 0 if `expr` has that sign everywhere; None if it varies or is not known."""
    signs = possible_signs(sp.S(expr), region)
    return next(iter(signs)) if len(signs) == 1 else None


def is_nonnegative(expr: sp.Expr, region: Region) -> bool:
    return -1 not in possible_signs(sp.S(expr), region)


@lru_cache(maxsize=4096)
def possible_signs(expr: sp.Expr, region: Region) -> Signs:
    """A set that holds every sign that `expr` takes where it is real."""
    if expr.is_Number:
        return ANY if expr is sp.nan else frozenset((int(sp.sign(expr)),))
    if expr.is_Mul:
        signs = frozenset((1,))
        for factor in expr.args:
            signs = frozenset(a * b for a in signs for b in possible_signs(factor, region))
        if signs != ANY:
            return signs
    if isinstance(expr, sp.exp):
        return frozenset((1,))
    if expr.is_Pow:
        base = possible_signs(expr.base, region)
        if -1 not in base:
            return (
                base - ZERO
                if expr.exp.is_negative
                else base
                if expr.exp.is_positive
                else base | {1}
            )
    try:
        return _signs(Algebra(region).convert(expr), derivatives=2)
    except (ZeroDivisionError, TooLargeError):
        return ANY


def _signs(ratio: Ratio, derivatives: int) -> Signs:
    algebra = ratio.algebra
    signs = algebra.signs(ratio)
    if signs != ANY or not derivatives or ratio.size > 40:
        return signs
    number, factors = algebra.reduced(ratio).factored()
    signs = frozenset((1 if number > 0 else -1,))
    for factor, power in factors:
        own = algebra.signs(factor)
        own = _by_monotonicity(factor, derivatives) if own == ANY else own
        signs = frozenset(a * b ** abs(power) for a in signs for b in own if b or power > 0)
    return signs


def _by_monotonicity(function: Ratio, derivatives: int) -> Signs:
    """A smooth function that moves away from zero from one end keeps that sign."""
    algebra = function.algebra
    atoms = function.atoms
    if all(atom.head is None for atom in atoms) or not all(
        map(_is_smooth, (a.value for a in atoms))
    ):
        return ANY
    symbols = algebra.region.only(function.symbols).symbols
    if not symbols:
        return ANY
    bounds = algebra.symbol(symbols[-1]).bounds
    slope = _signs(algebra.diff(function, symbols[-1]), derivatives - 1)
    if bounds is None or slope == ANY or algebra.region[symbols[-1]].discrete:
        return ANY
    for end, closed, inward in zip((bounds.low, bounds.high), bounds.closed, (1, -1), strict=True):
        try:
            start = None if end is None else algebra.substitute(function, {symbols[-1]: end})
        except ZeroDivisionError:
            continue
        if start is not None:
            at_end, moved = _signs(start, derivatives - 1), {inward * s for s in slope}
            both = at_end | moved
            if both != ANY and both != {-1, 1}:
                return both if 0 in at_end and (closed or 0 in moved) else both - ZERO
    return ANY


def _is_smooth(ratio: Ratio) -> bool:
    """Free of poles and jumps inside the region, as far as its atoms show."""
    algebra = ratio.algebra
    if algebra.sign(ratio.denominator) is None:
        return False
    for atom in ratio.atoms:
        if atom.head is None and atom.symbols and atom.expr not in atom.symbols:
            return False
        entire = atom.head in (None, sp.exp, sp.sin, sp.cos, sp.erf, sp.erfc, sp.atan)
        if not (entire or algebra.sign(atom.args[-1]) == 1) or not all(map(_is_smooth, atom.args)):
            return False
    return True
