"""log, exp and Abs of ratios, split into canonical atoms."""

from collections.abc import Iterable

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra.ratio import Atom, Ratio

LARGEST_POWER = 32
"""A higher power is an atom of its own, so that (1 - p)^1000000 is never multiplied out."""

_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)
LOGARITHMS = (sp.log, sp.loggamma)


def log(ratio: Ratio) -> Ratio:
    """The logarithm of something that the caller knows to be positive."""
    return log_of_product([(ratio, 1)])


def log_of_product(powers: Iterable[tuple[Ratio, int]]) -> Ratio:
    """The logarithm of a positive product, as a sum over its irreducible factors."""
    factors: dict[Ratio, int] = {}
    number = fmpq(1)
    for ratio, outer in powers:
        algebra = ratio.algebra
        if not ratio:
            raise ZeroDivisionError
        content, parts = algebra.reduced(ratio).factored()
        number *= -1 if content < 0 and outer % 2 else 1
        for factor, power in [*_prime_powers(algebra.coerce(abs(content))), *parts]:
            factors[factor] = factors.get(factor, 0) + power * outer
    total, unsigned = algebra.zero, []
    for factor, power in factors.items():
        sign = algebra.weak_sign(factor) if power else 0
        if sign:
            number *= sign if power % 2 else 1
            total += power * _log_of_factor(sign * factor)
        elif power % 2:
            unsigned.append((factor, power))
        elif power:
            total += power * _log_of_factor(absolute(factor))
    if unsigned or number < 0:
        # The product is positive, so its factors of unknown sign are positive together.
        algebra.assumes_real = True
        if len(unsigned) == 1:
            return total + unsigned[0][1] * _log_of_factor(number * unsigned[0][0])
        return total + algebra.apply(sp.log, number * algebra.product(unsigned)).value
    return total


def _prime_powers(ratio: Ratio) -> list[tuple[Ratio, int]]:
    number, found = ratio.number, []
    assert number is not None
    for part, side in ((int(number.p), 1), (int(number.q), -1)):
        for prime in _SMALL_PRIMES if part > 1 else ():
            power = sp.multiplicity(prime, part) if part % prime == 0 else 0
            part //= prime**power
            found += [(prime, side * power)] if power else []
        found += [(part, side)] if part > 1 else []
    return [(ratio.algebra.coerce(base), power) for base, power in found]


def _log_of_factor(factor: Ratio) -> Ratio:
    atom = factor.atom
    if atom and atom.head is sp.exp:
        return atom.args[0]
    return factor.algebra.apply(sp.log, factor).value


def by_logarithm(exponent: Ratio) -> tuple[dict[Atom, Ratio], Ratio]:
    """Split into Σ coefficient · logarithm, and the rest."""
    below = exponent.denominator.atoms
    logs = [atom for atom in exponent.atoms if atom.head in LOGARITHMS and atom not in below]
    if not logs:
        return {}, exponent
    coefficients: dict[Atom, Ratio] = {}
    rest = exponent.algebra.zero
    for monomial, coefficient in exponent.collect(logs).items():
        if len(monomial) == 1 and monomial[0][1] == 1:
            coefficients[monomial[0][0]] = coefficient
        else:
            rest += coefficient * exponent.algebra.product(monomial)
    return coefficients, rest


def summands(logarithm: Ratio) -> list[Ratio]:
    """Terms that add up to `logarithm`, each with a bottom of its own."""
    coefficients, rest = by_logarithm(logarithm)
    return [*(coefficient * atom.value for atom, coefficient in coefficients.items()), rest]


def exp(exponent: Ratio) -> Ratio:
    """A product with one atom for each term of the exponent."""
    algebra = exponent.algebra
    coefficients, rest = by_logarithm(algebra.reduced(exponent))
    result = algebra.one
    for base, part in [*coefficients.items(), (None, rest)]:
        whole, remainder = divmod(part.top, part.bottom)
        for top, over in ((whole, algebra.one), (remainder, part.denominator)):
            for monomial, number in algebra.terms(algebra.lift(top)):
                unit = algebra.product(monomial) / over
                if base and base.head is sp.log and unit == 1:
                    result *= _rational_power(base, number)
                else:
                    result *= _exp_of_multiple(unit * base.value if base else unit, number, base)
    return result


def _rational_power(logarithm: Atom, number: fmpq) -> Ratio:
    algebra, (base,) = logarithm.value.algebra, logarithm.args
    if abs(number) > LARGEST_POWER or number.q > LARGEST_POWER:
        return _exp_of_multiple(logarithm.value, number, logarithm)
    whole, degree = int(number.floor()), int(number.q)
    if degree == 1:
        return base**whole
    root = algebra.apply(sp.exp, logarithm.value / degree)
    root.base = logarithm
    algebra.relations[root] = degree, base
    return base**whole * root.value ** int((number - whole).p)


def _exp_of_multiple(unit: Ratio, number: fmpq, base: Atom | None) -> Ratio:
    """exp(number · unit) as a power of one atom, which has the sign that was met first."""
    algebra = unit.algebra
    seen = algebra.exponentials.setdefault(unit.key, [])
    for step, atom in reversed(seen):
        power = number / step
        if power.q == 1 and abs(power) <= LARGEST_POWER:
            return algebra.product([(atom, int(power.p))])
    small = abs(number.p) <= LARGEST_POWER
    step = fmpq(1 if number > 0 else -1, number.q) if small else number
    atom = algebra.apply(sp.exp, unit * step)
    atom.base = base
    for coarser, old in seen:
        power = coarser / step
        if power.q == 1 and abs(power) <= LARGEST_POWER:
            algebra.relations[old] = 1, atom.value ** int(power.p)
    seen.append((step, atom))
    return atom.value ** int((number / step).p)


def power(base: Ratio, exponent: Ratio | fmpq) -> Ratio:
    """A power of something nonnegative."""
    algebra = base.algebra
    exponent = algebra.coerce(exponent)
    whole = exponent.integer
    if whole is not None and abs(whole) <= LARGEST_POWER:
        return base**whole
    if not base and algebra.sign(exponent) == 1:
        return base
    return exp(exponent * log(base))


def absolute(ratio: Ratio) -> Ratio:
    algebra = ratio.algebra
    if not ratio:
        return ratio
    number, factors = algebra.reduced(ratio).factored()
    result = algebra.coerce(abs(number))
    for factor, multiplicity in factors:
        sign = algebra.weak_sign(factor) if multiplicity % 2 else 1
        if sign:
            result *= (sign * factor) ** multiplicity
        else:
            atom = algebra.apply(sp.Abs, factor)
            algebra.relations[atom] = 2, factor**2
            result *= atom.value * factor ** (multiplicity - 1)
    return result
