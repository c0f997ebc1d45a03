"""Expansions are compared with the functions themselves, in ball arithmetic."""

import pytest
import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.asymptotics import leading_term, limit, series
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, REAL, Region, declare

x, a = declare("x", REAL), declare("a", REAL)
third, oo = sp.Rational(1, 3), sp.oo

# Each function with the points at which it is expanded, from above or at infinity.
FUNCTIONS = [
    (sp.log(1 + x + x**2), (0, 2, oo)),
    ((1 + x) ** (1 / x), (0, 1)),
    ((1 + 1 / x) ** x, (oo,)),
    (sp.sqrt(x**2 + x + 1), (0, oo, -oo)),
    (sp.tan(x), (0, 1, sp.pi / 2)),
    (sp.cos(x), (0, sp.pi / 2)),
    (sp.atan(x), (0, 2, oo, -oo)),
    (sp.asin(x), (-1, 0)),
    (sp.acos(1 - x), (0,)),
    (sp.asinh(x), (0, oo, -oo)),
    (sp.acosh(x), (1, oo)),
    (sp.atanh(x), (-1, 0)),
    (sp.tanh(x) * sp.cosh(x) / sp.sinh(2 * x), (0, 1)),
    (sp.erf(x), (0, 1)),
    (sp.erfc(x), (oo,)),
    (Phi(x), (0, -oo)),
    (sp.gamma(x), (-2, 0, third, oo)),
    (sp.loggamma(x), (0, 1, oo)),
    (sp.polygamma(0, x), (-1, 0, 2, oo)),
    (sp.polygamma(1, x), (0, oo)),
    (sp.polygamma(2, x), (0, 1, oo)),
    (sp.beta(x, third), (0, oo)),
    (sp.binomial(2 * x, x), (oo,)),
    (sp.besseli(0, x), (0, 1, oo, -oo)),
    (sp.besseli(third, x), (0, oo)),
    (sp.besselk(0, x), (0, 1, oo)),
    (sp.besselk(2, x), (0, oo)),
    (sp.besselk(third, x), (0, oo)),
    (sp.uppergamma(third, x), (0, 1, oo)),
    (sp.uppergamma(-third, x), (0, oo)),
    (sp.lowergamma(third, x), (0, 2)),
    (sp.lowergamma(x, 2), (oo,)),
    (sp.expint(1, x), (0, oo)),
    (sp.expint(3, x), (0, oo)),
    (sp.Ei(x), (0, 1, oo, -oo)),
    (sp.zeta(3, x), (0, oo)),
    (sp.polylog(2, 1 - x), (0, 1, oo)),
]


@pytest.mark.parametrize(("function", "points"), FUNCTIONS, ids=str)
def test_the_remainder_is_the_next_term(function, points):
    for point in map(sp.S, points):
        *kept, following = (c * m for c, m in series(function, x, point, 1, Region(), 4))
        near = sp.sign(point) * 10**4 if point.is_infinite else point + sp.Rational(1, 10**40)
        with balls.precision(2000):
            ratio = balls.enclose((function - sp.Add(*kept)) / following, {x: near})
        # Terms that differ only by a logarithm part slowly.
        assert abs(ratio - 1) < 0.3, (point, ratio)


def test_zeta_at_its_pole_and_at_infinity():
    assert limit(sp.zeta(x) - 1 / (x - 1), x, sp.S.One, 1, Region()) == sp.EulerGamma
    assert limit((sp.zeta(x) - 1) * 2**x, x, oo, -1, Region()) == 1
    assert limit(sp.zeta(x).diff(x, 2) * (x - 1) ** 3, x, sp.S.One, 1, Region()) == 2


def test_cancellation_in_the_student_information():
    trigammas = sp.polygamma(1, x / 2) - sp.polygamma(1, (x + 1) / 2)
    information = trigammas - 2 * (x + 3) / (x * (x + 1) ** 2)
    assert leading_term(information, x, oo, -1, Region()) == (6, x**-4)


def test_an_answer_that_depends_on_a_constant_is_none():
    assert limit(x**a, x, oo, -1, Region({a: REAL})) is None
    assert limit(x**a, x, oo, -1, Region({a: POSITIVE})) == oo
    assert limit(x**a * sp.exp(-x), x, oo, -1, Region({a: REAL})) == 0


def test_an_oscillation_has_no_limit_unless_it_dies_out():
    assert limit(sp.sin(x), x, oo, -1, Region()) is None
    assert limit(sp.sin(x) / x, x, oo, -1, Region()) == 0
