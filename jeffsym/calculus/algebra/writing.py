"""From ratios to SymPy, in the form that a book prints: factored, with each factor positive."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.elementary import by_logarithm
from jeffsym.calculus.algebra.grouping import Grouper
from jeffsym.calculus.algebra.ratio import Atom, Ratio, TooLargeError
from jeffsym.calculus.algebra.special import LARGEST_EXACT_GAMMA

if TYPE_CHECKING:
    from jeffsym.calculus.algebra.field import Algebra

_MOST_BITS = 200_000


def _rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


class Writer:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self._grouper = Grouper(algebra)
        self._written: dict[str, sp.Expr] = {}
        self._sums: dict[str, sp.Expr] = {}

    def write(self, ratio: Ratio) -> sp.Expr:
        number = ratio.number
        if number is not None:
            return _rational(number)
        key = ratio.key
        if key not in self._written:
            reduced = self.algebra.reduced(ratio)
            self._written[key] = self._product(*reduced.factored()) if reduced else sp.S.Zero
        return self._written[key]

    def write_exp(self, exponent: Ratio) -> sp.Expr:
        return self._product(fmpq(1), [], self.algebra.reduced(exponent))

    def _product(
        self, number: fmpq, factors: Iterable[tuple[Ratio, int]], exponent: Ratio | None = None
    ) -> sp.Expr:
        """number · Π factors · exp(exponent), with all powers of one base gathered."""
        algebra = self.algebra
        exponent = exponent or algebra.zero
        powers: dict[Ratio, Ratio] = {}
        for factor, power in factors:
            atom = factor.atom
            if atom and atom.head is sp.exp:
                exponent += power * atom.args[0]
                continue
            sign = 1 if atom else self._orientation(factor)
            number *= sign if power % 2 else 1
            powers[sign * factor] = algebra.coerce(power)
        logarithms, rest = by_logarithm(exponent) if exponent else ({}, exponent)
        parts = [sp.exp(self.write(rest))] if rest else []
        for logarithm, coefficient in logarithms.items():
            if logarithm.head is sp.log:
                powers[logarithm.args[0]] = coefficient + powers.get(logarithm.args[0], 0)
        for logarithm, coefficient in logarithms.items():
            if logarithm.head is sp.loggamma:
                argument, left = self._absorbed(logarithm.args[0], coefficient, powers)
                number *= left
                parts.append(sp.gamma(self._gamma_argument(argument)) ** self.write(coefficient))
        parts += [self._power(base, power) for base, power in self._merged(powers)]
        if len(parts) == 1 and parts[0].is_Add and number < 0:
            return -_rational(-number) * parts[0]
        return sp.Mul(_rational(number), *parts)

    @staticmethod
    def _absorbed(z: Ratio, exponent: Ratio, powers: dict[Ratio, Ratio]) -> tuple[Ratio, fmpq]:
        """Take factors out of `powers` by z Γ(z) = Γ(z + 1): the new z, and the number left over."""
        left, whole = fmpq(1), exponent.integer
        for side in (1, -1) if whole and z.number is None else ():
            while whole:
                wanted = z if side > 0 else z - 1
                found = (b for b, e in powers.items() if e == side * whole and (b / wanted).number)
                if (base := next(found, None)) is None:
                    break
                del powers[base]
                left *= (base / wanted).top.leading_coefficient() ** (side * whole)
                z += side
        return z, left

    def _power(self, base: Ratio, exponent: Ratio) -> sp.Expr:
        number, power = base.number, exponent.number
        if (
            number is not None
            and power is not None
            and abs(power) * number.height_bits() > _MOST_BITS
        ):
            raise TooLargeError
        written = self._sum(base) if base.bottom.is_one() else self.write(base)
        return written if power == 1 else written ** self._exponent(exponent)

    def _exponent(self, exponent: Ratio) -> sp.Expr:
        linear = exponent.bottom.is_one() and exponent.top.total_degree() == 1
        return self._sum(exponent) if linear else self.write(exponent)

    def _gamma_argument(self, argument: Ratio) -> sp.Expr:
        if abs(argument.number or 0) > LARGEST_EXACT_GAMMA:
            raise TooLargeError
        return self._exponent(argument)

    def _orientation(self, factor: Ratio) -> int:
        """The sign that makes a factor positive, or else makes most of its terms so."""
        numbers = factor.top.coeffs()
        balance = sum(1 if number > 0 else -1 for number in numbers)
        if abs(balance) == len(numbers):
            return 1 if balance > 0 else -1
        return self.algebra.weak_sign(factor) or (1 if (balance or numbers[0]) > 0 else -1)

    @staticmethod
    def _merged(powers: dict[Ratio, Ratio]) -> list[tuple[Ratio, Ratio]]:
        """Join factors of one exponent whose product is short: 1 - ρ², and 6^k."""
        merged: list[tuple[Ratio, Ratio]] = []
        for base, exponent in powers.items():
            for k, (other, power) in enumerate(merged):
                numbers = base.number is not None and other.number is not None
                short = min(base.size, other.size) > 2 and base.size + other.size < 12
                if power == exponent and (numbers or (short and (base * other).size == 3)):
                    merged[k] = base * other, exponent
                    break
            else:
                merged += [(base, exponent)] if exponent else []
        return merged

    def _sum(self, polynomial: Ratio) -> sp.Expr:
        atom = polynomial.atom
        if atom and atom.head is not sp.exp:
            return self._atom(atom)
        key = polynomial.key
        if key not in self._sums:
            groups = self._grouper.groups(polynomial)
            self._sums[key] = sp.Add(*(self._product(*group) for group in groups))
        return self._sums[key]

    def _atom(self, atom: Atom) -> sp.Expr:
        if atom.expr is None:
            if atom.head in (sp.loggamma, sp.polygamma, sp.gamma):
                self._gamma_argument(atom.args[-1])
            args = [self._exponent(arg) for arg in atom.args]
            atom.expr = atom.head(*args, evaluate=False)
        return atom.expr
