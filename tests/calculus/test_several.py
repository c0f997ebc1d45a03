"""Kernels of several variables whose convergence is known: corners, ridges and nested regions."""

from itertools import product

import pytest
import sympy as sp

import jeffsym as js
from jeffsym.notation.expressions import parse_condition

DOMAINS = {
    "P": "positive",
    "R": "real",
    "U": "(0, 1)",
    "T": "(1, oo)",
    "Z": "[0, oo)",
    "N": "1..oo",
}
GRID = [sp.Rational(k, 12) for k in (-42, -12, -6, 0, 4, 6, 8, 9, 10, 12, 13, 18, 24, 30, 36, 48)]

FINITE = [
    ("exp(-x^2 y^2 - x^2 - y^2)", "x:R y:R"),
    ("exp(-(x y - 1)^2)/((1 + x^2)(1 + y^2))", "x:R y:R"),
    ("exp(-x^4 - y^4 + 3x y)", "x:R y:R"),
    ("exp(-Abs(x - y) - Abs(x + y))", "x:R y:R"),
    ("exp(-Max(x, y))", "x:P y:P"),
    ("1/((1 + (x - y)^2)(1 + (x + y)^2))", "x:R y:R"),
    ("exp(-y^2/18 - y/2 - x^2 exp(-y)/2)", "y:R x:R"),
    ("exp(-(y - sin(x))^2)/(1 + x^2)", "x:R y:R"),
    ("1/(x^2 + y^2)", "x:U y:(0,x^2)"),
    ("exp(-y)/y", "x:P y:(x,oo)"),
    ("1/((p + q)(1 - p)(1 - q))", "p:U q:(0,1-p)"),
    ("1/((x^2 + y^2) log(x^2 + y^2)^2)", "x:(0,1/2) y:(0,1/2)"),
    ("x^(-y)", "x:(2,oo) y:(2,oo)"),
    ("Piecewise((1, x^2 + y^2 < 1), (0, True))", "x:P y:P"),
    ("Max(0, x - y - 1)/y", "x:U y:U"),
    ("Piecewise((exp(-x), y < x), (0, True))", "x:P y:P"),
    ("(a + b)^(-5/2) beta(a + 2, b + 3) beta(a + 1, b + 4)/beta(a, b)^2", "a:P b:P"),
    ("exp(2(a + b) - exp(a) - exp(a + b) - exp(a + 2b))", "a:R b:R"),
    ("Phi(a) Phi(-a - b) Phi(a + 2b)", "a:R b:R"),
    ("expit(-a - b) expit(a + 2b)/((1 + a^2)(1 + b^2))", "a:R b:R"),
    ("exp(k (cos(m) + cos(m - 1)))/besseli(0, k)^2", "m:(-pi,pi) k:P"),
    ("l^n exp(-2l)/factorial(n)", "n:0..oo l:P"),
    ("exp(-(2/s^2 - 2r/(s t) + 3/t^2)/(1 - r^2))/((1 - r^2)^3 (s t)^4)", "s:P t:P r:(-1,1)"),
]

INFINITE = [
    ("Abs(x^2 - y^2)/(x^2 + y^2)^2", "x:U y:U"),
    ("exp(-x^2 y^2 - x^2)", "x:R y:R"),
    ("exp(-(x y - 1)^2 - x^2)", "x:R y:R"),
    ("exp(-Min(x, y))", "x:P y:P"),
    ("1/(1 + (y - x^2)^2)", "x:R y:R"),
    ("exp(-(x + y + z)^2 - (x - y)^2)", "x:R y:R z:R"),
    ("1/((x^2 + y^2) Abs(log(x^2 + y^2)))", "x:(0,1/2) y:(0,1/2)"),
    ("x^y", "x:U y:(-1,0)"),
    ("x^(-y)", "x:T y:T"),
    ("(2 + sin(x y))/(1 + x^2 + y^2)", "x:R y:R"),
    ("Piecewise((1, Abs(x y) < 1), (0, True))", "x:R y:R"),
    ("exp(-x - y)/Abs(x - y)", "x:P y:P"),
    ("beta(a + 2, b + 3) beta(a + 1, b + 4)/(a b beta(a, b)^2)", "a:P b:P"),
    ("(exp(-(1 - m)^2/s^2)/s + 1)(exp(-(2 - m)^2/s^2)/s + 1)/s", "m:R s:P"),
    ("exp(2(a + 2b) - exp(a) - exp(a + b) - exp(a + 2b))", "a:R b:R"),
    ("Phi(a) Phi(-a - b) Phi(a + b) Phi(-a - 2b)", "a:R b:R"),
    ("exp(-(1 - v/(k + 1))^2 - (2 - 2v/(k + 2))^2)", "v:P k:P"),
    ("exp(k cos(m))/besseli(0, k)", "m:(-pi,pi) k:P"),
    ("sqrt(trigamma(b/a))/(a b)", "a:P b:(a,oo)"),
    # The factor with the minimum is bounded along every edge of the fan, but not between them.
    ("1/(x (1 + log(x)^2)^(3/2) y^3 Min(1, 1/y + log(x)^(-2))^3)", "x:P y:T"),
]

CONDITIONAL = [
    ("(2 - cos(x) - cos(y))^(-a)", "x:(0,pi) y:(0,pi)", "a:P", "a < 1"),
    ("(x^2 + y^2 + z^2)^(-a)", "x:U y:U z:U", "a:R", "a < 3/2"),
    ("(1 - x y z)^(-a)", "x:U y:U z:U", "a:R", "a < 3"),
    ("Abs(y - x^2)^(-a)", "x:U y:U", "a:P", "a < 1"),
    ("Abs(x^2 - y^3)^(-a)", "x:U y:U", "a:P", "a < 5/6"),
    ("(sqrt(x^2 + y^2) - x)^(-a)", "x:U y:U", "a:P", "a < 1/2"),
    ("(x - log(1 + x) + y^2)^(-a)", "x:U y:U", "a:P", "a < 1"),
    ("(1 - x^2 - y^2)^(-a)", "x:(-1,1) y:(-sqrt(1-x^2),sqrt(1-x^2))", "a:R", "a < 1"),
    ("exp(-x^2 - y^2 + c x y)", "x:P y:P", "c:R", "c < 2"),
    ("exp(-x - y - c x y)", "x:P y:P", "c:R", "c >= 0"),
    ("exp(-Abs(x) - Abs(y) + c Abs(x - y))", "x:R y:R", "c:R", "c < 1"),
    ("((1 + x^2)(1 + y^2)(1 + (x - y)^2))^(-a)", "x:R y:R", "a:R", "a > 1/3"),
    ("(1 + log(x)^2 + log(y)^2)^(-a)/(x y)", "x:P y:P", "a:R", "a > 1"),
    ("1/((x + y)^2 log(x + y)^a)", "x:(2,oo) y:(2,oo)", "a:R", "a > 1"),
    ("x^(a - 1) y^(b - 1)", "x:U y:(0,x)", "a:R b:R", "And(b > 0, a + b > 0)"),
    ("(y - x)^(-n)", "x:(-oo,0) y:(r,oo)", "n:N r:Z", "And(n > 2, r > 0)"),
    ("(x + y)^(-a)", "x:(0,c) y:U", "a:R c:Z", "Or(a < 2, Eq(c, 0))"),
    ("1/(x^a + y^b)", "x:U y:U", "a:P b:P", "a b < a + b"),
    ("exp(-(x - y)^2 (1 + x)^a)", "x:P y:P", "a:R", "a > 2"),
    ("exp(-(x + y)^a)", "x:P y:P", "a:R", "a > 0"),
    ("exp(-(x/y + 1)^2)/y^a", "x:P y:T", "a:R", "a > 2"),
    ("(1 - r cos(t))^(-a)", "r:U t:(0,pi)", "a:P", "a < 3/2"),
    ("a b^(3a - 1) exp(-a)", "a:P b:(0,m)", "m:P", "m < exp(1/3)"),
    ("(m^2 + n^2)^(-a)", "m:N n:N", "a:R", "a > 1"),
    ("exp(u a + v (a + b) - exp(a) - exp(a + b))", "a:R b:R", "u:Z v:Z", "And(u > 0, v > 0)"),
    ("expit(a) expit(-a) expit(a + b)/(1 + b^2)^c", "a:R b:R", "c:R", "c > 1/2"),
    ("exp(-(Abs(1 - m) + Abs(2 - m) + Abs(4 - m))/s)/s^(3 + c)", "m:R s:P", "c:R", "c > -1"),
    (
        "exp(-((m - 1)^2 + (m - 2)^2 + (m + 3)^2)/(1 + t^2))/(t^c (1 + t^2)^(3/2))",
        "m:R t:P",
        "c:R",
        "And(c > -1, c < 1)",
    ),
    (
        "s^(-a - 4) (s + 3t)^(-3/2) t^(-b) exp(-2/s - 5/(s + 3t))",
        "s:P t:P",
        "a:R b:R",
        "And(b < 1, b > -1/2, a + b > -7/2)",
    ),
]


def density(kernel, params, constants=""):
    def domains(text):
        pairs = (each.split(":") for each in text.split())
        return {name: DOMAINS.get(domain, domain) for name, domain in pairs}

    return js.Density(kernel, domains(params), domains(constants))


def told(found):
    return " ".join(found.explain().split())


@pytest.mark.parametrize(("kernel", "params"), FINITE)
def test_finite_mass(kernel, params):
    assert density(kernel, params).propriety().verdict == "proper"


@pytest.mark.parametrize(("kernel", "params"), INFINITE)
def test_infinite_mass_is_given_a_place(kernel, params):
    found = density(kernel, params).propriety()
    assert found.verdict == "improper"
    assert "its mass diverges" in str(found)


@pytest.mark.parametrize(("kernel", "params", "constants", "condition"), CONDITIONAL)
def test_the_condition_is_exact_and_short(kernel, params, constants, condition):
    subject = density(kernel, params, constants)
    region, found = subject.measure.constants, subject.propriety().condition
    expected = parse_condition(condition, region.by_name)
    assert len(found.atoms(sp.Rel)) == len(expected.atoms(sp.Rel))
    allowed = (
        [v for v in GRID if domain.condition(v) and (v.is_Integer or not domain.integer)]
        for domain in region.values()
    )
    for values in product(*allowed):
        point = dict(zip(region, values, strict=True))
        assert found.xreplace(point) == expected.xreplace(point), point


def test_a_barrier_that_weakens_slowly_proves_nothing():
    # The exponent peaks at log(y)²/4, which outgrows every power of y.
    assert density("exp(x - x^2/log(y)^2)/y^2", "x:P y:(2,oo)").propriety().verdict != "proper"


def test_the_normal_posterior_is_proper_exactly_when_the_residuals_are_not_zero():
    kernel = "sigma^(-n - 2) exp(-(S + n (mu - xbar)^2)/(2 sigma^2))"
    posterior = density(kernel, "mu:R sigma:P", "n:N S:Z xbar:R")
    assert posterior.propriety().condition == (posterior.symbols["S"] > 0)


def test_a_corner_is_named_by_its_ray():
    found = density("1/(x + y^2)^(3/2)", "x:U y:U").propriety()
    assert "diverges along x ∝ 1/s², y ∝ 1/s as s → ∞" in " ".join(str(found).split())


def test_a_place_in_new_variables_comes_with_their_meaning():
    found = density("1/(x y (1 + log(x)^2 + log(y)^2))", "x:P y:P").propriety()
    assert "where u = log(x), v = log(y)" in " ".join(str(found).split())


def test_one_case_is_argued_in_the_open():
    text = told(density("Abs(y - x^2)^(-a)", "x:U y:U", "a:R").propriety())
    assert "Suppose that a > 0. Map the region" in text
    assert "When a < 0, the mass is finite." in text


def test_an_undecided_verdict_gives_the_constants_that_were_settled():
    found = density("Abs(sin(x^2 + y) - sin(x))/(1 + x + y)^a", "x:P y:P", "a:[2,oo)").propriety()
    assert found.verdict == "undecided"
    assert "shown to be finite when a > 2" in told(found)


def test_running_out_of_time_keeps_what_was_settled(monkeypatch):
    from jeffsym import timing
    from jeffsym.calculus.convergence.several import search

    original = search.converges_on_line

    def then_late(*arguments):
        found = original(*arguments)
        monkeypatch.setattr(timing, "monotonic", lambda: float("inf"))
        return found

    monkeypatch.setattr(search, "converges_on_line", then_late)
    found = density("exp(-z)/(1 + x^2 + y^2)^2", "z:P x:R y:R").propriety()
    assert found.verdict == "undecided"
    assert "As z → ∞, the kernel behaves like exp(−z)" in told(found)
    assert told(found).count("time budget") == 1
