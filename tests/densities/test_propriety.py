import pickle
from random import Random

import pytest
import sympy as sp

import jeffsym as js

OFFSETS = ["0", "1/1000000", "-1/1000000", "1/3", "-2"]
FACTORS = ["2 + sin(x)", "(1 + 3x)/(2 + x)", "2 - exp(-x)", "1 + Phi(log(x))", "exp(atan(x))"]
MAPS = [
    "u = log(x)",
    "u = 1/x",
    "u = x^3",
    "u = sqrt(x)",
    "u = x/(1 + x)",
    "u = 5 - 2x",
    "u = exp(-x)",
]


def built_kernels(seed, count):
    """Kernels on (0, ∞) of order x^(-1 + a) |log x|^(-1 - b) at 0, and likewise at ∞."""
    random = Random(seed)
    for _ in range(count):
        a, b, c, d = (sp.Rational(random.choice(OFFSETS)) for _ in range(4))
        near = f"(x/(1 + x))^({a}) log(2 + 1/x)^(-1 - ({b}))"
        far = f"(1 + x)^(-({c})) log(2 + x)^(-1 - ({d}))"
        yield f"({near} {far})/x", "proper" if (a, b) > (0, 0) and (c, d) > (0, 0) else "improper"


def density(kernel, **constants):
    return js.Density(kernel, {"x": "positive"}, constants)


def test_exponents_on_and_beside_each_threshold():
    kernels = list(built_kernels(1, 80))
    assert {verdict for _, verdict in kernels} == {"proper", "improper"}
    for kernel, verdict in kernels:
        assert density(kernel).propriety().verdict == verdict, kernel


@pytest.mark.parametrize("factor", FACTORS)
def test_a_factor_bounded_away_from_zero_and_infinity_changes_nothing(factor):
    for kernel, verdict in built_kernels(factor, 8):
        assert density(f"({factor}) ({kernel})").propriety().verdict == verdict, kernel


@pytest.mark.parametrize("equation", MAPS)
def test_a_verdict_survives_a_one_to_one_transform(equation):
    for kernel, verdict in built_kernels(equation, 5):
        assert density(kernel).transform(equation).propriety().verdict == verdict, kernel


def test_the_normal_scale_posterior_is_proper_exactly_when_the_residuals_are_not_zero():
    posterior = density("x^(-n - 1) exp(-S/(2 x^2))", n="1..oo", S="[0, oo)")
    found = posterior.propriety()
    assert found.condition == (posterior.symbols["S"] > 0)
    assert str(found) == "The density in x is proper exactly when S > 0."
    assert pickle.loads(pickle.dumps(found)) == found


def test_an_improper_verdict_names_the_place():
    assert "diverges as x → √2" in str(density("1/(x^4 - 4x^2 + 4)").propriety())
    assert "diverges as x → ∞" in str(density("1/sqrt(x)").propriety())


def test_an_undecided_verdict_says_what_was_settled():
    found = density("sqrt(x)/(1 + x^6 sin(x^2)^2)").propriety()
    text = " ".join(found.explain().split())
    assert (found.verdict, found.condition) == ("undecided", None)
    assert "which is integrable there" in text
    assert "As x → ∞, the mass is not settled" in text


def test_running_out_of_time_is_undecided():
    kernel = density("exp(-x)/(1 + x^7)")
    with js.budget(1e-9):
        found = kernel.propriety()
    assert found.verdict == "undecided"
    assert "budget" in str(found)


@pytest.mark.parametrize(
    "kernel",
    [
        "log(x) exp(-x)",
        "-exp(-x)",
        "exp(-x) ((x - 1)^2 - 10^(-20))",
        "exp(-x) (10^30 - x)",
        "exp(-x) sqrt(x - 1)",
        "exp(-x) sin(x)",
    ],
)
def test_a_kernel_that_is_negative_or_not_real_is_refused(kernel):
    with pytest.raises(js.ModelError, match="negative"):
        density(kernel).propriety()


def test_a_special_case_is_not_blamed_on_a_fixed_power():
    found = js.Density("1/Abs(x - c)", {"x": "(0, 1)"}, {"c": "real"}).propriety()
    text = " ".join(found.explain().split())
    assert "behaves like a constant, but for special cases" in text
    assert "0 > −1" not in text


def test_a_constant_factor_that_vanishes_leaves_no_mass():
    found = density("binomial(n, y)/x", n="0..oo", y="0..oo").propriety()
    assert str(found) == "The density in x is proper exactly when n < y."
