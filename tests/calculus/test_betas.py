from itertools import product

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

from jeffsym.calculus.betas import beta_distribution
from jeffsym.calculus.betas.rules import Rule, beta_rule, compressed
from jeffsym.calculus.quadrature.quantiles import Quantiles
from jeffsym.calculus.region import POSITIVE, UNIT, Domain, Region

SYMBOLS = a, b, c, d, e, f = sp.symbols("a:f", positive=True)


def on_cube(kernel, size):
    return beta_distribution(kernel, Region(dict.fromkeys(SYMBOLS[:size], UNIT)))


def legendre(size):
    nodes, weights = special.roots_legendre(size)
    return (nodes + 1) / 2, weights / 2


@pytest.mark.parametrize("shapes", [(0.5, 0.5), (1, 1), (0.3, 40), (3000, 7000)])
def test_a_rule_has_the_moments_of_its_law(shapes):
    rule = compressed(Rule(*beta_rule(*shapes, 40)), 6)
    for power in (1, 2, 11):
        wanted = np.exp(special.betaln(shapes[0] + power, shapes[1]) - special.betaln(*shapes))
        assert rule.weights @ rule.nodes**power == pytest.approx(wanted, rel=1e-9)


def test_a_sum_of_six_uniforms_has_irwin_and_halls_law():
    found, total = on_cube(sp.S.One, 6), sum(SYMBOLS)
    assert float(found.probability(total < 2, {})) == pytest.approx(58 / 720, rel=1e-8)
    quantile = Quantiles(found, total).at(sp.Rational(58, 720))
    assert float(quantile) == pytest.approx(2, rel=1e-7)
    between = found.probability(sp.And(total > 2, total < 3), {})
    assert float(between) == pytest.approx(1 / 2 - 58 / 720, rel=1e-8)


def test_two_arms_with_missing_outcomes_agree_with_convolution():
    shapes = [(41, 11), (21, 21), (1, 1), (46, 6), (10, 37), (1, 1)]
    kernel = sp.Mul(
        *(x ** (p - 1) * (1 - x) ** (q - 1) for x, (p, q) in zip(SYMBOLS, shapes, strict=True))
    )
    treated, control = a * b + (1 - a) * c, d * e + (1 - d) * f
    z, w = legendre(90)

    def density(at, response, outcome):
        r = z[:, None]
        inside = stats.beta.cdf(at / r, *outcome) - stats.beta.cdf((at - 1 + r) / r, *outcome)
        return (w * stats.beta.pdf(z, *response) / (1 - z)) @ inside

    def above(cuts):
        return [(1 - t) * w @ density(t + (1 - t) * z, *shapes[:2]) for t in cuts.clip(0, 1)]

    weights = w * density(z, *shapes[3:5])
    found = on_cube(kernel, 6)
    difference = found.probability(treated - control > sp.Rational(1, 4), {})
    assert float(difference) == pytest.approx(weights @ above(z + 0.25), rel=1e-6)
    ratio = found.probability(treated / control > 2, {})
    assert float(ratio) == pytest.approx(weights @ above(2 * z), rel=1e-6)


def test_two_imperfect_tests_agree_with_a_full_grid():
    counts, kernel = (5, 1, 3, 4), b**2 * c * d * e**2
    for count, (i, j) in zip(counts, product((1, 0), repeat=2), strict=True):
        sick = (b if i else 1 - b) * (d if j else 1 - d)
        kernel *= (a * sick + (1 - a) * (1 - c if i else c) * (1 - e if j else e)) ** count
    z, w = legendre(9)

    def integral(expr, end=1):
        values = sp.lambdify(SYMBOLS[:5], expr)(*np.ix_(end * z, z, z, z, z))
        return end * values @ w @ w @ w @ w @ w

    found, mass = on_cube(kernel, 5), integral(kernel)
    assert float(found.mean(a * b)) == pytest.approx(integral(a * b * kernel) / mass, rel=1e-10)
    assert float(found.mean(sp.exp(a))) == pytest.approx(integral(sp.exp(a) * kernel) / mass)
    below = found.probability(3 * a < 1, {})
    assert float(below) == pytest.approx(integral(kernel, 1 / 3) / mass, rel=1e-10)
    assert not found.probability(a < b, {}).is_finite()


def test_a_shared_weight_is_taken_out():
    effect = (a * b + (1 - a) * c) - (a * d + (1 - a) * e)
    found = on_cube(a**20 * (1 - a) ** 30 * (b * c * d * e) ** 3, 5)
    assert float(found.probability(effect > 0, {})) == pytest.approx(0.5, rel=1e-9)


def test_a_simplex_is_a_cube_by_stick_breaking():
    simplex = Region({a: UNIT, b: Domain(sp.S.Zero, 1 - a), c: Domain(sp.S.Zero, 1 - a - b)})
    found = beta_distribution(a * sp.sqrt(1 - a - b - c), simplex)
    assert float(found.mean(a)) == pytest.approx(2 / 5.5)
    assert float(found.mean(c)) == pytest.approx(1 / 5.5)


@pytest.mark.parametrize(
    "kernel", [sp.exp(a * b), sp.sqrt(a + b), (a - b) ** 2, 1 / a, a**b, (1 - a * b) ** 10**6]
)
def test_other_kernels_are_declined(kernel):
    assert on_cube(kernel, 2) is None


def test_a_long_polynomial_is_declined_unexpanded():
    share = a * b + (1 - a) * (1 - c)
    assert on_cube(1 / (1 + share**60 * (1 - share) ** 60), 3) is None


def test_an_unbounded_region_is_declined():
    assert beta_distribution(1 / (1 + a) ** 2, Region({a: POSITIVE})) is None
