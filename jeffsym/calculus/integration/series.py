"""Sums: term by term when they are short, else by the exponential or the binomial series."""

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import by_logarithm, exp, log
from jeffsym.calculus.algebra.field import Substitution
from jeffsym.calculus.algebra.signs import shifted
from jeffsym.calculus.integration import facts
from jeffsym.calculus.integration.problem import Problem, Value, added
from jeffsym.calculus.integration.terms import Term

MOST_TERMS = 200
_LONGEST_OFFSET = 16


def term_by_term(problem: Problem, points: list[dict[sp.Symbol, Ratio]]) -> list[Value]:
    zero = problem.algebra.zero
    columns: list[list[Value]] = [[Value(zero, zero)] for _ in problem.integrands]
    for point in points:
        at = Substitution(problem.algebra, point)
        scale = at(problem.weight)
        for column, integrand in zip(columns, problem.integrands, strict=True):
            column.append(Value(at(integrand), scale, notes=(facts.finite_sum,)))
    return [added(column) for column in columns]


def grid(
    problems: Sequence[Problem], most: int = MOST_TERMS
) -> list[dict[sp.Symbol, Ratio]] | None:
    """All points of nested whole ranges, if they are few."""
    points: list[dict[sp.Symbol, Ratio]] = [{}]
    for problem in problems:
        low, high = problem.low, problem.high
        longer: list[dict[sp.Symbol, Ratio]] = []
        if not problem.discrete or low is None or high is None:
            return None
        for point in points:
            at = Substitution(problem.algebra, point)
            start, width = at(low), at(high - low).integer
            if width is None or len(longer) + width >= most:
                return None
            longer += [{**point, problem.symbol: start + k} for k in range(width + 1)]
        points = longer
    return points


def _term_ratio(problem: Problem, weight: Ratio) -> Ratio | None:
    """exp(weight) at x + 1 over that at x, if it is a rational function."""
    x, algebra = problem.x, problem.algebra
    ratio = algebra.one
    for atom, coefficient in by_logarithm(weight)[0].items():
        if problem.symbol not in atom.symbols:
            continue
        (z,), power = atom.args, coefficient.integer
        line = z.polynomial_in(x)
        if power is None or line is None or abs(power) > 4:
            return None
        weight -= coefficient * atom.value
        if atom.head is sp.log:
            ratio *= (z.at({x: x.value + 1}) / z) ** power
        elif len(line) == 2 and line[1].integer in (1, -1):
            ratio *= z**power if line[1] == 1 else (z - 1) ** -power
        else:
            return None
    line = weight.polynomial_in(x)
    return (
        ratio * exp(line[-1])
        if line and len(line) == 2
        else ratio
        if line and len(line) == 1
        else None
    )


def hypergeometric(term: Term) -> Value | None:
    """Σ P(x) t(x), where t(x + 1) / t(x) is z / (x + c) or z (x + a) / (x + c) with c whole."""
    problem, algebra, x = term.problem, term.algebra, term.problem.x
    factor, low = term.rational.polynomial_in(x), problem.low
    ratio = None if term.others else _term_ratio(problem, term.weight)
    if factor is None or ratio is None or low is None:
        return None
    if problem.high is not None and ratio != 1 and not ratio.atoms_in(x.symbols):
        return _between(term, ratio)
    # From here on x counts from the lower end.
    ratio = ratio.at({x: x.value + low})
    below = ratio.denominator.coefficients(x) or []
    offset = (below[0] / below[1]).integer if len(below) == 2 else 1
    if offset is None or not 1 <= offset <= _LONGEST_OFFSET:
        return None
    above = (ratio * (x.value + offset)).polynomial_in(x)
    if above is None or len(above) > 2:
        return None
    # The series is extended down to where its factorial starts, and those terms are taken off.
    offset -= 1
    above, factor = shifted(above, algebra.coerce(-offset)), shifted(factor, low - offset)
    start, z = above[0], above[1] if len(above) == 2 else algebra.zero
    if problem.high is not None and start + z * (problem.high - low + offset):
        return None
    values = [algebra.one]
    for k in range(offset):
        values.append(values[-1] * (start + z * k) / (k + 1))
    scale = algebra.substitute(term.weight, {problem.symbol: low})
    log_mass = start if start == z or not z else -start / z * log(1 - z)
    total, moment = algebra.zero, algebra.one
    for k, difference in enumerate(_differences(factor)):
        total += difference * moment
        moment *= (start + z * k) / ((1 - z) * (k + 1))
    head = algebra.total(
        value * shifted(factor, algebra.coerce(k))[0] for k, value in enumerate(values[:-1])
    )
    if head or start == z:
        # A geometric series is rational, whichever side of one z lies on.
        total, log_mass = (
            total * (1 / (1 - z) if start == z else exp(log_mass)) - head,
            algebra.zero,
        )
    conditions = (1 - z, 1 + z) if problem.high is None and z else ()
    fact = facts.binomial_series if z else facts.exponential_series
    return Value(total / values[-1], scale + log_mass, conditions, (fact,))


def _between(term: Term, z: Ratio) -> Value | None:
    """A finite geometric series is the difference of two tails, whether they converge or not."""
    problem, values = term.problem, []
    assert problem.high is not None
    for start, side in ((problem.low, 1), (problem.high + 1, -1)):
        x = problem.fresh(start, None)
        move = Substitution(term.algebra, {problem.symbol: x.value})
        rational, weight = side * move(term.rational), move(term.weight)
        if (tail := hypergeometric(Term(replace(problem, x=x), rational, {}, weight))) is None:
            return None
        values.append(tail)
    return replace(added(values), conditions=((1 - z) ** 2,))


def _differences(polynomial: list[Ratio]) -> list[Ratio]:
    """Newton's forward differences at 0: the coefficients of binomial(x, k)."""
    found, one = [], polynomial[0].algebra.one
    while polynomial:
        found.append(polynomial[0])
        pairs = zip(shifted(polynomial, one), polynomial, strict=True)
        polynomial = [later - earlier for later, earlier in pairs][:-1]
    return found
