"""The master integrals. Each takes one term, and gives its value or None.

To add one, write such a function and list it in `search.MASTERS`.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from math import comb, factorial
from typing import Any

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import exp, log, power
from jeffsym.calculus.algebra.ratio import Bounds
from jeffsym.calculus.algebra.signs import shifted
from jeffsym.calculus.algebra.special import (
    bessel,
    gamma,
    lowergamma,
    normal_cdf,
    polygamma,
    uppergamma,
)
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.integration import facts
from jeffsym.calculus.integration.problem import Value, added, split_free
from jeffsym.calculus.integration.terms import Term

HALF = fmpq(1, 2)


def _polynomials(term: Term) -> tuple[list[Ratio], list[Ratio]] | None:
    """The coefficients of P and Q, if the term is P(x) exp(Q(x))."""
    if term.others or term.powers:
        return None
    x = term.problem.x
    factor, exponent = term.rational.polynomial_in(x), term.exponent.polynomial_in(x)
    return None if factor is None or exponent is None else (factor, exponent)


def gaussian(term: Term) -> Value | None:
    """P(x) exp(bx - ax²) on any range, by the recurrence of normal moments."""
    found, problem, algebra = _polynomials(term), term.problem, term.algebra
    if found is None or len(found[1]) != 3:
        return None
    factor, (_, slope, curvature) = found
    if 1 not in algebra.signs(-curvature):
        return None
    variance = -1 / (2 * curvature)
    mean = slope * variance
    ends = [
        (end - mean, side)
        for end, side in ((problem.low, 1), (problem.high, -1))
        if end is not None
    ]
    circle = 2 * algebra.convert(sp.pi) * variance
    # Over the mass on the whole line: the share of the range, and the density at its ends.
    tails = [normal_cdf(-side * gap / power(variance, HALF)) for gap, side in ends]
    heights = [exp(-(gap**2) / (2 * variance)) / power(circle, HALF) for gap, _ in ends]
    moments = [algebra.total(tails) + 1 - len(tails)]
    for k in range(len(factor) - 1):
        edge = (side * gap**k * h for (gap, side), h in zip(ends, heights, strict=True))
        moments.append(variance * (algebra.total(edge) + k * moments[k - 1]))
    total = algebra.total(c * m for c, m in zip(shifted(factor, mean), moments, strict=True))
    scale = (slope * mean + log(circle)) / 2
    return Value(total, scale, (-curvature,), (facts.gaussian,))


def gaussian_cdf(term: Term) -> Value | None:
    """P(x) exp(bx - ax²) Φ(c + dx) on the whole line. By parts, all but a constant is Gaussian."""
    algebra, x = term.algebra, term.problem.x
    found = _polynomials(replace(term, others={}))
    if [(atom.head, k) for atom, k in term.others.items()] != [(Phi, 1)] or found is None:
        return None
    (z,) = next(iter(term.others)).args
    line, (factor, exponent) = z.polynomial_in(x) or [], found
    if len(line) != 2 or len(exponent) != 3 or not term.problem.spans(None, None):
        return None
    # P = constant + Q′ + Q (b - 2ax), where the terms in Q are the derivative of Q exp(bx - ax²).
    slope, rest, q = exponent[1] + 2 * exponent[2] * x.value, term.rational, algebra.zero
    for degree in range(len(factor) - 1, 0, -1):
        lead = [*(rest.coefficients(x) or []), *[algebra.zero] * degree][degree]
        part = lead * x.value ** (degree - 1) / (2 * exponent[2])
        q, rest = q + part, rest - algebra.partial(part, x) - part * slope
    variance = -1 / (2 * exponent[2])
    spread = power(1 + line[1] ** 2 * variance, HALF)
    share = normal_cdf((line[0] + line[1] * exponent[1] * variance) / spread)
    free, narrower = split_free(term.weight - z**2 / 2, x.symbols)
    mass = gaussian(Term(term.problem, rest * share, {}, term.weight))
    edge = gaussian(Term(term.problem, -q * line[1], {}, narrower))
    if mass is None or edge is None:
        return None
    return added([mass, edge.scaled(free - log(2 * algebra.convert(sp.pi)) / 2, facts.by_parts)])


def exponential(term: Term) -> Value | None:
    """P(x) exp(bx) on any range, by parts."""
    found, problem, algebra = _polynomials(term), term.problem, term.algebra
    if found is None or len(found[1]) != 2 or problem.spans(None, None):
        return None
    factor, slope = term.rational, found[1][1]
    primitive = algebra.zero
    for k in range(len(found[0])):
        primitive += (-1) ** k * factor / slope ** (k + 1)
        factor = algebra.partial(factor, problem.x)
    ends = [(end, side) for end, side in ((problem.low, -1), (problem.high, 1)) if end is not None]
    scale = slope * ends[0][0]
    total = algebra.total(
        s * primitive.at({problem.x: e}) * exp(slope * e - scale) for e, s in ends
    )
    condition = slope**2 if len(ends) == 2 else ends[0][1] * slope
    return Value(total, scale, (condition,), (facts.by_parts,))


def _log_moment(cumulant: Callable[[int, int], Ratio], j: int, k: int) -> Any:
    """∂ₐʲ ∂_bᵏ F / F, from the derivatives of log F."""

    @cache
    def moment(j: int, k: int) -> Any:
        if j:
            pairs = ((r, s) for r in range(j) for s in range(k + 1))
            return sum(
                comb(j - 1, r) * comb(k, s) * cumulant(r + 1, s) * moment(j - 1 - r, k - s)
                for r, s in pairs
            )
        terms = (comb(k - 1, s) * cumulant(0, s + 1) * moment(0, k - 1 - s) for s in range(k))
        return sum(terms) if k else 1

    return moment(j, k)


def _psi(order: int, z: Ratio) -> Ratio:
    return polygamma(z.algebra.coerce(order), z)


def _in_powers_of_x(term: Term) -> tuple[dict[int, Ratio], dict[int, Ratio], int] | None:
    """For Σ c x^(a+j) logᵏx exp(Laurent polynomial) on x > 0: the c, that polynomial and k."""
    low, logs = term.problem.low, term.log_powers(term.problem.x.value)
    if logs is None or low is None or term.algebra.weak_sign(low) != 1:
        return None
    factor, exponent = term.laurent(term.rational), term.laurent(term.exponent)
    return None if factor is None or exponent is None else (factor, exponent, logs[0])


def gamma_integral(term: Term) -> Value | None:
    """x^(a-1) logᵏx exp(-rx). Each logarithm is a derivative in a; a part of (0, ∞) takes none."""
    found, problem, algebra = _in_powers_of_x(term), term.problem, term.algebra
    if found is None or set(found[1]) != {1}:
        return None
    factor, rate, logs = found[0], -found[1][1], found[2]
    whole, low, high = problem.spans(0, None), problem.low or algebra.zero, problem.high
    if (logs and not whole) or 1 not in algebra.signs(rate):
        return None
    shape, log_rate = term.power_of(problem.x.value) + 1, log(rate)

    def cumulant(a: Ratio, j: int, _: int) -> Ratio:
        return _psi(j - 1, a) - (log_rate if j == 1 else 0)

    def integral(a: Ratio) -> Ratio:
        if whole:
            return gamma(a) * algebra.coerce(_log_moment(partial(cumulant, a), logs, 0))
        if not low and high is not None:
            return lowergamma(a, rate * high)
        return uppergamma(a, rate * low) - (0 if high is None else uppergamma(a, rate * high))

    total = algebra.total(c * integral(shape + j) / rate**j for j, c in factor.items())
    conditions = (rate, low) if low else (rate, shape + min(factor))
    notes = (facts.gamma, facts.logarithms) if logs else (facts.gamma,)
    return Value(total, -shape * log_rate, conditions, notes)


def bessel_k(term: Term) -> Value | None:
    """x^(a-1) exp(-rx - s/x) on (0, ∞)."""
    found, algebra = _in_powers_of_x(term), term.algebra
    if found is None or set(found[1]) != {1, -1} or found[2] or not term.problem.spans(0, None):
        return None
    r, s = -found[1][1], -found[1][-1]
    if 1 not in algebra.signs(r) & algebra.signs(s):
        return None
    shape, center = term.power_of(term.problem.x.value) + 1, power(s / r, HALF)
    parts = (
        c * center**j * bessel(sp.besselk, shape + j, 2 * r * center) for j, c in found[0].items()
    )
    return Value(2 * algebra.total(parts), shape * log(center), (r, s), (facts.bessel_k,))


def power_law(term: Term) -> Value | None:
    """x^(a-1) logᵏx on any part of (0, ∞), by its antiderivative."""
    found, problem, algebra = _in_powers_of_x(term), term.problem, term.algebra
    if found is None or found[1] or problem.spans(0, None):
        return None
    factor, _, logs = found
    shape = term.power_of(problem.x.value) + 1

    def primitive(a: Ratio, end: Ratio) -> Ratio:
        if not a:
            return log(end) ** (logs + 1) / (logs + 1)
        signed = [fmpq((-1) ** m * factorial(logs), factorial(logs - m)) for m in range(logs + 1)]
        series = (c * log(end) ** (logs - m) / a ** (m + 1) for m, c in enumerate(signed))
        return power(end, a) * algebra.total(series)

    ends = [(end, side) for end, side in ((problem.low, -1), (problem.high, 1)) if end]
    parts = (c * side * primitive(shape + j, end) for j, c in factor.items() for end, side in ends)
    if len(ends) == 2:
        conditions = [(shape + j) ** 2 for j in factor if shape + j]
    else:
        conditions = [shape + min(factor) if problem.high is not None else -shape - max(factor)]
    conditions += [end for end, _ in ends]
    return Value(algebra.total(parts), algebra.zero, tuple(conditions), (facts.antiderivative,))


def beta_integral(term: Term) -> Value | None:
    """x^(a-1) (1-x)^(b-1) logʲx logᵏ(1-x) on (0, 1). The logarithms are derivatives in a and b."""
    problem, algebra = term.problem, term.algebra
    x = problem.x.value
    logs = term.log_powers(x, 1 - x)
    if logs is None or term.exponent or not problem.spans(0, 1):
        return None
    rest, orders = term.rational, []
    for base in (x, 1 - x):
        order = 0
        for side in (1, -1):
            while not divmod(rest.top if side > 0 else rest.bottom, base.top)[1]:
                rest, order = rest / base**side, order + side
        orders.append(order)
    factor = rest.polynomial_in(problem.x)
    if factor is None:
        return None
    a, b = term.power_of(x) + orders[0] + 1, term.power_of(1 - x) + orders[1] + 1
    j, k = logs
    # log x vanishes at 1, and log(1 - x) at 0, so each eases the condition at that end.
    conditions = (a + k, b + j)
    if any(1 not in algebra.signs(condition) for condition in conditions):
        return None
    total = algebra.total(c * _beta(a + m, b, j, k) for m, c in enumerate(factor) if c)
    notes = (facts.beta, facts.logarithms) if j or k else (facts.beta,)
    return Value(total, algebra.zero, conditions, notes)


def _is_pole(z: Ratio) -> bool:
    return z.integer is not None and z.integer <= 0


def _beta(a: Ratio, b: Ratio, j: int, k: int) -> Ratio:
    if _is_pole(a) and not j:
        return _beta(b, a, k, j)
    if _is_pole(b) and not k:
        return _beta_at_pole(a, -(b.integer or 0), j)

    def cumulant(r: int, s: int) -> Ratio:
        own = _psi(r - 1, a) if not s else _psi(s - 1, b) if not r else 0
        return own - _psi(r + s - 1, a + b)

    return gamma(a) * gamma(b) / gamma(a + b) * a.algebra.coerce(_log_moment(cumulant, j, k))


def _beta_at_pole(a: Ratio, n: int, logs: int) -> Ratio:
    """∂ₐ^logs B(a, -n). The pole's residue is a polynomial of degree n, which logs > n removes."""
    algebra = a.algebra
    z = algebra.variable(sp.Dummy(real=True), Bounds(algebra.zero))
    falling = algebra.product((z.value - m, 1) for m in range(1, n + 1))
    lowered = _psi(0, z.value) - algebra.total(1 / (z.value - m) for m in range(1, n + 1))
    finite_part = (
        falling * (_psi(0, algebra.coerce(n + 1)) - lowered) * fmpq((-1) ** n, factorial(n))
    )
    for _ in range(logs):
        finite_part = algebra.diff(finite_part, z.expr)
    return algebra.substitute(finite_part, {z.expr: a})


def circle(term: Term) -> Value | None:
    """sinʲx cosᵏx exp(κ cos x) over a whole turn. Each cosine is a derivative in κ."""
    problem, algebra = term.problem, term.algebra
    if problem.low is None or problem.high is None or term.powers:
        return None
    waves = {
        a.head: k
        for a, k in term.others.items()
        if a.head in (sp.sin, sp.cos) and a.args[0] == problem.x.value
    }
    if len(waves) < len(term.others) or term.rational.atoms_in(problem.x.symbols):
        return None
    turn = problem.high - problem.low
    if turn != 2 * algebra.convert(sp.pi):
        return None
    strength = term.exponent / algebra.apply(sp.cos, problem.x.value).value
    if strength.atoms_in(problem.x.symbols):
        return None
    pairs, odd = divmod(waves.get(sp.sin, 0), 2)

    def moment(n: int) -> Ratio:
        # cosⁿ in multiple angles, whose means are Bessel functions.
        orders = (
            comb(n, m) * bessel(sp.besseli, algebra.coerce(n - 2 * m), strength)
            for m in range(n + 1)
        )
        return algebra.total(orders) / (1 << n)

    parts = (
        (-1) ** m * comb(pairs, m) * moment(2 * m + waves.get(sp.cos, 0)) for m in range(pairs + 1)
    )
    total = algebra.zero if odd else turn * term.rational * algebra.total(parts)
    return Value(total, algebra.zero, notes=(facts.circle,))
