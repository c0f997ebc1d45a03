"""From ratios to SymPy, in the form that a book prints: factored, with each factor positive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.elementary import by_logarithm
from jeffsym.calculus.algebra.grouping import Grouper
from jeffsym.calculus.algebra.ratio import Atom, Monomial, Ratio, TooLargeError
from jeffsym.calculus.algebra.special import LARGEST_EXACT_GAMMA

if TYPE_CHECKING:
    from jeffsym.calculus.algebra.field import Algebra

_MOST_BITS = 200_000
_SHORT, _LONG = 8, 80
"""Numbers of terms, between which other forms are worth trying."""


def _rational(number: fmpq) -> sp.Rational:
    return sp.Rational(int(number.p), int(number.q))


def _is_logarithm(monomial: Monomial) -> bool:
    return len(monomial) == 1 and monomial[0][1] == 1 and monomial[0][0].head is sp.log


def _joins_logarithms(monomial: Monomial, coefficient: fmpq) -> bool:
    """Whether the term goes under one logarithm with others, as in log(12/s)."""
    if not _is_logarithm(monomial) or coefficient.q != 1:
        return False
    return bool(abs(coefficient) <= (1 if monomial[0][0].symbols else _SHORT))


def _order(factor: Ratio, polynomial: Ratio) -> int:
    """How many times the factor divides the polynomial."""
    order, (quotient, remainder) = 0, divmod(polynomial.top, factor.top)
    while not remainder:
        order, (quotient, remainder) = order + 1, divmod(quotient, factor.top)
    return order


def length(expr: sp.Basic) -> int:
    """About how many operations it takes to write."""
    if expr.is_Atom:
        return int(expr.is_Rational and expr.q > 1)
    args = expr.args[1:] if expr.is_Mul and expr.args[0] == -1 else expr.args
    if expr.is_Mul and (divisors := sum(arg.is_Pow and arg.exp == -1 for arg in args)):
        return sum(map(length, args)) + len(args) - 1 - int(divisors)
    return sum(map(length, args)) + (len(args) - 1 if expr.is_Add or expr.is_Mul else 1)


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

    def write_terms(self, terms: Sequence[Ratio]) -> sp.Expr:
        """Their sum, term by term where one common bottom would be much longer."""
        total = self.algebra.total(terms)
        if total.size <= _SHORT or len(terms) < 2:
            return self.write(total)
        apart = sp.Add(*map(self.write, terms))
        if total.size > 4 * sum(term.size for term in terms):
            return apart
        return min(self.write(total), apart, key=length)

    def _product(
        self, number: fmpq, factors: Iterable[tuple[Ratio, int]], exponent: Ratio | None = None
    ) -> sp.Expr:
        """number · Π factors · exp(exponent), with all powers of one base gathered."""
        number, powers, gained = self._oriented(number, factors)
        exponent = gained + (exponent or 0)
        logarithms, rest = by_logarithm(exponent) if exponent else ({}, exponent)
        whole = self.algebra.whole(rest.top // rest.bottom)
        parts = (
            [sp.exp(self.write_terms([whole, rest - whole] if whole else [rest]))] if rest else []
        )
        for logarithm, coefficient in logarithms.items():
            if logarithm.head is sp.log:
                powers[logarithm.args[0]] = coefficient + powers.get(logarithm.args[0], 0)
        for logarithm, coefficient in logarithms.items():
            if logarithm.head is sp.loggamma:
                argument, left = self._absorbed(logarithm.args[0], coefficient, powers)
                number *= left
                parts.append(sp.gamma(self._gamma_argument(argument)) ** self.write(coefficient))
        forms = [[self._power(base, power) for base, power in self._merged(powers)]]
        forms += self._distributed(powers)
        factored, *others = (sp.Mul(_rational(number), *parts, *form) for form in forms)
        shorter = [other for other in others if length(other) < length(factored) - 1]
        return min(shorter, key=length, default=factored)

    def _oriented(
        self, number: fmpq, factors: Iterable[tuple[Ratio, int]]
    ) -> tuple[fmpq, dict[Ratio, Ratio], Ratio]:
        """Each factor with the sign to write it in, and the exponentials among them as one."""
        algebra = self.algebra
        exponent, powers, unsigned = algebra.zero, {}, None
        for factor, power in factors:
            atom = factor.atom
            if atom and atom.head is sp.exp:
                exponent += power * atom.args[0]
                continue
            numbers = factor.top.coeffs()
            balance = sum(1 if each > 0 else -1 for each in numbers)
            known = balance // len(numbers) if abs(balance) == len(numbers) else 0
            known = known or algebra.weak_sign(factor)
            sign = known or (1 if (balance or self._leading(factor)) > 0 else -1)
            number *= sign if power % 2 else 1
            powers[sign * factor] = algebra.coerce(power)
            if not known and power % 2 and not all(a.head is sp.log for a in factor.atoms):
                unsigned = unsigned or sign * factor
        if number < 0 and unsigned:
            number, powers[-unsigned] = -number, powers.pop(unsigned)
        return number, powers, exponent

    def _leading(self, polynomial: Ratio) -> fmpq:
        """The coefficient to make positive, so that logarithms read log(x/λ) and log(p/(1 - p))."""
        terms, symbols = self.algebra.terms(polynomial.top), self.algebra.region.symbols

        def rank(term: tuple[Monomial, fmpq]) -> tuple[int, int]:
            atom = term[0][0][0]
            latest = max((k for k, s in enumerate(symbols) if s in atom.symbols), default=-1)
            return -latest, atom.args[0].size

        return min(terms, key=rank)[1] if all(_is_logarithm(m) for m, _ in terms) else terms[0][1]

    def _distributed(self, powers: dict[Ratio, Ratio]) -> Iterator[list[sp.Expr]]:
        """Forms in which a sum takes in the bottoms that its terms cancel: ψ′(a) - 1/a."""
        algebra = self.algebra
        sums = [b for b, e in powers.items() if (e.number or 0) > 0 and 2 < b.size <= _LONG]
        base = max(sums, key=lambda each: each.size, default=None)
        if base is None or not any(atom.head for atom in base.atoms):
            return
        shares = {other: (e / powers[base]).number or fmpq(0) for other, e in powers.items()}
        room = {other: int((-share).floor()) for other, share in shares.items() if share <= -1}
        room = {b: k for b, k in room.items() if b.number is None and b.bottom.is_one()}
        for groups in self._grouper.alternatives(base) if room and base.bottom.is_one() else ():
            whole = base.denominator * algebra.product(room.items())
            taken = {
                b: max(k - _order(b, (g / whole).denominator) for g in groups)
                for b, k in room.items()
            }
            taken = {b: k for b, k in taken.items() if k == -shares[b]}
            if taken and len(groups) > 1:
                bottom = algebra.product(taken.items())
                inner = sp.Add(*(self.write(group / bottom) for group in groups))
                rest = {
                    b: e + taken.get(b, 0) * powers[base] for b, e in powers.items() if b != base
                }
                outside = (self._power(b, e) for b, e in self._merged(rest))
                yield [inner ** self.write(powers[base]), *outside]

    @staticmethod
    def _absorbed(z: Ratio, exponent: Ratio, powers: dict[Ratio, Ratio]) -> tuple[Ratio, fmpq]:
        """Take factors out of `powers` by z Γ(z) = Γ(z + 1): the new z, and the number left."""
        left, whole = fmpq(1), exponent.integer
        for side in (1, -1) if whole and z.number is None else ():
            while whole:
                wanted = z if side > 0 else z - 1
                if whole < 0 and z.algebra.sign(wanted) != 1:
                    break  # 0/Γ(1) is a number, but 1/Γ(0) is a limit.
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

    @staticmethod
    def _merged(powers: dict[Ratio, Ratio]) -> list[tuple[Ratio, Ratio]]:
        """Join factors of one exponent whose product is short: 1 - ρ², and 12^k."""
        merged: list[tuple[Ratio, Ratio]] = []
        for base, exponent in powers.items():
            for k, (other, power) in enumerate(merged):
                numbers = base.number is not None and other.number is not None
                short = min(base.size, other.size) > 2 and base.size + other.size < 12
                if power == exponent and (numbers or (short and (base * other).size == 3)):
                    merged[k] = base * other, exponent
                    break
                share = (exponent / power).number if numbers and power.symbols else None
                if share and max(abs(share.p), share.q) <= _SHORT:
                    merged[k] = base ** int(share.p) * other ** int(share.q), power / share.q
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
            terms = self.algebra.terms(polynomial.top)
            logs = [(m[0][0].args[0], int(c)) for m, c in terms if _joins_logarithms(m, c)]
            if len(logs) == len(terms) > 1:
                return sp.log(self.write(self.algebra.product(logs)), evaluate=False)
            groups = self._grouper.groups(polynomial)
            self._sums[key] = sp.Add(*(self._product(*group) for group in groups))
        return self._sums[key]

    def _atom(self, atom: Atom) -> sp.Expr:
        if atom.expr is None:
            if atom.head in (sp.loggamma, sp.polygamma, sp.gamma):
                self._gamma_argument(atom.args[-1])
            args = [self._exponent(arg) for arg in atom.args]
            if atom.head is sp.Abs and args[0].could_extract_minus_sign():
                args = [-args[0]]  # As SymPy itself writes it.
            atom.expr = atom.head(*args, evaluate=False)
        return atom.expr
