"""Master integrals with a rational factor, which go by partial fractions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import factorial

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import exp, log, power
from jeffsym.calculus.algebra.ratio import Bounds
from jeffsym.calculus.algebra.special import gamma, normal_cdf, polylog, uppergamma
from jeffsym.calculus.integration import facts
from jeffsym.calculus.integration.masters import HALF, bessel_k, gamma_integral, power_law
from jeffsym.calculus.integration.problem import Note, Value, added
from jeffsym.calculus.integration.terms import Term


def _partial_fractions(
    term: Term, ratio: Ratio
) -> tuple[Ratio, list[tuple[Ratio, int, Ratio]]] | None:
    """What remains without poles but at 0, and (root, order, coefficient) for the other poles."""
    x, algebra = term.problem.x, term.algebra
    poles = []
    for factor, order in ratio.denominator.factored()[1]:
        line = factor.polynomial_in(x)
        if line is None or len(line) > 2:
            return None
        if len(line) == 2 and line[0]:
            root = -line[0] / line[1]
            for m in range(order, 0, -1):
                coefficient = (ratio * (x.value - root) ** m).at({x: root})
                ratio -= coefficient / (x.value - root) ** m
                poles.append((root, m, coefficient))
    return algebra.reduced(ratio), poles


def rational(term: Term) -> Value | None:
    """A rational function on a bounded range, with real poles outside it: partial fractions."""
    problem, algebra = term.problem, term.algebra
    low, high = problem.low, problem.high
    if term.others or term.weight or low is None or high is None:
        return None
    found = _partial_fractions(term, term.rational)
    powers = found and term.laurent(found[0])
    if found is None or powers is None:
        return None
    total, conditions = algebra.zero, []
    for root, order, c in [*found[1], *((algebra.zero, -k, c) for k, c in powers.items())]:
        left, right = low - root, high - root
        conditions += [left * right] if order > 0 else []
        if order == 1:
            if 1 not in algebra.signs(left * right):
                return None
            total += c * log(right / left)
        else:
            total += c * (right ** (1 - order) - left ** (1 - order)) / (1 - order)
    return Value(total, algebra.zero, tuple(conditions), (facts.partial_fractions,))


def arctangent(term: Term) -> Value | None:
    """P(x) / (x² + c)ᵏ for c > 0, on any range where it converges, by lowering k."""
    problem, algebra, x = term.problem, term.algebra, term.problem.x
    below = [] if term.others or term.weight else term.rational.denominator.factored()[1]
    below = [(factor, order) for factor, order in below if factor.atoms_in(x.symbols)]
    parabola = below[0][0].polynomial_in(x) or [] if len(below) == 1 else []
    if len(parabola) != 3 or parabola[1] or algebra.sign(c := parabola[0] / parabola[2]) != 1:
        return None
    square, order, root = x.value**2 + c, below[0][1], power(c, HALF)
    rest = (term.rational * square**order).polynomial_in(x)
    if rest is None or len(rest) >= 2 * order:
        return None
    primitive = carried = algebra.zero
    for k in range(order, 0, -1):
        rest += [algebra.zero] * 2
        for degree in reversed(range(2, len(rest))):
            rest[degree - 2] -= c * rest[degree]
        even, odd, rest = rest[0] + carried, rest[1], rest[2:]
        if k > 1:
            primitive += (even * x.value / c - odd) / (2 * (k - 1) * square ** (k - 1))
            carried = even * (2 * k - 3) / (2 * (k - 1) * c)

    def at(end: Ratio | None, side: int) -> Ratio:
        angle = sp.atan(side * sp.oo if end is None else algebra.express(end / root))
        return even * algebra.convert(angle) / root + (0 if end is None else primitive.at({x: end}))

    total = at(problem.high, 1) - at(problem.low, -1)
    return Value(total, algebra.zero, notes=(facts.partial_fractions,))


def _by_poles(
    term: Term,
    simple: Callable[[Ratio], Ratio],
    remainder: Callable[[Term], Value | None],
    fact: Note,
    beyond_one: bool = False,
) -> Value | None:
    """`simple(c)` is the integral with 1/(x + c) for the rational factor, where c > 0 or c < -1.

    A higher pole is a derivative in c. What has no pole but at 0 goes to another master.
    """
    algebra, found = term.algebra, _partial_fractions(term, term.rational)
    if not found or not found[1]:
        return None
    if any(algebra.sign(root - 1 if beyond_one else -root) != 1 for root, _, _ in found[1]):
        return None
    bounds = Bounds(None, -algebra.one) if beyond_one else Bounds(algebra.zero)
    c = algebra.variable(sp.Dummy(real=True), bounds)
    derivatives = [simple(c.value)]
    for m in range(1, max(order for _, order, _ in found[1])):
        derivatives.append(-algebra.diff(derivatives[-1], c.expr) / m)
    total = algebra.total(
        coefficient * algebra.substitute(derivatives[order - 1], {c.expr: -root})
        for root, order, coefficient in found[1]
    )
    value = Value(total, algebra.zero, notes=(fact,))
    if not found[0]:
        return value
    rest = remainder(replace(term, rational=found[0]))
    return rest and added([value, rest])


def stieltjes(term: Term) -> Value | None:
    """R(x) x^(a-1) exp(-rx) on (0, ∞), and for half-whole a with exp(-s/x) too."""
    problem, algebra = term.problem, term.algebra
    x, exponent = problem.x.value, term.laurent(term.exponent) or {}
    given = term.power_of(x).number
    if given is None or term.log_powers(x) != [0] or not problem.spans(0, None):
        return None
    if set(exponent) - {-1} != {1} or any(algebra.sign(c) != -1 for c in exponent.values()):
        return None
    whole = int(given.ceil())
    a, r, s = algebra.coerce(given - whole + 1), -exponent[1], -exponent.get(-1, algebra.zero)
    term = replace(term, rational=term.rational * x**whole, weight=term.weight - whole * log(x))

    def incomplete(c: Ratio) -> Ratio:
        return gamma(a) * power(c, a - 1) * exp(r * c) * uppergamma(1 - a, r * c)

    def normal_tail(c: Ratio) -> Ratio:
        tail = normal_cdf(-power(2 * r * c, HALF) - power(2 * s / c, HALF))
        return 2 * algebra.convert(sp.pi) * exp(r * c) * exp(s / c) * tail / power(c, HALF)

    if s:
        return _by_poles(term, normal_tail, bessel_k, facts.stieltjes_tail) if a == HALF else None
    return _by_poles(term, incomplete, gamma_integral, facts.stieltjes)


def polylogarithm(term: Term) -> Value | None:
    """R(x) logᵏx on (0, 1)."""
    logs = term.log_powers(term.problem.x.value)
    if logs is None or term.weight or not term.problem.spans(0, 1):
        return None
    (k,) = logs

    def simple(c: Ratio) -> Ratio:
        return (1 if k % 2 else -1) * factorial(k) * polylog(c.algebra.coerce(k + 1), -1 / c)

    attempt = partial(_by_poles, term, simple, power_law, facts.polylogarithm)
    return attempt() or attempt(beyond_one=True)


def mellin(term: Term) -> Value | None:
    """R(x) x^(a-1) on (0, ∞), for a number a and negative poles."""
    algebra, x = term.algebra, term.problem.x
    given = term.power_of(x.value).number
    if given is None or term.log_powers(x.value) != [0] or term.exponent:
        return None
    a, rational = given - given.ceil() + 1, term.rational * x.value ** int(given.ceil())
    decay = rational.bottom.degrees()[x.index] - rational.top.degrees()[x.index]
    if decay <= a or not term.problem.spans(0, None):
        return None

    def simple(c: Ratio) -> Ratio:
        # At a = 1 each pole diverges, but they decay so fast together that this cancels.
        reflection = (
            algebra.convert(sp.pi / sp.sin(sp.pi * sp.Rational(int(a.p), int(a.q)))) if a < 1 else 0
        )
        return reflection * power(c, a - 1) if reflection else -log(c)

    return _by_poles(
        replace(term, rational=rational), simple, lambda _: None, facts.partial_fractions
    )
