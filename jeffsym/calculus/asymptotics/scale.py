"""The scale on which growth is measured, as a variable t tends to infinity.

A monomial is exp(Σ c · key), where each key tends to infinity. A key is a smaller monomial, or a
whole number k that stands for the k-fold logarithm of t. So t^a (log t)^b exp(c t²) has the
keys 1, 2 and t². Two monomials are compared by the leading term of the logarithm of their ratio.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import sympy as sp

from jeffsym.calculus.cases import Case, Split, Unknown
from jeffsym.calculus.inequalities import product


class Monomial:
    def __init__(self, powers: Mapping["int | Monomial", sp.Expr]) -> None:
        present = ((key, power) for key, power in powers.items() if power is not sp.S.Zero)
        self.powers = tuple(sorted(present, key=lambda pair: _rank(pair[0])))
        self._hash = hash(self.powers)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Monomial) and self.powers == other.powers

    def __mul__(self, other: "Monomial") -> "Monomial":
        return _combined(self, other, 1)

    def __truediv__(self, other: "Monomial") -> "Monomial":
        return _combined(self, other, -1)

    def __pow__(self, exponent: sp.Expr | int) -> "Monomial":
        return Monomial({key: product(power, sp.S(exponent)) for key, power in self.powers})

    @cached_property
    def rank(self) -> tuple[Any, ...]:
        return tuple((_rank(key), sp.default_sort_key(power)) for key, power in self.powers)

    @cached_property
    def free_symbols(self) -> frozenset[sp.Symbol]:
        inner = (key.free_symbols for key, _ in self.powers if isinstance(key, Monomial))
        return frozenset().union(*inner, *(power.free_symbols for _, power in self.powers))

    def log(self) -> dict["Monomial", sp.Expr]:
        return {logarithm(k) if isinstance(k, int) else k: power for k, power in self.powers}

    @classmethod
    def exp(cls, terms: Mapping["Monomial", sp.Expr]) -> "Monomial":
        """The exponential of a sum of terms that each tend to infinity."""
        return cls({_as_key(monomial): power for monomial, power in terms.items()})

    def written(self, t: sp.Expr) -> sp.Expr:
        """This monomial as an expression, where t is one, such as x or 1/(1 - p)."""
        factors = []
        for key, power in self.powers:
            if isinstance(key, Monomial):
                factors.append(sp.exp(power * key.written(t)))
            elif key == 1 and t.is_Pow:
                factors.append(t.base ** (t.exp * power))
            else:
                base = t
                for _ in range(key - 1):
                    base = sp.log(base, evaluate=False)
                factors.append(base**power)
        return sp.Mul(*factors)


def _rank(key: int | Monomial) -> tuple[Any, ...]:
    """An order for storage that is the same on every run. It says nothing of size."""
    return (0, key) if isinstance(key, int) else (1, key.rank)


def _as_key(monomial: Monomial) -> int | Monomial:
    if len(monomial.powers) == 1:
        key, power = monomial.powers[0]
        if isinstance(key, int) and key > 1 and power == 1:
            return key - 1
    return monomial


@lru_cache(maxsize=16384)
def _combined(left: Monomial, right: Monomial, sign: int) -> Monomial:
    powers = dict(left.powers)
    for key, power in right.powers:
        powers[key] = powers.get(key, sp.S.Zero) + (power if sign > 0 else -power)
    return Monomial(powers)


@lru_cache(maxsize=16)
def logarithm(times: int) -> Monomial:
    """t for 0, log t for 1, log log t for 2, and so on."""
    return Monomial({times + 1: sp.S.One})


ONE = Monomial({})


class Scale:
    """Comparisons of monomials within one case."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self._known: dict[tuple[Monomial, Monomial], int | None] = {}

    def compare(self, left: Monomial, right: Monomial = ONE) -> int:
        """1, 0 or -1 as left/right tends to infinity, is 1, or tends to 0. It may split."""
        known = self.known(left, right)
        return self._growth(left / right) if known is None else known

    def known(self, left: Monomial, right: Monomial = ONE) -> int | None:
        """As `compare`, but None where that would split."""
        if (left, right) not in self._known:
            try:
                self._known[left, right] = self._growth(left / right)
            except (Split, Unknown):
                self._known[left, right] = None
        return self._known[left, right]

    def _growth(self, monomial: Monomial) -> int:
        if all(isinstance(key, int) for key, _ in monomial.powers):
            return next((s for _, power in monomial.powers if (s := self.case.sign(power))), 0)
        lead = self.leading(monomial.log())
        return 0 if lead is None else self.case.sign(lead[1])

    def maximal(self, monomials: Iterable[Monomial]) -> list[Monomial]:
        """Monomials among these such that each of the rest is known to be at most one of them."""
        top: list[Monomial] = []
        for monomial in monomials:
            if not self.within(monomial, top):
                top = [other for other in top if self.known(monomial, other) != 1] + [monomial]
        return top

    def within(self, monomial: Monomial, bounds: Iterable[Monomial]) -> bool:
        return any(self.known(monomial, bound) in (-1, 0) for bound in bounds)

    def largest(self, monomials: Iterable[Monomial]) -> Monomial:
        best, *others = self.maximal(monomials)
        for other in others:
            if self.compare(other, best) > 0:
                best = other
        return best

    def leading(
        self, terms: Mapping[Monomial, sp.Expr], above: Iterable[Monomial] = ()
    ) -> tuple[Monomial, sp.Expr, dict[Monomial, sp.Expr]] | None:
        """The largest nonzero term and the smaller terms, if it is larger than all of `above`."""
        rest = dict(terms)
        while rest:
            top = self.largest(rest)
            tied = [other for other in rest if other is top or self.compare(other, top) == 0]
            coefficient = sp.Add(*(rest.pop(other) for other in tied))
            if any(self.compare(top, bound) <= 0 for bound in above):
                break
            if not self.case.is_zero(coefficient):
                return top, coefficient, rest
        return None
