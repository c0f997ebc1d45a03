"""Proofs that a function of one variable is continuous and monotone, and its values at the ends."""

from collections.abc import Iterator

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.calculus.signs import is_nonnegative, sign
from jeffsym.calculus.tidy import tidy

_BROKEN = (sp.Piecewise, sp.sign, sp.floor, sp.ceiling, sp.Min, sp.Max, sp.atan2)
_SPECIAL = (sp.gamma, sp.loggamma, sp.polygamma, sp.besselk)


def guards(expr: sp.Expr) -> Iterator[tuple[sp.Expr, bool]]:
    """What keeps `expr` real and smooth: (e, True) must be positive, and (e, False) not zero."""
    for node in sp.postorder_traversal(expr):
        if node.is_Pow and not node.exp.is_integer:
            yield node.base, True
        elif node.is_Pow and not node.exp.is_nonnegative:
            yield node.base, False
        elif isinstance(node, (sp.log, *_SPECIAL)):
            yield node.args[-1], True
        elif isinstance(node, sp.Abs):
            yield node.args[0], False
        elif isinstance(node, sp.tan):
            yield sp.cos(node.args[0]), False
        elif isinstance(node, sp.cot):
            yield sp.sin(node.args[0]), False
        elif isinstance(node, sp.asin | sp.acos | sp.atanh | sp.erfinv):
            yield 1 - node.args[0] ** 2, True
        elif isinstance(node, sp.erfcinv):
            yield node.args[0] * (2 - node.args[0]), True
        elif isinstance(node, sp.acosh):
            yield node.args[0] - 1, True


def direction(expr: sp.Expr, x: sp.Symbol, region: Region) -> int | None:
    """1 if `expr` is proved to rise strictly with x throughout the region, -1 if to fall."""
    if any(node.has(x) for node in expr.atoms(*_BROKEN)):
        return None
    for guard, positive in guards(expr):
        if sign(guard, region) not in ((1,) if positive else (1, -1)):
            return None
    return _slope_sign(expr, x, region)


def _slope_sign(expr: sp.Expr, x: sp.Symbol, region: Region) -> int | None:
    factor, core = expr.as_independent(x, as_Add=True)[1].as_independent(x, as_Add=False)
    if not core.has(x) or not (scale := sign(factor, region)):
        return None
    slope = tidy(core.diff(x), region)
    if strict := sign(slope, region):
        return scale * strict
    # An analytic slope that is not always zero has isolated zeros, as for x³. With other symbols
    # it could vanish along a whole line.
    if slope.free_symbols == {x}:
        way = next((way for way in (1, -1) if is_nonnegative(way * slope, region)), None)
        way = way or _sign_between_zeros(slope, x, region)
        return way and scale * way
    return None


def _sign_between_zeros(expr: sp.Expr, x: sp.Symbol, region: Region) -> int | None:
    from jeffsym.calculus.roots import sign_pattern

    signs = {way for _, _, way in sign_pattern(expr, x, region[x], region.without([x])) or ()}
    return signs.pop() if len(signs) == 1 else None


def end_values(expr: sp.Expr, x: sp.Symbol, region: Region) -> tuple[sp.Expr, sp.Expr] | None:
    """The limits of a continuous `expr` at the lower and the upper end of x."""
    low, high = (_limit_at(expr, x, upper, region) for upper in (False, True))
    return None if low is None or high is None else (low, high)


def is_infinite(value: sp.Expr) -> bool:
    return value in (sp.oo, -sp.oo)


def _limit_at(expr: sp.Expr, x: sp.Symbol, upper: bool, region: Region) -> sp.Expr | None:
    """Put the end in from the inside out; only an indeterminate form needs an expansion."""
    end = region[x].high if upper else region[x].low
    if not expr.has(x) or expr == x:
        return expr.xreplace({x: end})
    parts = [_limit_at(part, x, upper, region) for part in expr.args]
    if None in parts:
        return _expanded(expr, x, upper, region)
    value = _joined(expr, parts, region)
    if value is sp.zoo:
        # A pole: the function runs off the way that it is already going.
        way = sign(expr, region) or (_slope_sign(expr, x, region) or 0) * (1 if upper else -1)
        value = way * sp.oo
    if is_infinite(value):
        return value
    if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.AccumBounds):
        return _expanded(expr, x, upper, region)
    return tidy(value, region)


def _expanded(expr: sp.Expr, x: sp.Symbol, upper: bool, region: Region) -> sp.Expr | None:
    from jeffsym.calculus.asymptotics import limit

    return limit(expr, x, region[x].high if upper else region[x].low, -1 if upper else 1, region)


def _joined(expr: sp.Expr, parts: list[sp.Expr], region: Region) -> sp.Expr:
    """`expr` with these limits for its arguments: nan when they do not determine it."""
    if isinstance(expr, sp.log) and parts[0] == 0:
        return -sp.oo
    if expr.is_Add and any(map(is_infinite, parts)):
        return sp.Add(*filter(is_infinite, parts))
    if expr.is_Mul and any(map(is_infinite, parts)):
        return sp.Mul(*(part if is_infinite(part) else sign(part, region) or 0 for part in parts))
    if expr.is_Pow and is_infinite(parts[1]):
        return (
            sp.exp((sign(parts[0] - 1, region) or 0) * parts[1]) if parts[0].is_finite else sp.nan
        )
    if expr.is_Pow and parts[0] in (0, sp.oo) and not parts[1].is_Number:
        return parts[0] ** way if (way := sign(parts[1], region)) else sp.nan
    return expr.func(*parts)
