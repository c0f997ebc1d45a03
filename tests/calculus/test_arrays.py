"""The error that floats report must cover their distance from the true value."""

import numpy as np
import pytest
import sympy as sp
from flint import arb, ctx

from jeffsym.calculus import arrays, balls
from jeffsym.calculus.constants import abbreviated
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.gammas import Rising, paired_gammas
from jeffsym.calculus.rows import Column, Gram, Rows

x, y = sp.symbols("x y", positive=True)
EXPRESSIONS = [
    1 - sp.exp(-x) - x * sp.exp(-x),
    (1 + 1 / x) ** (x + 1),
    x * sp.polygamma(1, x) - 1,
    sp.loggamma(x) - sp.polygamma(0, x),
    sp.beta(x, 3),
    Rising(x, sp.Rational(7, 2)),
    sp.log(Rising(x + 1, -sp.S.Half)),
    Phi(-x) * sp.exp(x),
    Phi(x + 1) - Phi(x),
    sp.tanh(x) * sp.sinh(x) / sp.cosh(x / 2),
    sp.besseli(1, x) / sp.besseli(0, x),
    sp.besselk(sp.Rational(1, 3), x),
    sp.lowergamma(sp.Rational(5, 2), x),
    sp.uppergamma(x + 1, 30),
    sp.betainc(18, 2, x / (1 + x), 1),
    sp.betainc_regularized(sp.S.Half, 40, 0, x / (1 + x)),
]


@pytest.mark.parametrize("expr", EXPRESSIONS, ids=str)
def test_reported_errors_hold(expr):
    places = np.geomspace(1e-9, 1e5, 1201)
    found = arrays.estimate(expr, {x: places})
    assert np.mean(found.error < 1e-9) > 0.4
    for k in np.flatnonzero(found.error < 0.01)[::17]:
        right = balls.evaluate(expr, {x: places[k]}, 25)
        with balls.precision(128):
            ratio = arb(found.mantissa[k]) * arb(found.scale[k]).exp() / right
            assert not abs(ratio - 1) > 2 * found.error[k] + 1e-15


def test_what_floats_lose_is_redone():
    found = arrays.evaluate(sp.exp(x) - 1 - x, {x: np.array([1e-30, 1.0])})
    assert found == pytest.approx([5e-61, np.e - 2], rel=1e-9, abs=0)


def test_the_global_precision_is_left_as_found():
    before = ctx.prec
    assert balls.evaluate(sp.gamma(x), {x: sp.S.Half}, 50).rel_accuracy_bits() > 160
    assert ctx.prec == before


@pytest.mark.parametrize("count", [5, 100])
def test_a_gram_determinant_with_weights_far_apart(count):
    rows = Rows(((y, Column("y", np.linspace(0, 3, count))),))
    terms = sp.Tuple(sp.Tuple(sp.exp(-x * y), sp.Tuple(1, y, y**2)))
    gram, places = Gram(rows.indexed(terms), rows.limits), np.geomspace(0.1, 1000, 20)
    found = arrays.estimate(gram, {x: places})
    right = [float(balls.evaluate(gram, {x: place}).log().mid()) for place in places[::4]]
    assert found.log[::4] == pytest.approx(right, abs=1e-9)


def test_a_row_sum_on_a_grid():
    values = np.linspace(1, 2, 5000)
    total = Rows(((y, Column("y", values)),)).total(y**x)
    powers = np.tile(np.linspace(0.1, 9, 40), (3, 1))
    right = (values ** powers[..., None]).sum(-1)
    assert arrays.evaluate(total, {x: powers}) == pytest.approx(right, rel=1e-12)


def test_gammas_are_paired_only_where_their_powers_cancel():
    ratio = sp.gamma(x + 5) * sp.gamma(x + 2) / sp.gamma(x) ** 2
    assert paired_gammas(ratio) == Rising(x, 5) * Rising(x, 2)
    assert paired_gammas(ratio * sp.gamma(x)) == ratio * sp.gamma(x)


def test_an_abbreviation_gives_the_original_back():
    expr = sp.exp(-((x - sp.log(391)) ** 2) * y - sp.log(sp.Rational(23, 10)) ** 2 * y)
    short, given, values = abbreviated(expr)
    assert not short.has(sp.log)
    assert short.xreplace(values) == expr
    assert given.condition().xreplace(values)
