"""Group the terms of an irreducible polynomial so that it is short to write."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.ratio import Atom, Ratio

if TYPE_CHECKING:
    from jeffsym.calculus.algebra.field import Algebra

Product: TypeAlias = tuple[fmpq, list[tuple[Ratio, int]]]

_FEWEST_TERMS, _MOST_TERMS = 4, 400
_MOST_ATOMS_TRIED = 8


class Grouper:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra

    def groups(self, polynomial: Ratio) -> list[Product]:
        """Products that add up to the polynomial. Each factor in them is a smaller problem."""
        best = self._terms(polynomial)
        if not _FEWEST_TERMS <= len(best) <= _MOST_TERMS or polynomial.top.total_degree() < 2:
            return best
        # A grouping has to earn its brackets.
        least = 0.9 * sum(map(self._cost, best))
        atoms = sorted(polynomial.atoms, key=self._weight, reverse=True)[:_MOST_ATOMS_TRIED]
        candidates = [each for atom in atoms for each in self._groupings(polynomial, atom)]
        candidates.append([group.factored() for group in self._by_functions(polynomial)])
        for candidate in candidates:
            cost = sum(map(self._cost, candidate))
            if cost < least and len(candidate) > 1:
                best, least = candidate, cost
        return best

    def alternatives(self, polynomial: Ratio) -> list[list[Ratio]]:
        """Ways to write the polynomial as a short sum."""
        algebra = self.algebra
        ways = [[n * algebra.product(factors) for n, factors in self.groups(polynomial)]]
        by_functions = self._by_functions(polynomial)
        return [*ways, by_functions] if set(by_functions) != set(ways[0]) else ways

    def _by_functions(self, polynomial: Ratio) -> list[Ratio]:
        """Terms whose coefficients, as polynomials in the symbols, are proportional go together."""
        algebra = self.algebra
        functions = [a for a in polynomial.atoms if a.head or not a.symbols]
        groups: dict[Ratio, Ratio] = {}
        for monomial, coefficient in polynomial.collect(functions).items():
            shape = coefficient / coefficient.top.leading_coefficient()
            groups[shape] = coefficient * algebra.product(monomial) + groups.get(shape, 0)
        return list(groups.values())

    def _terms(self, polynomial: Ratio) -> list[Product]:
        terms = self.algebra.terms(polynomial.top)
        return [(number, [(a.value, power) for a, power in monomial]) for monomial, number in terms]

    def _groupings(self, polynomial: Ratio, atom: Atom) -> Iterator[list[Product]]:
        """By the powers of an atom or of one minus it, and by completing the square in it."""
        coefficients = polynomial.coefficients(atom) or []
        if sum(map(bool, coefficients)) < 2:
            return
        yield self._in_powers(coefficients, atom.value)
        if len(coefficients) == 2 and all(coefficients):
            ends = [
                (coefficients[0], 1 - atom.value),
                (sum(coefficients[1:], coefficients[0]), atom.value),
            ]
            yield [self._times(value, base, 1) for value, base in ends if value]
        if len(coefficients) == 3 and coefficients[1]:
            _, b, a = coefficients
            center = atom.value + b / (2 * a)
            square = a * center**2
            if square.bottom.is_one() and 0 < (polynomial - square).size - 1 < polynomial.size - 1:
                yield [square.factored(), (polynomial - square).factored()]

    def _in_powers(self, coefficients: list[Ratio], base: Ratio) -> list[Product]:
        return [self._times(value, base, k) for k, value in enumerate(coefficients) if value]

    @staticmethod
    def _times(value: Ratio, base: Ratio, power: int) -> Product:
        number, factors = value.factored()
        if base in dict(factors) or -base in dict(factors):
            return (value * base**power).factored()
        return number, [*factors, (base, power)] if power else factors

    def _weight(self, atom: Atom) -> int:
        if atom.head is None:
            return 0 if atom.expr is None or atom.expr.is_Atom else 100
        return (atom.head is not sp.exp or not atom.base) + sum(arg.size - 1 for arg in atom.args)

    def _cost(self, product: Product) -> int:
        """About the number of operations, with the factors multiplied out."""
        number, factors = product
        cost = int(abs(number) != 1)
        for factor, power in factors:
            atom = factor.atom
            inner = self._weight(atom) if atom else sum(map(self._cost, self._terms(factor))) - 1
            cost += 1 + inner + (power != 1)
        return max(cost, 1)
