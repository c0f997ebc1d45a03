"""Cutting a region where its kernel may be infinite, since floats are exact only beside an end."""

from itertools import pairwise

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.quadrature import landmarks
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.roots import sign_pattern
from jeffsym.calculus.signs import is_nonnegative

MOST_PIECES = 32
_ROOT_DIGITS = 150
_MOST_RIDGES = 3


def cut_at_poles(kernel: sp.Expr, region: Region) -> list[Region]:
    parts = [region]
    for x, domain in region.items():
        if not domain.discrete and not domain.free_symbols:
            bases = [base for base in landmarks.divisors(kernel) if base.free_symbols == {x}]
            poles = {pole for base in bases for pole in _zeros_inside(base, x, domain)}
            if len(parts) * (len(poles) + 1) <= MOST_PIECES:
                parts = [piece for part in parts for piece in cut(part, x, *poles)]
    return parts


def other_cuts(kernel: sp.Expr, region: Region) -> list[list[Region]]:
    """Ways to cut a region that defeats quadrature as a whole.

    A cut along a ridge makes its two sides ends, beside which floats are exact. A cut through
    the origin puts heavy tails on a logarithmic scale.
    """
    if len(region) < 2 or any(domain.discrete for domain in region.values()):
        return []
    ways = []
    for ridge in landmarks.sums(kernel):
        *outer, x = region.only(ridge.free_symbols).symbols or [None]
        for root in (landmarks.zeros(ridge, x) or ()) if outer else ():
            ends = [region[x].low, root, region[x].high]
            if root.is_real and all(
                (high - low).is_infinite or is_nonnegative(high - low, region)
                for low, high in pairwise(ends)
            ):
                ways.append([region + {x: Domain(*pair)} for pair in pairwise(ends)])
    orthants = [region]
    for x in (x for x, domain in region.items() if (domain.low, domain.high) == (-sp.oo, sp.oo)):
        orthants = [half for part in orthants for half in cut(part, x, sp.S.Zero)]
    return ways[:_MOST_RIDGES] + [orthants] * (len(orthants) > 1)


def cut(region: Region, x: sp.Symbol, *places: sp.Expr) -> list[Region]:
    ends = [region[x].low, *sorted(places, key=lambda place: place.evalf(40)), region[x].high]
    return [region + {x: Domain(low, high)} for low, high in pairwise(ends)]


def _zeros_inside(expr: sp.Expr, x: sp.Symbol, domain: Domain) -> list[sp.Expr]:
    roots = landmarks.zeros(expr, x)
    if roots is None and (expr.is_polynomial(x) or expr.has(sp.Abs, sp.sin, sp.cos, sp.tan)):
        roots = tuple(low for low, _, _ in sign_pattern(expr, x, domain, Region()) or ())
    place = sp.Dummy(real=True)
    inside = Domain(domain.low, domain.high).condition(place)
    return [
        _polished(expr, x, root) if root.is_Float else root
        for root in roots or ()
        if balls.enclose(root, {}).is_finite() and balls.holds(inside, {place: root})
    ]


def _polished(expr: sp.Expr, x: sp.Symbol, root: sp.Float) -> sp.Expr:
    """A fraction so near a root without a formula that no mass to speak of lies between them."""
    expr = expr.args[0] if isinstance(expr, sp.Abs) else expr
    step = expr / expr.diff(x)
    with balls.precision(4 * _ROOT_DIGITS):
        place = balls.enclose(root, {})
        for _ in range(10):
            better = place - balls.enclose(step, {x: place})
            place = better.mid() if better.is_finite() else place
        mantissa, exponent = place.man_exp()
    return int(mantissa) * sp.Integer(2) ** int(exponent)
