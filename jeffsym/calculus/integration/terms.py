"""An integrand as a sum of products, which is the form that the master integrals read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Atom, Ratio
from jeffsym.calculus.algebra.elementary import LARGEST_POWER, by_logarithm
from jeffsym.calculus.integration.problem import Problem, split_free


@dataclass(frozen=True)
class Term:
    """rational(x) · Π atom^power over `others` · exp(weight)."""

    problem: Problem
    rational: Ratio
    others: dict[Atom, int]
    weight: Ratio

    @property
    def algebra(self) -> Algebra:
        return self.problem.algebra

    @cached_property
    def _split(self) -> tuple[dict[Ratio, Ratio], Ratio]:
        powers, rest = {}, self.weight
        symbols = self.problem.x.symbols
        for atom, coefficient in by_logarithm(self.weight)[0].items():
            if (
                atom.head is sp.log
                and atom.symbols >= symbols
                and not coefficient.atoms_in(symbols)
            ):
                powers[atom.args[0]] = coefficient
                rest -= coefficient * atom.value
        return powers, rest

    @property
    def powers(self) -> dict[Ratio, Ratio]:
        """The weight's factors base^exponent whose exponent is not a small whole number."""
        return self._split[0]

    @property
    def exponent(self) -> Ratio:
        """The rest of the weight."""
        return self._split[1]

    def log_powers(self, *bases: Ratio) -> list[int] | None:
        """The power of the logarithm of each base, if no other base or atom takes part."""
        found = {a.args[0]: power for a, power in self.others.items() if a.head is sp.log}
        if len(found) < len(self.others) or not {*found, *self.powers} <= set(bases):
            return None
        return [found.get(base, 0) for base in bases]

    def power_of(self, base: Ratio) -> Ratio:
        return self.powers.get(base, self.algebra.zero)

    def laurent(self, ratio: Ratio) -> dict[int, Ratio] | None:
        """The coefficient of each power of x, negative ones too."""
        x = self.problem.x
        order = int(ratio.bottom.degrees()[x.index])
        coefficients = (ratio * x.value**order).polynomial_in(x)
        if coefficients is None:
            return None
        return {k - order: value for k, value in enumerate(coefficients) if value}


def whole_powers(
    problem: Problem, weight: Ratio, wanted: Callable[[Ratio, int], bool] = lambda *_: True
) -> tuple[Ratio, Ratio]:
    """The wanted factors of exp(weight) with small whole exponents, and the remaining weight."""
    product = problem.algebra.one
    for atom, coefficient in by_logarithm(weight)[0].items():
        power = coefficient.integer
        if atom.head is not sp.log or not power or abs(power) > LARGEST_POWER:
            continue
        (base,) = atom.args
        if problem.symbol in atom.symbols and wanted(base, power):
            product *= base**power
            weight -= coefficient * atom.value
    return product, weight


def terms(problem: Problem, integrand: Ratio, weight: Ratio) -> list[Term] | None:
    """None if the bottom of the integrand is more than a polynomial in x times exponentials."""
    algebra, x = problem.algebra, problem.x
    integrand = algebra.reduced(integrand)
    atoms = [atom for atom in integrand.atoms_in(x.symbols) if atom is not x]
    below = integrand.denominator.collect(atoms)
    if len(below) > 1:
        return None
    ((under, bottom),) = below.items()

    def is_rational(base: Ratio, _: int) -> bool:
        return bool(gained) and not any(problem.inner_atoms(base))

    found = []
    for monomial, top in integrand.numerator.collect(atoms).items():
        powers = dict(monomial)
        for atom, power in under:
            powers[atom] = powers.get(atom, 0) - power
        others = {a: power for a, power in powers.items() if power and a.head is not sp.exp}
        if any(power < 0 for power in others.values()):
            return None
        gained = algebra.total(k * a.args[0] for a, k in powers.items() if a.head is sp.exp)
        factor, rest = whole_powers(problem, weight + gained, is_rational)
        if gained and split_free(rest, x.symbols)[0]:
            return None
        found.append(Term(problem, top / bottom * factor, others, rest))
    return found
