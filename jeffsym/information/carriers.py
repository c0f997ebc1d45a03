"""Search for an omitted term, free of the parameters, that normalizes a log-likelihood."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product

import numpy as np
import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import log
from jeffsym.calculus.algebra.ratio import Bounds
from jeffsym.calculus.algebra.special import loggamma
from jeffsym.calculus.integration.iterated import Method, integrate_out
from jeffsym.information.blocks import Block, Blocks, Part
from jeffsym.information.masses import central_pair, log_mass, log_mass_at
from jeffsym.timing import checkpoint

Carrier = tuple[sp.Expr, ...]
"""The logarithm of a factor for each block."""

_MOST_JOINT, _MOST_COMBINATIONS = 16, 20_000
_POLYNOMIAL_TERMS = 5


def carriers(model: Blocks) -> Iterator[Carrier]:
    """Candidates that passed a quick test, likeliest first."""
    if any(model.algebra.region[x].discrete for part in model.parts for x in part.symbols):
        yield from _from_masters(model)
        yield from _with_free_exponents(model)
    else:
        yield from _with_free_exponents(model)
        yield from _from_masters(model)
    if len(model.parts) == 1 == len(model.parts[0].symbols):
        yield from _polynomial(model)


def _usual_factors(part: Part, x: sp.Symbol) -> list[sp.Expr]:
    """The factors that the master integrals and sums on such a domain carry, as logarithms."""
    algebra = part.weight.algebra
    domain = algebra.region[x]
    low, high, zero = domain.low, domain.high, sp.S.Zero
    if domain.values or (domain.integer and low == -sp.oo):
        return [zero]
    if domain.integer:
        counts = [
            -sp.loggamma(x - start + 1)
            for start in dict.fromkeys((zero if low.is_nonnegative else low, low))
        ]
        if high != sp.oo:
            ends = [(zero, counts[0]), (low, counts[-1])] if len(counts) > 1 else [(low, counts[0])]
            return [
                *(sp.loggamma(high - a + 1) + c - sp.loggamma(high - x + 1) for a, c in ends),
                zero,
            ]
        return [*counts, zero, *((-sp.log(x), sp.loggamma(x)) if low.is_positive else ())]
    factors = [zero]
    # An inner function's own derivative is what its substitution leaves behind.
    logs = [a for a in part.weight.atoms_in([x]) if a.head is sp.log and a.symbols == {x}]
    inner = [a.args[0] for a in logs] + [algebra.product((a.args[0], 1) for a in logs)]
    for slope in dict.fromkeys(algebra.diff(function, x) for function in inner):
        if slope.symbols and (sign := algebra.weak_sign(slope)):
            factors.append(sp.log(algebra.express(sign * slope)))
    if low == -sp.oo and high == sp.oo:
        return [*factors, -(x**2) / 2]
    distances = [d for d in (x - low, high - x) if d.is_finite]
    if low.is_nonnegative and low != 0:
        distances.append(x)
    halves = [sp.Rational(k, 2) for k in (-2, 2, -1, 4, 1, -3, -4, 3, 6)]
    factors += [k * sp.log(d) for k in halves for d in distances]
    if domain.bounded:
        factors += [k * sp.log((x - low) * (high - x)) for k in halves[:3]]
    return factors


def _from_masters(model: Blocks) -> Iterator[Carrier]:
    pair = central_pair(model.likelihood)
    gaps: list[dict[sp.Expr, float]] = []
    for part in model.parts:
        options = [_usual_factors(part, x) for x in part.symbols]
        joint = islice(product(*options), _MOST_JOINT if len(options) > 1 else None)
        gaps.append({})
        for factor in dict.fromkeys(sp.Add(*terms) for terms in joint):
            block = Block((part.times(factor),))
            if len(options) > 1 and (mass := log_mass(block, Method())) is None:
                continue
            block = Block(block.parts, mass) if len(options) > 1 else block
            first = log_mass_at(block, pair[0])
            gap = first - log_mass_at(block, pair[1]) if np.isfinite(first) else np.nan
            if len(model.parts) == 1 and abs(gap) < 1e-6:
                yield (factor,)
            elif np.isfinite(gap):
                gaps[-1][factor] = gap
    alike = zip(*gaps, strict=False)
    for carrier in (*alike, *islice(product(*gaps), _MOST_COMBINATIONS)):
        checkpoint()
        if abs(sum(gap[factor] for gap, factor in zip(gaps, carrier, strict=True))) < 1e-6:
            yield carrier


def _with_free_exponents(model: Blocks) -> Iterator[Carrier]:
    """x^(α-1), or Γ(x + α)/x! for a count, with each α solved from the closed mass."""
    algebra = model.algebra
    unknowns, factors, total = [], [], algebra.zero
    for part in model.parts:
        factors.append(algebra.zero)
        for x in part.symbols:
            domain, value = algebra.region[x], algebra.convert(x)
            if domain.low == 0 and domain.high == sp.oo:
                unknowns.append(algebra.variable(sp.Dummy(real=True), Bounds(algebra.zero)))
                alpha = unknowns[-1].value
                count = domain.integer and loggamma(value + alpha) - loggamma(value + 1)
                factors[-1] += count or (alpha - 1) * log(value)
        mass = integrate_out(
            part.weight + factors[-1], [[algebra.one]], part.symbols, Method(checked=False)
        )
        if mass is None or not mass[0].factor:
            return
        total += mass[0].scale + log(mass[0].factor)
    params = frozenset(model.likelihood.params)
    slopes = (algebra.reduced(algebra.diff(total, p)).numerator for p in model.likelihood.params)
    equations = [c for slope in slopes for c in slope.collect(slope.atoms_in(params)).values()]
    for unknown in unknowns:
        lines = (equation.polynomial_in(unknown) or [] for equation in equations)
        line = next((line for line in lines if len(line) == 2), None)
        solution = {unknown.expr: -line[0] / line[1] if line else algebra.one}
        try:
            equations = [algebra.substitute(equation, solution) for equation in equations]
            factors = [algebra.substitute(factor, solution) for factor in factors]
        except ZeroDivisionError:
            return
    if any(factors) and not any(equations):
        yield tuple(map(_written, factors))


def _written(factor: Ratio) -> sp.Expr:
    return factor.algebra.express_sum(factor)


def _polynomial(model: Blocks) -> Iterator[Carrier]:
    """A polynomial with nonnegative coefficients, fitted to the masses of the powers of x."""
    (part,), likelihood = model.parts, model.likelihood
    (x,) = part.symbols
    if not (likelihood.data[x].low.is_nonnegative if x in likelihood.data else False):
        return
    constants = likelihood.constants.opposite_points()[0]
    points = [
        p
        for seed in range(_POLYNOMIAL_TERMS)
        for p in likelihood.params.opposite_points(seed, constants)
    ]
    columns = []
    for degree in range(_POLYNOMIAL_TERMS):
        block = Block((part.times(degree * sp.log(x)),))
        columns.append(np.exp([log_mass_at(block, point) for point in points]))
        if not np.isfinite(columns[-1]).all():
            return
        fitted = np.linalg.lstsq(np.transpose(columns), np.ones(len(points)))[0]
        if np.abs(fitted @ columns - 1).max() < 1e-8:
            weights = [Fraction(c / fitted.max()).limit_denominator(1000) for c in fitted]
            if min(weights) >= 0:
                yield (sp.log(sp.Add(*(sp.Rational(c) * x**k for k, c in enumerate(weights)))),)
            return
