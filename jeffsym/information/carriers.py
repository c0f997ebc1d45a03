"""Search for an omitted term, free of the parameters, that normalizes a log-likelihood."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product, takewhile

import numpy as np
import sympy as sp

from jeffsym.calculus.algebra import Atom, Ratio
from jeffsym.calculus.algebra.elementary import exp, log, summands
from jeffsym.calculus.algebra.ratio import Bounds
from jeffsym.calculus.algebra.special import loggamma
from jeffsym.calculus.integration.iterated import Method, by_statistic, integrate_out, problem_in
from jeffsym.calculus.integration.problem import split_free
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.information.blocks import Block, Blocks, Part
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.masses import central_pair, log_mass_at, log_mass_of
from jeffsym.timing import checkpoint

Carrier = tuple[sp.Expr, ...]
"""The logarithm of a factor for each block."""

_MOST_JOINT, _MOST_COMBINATIONS = 16, 20_000
_POLYNOMIAL_TERMS = 6
_MOST_CHARTS = 5
_POWERS = tuple(sp.Rational(k, 2) for k in (-2, 2, -1, 4, 1, -3, -4, 3, 6, -5, -6))


def carriers(model: Blocks) -> Iterator[Carrier]:
    """Candidates that passed a quick test, likeliest first."""
    if any(model.algebra.region[x].discrete for part in model.parts for x in part.symbols):
        yield from _from_masters(model)
        yield from _with_unknowns(model)
    else:
        yield from _with_unknowns(model)
        yield from _from_masters(model)
    if len(model.parts) == 1 == len(model.parts[0].symbols):
        yield from _polynomials(model)


def _usual_factors(part: Part, x: sp.Symbol, params: Region) -> list[sp.Expr]:
    """The factors that the master integrals and sums on such a domain carry, as logarithms."""
    region = part.weight.algebra.region
    domain, zero = region[x], sp.S.Zero
    low, high = domain.low, domain.high
    if domain.values or (domain.integer and low == -sp.oo):
        return [zero]
    shapes = region.only(part.weight.symbols - set(part.symbols)).without(params).symbols
    if domain.integer:
        return _counting_factors(x, domain, shapes)
    charts = _charts(part, x)
    factors = [jacobian for _, jacobian in charts]
    distances = [d for d in (x - low, high - x) if d.is_finite]
    if low.is_nonnegative and low != 0:
        distances.append(x)
    powers = [*_POWERS, *(c - 1 for c in shapes)]
    factors += [k * sp.log(d) for k in powers for d in distances]
    if domain.bounded:
        factors += [k * sp.log((x - low) * (high - x)) for k in _POWERS[:3]]
    elif distances:
        factors += [
            decay + k * sp.log(distances[0]) for decay in (-x, -(x**2) / 2) for k in (0, -1)
        ]
    return factors + [jacobian - t**2 / 2 for t, jacobian in charts]


def _counting_factors(x: sp.Symbol, domain: Domain, shapes: Sequence[sp.Symbol]) -> list[sp.Expr]:
    low, high, zero = domain.low, domain.high, sp.S.Zero
    starts = dict.fromkeys((zero if low.is_nonnegative else low, low))
    counts = {start: -sp.loggamma(x - start + 1) for start in starts}
    if high != sp.oo:
        totals = {a: 0 if high.is_Number else sp.loggamma(high - a + 1) for a in starts}
        return [*(totals[a] + counts[a] - sp.loggamma(high - x + 1) for a in starts), zero]
    factors = [*counts.values(), zero]
    if low.is_positive:
        factors += [sp.loggamma(x), *(factor - sp.log(x) for factor in factors)]
    rising = (sp.loggamma(x + c) - sp.loggamma(c) for c in shapes if c.is_positive)
    return factors + [each + count for each in rising for count in counts.values()]


def _charts(part: Part, x: sp.Symbol) -> list[tuple[sp.Expr, sp.Expr]]:
    """Monotone functions t(x) in the weight, x first, with log |t′|, which they leave behind."""
    algebra, problem = part.weight.algebra, problem_in(x, part.weight)
    atoms = [a for a in problem.inner_atoms(part.weight) if a.symbols == {x}]
    logs = list(dict.fromkeys(a for a in atoms if a.head is sp.log))
    inner = [
        algebra.convert(x),
        *by_statistic(summands(part.weight), frozenset([x])),
        *(ratio for atom in atoms for ratio in (atom.value, *atom.args)),
        *([algebra.product((a.args[0], 1) for a in logs)] if logs else []),
        *([logs[0].value - logs[1].value] if len(logs) == 2 else []),
    ]
    charts: dict[sp.Expr, sp.Expr] = {}
    for function in dict.fromkeys(f for f in inner if f.symbols == {x}):
        slope = algebra.reduced(algebra.diff(function, x))
        if len(charts) < _MOST_CHARTS and (sign := algebra.weak_sign(slope)):
            jacobian = split_free(log(sign * slope), [x])[1]
            charts.setdefault(algebra.express_sum(jacobian), algebra.express(function))
    return [(function, jacobian) for jacobian, function in charts.items()]


def _from_masters(model: Blocks) -> Iterator[Carrier]:
    pair = central_pair(model.likelihood)
    gaps: list[dict[sp.Expr, float]] = []
    for part in model.parts:
        options = [_usual_factors(part, x, model.likelihood.params) for x in part.symbols]
        joint = islice(product(*options), _MOST_JOINT if len(options) > 1 else None)
        gaps.append({})
        for factor in dict.fromkeys(sp.Add(*terms) for terms in joint):
            block = Block((part.times(factor),))
            if len(options) > 1 and (mass := log_mass_of(block, Method())) is None:
                continue
            block = Block(block.parts, mass) if len(options) > 1 else block
            first = log_mass_at(block, pair[0], patient=False)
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


def _power(domain: Domain, x: Ratio, alpha: Ratio) -> Ratio | None:
    """x^(α-1), or Γ(x + α)/x! for a count."""
    if domain.low != 0 or domain.high != sp.oo:
        return None
    return loggamma(x + alpha) - loggamma(x + 1) if domain.integer else (alpha - 1) * log(x)


def _decay(domain: Domain, x: Ratio, beta: Ratio) -> Ratio | None:
    """exp(-βx), exp(-βx²) on the whole line, or β^x/x! for a count."""
    if domain.high != sp.oo or (domain.integer and domain.low != 0):
        return None
    if domain.integer:
        return x * log(beta) - loggamma(x + 1)
    return -beta * (x * x if domain.low == -sp.oo else x)


def _with_unknowns(model: Blocks) -> Iterator[Carrier]:
    """Factors with a positive unknown for each variable, solved from the closed mass."""
    algebra = model.algebra
    for form in (_power, _decay):
        unknowns, factors = [], []
        for part in model.parts:
            own = [
                algebra.variable(sp.Dummy(real=True), Bounds(algebra.zero)) for _ in part.symbols
            ]
            pairs = zip(part.symbols, own, strict=True)
            terms = (form(algebra.region[x], algebra.convert(x), c.value) for x, c in pairs)
            factors.append(algebra.total(filter(None, terms)))
            unknowns += own
        try:
            solved = _solved(model, factors, unknowns) if any(factors) else None
        except ZeroDivisionError:
            continue
        if solved and any(solved):
            yield tuple(map(algebra.express_sum, solved))


def _solved(model: Blocks, factors: list[Ratio], unknowns: list[Atom]) -> list[Ratio] | None:
    algebra, params = model.algebra, model.likelihood.params
    total = algebra.zero
    for part, factor in zip(model.parts, factors, strict=True):
        mass = integrate_out(
            part.weight + factor, [[algebra.one]], part.symbols, Method(checked=False)
        )
        if mass is None or not mass[0].factor:
            return None
        total += mass[0].scale + log(mass[0].factor)
    slopes = (algebra.reduced(algebra.diff(total, p)).numerator for p in params)
    equations = [c for slope in slopes for c in slope.collect(slope.atoms_in(params)).values()]
    for unknown in unknowns:
        roots = (_root(equation, unknown) for equation in equations)
        solution = {unknown.expr: next((root for root in roots if root is not None), algebra.one)}
        equations = [algebra.substitute(equation, solution) for equation in equations]
        factors = [algebra.substitute(factor, solution) for factor in factors]
    return None if any(equations) else factors


def _root(equation: Ratio, unknown: Atom) -> Ratio | None:
    """Of an equation with a factor that is linear in the unknown, or in its logarithm."""
    for factor, _ in equation.factored()[1] if equation else ():
        atoms = factor.atoms_in(unknown.symbols)
        line = factor.coefficients(atoms[0]) or [] if len(atoms) == 1 else []
        if len(line) == 2 and atoms[0] is unknown and line[0]:
            return -line[0] / line[1]
        if len(line) == 2 and atoms[0].value == log(unknown.value):
            return exp(-line[0] / line[1])
    return None


def _polynomials(model: Blocks) -> Iterator[Carrier]:
    (part,) = model.parts
    (x,) = part.symbols
    discrete = model.algebra.region[x].discrete
    for t, jacobian in [(x, sp.S.Zero)] if discrete else _charts(part, x):
        if is_nonnegative(t, model.algebra.region):
            fitted = _polynomial(model.likelihood, part.times(jacobian), t)
            yield from [] if fitted is None else [(jacobian + sp.log(fitted),)]


def _polynomial(likelihood: Likelihood, part: Part, t: sp.Expr) -> sp.Expr | None:
    """A polynomial with nonnegative coefficients, fitted to the masses of the powers of t."""
    constants = likelihood.constants.opposite_points()[0]
    pairs = (likelihood.params.opposite_points(k, constants) for k in range(_POLYNOMIAL_TERMS))
    points, columns = [point for pair in pairs for point in pair], []
    for degree in range(_POLYNOMIAL_TERMS):
        block = Block((part.times(degree * sp.log(t)),))
        logs = list(
            takewhile(
                lambda log: abs(log) < 700,
                (log_mass_at(block, point, patient=False) for point in points),
            )
        )
        if len(logs) < len(points):
            return None
        columns.append(np.exp(logs))
        fitted = np.linalg.lstsq(np.transpose(columns), np.ones(len(points)))[0]
        if np.abs(fitted @ columns - 1).max() < 1e-8:
            weights = [Fraction(c / fitted.max()).limit_denominator(1000) for c in fitted]
            terms = (sp.Rational(c) * t**k for k, c in enumerate(weights))
            return sp.Add(*terms) if min(weights) >= 0 else None
    return None
