"""Kernels of one variable whose convergence is known, most of them traps."""

import pytest
import sympy as sp

from jeffsym.calculus.convergence import Verdict, converges
from jeffsym.notation.domains import parse_region
from jeffsym.notation.expressions import parse_condition, parse_expression

R, P, U, T = "real", "positive", "(0, 1)", "(1, oo)"

FINITE = [
    ("x/(1 + x^6 sin(x)^2)", P),
    ("exp(-x^4 cos(x)^2)", P),
    ("1/(1 + x^2 Abs(sin(x)))", R),
    ("(sqrt(x + 1) - sqrt(x))^3", P),
    ("x^(-10001/10000)", T),
    ("exp(-x/10^40)/sqrt(x)", P),
    ("exp(-sqrt(log(x)))/x", T),
    ("1/(x log(x) log(log(x)) log(log(log(x)))^2)", "(100, oo)"),
    ("log(x)^(-log(x))", "(3, oo)"),
    ("x^(-x)", P),
    ("x^(-log(x))", P),
    ("exp(-exp(x + 1/x))", P),
    ("exp(x - exp(x))", R),
    ("exp(-x^2/log(2 + x))", P),
    ("exp(-log(x)^2 + 100 log(x))", P),
    ("1/gamma(x)", P),
    ("gamma(x)/x^x", T),
    ("gamma(x + 1/2)/(gamma(x + 1) (1 + x))", P),
    ("beta(x, 2)", T),
    ("1/binomial(2x, x)", P),
    ("polygamma(1, x) - 1/x", T),
    ("(log(x) - polygamma(0, x))^2", T),
    ("loggamma(x) - (x - 1/2) log(x) + x - log(2 pi)/2", U),
    ("x sqrt(x^2 polygamma(1, x)^2 - polygamma(1, x) - 1)/(1 + x)^2", P),
    ("besselk(0, x)", P),
    ("x besselk(1, x)", P),
    ("besselk(1/3, x)", P),
    ("exp(-x) besseli(0, x)/(1 + x)", P),
    ("1/besseli(0, x)", R),
    ("(1 - besseli(1, x)/besseli(0, x))^2", P),
    ("(1 - Phi(x))", P),
    ("exp(-x^2/2)/sqrt(Phi(x) Phi(-x))", R),
    ("-log(Phi(x))", P),
    ("1/x - sqrt(pi) exp(x^2) erfc(x)", T),
    ("zeta(x) - 1", "(2, oo)"),
    ("zeta(x) - 1/(x - 1)", "(1, 2)"),
    ("pi/2 - atan(x^2)", P),
    ("1 - tanh(x)", P),
    ("x/sinh(x)", R),
    ("1/sqrt(sin(x))", "(0, pi)"),
    ("sqrt(tan(x))", "(0, pi/2)"),
    ("-log(sin(x))", "(0, pi)"),
    ("1/(2 + cos(x))", "(-pi, pi)"),
    ("1/sqrt(Abs(sin(x) - cos(x)))", "(0, 7)"),
    ("(1 - cos(x))/x^2", R),
    ("(sin(x)/x)^2", R),
    ("(x - sin(x))/x^3", P),
    ("(2 + sin(x))/(1 + x^2)", R),
    ("sin(x^2)^2/(1 + x^2)", R),
    ("sin(1/x)^2", U),
    ("sin(1/x)^2", T),
    ("Abs(sin(x) sin(sqrt(2) x))/x^2", P),
    ("exp(-x)/sqrt(Abs(sin(x)))", P),
    ("exp(sin(x) - x)", P),
    ("1/(x^2 + sin(x) + 2)", R),
    ("1/((x - 1/3)^2 + 10^(-20))", U),
    ("1/(x^6 - x + 1)", R),
    ("1/sqrt(Abs(x^5 - x - 1))", R),
    ("exp(-x)/sqrt(Abs(exp(x) - 3x))", P),
    ("1/(exp(x) - x)", P),
    ("1/(exp(x) - 2x)", P),
    ("1/(cosh(x) + x/2)", R),
    ("(x - 1)/log(x)", U),
    ("exp(-x) (x - 1)/log(x)", P),
    ("log(x)/(x^2 - 1)", P),
    ("x exp(-x^2)/(exp(x) - 1)", R),
    ("exp(-1/x^2)/x^10", R),
    ("exp(-x^2) Abs(log(Abs(x)))", R),
    ("Min(1, 1/x^2)", R),
    ("1/Max(x^2, sqrt(Abs(x)))", R),
    ("Piecewise((1/sqrt(x), x < 1), (1/x^2, True))", P),
    ("Piecewise((1/x^2, Abs(x) > 1), (1, True))", R),
    ("Piecewise((0, x < 1), (exp(-x)/sqrt(x - 1), True))", R),
    ("1/(1 + Abs(x - 1) + Abs(x + 2))^2", R),
    ("log(1 + exp(x)) - x", P),
    ("exp(1) - (1 + 1/x)^x - exp(1)/(2x + 2)", "(1, 2)"),
    ("(exp(1) - (1 + 1/x)^x)^2", T),
    ("sqrt(x + 1) - sqrt(x) - 1/(2 sqrt(x + 1))", P),
    ("sqrt(Abs(gamma(x)))", "(-3, 2)"),
    ("x^500000 (1 - x)^(700001/2)", U),
    ("1/(x^2 (1 + x^4 sin(x)^2))", T),
    ("exp(-x)/sqrt(x polygamma(1, x) - 1)", P),
    ("exp(-x)/(log(x) - polygamma(0, x))", P),
    ("exp(-x)/(1 - besseli(1, x)/besseli(0, x))", P),
    ("1/x^2", "1..oo"),
    ("1/(x - 1/2)^2", "-oo..oo"),
    ("2^x/x!", "0..oo"),
    ("1/x", "1..10"),
]

INFINITE = [
    ("1/(1 + x^2 sin(x)^2)", P),
    ("exp(-x^2 sin(x)^2)", P),
    ("1/((1 + x Abs(sin(x))) log(2 + x)^2)", P),
    ("x^(-9999/10000)", T),
    ("exp(-x) (1 + 1/(10^30 x))", P),
    ("exp(-x) + 10^(-50)/(1 + x)", P),
    ("x^(-1 - 1/x)", T),
    ("x^(-1 - 1/log(x))", "(2, oo)"),
    ("log(x)^(-log(log(x)))", "(20, oo)"),
    ("1/(x log(x) log(log(x)) log(log(log(x))))", "(100, oo)"),
    ("exp(sqrt(log(x)))/(x log(x)^5)", "(2, oo)"),
    ("exp(x/10^9 - sqrt(x))", P),
    ("gamma(x) exp(-x^2)", P),
    ("4^x gamma(x)^2/gamma(2x)", T),
    ("gamma(x + 1/2)/gamma(x + 1)", P),
    ("sqrt(polygamma(1, x) - 1/x)", T),
    ("besselk(1, x)", P),
    ("exp(-x) besseli(0, x)/sqrt(x)", P),
    ("1 - besseli(1, x)/besseli(0, x)", P),
    ("(1 - Phi(x)) exp(x^2/2)", P),
    ("zeta(x) - 1", T),
    ("pi/2 - atan(x)", P),
    ("tan(x)", "(0, pi/2)"),
    ("tan(x)^2", "(0, 3)"),
    ("1/(1 + cos(x))", "(0, 4)"),
    ("1/Abs(sin(x) - cos(x))", "(0, 1)"),
    ("1/Abs(x - cos(x))", U),
    ("sin(x)^2/x", P),
    ("sin(x^2)^2", P),
    ("(1 + cos(x))/x", T),
    ("(1 + sin(log(x)))/x", T),
    ("Abs(sin(1/x))/x", U),
    ("exp(-x)/Abs(sin(x))", T),
    ("exp(-x)/(1 + cos(x))", P),
    ("sin(x)^2/x^2 + cos(x)^2/(1 + x)", P),
    ("exp(cos(x))/x", T),
    ("1/(x^3 - 3x + 1)^2", R),
    ("1/Abs(x^5 - x - 1)", R),
    ("exp(-x)/Abs(exp(x) - 3x)", P),
    ("1/(exp(x) - exp(1) x)", P),
    ("exp(-x)/(x - 1 - log(x))", P),
    ("exp(-x)/log(x)^2", P),
    ("exp(-x)/(x - 10^12)^2", P),
    ("exp(-x^2 + 1/x)", R),
    ("exp(-x^2)/(Phi(x) - 9/10)^2", R),
    ("exp(-x)/(exp(x) - 2)^2", P),
    ("exp(-x)/(x^(1/3) - 2)^2", P),
    ("Abs(gamma(x))", "(-5/2, -3/2)"),
    ("Piecewise((1, x < 1), (exp(-x)/(x - 1), True))", P),
    ("exp(-x^2)/Abs(Abs(x) - 2)", R),
    ("exp(-x^2)/Max(x, 0)", R),
    ("exp(-x^2)/(Abs(x - 1) + (x - 1)^2)", R),
    ("exp(1) - (1 + 1/x)^x", T),
    ("exp(-x)/Abs(loggamma(x))", P),
    ("1/x", "1..oo"),
    ("1/x^2", "0..oo"),
    ("1/(x - 3)^2", "0..oo"),
]

CONDITIONAL = [
    ("x^(-a) log(x)^(-b)", "(2, oo)", {"a": R, "b": R}, "Or(a > 1, And(Eq(a, 1), b > 1))"),
    ("x^(a - 1) exp(-b x)", T, {"a": R, "b": R}, "Or(b > 0, And(Eq(b, 0), a < 0))"),
    ("x^(-n - 1) exp(-S/(2 x^2))", P, {"n": "1..oo", "S": "[0, oo)"}, "S > 0"),
    ("x^(-n - 1)", "(m, oo)", {"n": "0..oo", "m": "[0, oo)"}, "And(n > 0, m > 0)"),
    ("1/(x^a + x^b)", P, {"a": R, "b": R}, "Or(And(a > 1, b < 1), And(a < 1, b > 1))"),
    ("x^(a - 1)/(1 + x^b)", P, {"a": R, "b": P}, "And(a > 0, a < b)"),
    ("x^(a - 1) exp(-x^b)", P, {"a": R, "b": R}, "Or(And(a > 0, b > 0), And(a < 0, b < 0))"),
    ("exp(-(1 + x)^a)", P, {"a": R}, "a > 0"),
    ("exp(-log(x)^a)", T, {"a": P}, "a > 1"),
    ("exp(b x - x^a)", P, {"a": P, "b": P}, "Or(a > 1, And(Eq(a, 1), b < 1))"),
    ("(1 + x^a)^(-b)", P, {"a": P, "b": P}, "a b > 1"),
    ("a^x", P, {"a": P}, "a < 1"),
    ("2^x exp(-a x)", P, {"a": R}, "a > log(2)"),
    ("(a b)^x/(a^x + b^x)^2", P, {"a": P, "b": P}, "Ne(a, b)"),
    ("exp(a x)/(1 + exp(x))^b", R, {"a": R, "b": R}, "And(a > 0, a < b)"),
    ("exp(-a x^2 + b x)", R, {"a": R, "b": R}, "a > 0"),
    ("exp(-a x^2 + b x)", P, {"a": R, "b": R}, "Or(a > 0, And(Eq(a, 0), b < 0))"),
    ("(1 + x^2/n)^(-(n + 1)/2) Abs(x)^k", R, {"n": P, "k": R}, "And(k > -1, k < n)"),
    ("1/(a + x)", U, {"a": "[0, oo)"}, "a > 0"),
    ("1/(1 - a x)", U, {"a": "[0, 1]"}, "a < 1"),
    ("1/(x^2 + a)", R, {"a": "[0, oo)"}, "a > 0"),
    ("1/(x^2 + a x + 1)^2", R, {"a": R}, "And(a > -2, a < 2)"),
    ("1/Abs(x - c)", U, {"c": R}, "Or(c < 0, c > 1)"),
    ("Abs(x - c)^(-a)", U, {"c": U, "a": R}, "a < 1"),
    ("exp(-x^2)/sqrt(Abs(x (x - c)))", R, {"c": R}, "Ne(c, 0)"),
    ("1/(1 + a cos(x))", "(-pi, pi)", {"a": "[-1, 1]"}, "And(a > -1, a < 1)"),
    ("sin(x)^a cos(x)^b", "(0, pi/2)", {"a": R, "b": R}, "And(a > -1, b > -1)"),
    ("sin(x)^2/x^a", P, {"a": R}, "And(a > 1, a < 3)"),
    ("exp(-x) Abs(cos(x))^a", P, {"a": R}, "a > -1"),
    ("x^(a - 1) (-log(x))^(b - 1)", U, {"a": P, "b": R}, "b > 0"),
    ("x^(a - 1) besselk(v, x)", P, {"a": R, "v": "[0, oo)"}, "a > v"),
    ("exp(-a x) besseli(v, x)", P, {"a": R, "v": P}, "a > 1"),
    ("gamma(x + a)/gamma(x + b)", P, {"a": P, "b": P}, "b > a + 1"),
    ("exp(-a x) gamma(n x)/gamma(x)^n", T, {"n": "2..oo", "a": R}, "a > n log(n)"),
    ("Phi(-x)^a exp(x^2/2)", P, {"a": R}, "a > 1"),
    ("Phi(a x) exp(-b x^2)", P, {"a": P, "b": R}, "b > 0"),
    ("Abs(1/x - a/(x + 1))", T, {"a": R}, "Eq(a, 1)"),
    ("(a exp(-x) + (1 - a)/(1 + x))", P, {"a": "[0, 1]"}, "Eq(a, 1)"),
    ("x^(a - 1)/(exp(x) - 1)", P, {"a": R}, "a > 1"),
    ("(1 - x^a)^(-b)", U, {"a": P, "b": R}, "b < 1"),
    ("x^(a^2 - 2)", U, {"a": R}, "Or(a > 1, a < -1)"),
    ("x^(-n/2)", T, {"n": "0..oo"}, "n > 2"),
    ("x^(y - 1) (1 - x)^(n - y - 1)", U, {"n": "1..oo", "y": "0..n"}, "And(y > 0, y < n)"),
    ("x^(-a)", "1..oo", {"a": R}, "a > 1"),
]


def prove(kernel, domain, constants=None):
    given = parse_region(constants)
    over = parse_region({"x": domain}, given)
    return converges(parse_expression(kernel, (given + over).by_name), over, given), given


@pytest.mark.parametrize(("kernel", "domain"), FINITE)
def test_finite(kernel, domain):
    assert prove(kernel, domain)[0].verdict is Verdict.PROPER


@pytest.mark.parametrize(("kernel", "domain"), INFINITE)
def test_infinite(kernel, domain):
    assert prove(kernel, domain)[0].verdict is Verdict.IMPROPER


@pytest.mark.parametrize(("kernel", "domain", "constants", "expected"), CONDITIONAL)
def test_condition_is_exact_and_short(kernel, domain, constants, expected):
    found, given = prove(kernel, domain, constants)
    expected = parse_condition(expected, given.by_name)
    assert found.verdict is Verdict.CONDITIONAL
    assert len(found.condition.atoms(sp.Rel)) <= len(expected.atoms(sp.Rel))
    for point in grid(given):
        assert found.condition.xreplace(point) == expected.xreplace(point), point


def grid(given):
    """Points of the region, among them its closed ends and the usual thresholds."""
    values = [*map(sp.Integer, range(-2, 4)), sp.S.Half, -sp.S.Half]
    points = [{}]
    for symbol, domain in given.items():
        points = [
            point | {symbol: value}
            for point in points
            for value in values
            if (value.is_Integer or not domain.integer) and domain.subs(point).condition(value)
        ]
    return points


@pytest.mark.parametrize(
    ("kernel", "domain", "wrong"),
    [
        ("x/(1 + x^6 sin(x)^2)", P, Verdict.IMPROPER),
        ("1/(1 + x^2 sin(x)^2)", P, Verdict.PROPER),
        ("exp(-x^2 - 1/Max(x, 0))", R, Verdict.IMPROPER),
        ("exp(-x^2 sin(x)^2)", P, Verdict.PROPER),
        ("exp(-x)/(2 + sin(x) + sin(sqrt(2) x))^2/x", P, Verdict.PROPER),
        ("exp(-x)/(x sin(x) - 1)^2", P, Verdict.PROPER),
        ("exp(-x)/(polygamma(0, x) - 1/x)^2", P, Verdict.PROPER),
    ],
)
def test_what_is_beyond_the_methods_is_never_wrong(kernel, domain, wrong):
    assert prove(kernel, domain)[0].verdict is not wrong
