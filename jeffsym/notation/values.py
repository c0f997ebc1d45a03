"""Exact values and points."""

from collections.abc import Mapping

import sympy as sp

from jeffsym.calculus.region import Domain, Region
from jeffsym.errors import ModelError
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import listed, look_up, shown


def parse_value(value: object) -> sp.Expr:
    """A number, its text ("3/5", "0.6", "pi/4") or a SymPy number, exactly."""
    exact = parse_expression(value, {})
    if not exact.is_Rational and not (exact.is_finite and exact.is_real):
        raise ModelError(f"{shown(value)} is not a finite real number. Give one, such as 0.6.")
    return exact


def parse_point(
    mapping: object, region: Region, partial: bool = False, closure: bool = False
) -> dict[sp.Symbol, sp.Expr]:
    """Values for the names of `region`: all, unless `partial`. `closure` admits open ends."""
    if not isinstance(mapping, Mapping):
        raise ModelError(f'{shown(mapping)} must map names to values, as in {{"p": 0.3}}.')
    symbols, given = region.by_name, {}
    for name, value in mapping.items():
        symbol = look_up(name, symbols, "names that take a value here")
        try:
            given[symbol] = parse_value(value)
        except ModelError as error:
            raise ModelError(f"In the value of {symbol}: {error}") from None
    missing = [symbol for symbol in region if symbol not in given]
    if missing and not partial:
        raise ModelError(f"No value was given for {listed(missing)}. Add it to the point.")
    point = {symbol: given[symbol] for symbol in region if symbol in given}
    for symbol, value in point.items():
        domain = region[symbol].subs(point)
        if is_outside(value, domain, closure):
            from jeffsym.report.text import plain

            raise ModelError(
                f"{symbol} = {plain(value)} is outside its domain, {plain(domain)}. "
                "Choose a value inside it."
            )
    return point


def is_outside(value: sp.Expr, domain: Domain, closure: bool = False) -> bool:
    """Whether `value` is certainly not in the domain, whose ends may still hold symbols."""
    if domain.integer and value.is_integer is False:
        return True
    if closure and value in (domain.low, domain.high):
        return False
    if domain.low.is_extended_real is False or domain.high.is_extended_real is False:
        return True
    return domain.condition(value) is sp.false
