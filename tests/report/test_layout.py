import random

import pytest
import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region
from jeffsym.calculus.rows import Column, Rows
from jeffsym.notation.expressions import parse_expression
from jeffsym.report.layout import Layout
from jeffsym.report.names import Names, names
from jeffsym.report.tex import TeX, tidied
from jeffsym.report.text import plain, pretty
from jeffsym.steps import Expected, Label, Partial, equation

p, q, p0, sigma, alpha, nu, Q = sp.symbols("p q p0 sigma alpha nu Q", positive=True)
n, y = sp.symbols("n y", integer=True, positive=True)
x, mu = sp.symbols("x mu", real=True)
HALF = sp.S.Half


@pytest.mark.parametrize(
    ("expr", "text"),
    [
        (p**-HALF * (1 - p) ** -HALF, "1/√(p(1 − p))"),
        (-1 / (p * (p - 1)), "1/(p(1 − p))"),
        (y / p - (n - y) / (1 - p), "y/p − (n − y)/(1 − p)"),
        (y * sp.log(p) + (n - y) * sp.log(1 - p), "y log(p) + (n − y) log(1 − p)"),
        (sigma**-5 * sp.exp(-3 / sigma**2), "σ⁻⁵ exp(−3/σ²)"),
        (sigma ** (-n - 1), "σ^(−(n + 1))"),
        (sp.exp(-((mu - x) ** 2) / 2) / sp.sqrt(2 * sp.pi), "exp(−(x − μ)²/2)/√(2π)"),
        (sp.sqrt(alpha * sp.polygamma(1, alpha) - 1), "√(α ψ′(α) − 1)"),
        (2 * n / sigma**2, "2n/σ²"),
        (alpha**2 + 4 * alpha + 2, "α² + 4α + 2"),
        (p0 / sp.Symbol("ED50"), "p₀/ED₅₀"),
        (sp.Symbol("xbar") - sp.Symbol("theta_hat"), "x̄ − θ̂"),
        (sp.Rational(9, 50), "0.18"),
        (sp.Rational(13, 2), "13/2"),
        (sp.Rational(2**100, 3**70), "0.0005064210345…"),
        (sp.Float("0.31", 2), "0.31"),
        (1.2345678e-9, "1.23457 × 10⁻⁹"),
        (sp.And(x > 0, x <= 1), "0 < x ≤ 1"),
        (Expected(Partial(Label("ell"), p, p)), "E[∂²ℓ/∂p²]"),
        (Rows(((x, Column("x", [1, 2])),)).total((x - mu) ** 2), "Σᵢ (xᵢ − μ)²"),
        (
            Region({p: UNIT, sigma: POSITIVE, mu: REAL, y: Domain.integers(0, n)}),
            "0 < p < 1, σ > 0, −∞ < μ < ∞, y ∈ {0, …, n}",
        ),
    ],
)
def test_prints_as_a_book_does(expr, text):
    assert pretty(expr) == text


def latex(expr):
    return tidied(Layout(TeX(30), Names())(expr).code)


def test_latex_shares_the_layout():
    assert latex(p**-HALF * (1 - p) ** -HALF) == r"\frac{1}{\sqrt{p (1 - p)}}"
    assert latex(sp.polygamma(1, alpha)) == r"\psi'(\alpha)"
    assert latex(sp.Symbol("ED50")) == r"\mathrm{ED}_{50}"


def test_declared_names_are_not_confused_with_notation():
    pi, information, i = sp.symbols("pi I i", positive=True)
    assert pretty(equation(Label("pi", "J", pi), pi * sp.pi)) == "p_J(π) = π_circle π"
    assert pretty(equation(Label("I", "", information), 1 / information)) == "ℐ(I) = 1/I"
    assert pretty(Rows(((x, Column("x", [1, 2])),)).total(i * x)) == "Σⱼ ixⱼ"
    assert pretty(p0 - sp.Symbol("p_0")) == "p0 − p_0"


def test_any_name_can_be_overridden():
    with names({"q": "sigma^2", "p": r"$\wp$"}):
        assert pretty(q**3) == "(σ²)³"
        assert latex(p) == r"{\wp}"
    assert pretty(q**3) == "q³"


def random_expression(rng: random.Random, depth: int) -> sp.Expr:
    if depth == 0:
        numbers = [sp.Rational(rng.randint(-7, 9) or 1, rng.choice([1, 1, 2, 3, 5, 10])), sp.pi]
        return rng.choice([p, q, sigma, n, 1 - p, p - 1, sp.sqrt(2), *numbers])
    a, b = (random_expression(rng, rng.randrange(depth)) for _ in range(2))
    power = rng.choice([2, 3, -1, -2, HALF, -HALF, sp.Rational(-3, 2), -(n + 1) / 2, q])
    return rng.choice(
        [
            lambda: a + b,
            lambda: a - b,
            lambda: -a - b,
            lambda: a * b,
            lambda: -a * b,
            lambda: a / b,
            lambda: a**power * b,
            lambda: sp.exp(-(a**2)) / b**2,
            lambda: sp.log(a**2) * b,
            lambda: Phi(a) * abs(b),
        ]
    )()


def test_rearranging_never_changes_a_value():
    """What is printed in the input notation parses back to the same number."""
    rng, compared = random.Random(1), 0
    point = {p: sp.Rational(3, 11), q: sp.Rational(7, 13), sigma: sp.Rational(17, 7), n: sp.S(3)}
    for _ in range(250):
        expr = random_expression(rng, 4)
        if expr.has(sp.I, sp.zoo, sp.nan) or not (value := balls.enclose(expr, point)).is_finite():
            continue
        back = parse_expression(plain(expr), {symbol.name: symbol for symbol in point})
        assert balls.enclose(back, point).overlaps(value), (expr, plain(expr))
        compared += 1
    assert compared > 180
