"""Closed forms for SymPy expressions over regions."""

from collections.abc import Iterable
from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.elementary import LARGEST_POWER
from jeffsym.calculus.algebra.ratio import TooLargeError
from jeffsym.calculus.integration.iterated import Method, integrate_out
from jeffsym.calculus.integration.problem import Note, Value, added, positive_part
from jeffsym.calculus.region import Region
from jeffsym.calculus.rows import Gram
from jeffsym.calculus.signs import is_nonnegative, sign
from jeffsym.steps import Step

_MOST_TERMS = 12


@dataclass(frozen=True)
class Integrated:
    """`value` is right, and the integral converges, wherever `condition` holds."""

    value: sp.Expr
    steps: tuple[Step, ...]
    condition: sp.Basic = sp.true


def integrate(expr: sp.Expr, over: Region, given: Region) -> Integrated | None:
    """The integral, or the sum over whole variables. None if no checked closed form is found."""
    try:
        value = _integral(Algebra(given + over), sp.S.One, expr, over)
        return _written(value) if value else None
    except (ZeroDivisionError, TooLargeError):
        return None


def expectation(g: sp.Expr, weight: sp.Expr, over: Region, given: Region) -> Integrated | None:
    """∫ g · weight / ∫ weight, in which gamma functions cancel."""
    algebra = Algebra(given + over)
    try:
        mass = _integral(algebra, sp.S.One, weight, over)
        total = mass and _integral(algebra, g, weight, over)
        if mass is None or total is None:
            return None
        conditions = tuple(dict.fromkeys(mass.conditions + total.conditions))
        mean = Value(total.factor / mass.factor, total.scale - mass.scale, conditions, total.notes)
        return _written(mean)
    except (ZeroDivisionError, TooLargeError):
        return None


def told(notes: Iterable[Note]) -> tuple[Step, ...]:
    return tuple(dict.fromkeys(note() for note in dict.fromkeys(notes)))


def _written(value: Value) -> Integrated:
    algebra = value.factor.algebra
    logarithm, rest = positive_part(algebra.reduced(value.factor))
    written = algebra.express(rest) * algebra.express_exp(value.scale + logarithm)
    condition = sp.And(*(algebra.express(c) > 0 for c in value.conditions))
    return Integrated(written, told(value.notes), condition)


def _integral(algebra: Algebra, g: sp.Expr, weight: sp.Expr, over: Region) -> Value | None:
    factors = [*sp.Mul.make_args(g), *sp.Mul.make_args(weight)]
    for factor in factors:
        if any(part.free_symbols & set(over) for part in factor.atoms(sp.Sum, sp.Integral, Gram)):
            return None
    logarithm, integrand = algebra.zero, algebra.one
    for factor in factors:
        if _belongs_in_weight(factor, algebra.region):
            logarithm += algebra.convert_log(factor)
        else:
            integrand *= algebra.convert(factor)
    values = []
    for gained, term in _by_exponential(integrand, over):
        found = _in_some_order(logarithm + gained, term, over)
        if found is None:
            return None
        values.append(found)
    return added(values)


def _belongs_in_weight(factor: sp.Expr, region: Region) -> bool:
    """A small whole power that may vanish does not: its logarithm would split the range."""
    exponent = factor.as_base_exp()[1]
    if factor.func is sp.exp or not exponent.is_integer:
        return True
    if factor.is_Add:
        return False
    small = exponent.is_Integer and 0 < exponent <= LARGEST_POWER
    return sign(factor, region) == 1 if small else is_nonnegative(factor, region)


def _by_exponential(integrand: Ratio, over: Region) -> list[tuple[Ratio, Ratio]]:
    """Terms with different exponentials need different substitutions, so each gets its own."""
    algebra = integrand.algebra
    atoms = [a for a in integrand.numerator.atoms_in(over) if a.head is sp.exp]
    parts = integrand.collect(atoms)
    if not 0 < len(parts) <= _MOST_TERMS:
        return [(algebra.zero, integrand)]
    return [(algebra.total(k * a.args[0] for a, k in m), rest) for m, rest in parts.items()]


def _in_some_order(weight: Ratio, integrand: Ratio, over: Region) -> Value | None:
    symbols = over.symbols
    orders = [symbols]
    if over.is_box and len(symbols) <= 4:
        orders += [symbols[k:] + symbols[:k] for k in range(1, len(symbols))]
    for order in orders:
        values = integrate_out(weight, [[integrand]], order, Method())
        if values is not None:
            return values[0]
    return None
