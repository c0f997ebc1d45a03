"""Summaries in closed form. Each gives None when it finds none."""

from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.integration import expectation
from jeffsym.calculus.quadrature.landmarks import divisors, switches, zeros
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Entry
from jeffsym.calculus.signs import sign
from jeffsym.calculus.tidy import tidy
from jeffsym.densities.blocks import CLOSED_FORM_SHARE, Block
from jeffsym.densities.numbers import is_readable
from jeffsym.errors import OutOfTimeError
from jeffsym.timing import timed

_MOST_POWER = 200
"""A polynomial of a higher degree gives no probability that anyone would read."""


def closed_mean(block: Block, g: sp.Expr) -> sp.Expr | None:
    """An iterated integral. Unless g has one sign, it can have a value where the mean has none."""
    if block.is_tangled:
        return None
    short, values = block.abbreviated
    with suppress(OutOfTimeError), timed(CLOSED_FORM_SHARE):
        found = expectation(g, short.kernel, short.over, short.given)
        return found.value.xreplace(values) if found and found.condition == sp.true else None
    return None


def closed_probability(block: Block, condition: sp.Basic) -> sp.Expr | None:
    """For one continuous variable, where the condition's borders have formulas."""
    if len(block.over) != 1 or not _is_small(block.kernel):
        return None
    ((x, domain),) = block.over.items()
    stretches = None if domain.discrete else _stretches(condition, x, domain, block.given)
    total = None if stretches is None else block.closed_integral()
    if stretches is None or total is None:
        return None
    parts = [
        Block(block.kernel, Region({x: part}), block.given).closed_integral() for part in stretches
    ]
    if None in parts:
        return None
    value = tidy(sp.Add(*(part.value for part in parts if part)) / total.value, block.given)
    return value if value.free_symbols or is_readable(value) else None


def _is_small(kernel: sp.Expr) -> bool:
    exponents = (power.exp for power in kernel.atoms(sp.Pow))
    return not kernel.has(Entry) and not any(
        e.is_number and abs(e) > _MOST_POWER for e in exponents
    )


def _stretches(
    condition: sp.Basic, x: sp.Symbol, domain: Domain, given: Region
) -> list[Domain] | None:
    """The intervals on which the condition holds."""
    roots = [zeros(border, x) for border in switches(condition) + divisors(condition)]
    if None in roots:
        return None
    ends = [domain.low, domain.high]
    for cut in dict.fromkeys(cut for found in roots for cut in found or ()):
        sides = [-sp.sign(end) if end.is_infinite else sign(cut - end, given) for end in ends]
        if None in sides or cut.is_real is False:
            return None
        if sides[0] == 1 and sides[-1] == -1 and 0 not in sides:
            ends.insert(sides.index(-1), cut)
    parts = [Domain(low, high) for low, high in pairwise(ends)]
    truths = [condition.xreplace(Region({x: part}).test_points(1)[0]) for part in parts]
    if not all(truth.is_Atom for truth in truths):
        return None
    return [part for part, truth in zip(parts, truths, strict=True) if truth]


def simple_fraction(value: arb, scale: float) -> sp.Expr | None:
    """A guess at the exact value in a ball, which the caller must prove."""
    if not (value.is_finite() and value.rad() < 1e-7 * (scale + abs(value.mid()))):
        return None
    largest = min(
        10**6, int(0.03 / (float(value.rad()) + 1e-15 * abs(float(value.mid())) + 1e-300) ** 0.5)
    )
    guess = Fraction(float(value.mid())).limit_denominator(max(1, largest))
    exact = sp.Rational(guess.numerator, guess.denominator)
    return (
        exact
        if largest and abs(balls.enclose(exact, {}) - value.mid()) <= 4 * value.rad()
        else None
    )
