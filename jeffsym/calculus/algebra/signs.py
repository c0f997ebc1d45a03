"""The signs that a ratio can take, proved from the ranges of its atoms.

A polynomial is factored, and then its last atom is eliminated: mapped from its range onto
(0, ∞), where coefficients of one sign settle the matter. Each coefficient is a smaller problem.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import comb
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.ratio import Atom, Bounds, Ratio
from jeffsym.calculus.functions import Phi

if TYPE_CHECKING:
    from jeffsym.calculus.algebra.field import Algebra

Signs: TypeAlias = frozenset[int]
ANY, ZERO = frozenset((-1, 0, 1)), frozenset((0,))
POSITIVE, NONNEGATIVE = frozenset((1,)), frozenset((0, 1))

# Elimination is exponential at worst; past this many subproblems the sign stays unknown.
_MOST_SUBPROBLEMS = 400
_MOST_TERMS = 600
_NAMED_INTEGRALS = (sp.Integral, sp.Sum)


def _times(left: Signs, right: Signs) -> Signs:
    return frozenset(a * b for a in left for b in right)


def _power(signs: Signs, power: int) -> Signs:
    return signs if power % 2 else frozenset(map(abs, signs))


def _sum(terms: Iterable[Signs]) -> Signs:
    seen: set[int] = set()
    vanishes = True
    for signs in terms:
        seen |= signs
        vanishes &= 0 in signs
        if -1 in seen and 1 in seen:
            return ANY
    return frozenset(seen | ZERO if vanishes else seen - ZERO)


def _of_number(number: fmpq) -> Signs:
    return frozenset(((number > 0) - (number < 0),))


class SignProver:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self._proved: dict[str, Signs] = {}
        self._depth = self._work = 0

    def signs(self, ratio: Ratio) -> Signs:
        """A set that holds every sign that `ratio` takes where it is defined."""
        number = ratio.number
        if number is not None:
            return _of_number(number)
        if not self._depth:
            self._work = 0
        self._depth += 1
        try:
            top = self._of_polynomial(ratio.numerator)
            if ratio.bottom.is_one() or top == ANY:
                return top
            return _times(top, self._of_polynomial(ratio.denominator) - ZERO)
        finally:
            self._depth -= 1

    def _of_polynomial(self, polynomial: Ratio) -> Signs:
        if polynomial.size > _MOST_TERMS:
            return ANY
        key = polynomial.key
        if key not in self._proved:
            self._work += 1
            if self._work > _MOST_SUBPROBLEMS and not polynomial.atom:
                return ANY
            self._proved[key] = self._prove(polynomial)
        return self._proved[key]

    def _prove(self, polynomial: Ratio) -> Signs:
        if polynomial.atom:
            return self._eliminate(polynomial, polynomial.atom)
        found = _sum(
            self._of_product(number, [(atom.value, power) for atom, power in monomial])
            for monomial, number in self.algebra.terms(polynomial.top)
        )
        if len(found) == 1 or (found != ANY and polynomial.size == 2):
            return found
        if polynomial.top.total_degree() > 1:
            number, factors = polynomial.factored()
            if len(factors) > 1 or factors[0][1] > 1:
                found &= self._of_product(number, factors)
                if found != ANY:
                    return found
        return found & self._eliminate(polynomial, max(polynomial.atoms, key=self._age))

    def _age(self, atom: Atom) -> tuple[int, int]:
        """An atom's bounds hold only symbols that are older than its newest one."""
        newest = max((self.algebra.symbol(symbol).index for symbol in atom.symbols), default=-1)
        return newest, atom.index

    def _of_product(self, number: fmpq, factors: Iterable[tuple[Ratio, int]]) -> Signs:
        signs = _of_number(number)
        for factor, power in factors:
            signs = _times(signs, _power(self.signs(factor), power))
        return signs

    def _eliminate(self, polynomial: Ratio, atom: Atom) -> Signs:
        coefficients = polynomial.coefficients(atom) or []
        bounds = self.bounds(atom)
        if bounds.low is None and bounds.high is None:
            zero = self.algebra.zero
            found = self._on_range(coefficients, Bounds(zero, None, (True, False)))
            if found != ANY:
                found |= self._on_range(coefficients, Bounds(None, zero))
        else:
            found = self._on_range(coefficients, bounds)
            if found == ANY and atom.head and bounds.low is not None and bounds.high is not None:
                # One end may settle it where the other end's own sign is too hard.
                found = self._on_range(coefficients, replace(bounds, high=None))
                found &= self._on_range(coefficients, replace(bounds, low=None))
        if len(found) > 1 and len(coefficients) == 3:
            c, b, a = coefficients
            depth = self.signs(4 * a * c - b * b)
            if depth <= NONNEGATIVE and len(opening := self.signs(a)) == 1 and opening != ZERO:
                found &= _times(depth, opening) | opening
        return found

    def _on_range(self, coefficients: list[Ratio], bounds: Bounds) -> Signs:
        low, high, degree = bounds.low, bounds.high, len(coefficients) - 1
        start, closed = (low, bounds.closed[0]) if low is not None else (high, bounds.closed[1])
        assert start is not None
        stride = -1 if low is None else 1 if high is None else high - low
        mapped = [c * stride**k for k, c in enumerate(shifted(coefficients, start))]
        ends = [0] if closed else []
        if low is not None and high is not None:
            # Bernstein's coefficients: the first and last are the values at the ends.
            mapped = [
                self.algebra.total(comb(degree - j, k - j) * mapped[j] for j in range(k + 1))
                for k in range(degree + 1)
            ]
            ends += [degree] if bounds.closed[1] else []
        inside = _sum(map(self.signs, mapped))
        return inside if inside == ANY else inside.union(*(self.signs(mapped[k]) for k in ends))

    def bounds(self, atom: Atom) -> Bounds:
        if atom.bounds is None:
            atom.bounds = Bounds()
            rule = _RULES.get(atom.head)
            atom.bounds = self._of_constant(atom) or (
                rule(self, atom) if rule else self._assumed(self.algebra.express(atom.value))
            )
            if atom.head in (sp.log, sp.exp, Phi) and atom.symbols and not atom.base:
                atom.bounds = self._at_ends(atom, atom.bounds)
        return atom.bounds

    def _at_ends(self, atom: Atom, known: Bounds) -> Bounds:
        """An increasing function of a line lies between its values at the line's ends."""
        algebra = self.algebra
        variable = algebra.atoms[self._age(atom)[0]]
        own = variable.bounds or Bounds()
        usual = all(end is None or end.integer in (0, 1) for end in (own.low, own.high))
        if usual and (atom.head is not sp.log or len(atom.symbols) == 1):
            return known
        line = atom.args[0].polynomial_in(variable) or []
        direction = algebra.sign(line[1]) if len(line) == 2 else None
        if not direction:
            return known
        ends, closed = [known.low, known.high], list(known.closed)
        for k, (end, reached) in enumerate(
            [*zip((own.low, own.high), own.closed, strict=True)][::direction]
        ):
            if end is not None and (
                atom.head is not sp.log or algebra.sign(line[0] + line[1] * end) == 1
            ):
                ends[k], closed[k] = algebra.substitute(atom.value, {variable.expr: end}), reached
        return Bounds(ends[0], ends[1], (closed[0], closed[1]))

    def _of_constant(self, atom: Atom) -> Bounds | None:
        if atom.symbols:
            return None
        expr = self.algebra.express(atom.value)
        value = sp.nan if expr.has(*_NAMED_INTEGRALS) else expr.evalf(30)
        if not (value.is_Float and value._prec > 90 and 1e-200 < abs(value) < 1e200):
            return None
        middle = fmpq(*float(value).as_integer_ratio())
        slack = abs(middle) / 2**50
        return self._between(middle - slack, middle + slack)

    def _assumed(self, expr: sp.Expr) -> Bounds:
        if isinstance(expr, _NAMED_INTEGRALS):
            return self._between(None, None)
        return self._signed(
            POSITIVE if expr.is_positive else NONNEGATIVE if expr.is_nonnegative else ANY
        )

    def _between(self, low: Any, high: Any, closed: bool = False) -> Bounds:
        ends = (None if end is None else self.algebra.coerce(end) for end in (low, high))
        return Bounds(next(ends), next(ends), (closed, closed))

    def _signed(self, signs: Signs, below: Any = None, above: Any = None, pivot: Any = 0) -> Bounds:
        """The range of an increasing function from `below` to `above` that is `pivot` at zero."""
        low = below if -1 in signs else pivot
        high = above if 1 in signs else pivot
        ends = self._between(low, high)
        return Bounds(
            ends.low, ends.high, (0 in signs and low is pivot, 0 in signs and high is pivot)
        )

    def _exp(self, atom: Atom) -> Bounds:
        found = self._signed(self.signs(atom.args[0]), 0, None, 1)
        base = atom.base
        vanishes = base is not None and base.head is sp.log and 0 in self.signs(base.args[0])
        return Bounds(found.low, found.high, (found.closed[0] or vanishes, found.closed[1]))

    def _wave(self, atom: Atom) -> Bounds:
        pi = self.algebra.convert(sp.pi)
        phase = atom.args[0] + (pi / 2 if atom.head is sp.cos else 0)
        for turn in (0, -1, 1):
            inside = self.signs(phase - turn * pi) | self.signs((turn + 1) * pi - phase)
            if inside <= NONNEGATIVE:
                found = self._between(*((-1, 0) if turn else (0, 1)))
                closed = (0 in inside, True)
                return Bounds(found.low, found.high, closed[::-1] if turn else closed)
        return self._between(-1, 1, closed=True)

    def _polygamma(self, atom: Atom) -> Bounds:
        order = atom.args[0].integer
        known = order and self.signs(atom.args[1]) == POSITIVE
        return self._signed(frozenset(((-1) ** (order + 1),)) if order and known else ANY)

    def _positive_with_arguments(self, atom: Atom) -> Bounds:
        order, argument = map(self.signs, atom.args)
        if atom.head is sp.besseli and atom.args[0].integer == 0:
            return self._between(1, None, closed=True)
        any_order = atom.head in (sp.besselk, sp.uppergamma, sp.expint)
        known = argument <= NONNEGATIVE and (any_order or order <= NONNEGATIVE)
        return self._signed(argument | POSITIVE if known else ANY)


def shifted(coefficients: list[Ratio], by: Ratio) -> list[Ratio]:
    """The coefficients of p(t + by)."""
    result = list(coefficients)
    for done in range(len(result) - 1 if by else 0):
        for k in range(len(result) - 2, done - 1, -1):
            result[k] = result[k] + by * result[k + 1]
    return result


_RULES: dict[Any, Callable[[SignProver, Atom], Bounds]] = {
    sp.exp: SignProver._exp,
    sp.log: lambda prover, atom: prover._signed(prover.signs(atom.args[0] - 1)),
    sp.Abs: lambda prover, atom: prover._signed(_power(prover.signs(atom.args[0]), 2)),
    sp.sin: SignProver._wave,
    sp.cos: SignProver._wave,
    sp.atan: lambda prover, atom: prover._signed(prover.signs(atom.args[0])),
    sp.erf: lambda prover, atom: prover._signed(prover.signs(atom.args[0]), -1, 1),
    sp.erfc: lambda prover, atom: prover._signed(prover.signs(-atom.args[0]), 0, 2, 1),
    Phi: lambda prover, atom: prover._signed(prover.signs(atom.args[0]), 0, 1, fmpq(1, 2)),
    sp.zeta: lambda prover, atom: prover._between(
        1 if prover.signs(atom.args[0] - 1) == POSITIVE and len(atom.args) == 1 else None, None
    ),
    sp.loggamma: lambda prover, atom: Bounds(),
    sp.polygamma: SignProver._polygamma,
    **dict.fromkeys(
        (sp.besseli, sp.besselk, sp.lowergamma, sp.uppergamma, sp.expint),
        SignProver._positive_with_arguments,
    ),
}
