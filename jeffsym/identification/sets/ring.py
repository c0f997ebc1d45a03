"""Polynomials in unknowns and givens, factored once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod
from typing import Any

import sympy as sp
from flint import fmpq, fmpq_mat, fmpq_mpoly_ctx

from jeffsym.calculus.linear import to_fmpq, to_rational
from jeffsym.timing import checkpoint

Poly = Any
Ratio = tuple[Poly, Poly]

_MOST_TERMS = 20_000
_HIGHEST_POWER = 64


class StuckError(Exception):
    """The exact method does not reach this problem."""


@dataclass(frozen=True, eq=False)
class Factor:
    """A monic irreducible polynomial. A ring makes each once, so identity is equality."""

    poly: Poly
    degrees: tuple[int, ...]
    variables: tuple[int, ...]
    unknowns: tuple[int, ...]
    linear: bool


class Ring:
    """Variables are numbered: first the unknowns, then the givens."""

    def __init__(self, unknowns: Sequence[sp.Symbol], givens: Sequence[sp.Symbol] = ()) -> None:
        self.symbols = (*unknowns, *givens)
        self.size = len(unknowns)
        self.context = fmpq_mpoly_ctx.get(("x", len(self.symbols)), "degrevlex")
        self.gens: tuple[Poly, ...] = self.context.gens()
        self.one, self.zero = self.context.constant(1), self.context.constant(0)
        self._ratios = {s: (gen, self.one) for s, gen in zip(self.symbols, self.gens, strict=True)}
        self._factors: dict[str, Factor] = {}
        self._factored: dict[str, tuple[int, list[tuple[Factor, int]]]] = {}

    def ratio(self, expr: sp.Expr) -> Ratio:
        """`expr` in lowest terms."""
        if expr not in self._ratios:
            checkpoint()
            self._ratios[expr] = cancelled(*self._converted(expr))
        return self._ratios[expr]

    def _converted(self, expr: sp.Expr) -> Ratio:
        if expr.is_Rational:
            return self.one * to_fmpq(expr), self.one
        if expr.is_Add:
            return reduce(added, map(self.ratio, expr.args))
        if expr.is_Mul:
            return reduce(_multiplied, map(self.ratio, expr.args))
        if expr.is_Pow and expr.exp.is_Integer and abs(expr.exp) <= _HIGHEST_POWER:
            base = self.ratio(expr.base)[:: 1 if expr.exp > 0 else -1]
            return reduce(_multiplied, [base] * abs(int(expr.exp)))
        raise StuckError

    def expr(self, poly: Poly) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(
                    to_rational(coefficient),
                    *(s ** int(k) for s, k in zip(self.symbols, powers, strict=True) if k),
                )
                for powers, coefficient in poly.terms()
            )
        )

    def unknowns(self, *polys: Poly) -> tuple[int, ...]:
        degrees = [poly.degrees() for poly in polys]
        return tuple(i for i in range(self.size) if any(each[i] > 0 for each in degrees))

    def factor(self, poly: Poly) -> tuple[int, list[tuple[Factor, int]]]:
        """The sign of the leading coefficient, and the factors with their multiplicities."""
        if poly.is_zero():
            return 0, []
        key = str(poly)
        if key not in self._factored:
            checkpoint()
            found = [(self._interned(part), int(power)) for part, power in poly.factor()[1]]
            self._factored[key] = (1 if poly.leading_coefficient() > 0 else -1, found)
        return self._factored[key]

    def _interned(self, poly: Poly) -> Factor:
        poly = poly / poly.leading_coefficient()
        key = str(poly)
        if key not in self._factors:
            degrees = tuple(map(int, poly.degrees()))
            variables = tuple(i for i, degree in enumerate(degrees) if degree)
            unknowns = tuple(i for i in variables if i < self.size)
            linear = poly.total_degree() == 1
            self._factors[key] = Factor(poly, degrees, variables, unknowns, linear)
        return self._factors[key]

    def row_reduced(self, polys: Sequence[Poly]) -> list[Poly]:
        """The same span, with as few high powers of the unknowns as possible in each member."""

        def rank(powers: tuple[int, ...]) -> tuple[Any, ...]:
            return sum(powers[: self.size]), powers[: self.size], sum(powers), powers[::-1]

        monomials = sorted({m for poly in polys for m in poly.monoms()}, key=rank, reverse=True)
        return [
            self.context.from_dict({m: c for m, c in zip(monomials, row, strict=True) if c})
            for row in echelon([[poly[m] for m in monomials] for poly in polys])
        ]


def echelon(rows: list[list[fmpq]]) -> list[list[fmpq]]:
    """The nonzero rows of the reduced row echelon form."""
    if not rows or not rows[0]:
        return []
    reduced, rank = fmpq_mat(rows).rref()
    return list(reduced.tolist()[:rank])


def _checked(poly: Poly) -> Poly:
    if len(poly) > _MOST_TERMS:
        raise StuckError
    return poly


def _multiplied(a: Ratio, b: Ratio) -> Ratio:
    return _checked(a[0] * b[0]), _checked(a[1] * b[1])


def added(a: Ratio, b: Ratio) -> Ratio:
    if a[1] == b[1]:
        return a[0] + b[0], a[1]
    return _checked(a[0] * b[1] + b[0] * a[1]), a[1] * b[1]


def cancelled(top: Poly, bottom: Poly) -> Ratio:
    if bottom.is_zero():
        raise StuckError
    common = top.gcd(bottom) if not bottom.is_constant() else bottom
    top, bottom = top / common, bottom / common
    scale = bottom.leading_coefficient()
    return top / scale, bottom / scale


def degree(poly: Poly, x: int) -> int:
    return max(int(poly.degrees()[x]), 0)


def coefficients(poly: Poly, x: int, highest: int = 0) -> list[Poly]:
    """Those of x⁰, x¹, ..., up to the degree or to `highest`."""
    found = []
    for power in range(max(degree(poly, x), highest) + 1):
        found.append(poly.subs({x: 0}))
        poly = poly.derivative(x) / (power + 1)
    return found


def substituted(poly: Poly, x: int, value: Ratio, highest: int = 0) -> Poly:
    """`poly` at x = top/bottom, times bottom to the power of its degree, or of `highest`."""
    top, bottom = value
    *lower, total = coefficients(poly, x, highest)
    scale = bottom
    for coefficient in reversed(lower):
        total, scale = _checked(total * top + coefficient * scale), scale * bottom
    return total


def ratio_at(ratio: Ratio, x: int, value: Ratio) -> Ratio:
    """A ratio at x = value, not yet cancelled, so that a pole shows as a zero denominator."""
    highest = max(degree(part, x) for part in ratio)
    return substituted(ratio[0], x, value, highest), substituted(ratio[1], x, value, highest)


def remainder(poly: Poly, divisor: Poly, x: int) -> Poly:
    """`poly` modulo `divisor`, times a power of the divisor's leading coefficient in x."""
    lead, gen = coefficients(divisor, x)[-1], poly.context().gen(x)
    while (excess := degree(poly, x) - degree(divisor, x)) >= 0:
        poly = _checked(lead * poly - coefficients(poly, x)[-1] * gen**excess * divisor)
    return poly


def dense_size(degrees: Iterable[int]) -> int:
    return prod(degree + 1 for degree in degrees)
