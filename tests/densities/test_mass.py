import pytest
import sympy as sp

import jeffsym as js

UNIT = "(0, 1)"
MASSES = [
    ("1/(x log(x) log(log(x))^2)", "(16, oo)", "1/log(log(16))"),
    ("1/(x log(1/x) log(log(1/x))^2)", "(0, 1/16)", "1/log(log(16))"),
    ("1/((x + 2) log(x + 2) log(log(x + 2))^(3/2))", "(1, oo)", "2/sqrt(log(log(3)))"),
    ("1/(x (1 + log(x)^2)^(51/100))", "positive", "beta(1/2, 1/100)"),
    ("1/(x log(x)^2)", "2..oo", "2.10974280123689"),
    ("erfc(x) exp(x^2)/sqrt(x)", "positive", "gamma(1/4)/sqrt(2)"),
    ("sin(x)^2/x^2", "real", "pi"),
    ("(2 + sin(x))/(1 + x^2)", "real", "2*pi"),
    ("sqrt((1 - exp(-x) - x exp(-x))/x)/(1 - exp(-x))", UNIT, "1.48827631328631"),
    ("(1 + sin(x))/sqrt(abs(x - cos(x)))", UNIT, "2 + 2*sqrt(1 - cos(1))"),
    ("exp(-x^2) + exp(-10^8 (x - 10^8)^4)", "real", "sqrt(pi) + gamma(5/4)/50"),
    ("exp(-10^4 (log(x) - 300)^2)/(x + 1)", "positive", "sqrt(pi)/100"),
    ("1/cosh(1000 x - 10^7) + 1/(1 + x^4)", "real", "pi/1000 + pi/sqrt(2)"),
    ("exp(-x^2/2)/sqrt(Phi(x) (1 - Phi(x)))", "real", "pi*sqrt(2*pi)"),
]


@pytest.mark.parametrize(("kernel", "domain", "right"), MASSES)
def test_slow_tails_poles_and_far_peaks(kernel, domain, right):
    mass = js.Density(kernel, {"x": domain}).mass()
    assert float(mass) == pytest.approx(float(sp.sympify(right)), rel=1e-8)


def test_a_pole_along_a_line():
    mass = js.Density("1/sqrt(abs(x - y))", {"x": UNIT, "y": UNIT}).mass()
    assert float(mass) == pytest.approx(8 / 3, rel=1e-7)


def test_a_closed_form_is_exact():
    assert js.Density("1/sqrt(p (1 - p))", {"p": UNIT}).mass() == sp.pi


def test_a_conditional_mass_is_infinite_elsewhere():
    density = js.Density("x^-a", {"x": "(1, oo)"}, constants={"a": "real"})
    assert [density.mass().subs(density.symbols["a"], a) for a in (1, 3)] == [sp.oo, sp.S.Half]


@pytest.mark.parametrize(
    ("kernel", "domain", "right"),
    [
        ("(1 + x^2 + y^2)^(-101/100)", "real", 100 * sp.pi),
        ("exp(-x - y)/abs(x - y)^(9/10)", "positive", sp.gamma(sp.Rational(1, 10))),
    ],
)
def test_barely_convergent_in_two_variables(kernel, domain, right):
    mass = js.Density(kernel, {"x": domain, "y": domain}).mass()
    assert float(mass) == pytest.approx(float(right), rel=1e-7)
