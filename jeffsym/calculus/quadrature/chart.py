"""Coordinates in which a region is the whole space, and no end is lost to rounding."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import sympy as sp

from jeffsym.calculus.gammas import paired_gammas
from jeffsym.calculus.region import POSITIVE, UNIT, Domain, Region
from jeffsym.calculus.rows import ROW, Gram

_MOST_TERMS = 64


@dataclass(frozen=True)
class Axis:
    """A variable between fixed ends, as a rising function of `z`.

    Its distances from the ends are symbols of their own, computed from z and not by subtraction.
    """

    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr

    def _symbol(self, role: str, **facts: bool) -> sp.Symbol:
        return sp.Symbol(f"{self.x.name}'{role}", **facts)

    @property
    def ends(self) -> list[sp.Expr]:
        return [end for end in (self.low, self.high) if not end.is_infinite]

    @property
    def z(self) -> sp.Symbol:
        return self._symbol("z", real=True)

    @property
    def below(self) -> sp.Symbol:
        return self.x if self.low == 0 and self.x.is_positive else self._symbol("b", positive=True)

    @property
    def above(self) -> sp.Symbol:
        return self._symbol("a", positive=True)

    @property
    def gaps(self) -> list[sp.Symbol]:
        return [self.below] * (self.low != -sp.oo) + [self.above] * (self.high != sp.oo)

    @property
    def value(self) -> sp.Expr:
        """x in terms of the gaps."""
        if len(self.ends) == 2:
            return (self.low * self.above + self.high * self.below) / (self.high - self.low)
        if self.high != sp.oo:
            return self.high - self.above
        return self.x if self.low == -sp.oo else self.low + self.below

    @property
    def definitions(self) -> dict[sp.Symbol, sp.Expr]:
        up, down, length = sp.exp(self.z), sp.exp(-self.z), self.high - self.low
        if len(self.ends) == 2:
            gaps = {self.below: length / (1 + down), self.above: length / (1 + up)}
        else:
            gaps = {gap: up if gap == self.below else down for gap in self.gaps}
        return {self.x: self.value if gaps else self.z, **gaps}

    @property
    def jacobian(self) -> sp.Expr:
        return sp.Mul(*self.gaps) / (self.high - self.low if len(self.ends) == 2 else 1)

    def coordinate(self, x: sp.Expr) -> sp.Expr:
        """The z of a value, which is not real for a value outside."""
        below = sp.log(x - self.low, evaluate=False) if self.low != -sp.oo else 0
        above = sp.log(self.high - x, evaluate=False) if self.high != sp.oo else 0
        return sp.Add(below, sp.Mul(-1, above, evaluate=False), evaluate=False) if self.ends else x


class Chart:
    """A region as a box, whose ends may hold other symbols, and that box as the whole space."""

    def __init__(self, region: Region) -> None:
        self.axes: dict[sp.Symbol, Axis] = {}
        self.unnested: dict[sp.Symbol, sp.Expr] = {}
        self.volume = sp.S.One
        for symbol, domain in region.items():
            nested = not domain.free_symbols.isdisjoint(region)
            axis = self._unnest(symbol, domain) if nested else Axis(symbol, domain.low, domain.high)
            self.axes[axis.x] = axis
        self.definitions = {
            s: e for axis in self.axes.values() for s, e in axis.definitions.items()
        }
        self._homes = {
            s: axis.x for axis in self.axes.values() for s in (axis.z, *axis.definitions)
        }

    def _unnest(self, symbol: sp.Symbol, domain: Domain) -> Axis:
        share = sp.Symbol(f"{symbol.name}'", positive=True)
        low, high = domain.low.xreplace(self.unnested), domain.high.xreplace(self.unnested)
        if domain.bounded:
            self.unnested[symbol] = low + (high - low) * share
            self.volume *= high - low
        else:
            self.unnested[symbol] = low + share if high == sp.oo else high - share
        box = UNIT if domain.bounded else POSITIVE
        return Axis(share, box.low, box.high)

    def boxed(self, expr: Any) -> Any:
        """`expr` in the variables of the box."""
        return expr.xreplace(self.unnested) if self.unnested else expr

    def variables(self, expr: sp.Basic) -> set[sp.Symbol]:
        """The variables of the box on which `expr` depends."""
        return {self._homes[symbol] for symbol in expr.free_symbols if symbol in self._homes}

    def coordinates(self, expr: sp.Basic) -> set[sp.Symbol]:
        """The z and the outside symbols that need values for `expr` to have one."""
        defined = (
            self.coordinates(self.definitions[s]) for s in expr.free_symbols & set(self.definitions)
        )
        return set(expr.free_symbols - set(self.definitions) - {ROW}).union(*defined)

    def factors(self, kernel: sp.Expr) -> list[sp.Expr]:
        """The density of z, for a kernel in the region's own variables, as factors."""
        whole = self.precise(self.boxed(paired_gammas(kernel))) * self.precise(self.volume)
        whole *= sp.Mul(*(axis.jacobian for axis in self.axes.values()))
        return [part for factor in sp.Mul.make_args(whole) for part in self._parts(factor)]

    def _parts(self, factor: sp.Expr) -> Iterable[sp.Expr]:
        if not (isinstance(factor, sp.exp) and factor.exp.is_Add):
            return [factor]
        groups: dict[frozenset[sp.Symbol], list[sp.Expr]] = {}
        for term in factor.exp.args:
            groups.setdefault(frozenset(self.variables(term)), []).append(term)
        return [sp.exp(sp.Add(*terms), evaluate=False) for terms in groups.values()]

    def precise(self, expr: Any) -> Any:
        """A boxed expression, rewritten so that its polynomials do not cancel at the ends."""
        if not expr.args or isinstance(expr, sp.Integral | sp.Sum | Gram):
            return expr
        if expr.is_Add and (better := self._polynomial(expr)) is not None:
            return better
        if isinstance(expr, sp.Piecewise):
            return sp.Piecewise(*((self.precise(piece), when) for piece, when in expr.args))
        args = tuple(map(self.precise, expr.args))
        return expr if args == expr.args else expr.func(*args)

    def _polynomial(self, expr: sp.Add) -> sp.Expr | None:
        axes = [axis for x, axis in self.axes.items() if x in expr.free_symbols]
        variables = [axis.x for axis in axes]
        if not axes or not _is_plain_polynomial(expr, set(variables)):
            return None
        poly = sp.Poly(expr, *variables)
        if (
            len(axes) == 1
            and poly.degree() == 2
            and not any(map(_vanishes(poly), product(axes[0].ends)))
        ):
            return self._completed(poly, axes[0])
        if prod(degree + 1 for degree in poly.degree_list()) > _MOST_TERMS:
            return None
        if all(axis.value == axis.x and len(axis.ends) < 2 for axis in axes):
            return None
        corners = product(*(axis.ends or [0] for axis in axes))
        if poly.total_degree() > 1 and not any(map(_vanishes(poly), corners)):
            return None
        return sp.factor_terms(sp.expand(_homogeneous(poly, axes), power_base=False, log=False))

    def _completed(self, poly: sp.Poly, axis: Axis) -> sp.Expr | None:
        """A quadratic with its square completed, since sums of squares of data come expanded."""
        a, b, c = poly.all_coeffs()
        if b == 0 or not all(coefficient.is_number for coefficient in (a, b, c)):
            return None
        return a * self.precise(axis.x + b / (2 * a)) ** 2 + (c - b**2 / (4 * a))


def _vanishes(poly: sp.Poly) -> Any:
    return lambda corner: poly.as_expr(*corner) == 0


def _is_plain_polynomial(expr: sp.Expr, variables: set[sp.Symbol]) -> bool:
    """A polynomial with no power of a sum, which expanding would spoil."""
    if expr.is_Add or expr.is_Mul:
        return all(_is_plain_polynomial(arg, variables) for arg in expr.args)
    if expr.is_Pow and expr.base in variables:
        return bool(expr.exp.is_Integer and 0 < expr.exp < _MOST_TERMS)
    return bool(expr.is_Symbol or expr.is_number)


def _homogeneous(poly: sp.Poly, axes: list[Axis]) -> sp.Expr:
    """In the gaps. Between two ends, every term is raised to one degree by below + above."""
    terms = []
    for powers, coefficient in poly.terms():
        for axis, power, degree in zip(axes, powers, poly.degree_list(), strict=True):
            one = sp.Add(*axis.gaps) / (axis.high - axis.low) if len(axis.ends) == 2 else 1
            coefficient *= axis.value**power * one ** (degree - power)
        terms.append(coefficient)
    return sp.Add(*terms)
