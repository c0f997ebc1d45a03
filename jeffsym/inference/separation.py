"""Parts one row's log-likelihood into functions of the parameters times statistics of the row."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import sympy as sp

from jeffsym.calculus.region import Region
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.calculus.tidy import tidy
from jeffsym.timing import checkpoint

_MOST_TERMS = 400
_HIGHEST_POWER = 4
ONE = sp.S.One


class Term(NamedTuple):
    """coefficient(parameters) · statistic(row) · mixed(both)."""

    coefficient: sp.Expr = ONE
    statistic: sp.Expr = ONE
    mixed: sp.Expr = ONE


def powers_of(expr: sp.Expr, params: Region, region: Region) -> list[tuple[sp.Expr, sp.Expr]]:
    """A nonnegative expression as a product of (base, exponent), with nonnegative bases."""
    if expr.is_Add and expr.has(*params):
        expr = _factored(expr, region)
    if isinstance(expr, sp.exp):
        return [(sp.E, expr.args[0])]
    if expr.is_Pow and (not expr.exp.is_integer or is_nonnegative(expr.base, region)):
        return [(base, power * expr.exp) for base, power in powers_of(expr.base, params, region)]
    if not (expr.is_Mul and expr.has(*params)):
        return [(expr, ONE)]
    found, rest = [], []
    for factor in expr.args:
        if factor.has(*params) and _is_nonnegative(factor, region):
            found += powers_of(factor, params, region)
        else:
            rest.append(factor)
    return found + [(sp.Mul(*rest), ONE)] * bool(rest)


def _is_nonnegative(factor: sp.Expr, region: Region) -> bool:
    is_root = factor.is_Pow and not factor.exp.is_integer and not factor.base.is_number
    if is_root or isinstance(factor, sp.exp):
        return True
    return bool(factor.is_nonnegative) or is_nonnegative(factor, region)


def _factored(total: sp.Add, region: Region) -> sp.Expr:
    """1 - expit(z) and p - pq as products; any other sum stays as it was typed."""
    if len(total.args) > 8 or total.has(sp.Sum, sp.Integral):
        return total
    has_quotient = any(p.exp == -1 and p.base.is_Add for p in total.atoms(sp.Pow))
    is_linear = all(term.as_coeff_Mul()[1].is_Atom for term in total.args)
    if is_linear or not (has_quotient or total.is_polynomial()):
        return total
    factored = tidy(total, region)
    is_shorter = sp.count_ops(factored) <= sp.count_ops(total) * (1 + has_quotient)
    return factored if is_shorter and not factored.is_Add else total


@dataclass(frozen=True)
class Separator:
    params: Region
    rows: frozenset[sp.Symbol]
    region: Region

    def terms(self, expr: sp.Expr) -> list[Term]:
        """Terms that add up to `expr`, no two with the same coefficient and mixed part."""
        statistics = defaultdict(list)
        for coefficient, statistic, mixed in self._terms(expr):
            number, coefficient = coefficient.as_coeff_Mul()
            statistics[coefficient, mixed].append(number * statistic)
        terms = (Term(c, sp.Add(*parts), mixed) for (c, mixed), parts in statistics.items())
        return [term for term in terms if term.statistic != 0]

    def linear_form(self, mixed: sp.Expr) -> list[Term] | None:
        """If `mixed` is the square of a sum of unmixed terms: those terms."""
        if not (mixed.is_Pow and mixed.exp == 2):
            return None
        terms = self.terms(mixed.base)
        return terms if all(term.mixed == 1 for term in terms) else None

    def _unmixed(self, expr: sp.Expr) -> Term | None:
        symbols = expr.free_symbols
        if symbols.isdisjoint(self.params):
            return Term(expr) if expr.is_Rational else Term(statistic=expr)
        return Term(expr) if symbols.isdisjoint(self.rows) else None

    def _whole(self, expr: sp.Expr) -> Term:
        return self._unmixed(expr) or Term(mixed=expr)

    def _terms(self, expr: sp.Expr) -> list[Term]:
        checkpoint()
        if unmixed := self._unmixed(expr):
            return [unmixed]
        if expr.is_Add:
            return [term for part in expr.args for term in self._terms(part)]
        if expr.is_Mul:
            return self._product(expr, [self._terms(factor) for factor in expr.args])
        if isinstance(expr, sp.log):
            return self._logarithm(expr)
        if isinstance(expr, sp.exp):
            parts = sp.Add.make_args(expr.args[0])
            return self._product(expr, [[self._whole(sp.exp(part))] for part in parts])
        if expr.is_Pow:
            return self._power(expr)
        if isinstance(expr, sp.Piecewise) and not any(c.has(*self.params) for _, c in expr.args):
            return self._cases(expr)
        return [Term(mixed=expr)]

    def _product(self, whole: sp.Expr, factors: list[list[Term]]) -> list[Term]:
        if prod(map(len, factors)) > _MOST_TERMS:
            return [Term(mixed=whole)]
        return [
            Term(*(sp.Mul(*parts) for parts in zip(*chosen, strict=True)))
            for chosen in product(*factors)
        ]

    def _logarithm(self, expr: sp.log) -> list[Term]:
        powers = powers_of(expr.args[0], self.params, self.region)
        if powers == [(expr.args[0], 1)]:
            return [Term(mixed=expr)]
        terms = []
        for base, exponent in powers:
            terms += self._product(expr, [self._terms(exponent), [self._whole(sp.log(base))]])
        return terms

    def _power(self, expr: sp.Pow) -> list[Term]:
        base, exponent = expr.args
        if exponent.is_Integer and 1 < exponent <= _HIGHEST_POWER:
            terms = self.terms(base)
            if any(term.mixed != 1 for term in terms):
                return [Term(mixed=expr)]
            return [Term(mixed=expr)] if exponent == 2 else self._product(expr, [terms] * exponent)
        if exponent.is_integer and not is_nonnegative(base, self.region):
            return [Term(mixed=expr)]
        powers = powers_of(base, self.params, self.region)
        return self._product(expr, [[self._whole(b ** (power * exponent))] for b, power in powers])

    def _cases(self, expr: sp.Piecewise) -> list[Term]:
        terms, earlier = [], sp.false
        for value, condition in expr.args:
            indicator = sp.Piecewise((1, sp.And(condition, sp.Not(earlier))), (0, True))
            terms += self._product(value * indicator, [self._terms(value), [Term(ONE, indicator)]])
            earlier = sp.Or(earlier, condition)
        return terms


class Exponential:
    """Collects terms of a logarithm, and gives their exponential as a product of powers."""

    def __init__(self, params: Region, region: Region) -> None:
        self.params, self.region = params, region
        self.exponents: dict[sp.Expr, list[sp.Expr]] = defaultdict(list)

    def multiply(self, factor: sp.Expr, power: sp.Expr = ONE) -> None:
        for base, exponent in powers_of(factor, self.params, self.region):
            self.exponents[base].append(exponent * power)

    def add(self, expr: sp.Expr, multiple: sp.Expr = ONE) -> None:
        """Multiply by exp(multiple · expr)."""
        if isinstance(expr, sp.log):
            self.multiply(expr.args[0], multiple)
        elif isinstance(expr, sp.loggamma) and expr.has(*self.params):
            self.exponents[sp.gamma(expr.args[0])].append(multiple)
        elif expr.is_Add and _has_logarithm(expr):
            for term in expr.args:
                self.add(term, multiple)
        elif expr.is_Mul and (inner := self._logarithmic(expr.args)) is not None:
            self.add(inner, sp.Mul(multiple, *(f for f in expr.args if f != inner)))
        else:
            self.exponents[sp.E].append(multiple * expr)

    def _logarithmic(self, factors: Iterable[sp.Expr]) -> sp.Expr | None:
        found = [factor for factor in factors if _has_logarithm(factor)]
        found = found if len(found) == 1 else [f for f in found if f.has(*self.params)]
        return found[0] if len(found) == 1 else None

    def parts(self) -> tuple[list[tuple[sp.Expr, sp.Expr]], sp.Expr]:
        """The powers that are free of the parameters, and the product of all others."""
        free, kernel = [], []
        for base, exponents in self.exponents.items():
            exponent = sp.Add(*exponents)
            if not base.has(*self.params):
                constant, exponent = exponent.as_independent(*self.params, as_Add=True)
                free.append((base, constant))
            kernel.append(base**exponent)
        return free, sp.Mul(*kernel)


def _has_logarithm(expr: sp.Expr) -> bool:
    if expr.is_Add or expr.is_Mul:
        return any(map(_has_logarithm, expr.args))
    return isinstance(expr, sp.log | sp.loggamma)
