"""Series to use where the terms of a function of one variable cancel in floating point.

Ball arithmetic measures both the digits that cancel and the error of the series. The series
takes over where its error is the smaller one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

import sympy as sp

from jeffsym.calculus import asymptotics
from jeffsym.calculus.balls import evaluate
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.maps.monotone import guards, is_infinite
from jeffsym.calculus.region import Domain, Region
from jeffsym.timing import checkpoint

_ROUNDING = 1e-15
_HARMLESS = 1e3
"""Cancellation by up to this factor needs no series."""
_HALVINGS = (*range(1, 12), *range(12, 32, 2))
_TERM_COUNTS = (8, 5, 3, 1)
# Libraries lose these, to overflow or to their own cutoffs, as the argument grows.
_FRAGILE = (sp.besseli, sp.besselk, sp.lowergamma, sp.uppergamma)


@dataclass(frozen=True)
class Expansion:
    """Where `near` holds, the function is lead · Π (1 + rest)^power. `edge` is a point there."""

    near: sp.Basic
    edge: sp.Expr
    lead: sp.Expr
    corrections: tuple[tuple[sp.Expr, sp.Expr], ...]


def cancelling_sums(expr: sp.Expr) -> list[sp.Expr]:
    """The sums that may cancel, except those that log1p and expm1 take care of."""
    return [total for total in expr.atoms(sp.Add) if not _is_benign(total)]


def _is_benign(total: sp.Expr) -> bool:
    if all(term.is_nonnegative for term in total.args) or total.is_polynomial():
        return True
    number, rest = total.as_coeff_Add()
    scale, core = rest.as_coeff_Mul()
    return bool(abs(number) == abs(scale)) and isinstance(core, sp.exp | Phi)


def is_delicate(expr: sp.Expr) -> bool:
    return bool(cancelling_sums(expr) or _inner_exponents(expr)) or expr.has(*_FRAGILE)


def _inner_exponents(expr: sp.Expr) -> set[sp.Expr]:
    """The z of each exp(z) whose underflow would empty a logarithm, as in log(1 - exp(-exp(z)))."""
    terms = (term for total in expr.atoms(sp.Add) for term in total.args)
    outer = expr.atoms(sp.log).union(*(term.atoms(sp.exp) for term in terms))
    return {inner.exp for node in outer for inner in node.args[0].atoms(sp.exp)}


def expansions(expr: sp.Expr, x: sp.Symbol, domain: Domain) -> list[Expansion]:
    """One for each end or removable singularity at which the positive `expr` loses digits."""
    found = (_expansion(expr, x, *anchor) for anchor in _anchors(expr, x, domain))
    return [expansion for expansion in found if expansion]


def _anchors(
    expr: sp.Expr, x: sp.Symbol, domain: Domain
) -> Iterator[tuple[sp.Expr, tuple[int, ...], sp.Expr]]:
    """Each point to expand at, the sides from which x comes, and how far the next one is."""
    zeros = {
        root
        for guard, _ in guards(expr)
        if guard.is_polynomial(x)
        for root in sp.Poly(guard, x).ground_roots()
        if root.is_real and domain.low < root < domain.high
    }
    points = [domain.low, *sorted(zeros), domain.high]
    for place, point in enumerate(points):
        sides = tuple(s for s in (1, -1) if 0 <= place + s < len(points))
        if is_infinite(point):
            reach = 1 + max((abs(p) for p in points if not is_infinite(p)), default=0)
        else:
            reach = min(2, *(abs(points[place + side] - point) for side in sides)) / sp.S(2)
        yield point, sides, reach


def _expansion(
    expr: sp.Expr, x: sp.Symbol, anchor: sp.Expr, sides: tuple[int, ...], reach: sp.Expr
) -> Expansion | None:
    def points(halvings: int) -> list[sp.Expr]:
        if is_infinite(anchor):
            return [-sides[0] * reach * 2**halvings]
        return [anchor + side * reach / 2**halvings for side in sides]

    if not _amplification(expr, x, points(_HALVINGS[-1])[0]) > _HARMLESS:
        return None
    # Each factor is expanded apart, since a root of a series swells its exact coefficients.
    lead, corrections = sp.S.One, []
    for factor in sp.Mul.make_args(expr):
        base, power = factor.args if factor.is_Pow and factor.exp.is_Number else (factor, sp.S.One)
        found = (asymptotics.series(base, x, anchor, sides[0], Region(), n) for n in _TERM_COUNTS)
        if not (terms := next((terms for terms in found if terms), None)):
            return None
        (first, scale), *others = terms
        lead *= abs(_digits(first)) ** power * abs(scale) ** power
        rest = sp.Add(*(_digits(c) / _digits(first) * (m / scale) for c, m in others))
        corrections += [(rest, power)] * (rest != 0)
    series = lead * sp.Mul(*((1 + rest) ** power for rest, power in corrections))

    def is_better(halvings: int) -> bool:
        checkpoint()
        return all(
            _size(series / expr - 1, x, at) < _ROUNDING * _amplification(expr, x, at)
            for at in points(halvings)
        )

    start = next((k for k in _HALVINGS if is_better(k) and is_better(k + 2)), None)
    if start is None:
        return None
    edge = points(start)[0]
    if len(sides) == 2:
        return Expansion(abs(x - anchor) < edge - anchor, edge, lead, tuple(corrections))
    return Expansion(x < edge if sides[0] == 1 else x > edge, edge, lead, tuple(corrections))


def _digits(coefficient: sp.Expr) -> sp.Expr:
    """A constant such as ζ(3) then needs no function of the target."""
    return coefficient if abs(coefficient) == 1 else sp.N(coefficient, 20)


def _size(expr: sp.Expr, x: sp.Symbol, at: sp.Expr) -> float:
    value = evaluate(expr, {x: at}, digits=3)
    return float(abs(value).upper()) if value.is_finite() else inf


def _amplification(expr: sp.Expr, x: sp.Symbol, at: sp.Expr) -> float:
    """By what factor rounding errors grow when `expr` is computed as it is written."""
    sizes = [
        _size(sp.Add(*(abs(term / total) for term in total.args)), x, at)
        for total in cancelling_sums(expr)
    ]
    sizes += [_size(node.args[-1], x, at) for node in expr.atoms(*_FRAGILE)]
    sizes += [_size(abs(z) - z, x, at) for z in _inner_exponents(expr)]
    return min(max([1.0, *sizes]), 1 / _ROUNDING / 10)
