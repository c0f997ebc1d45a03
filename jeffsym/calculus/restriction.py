"""The part of a region where inequalities hold, again as ordered domains."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.signs import possible_signs, sign
from jeffsym.errors import UndecidedError
from jeffsym.timing import checkpoint


class Requirement(NamedTuple):
    """That `expr` is positive, or else nonnegative."""

    expr: sp.Expr
    strict: bool = True


class _End(NamedTuple):
    value: sp.Expr
    upper: bool


def membership(value: sp.Expr, domain: Domain) -> Iterator[Requirement]:
    """What it takes for `value` to lie between the ends of `domain`."""
    for low in _parts(domain.low, sp.Max):
        yield Requirement(value - low, not domain.closed[0])
    for high in _parts(domain.high, sp.Min):
        yield Requirement(high - value, not domain.closed[1])


def _parts(end: sp.Expr, extreme: type) -> tuple[sp.Expr, ...]:
    if end in (sp.oo, -sp.oo):
        return ()
    return tuple(end.args) if end.func is extreme else (end,)


def restricted(
    region: Region, requirements: Iterable[Requirement], movable: Iterable[sp.Symbol] = ()
) -> Region | None:
    """None if no point is left; `UndecidedError` if ordered domains cannot express the part.

    A symbol in `movable` may move to the end of the order, where that makes a bound linear.
    """
    pending, movable = list(requirements), set(movable)
    while pending:
        checkpoint()
        requirement = pending.pop(0)
        allowed = {1} if requirement.strict else {0, 1}
        signs = possible_signs(requirement.expr, region)
        if not signs & allowed:
            return None
        if signs <= allowed:
            continue
        region, x, ends = _solved(requirement.expr, region, movable)
        for end in ends:
            domain = _narrowed(region[x], end, requirement.strict, region)
            region += {x: domain}
            if domain.values == () and domain.bounded:
                pending += _inhabited(domain)
    return region


def _inhabited(domain: Domain) -> list[Requirement]:
    return [
        Requirement(high - low, not domain.integer)
        for low in _parts(domain.low, sp.Max)
        for high in _parts(domain.high, sp.Min)
    ]


def _solved(
    expr: sp.Expr, region: Region, movable: set[sp.Symbol]
) -> tuple[Region, sp.Symbol, list[_End]]:
    """The symbol that expr > 0 bounds, with those bounds."""
    present = region.only(expr.free_symbols).symbols
    leaned_on = {symbol for domain in region.values() for symbol in domain.free_symbols}
    others = [x for x in reversed(present[:-1]) if x in movable - leaned_on]
    for x in [*present[-1:], *others]:
        if not region[x].values and (ends := _polynomial_ends(expr, x, region)):
            return (region if x == present[-1] else region.without([x]) + {x: region[x]}), x, ends
    for x in present[-1:]:
        if not region[x].discrete and (ends := _monotone_end(expr, x, region)):
            return region, x, ends
    raise UndecidedError(f"Cannot write the set where {expr} > 0 as a range for each name.")


def _polynomial_ends(expr: sp.Expr, x: sp.Symbol, region: Region) -> list[_End]:
    slope = expr.diff(x)
    if not slope.has(x) and (way := sign(slope, region)):
        root = sp.Add(*(-term / slope for term in sp.Add.make_args(expr.xreplace({x: sp.S.Zero}))))
        return [_End(root, upper=way < 0)]
    curvature = slope.diff(x)
    if not curvature.has(x) and sign(curvature, region) == -1:
        middle = -slope.xreplace({x: sp.S.Zero}) / curvature
        height = sp.factor_terms(sp.expand(expr.xreplace({x: middle})))
        if sign(height, region) == 1:
            reach = sp.sqrt(-2 * height / curvature)
            return [_End(middle - reach, upper=False), _End(middle + reach, upper=True)]
    return []


def _monotone_end(expr: sp.Expr, x: sp.Symbol, region: Region) -> list[_End]:
    from jeffsym.calculus.maps import invert
    from jeffsym.calculus.maps.monotone import direction, end_values

    way = direction(expr, x, region)
    limits = end_values(expr, x, region) if way else None
    if not way or not limits or [sign(limit, region) for limit in limits] != [-way, way]:
        return []
    root = invert(expr, x, sp.S.Zero, region)
    return [] if root is None else [_End(root, upper=way < 0)]


def _narrowed(domain: Domain, end: _End, strict: bool, region: Region) -> Domain:
    value, way = end.value, (-1 if end.upper else 1)
    if domain.integer:
        value = way * (sp.floor(way * value) + 1 if strict else sp.ceiling(way * value))
    extreme, closed = (sp.Min if end.upper else sp.Max), domain.integer or not strict
    olds = _parts(domain.high if end.upper else domain.low, extreme)
    gains = {old: possible_signs(way * (value - old), region) for old in olds}
    if any(signs == {-1} for signs in gains.values()):
        return domain
    kept = [old for old, signs in gains.items() if -1 in signs]
    if any(signs != {1} for signs in gains.values()):
        closed = closed and domain.closed[end.upper]
    if not any(1 not in gains[old] for old in kept):
        kept.append(value)
    new = extreme(*kept)
    if end.upper:
        return replace(domain, high=new, closed=(domain.closed[0], closed))
    return replace(domain, low=new, closed=(closed, domain.closed[1]))
