"""Seeded kernels of two variables, built so that their verdict is known."""

from random import Random

import pytest
import sympy as sp

import jeffsym as js

OFFSETS = [sp.Rational(offset) for offset in ("0", "1/1000000", "-1/1000000", "1/5", "-1/7")]
QUADRANT = {"x": "positive", "y": "positive"}
FACTORS = ["2 + sin(x y)", "(1 + 3x + y)/(2 + x + 5y)", "2 - exp(-x - y)", "exp(atan(x - y))"]
MAPS = [
    ("u = log(x)",),
    ("u = 1/x", "v = y^2"),
    ("u = x/(1 + x)",),
    ("u = x y", "v = x/y"),
    ("u = x + y", "v = x/(x + y)"),
]


def built_kernels(seed, count):
    """Kernels whose mass in s = x^p + y^q is of the order s^near at 0, and s^-far at ∞."""
    random = Random(seed)
    for _ in range(count):
        a, b = (sp.Rational(random.randint(1, 6), 2) for _ in range(2))
        p, q = (random.randint(1, 3) for _ in range(2))
        near, far = (random.choice(OFFSETS + OFFSETS[1::2]) for _ in range(2))
        s, weight = f"(x^{p} + y^{q})", a / p + b / q
        kernel = f"x^({a - 1}) y^({b - 1}) {s}^({near - weight}) (1 + {s})^({-near - far})"
        yield kernel, "proper" if near > 0 and far > 0 else "improper"


def test_exponents_on_and_beside_each_threshold():
    kernels = list(built_kernels(1, 24))
    assert {verdict for _, verdict in kernels} == {"proper", "improper"}
    for kernel, verdict in kernels:
        assert js.Density(kernel, QUADRANT).propriety().verdict == verdict, kernel


@pytest.mark.parametrize("factor", FACTORS)
def test_a_factor_bounded_away_from_zero_and_infinity_changes_nothing(factor):
    for kernel, verdict in built_kernels(factor, 4):
        assert js.Density(f"({factor}) ({kernel})", QUADRANT).propriety().verdict == verdict, kernel


@pytest.mark.parametrize("equations", MAPS, ids=str)
def test_a_verdict_survives_a_one_to_one_transform(equations):
    for kernel, verdict in built_kernels(str(equations), 3):
        moved = js.Density(kernel, QUADRANT).transform(*equations)
        assert moved.propriety().verdict == verdict, kernel


def test_a_flat_prior_fails_exactly_when_logistic_data_are_separated():
    random, verdicts = Random(2), set()
    model = js.Model("y ~ Bernoulli(expit(a + b x))", params=["a", "b"], constants={"x": "real"})
    for _ in range(8):
        x = [random.randint(-3, 3) for _ in range(6)]
        y = [0, 1, *(int(value + random.gauss(0, 1) > 0) for value in x[2:])]
        zeros, ones = ([v for v, own in zip(x, y, strict=True) if own == k] for k in (0, 1))
        overlap = max(zeros) > min(ones) and max(ones) > min(zeros)
        verdicts.add(verdict := model.posterior({"x": x, "y": y}, prior="1").propriety().verdict)
        assert verdict == ("proper" if overlap else "improper"), (x, y)
    assert len(verdicts) == 2
