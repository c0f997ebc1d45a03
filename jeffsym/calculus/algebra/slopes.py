"""Derivatives of special functions, with an integral or a sum where SymPy has no usable one."""

from collections.abc import Sequence
from typing import Any

import sympy as sp

from jeffsym.calculus.region import POSITIVE, Domain, Region, declare
from jeffsym.errors import UndecidedError


def slope_of(head: Any, args: Sequence[sp.Expr], position: int, region: Region) -> sp.Expr:
    """The derivative of head(*args) in one argument."""
    if position == 0 and (slope := _in_order(head, args, region)) is not None:
        return slope
    place = sp.Dummy(real=True)
    slope = head(*args[:position], place, *args[position + 1 :]).diff(place)
    if slope.has(sp.Derivative, sp.meijerg):
        raise UndecidedError(
            f"No derivative of {head.__name__} in its argument {position + 1} is known. "
            "Hold the parameters in that argument known."
        )
    return slope.subs(place, args[position])


def _in_order(head: Any, args: Sequence[sp.Expr], region: Region) -> sp.Expr | None:
    order, z = args[0], args[-1]
    u, k = _bound("u", POSITIVE, region), _bound("k", Domain.integers(2, sp.oo), region)
    if head is sp.zeta and len(args) == 1:
        return -sp.Sum(sp.log(k) / k**order, (k, 2, sp.oo))
    if head in (sp.uppergamma, sp.lowergamma):
        ends = (z, sp.oo) if head is sp.uppergamma else (0, z)
        return sp.Integral(u ** (order - 1) * sp.exp(-u) * sp.log(u), (u, *ends))
    if head is sp.besselk:
        integrand = u ** (order - 1) * sp.exp(-z * (u + 1 / u) / 2) * sp.log(u)
        return sp.Integral(integrand, (u, 0, sp.oo)) / 2
    return None


def _bound(name: str, domain: Domain, region: Region) -> sp.Symbol:
    """A variable of integration or summation that hides no declared name."""
    while name in region.by_name:
        name += "1"
    return declare(name, domain)
