from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy import special

import jeffsym as js
from jeffsym.notation.expressions import parse_condition, parse_equations, parse_expression
from jeffsym.notation.vocabulary import Total

p, x, y, sigma, beta, gamma, n = sp.symbols("p x y sigma beta gamma n", positive=True)
SYMBOLS = {symbol.name: symbol for symbol in (p, x, y, sigma, beta, gamma, n)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2x + p(1 - p)", 2 * x + p * (1 - p)),
        ("p^y (1 - p)**2", p**y * (1 - p) ** 2),
        ("-x^2", -(x**2)),
        ("2^x^2", 2 ** (x**2)),
        ("x^-2 y", y / x**2),
        ("x/y/p", x / (y * p)),
        ("[x + y]{x − y}", (x + y) * (x - y)),
        ("2πσ²", 2 * sp.pi * sigma**2),
        ("σ⁻¹ × ½", 1 / (2 * sigma)),
        ("√x + √(2p)", sp.sqrt(x) + sp.sqrt(2 * p)),
        ("log y! - ln σ", sp.log(sp.factorial(y)) - sp.log(sigma)),
        ("|x - y|/σ", sp.Abs(x - y) / sigma),
        ("e^(-x)", sp.exp(-x)),
        ("0.1 + 2.5e-1", sp.Rational(7, 20)),
        ("gamma(gamma) + gamma (x)", sp.gamma(gamma) + gamma * x),
        ("beta(x, y) + β(x - 1)^2", sp.beta(x, y) + beta * (x - 1) ** 2),
        ("x\n + y  # a comment", x + y),
        ("x\u200b ‐ y", x - y),
        ("Piecewise((x, 0 < y <= 1), (p, True))", sp.Piecewise((x, y <= 1), (p, True))),
        ("(" * 100 + "x" + ")" * 100, x),
    ],
)
def test_text(text, expected):
    assert parse_expression(text, SYMBOLS) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("abs(-x)", 0.3),
        ("min(x, 1) + max(x, 1)", 1.3),
        ("lgamma(x)", special.gammaln(0.3)),
        ("digamma(x)", special.digamma(0.3)),
        ("trigamma(x)", special.polygamma(1, 0.3)),
        ("lbeta(x, 2)", special.betaln(0.3, 2)),
        ("choose(5, 2) + lchoose(4, x)", 10 + np.log(special.binom(4, 0.3))),
        ("log1p(x) + expm1(x)", np.log1p(0.3) + np.expm1(0.3)),
        ("inv_logit(x) + plogis(x) + expit(x)", 3 * special.expit(0.3)),
        ("qlogis(x) + logit(x)", 2 * special.logit(0.3)),
        ("pnorm(x) + Φ(x)", 2 * special.ndtr(0.3)),
        ("inv_cloglog(cloglog(x))", 0.3),
        ("qnorm(x)", special.ndtri(0.3)),
        ("log10(x) + log(x, 2)", np.log10(0.3) + np.log2(0.3)),
        ("exp(-inf) + 1/∞", 0),
    ],
)
def test_aliases(text, expected):
    value = parse_expression(text, SYMBOLS).subs(x, sp.Rational(3, 10))
    assert float(value.rewrite(sp.erfinv)) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["pi", "lambda", "gamma", "E", "I", "log", "C"])
def test_a_declared_name_beats_a_built_in(name):
    symbol = sp.Symbol(name)
    assert parse_expression(f"2 {name} + 1", {name: symbol}) == 2 * symbol + 1


@pytest.mark.parametrize(
    "text", ["sum((x - p)^2)", "Σ(xᵢ − p)²", "∑ᵢ (x_i - p)^2", "sum((x[i] - p)²)"]
)
def test_sums_over_rows(text):
    assert parse_expression(f"{text} + 1", SYMBOLS, size=n) == Total((x - p) ** 2) + 1


@pytest.mark.parametrize("value", [0.1, Fraction(1, 10), Decimal("0.1"), sp.Float(0.1), "1/10"])
def test_numbers_are_exact(value):
    assert parse_expression(value, {}) == sp.Rational(1, 10)


def test_sympy_objects_take_the_declared_symbols():
    theirs = sp.Symbol("σ") * 0.5 + sp.Function("lgamma")(sp.Symbol("x"))
    assert parse_expression(theirs, SYMBOLS) == sigma / 2 + sp.loggamma(x)


def test_conditions_and_equations():
    assert parse_condition("x ≥ 1 and not y < 2", SYMBOLS) == sp.And(x >= 1, y >= 2)
    equations = parse_equations("u = x y, v = min(x, y); w = p", SYMBOLS)
    assert equations == [("u", x * y), ("v", sp.Min(x, y)), ("w", p)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x/2y", r"x/\(2 y\) or \(x/2\) y"),
        ("√2π", "can be read as"),
        ("log x/2", "in brackets"),
        ("sigm + 1", "Did you mean sigma"),
        ("lgo(p)", "Did you mean log"),
        ("ylog(p)", "write y log"),
        ("log(p", "never closed"),
        ("p)", "never opened"),
        ("2 3", "operator is missing"),
        ("beta[1] x", "takes no index"),
        ("", "empty"),
        ("__import__('os')", "no meaning"),
        ("p.real", "no meaning"),
        (r"\log p", "LaTeX"),
        ("1/0", "undefined"),
        ("sqrt(-1)", "no real value"),
        ("x > 1", "Expected an expression"),
        ("sum(x)", "size="),
        ("exp(x, y)", "takes 1 argument"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(js.ModelError, match=words):
        parse_expression(text, SYMBOLS)


def test_an_exponent_beside_a_declared_e():
    symbols = {"e": x}
    assert parse_expression("2e - 1 + 1E-1", symbols) == 2 * x - sp.Rational(9, 10)
    with pytest.raises(js.ModelError, match=r"2\*e - 1"):
        parse_expression("2e-1", symbols)


def test_a_refusal_marks_the_place():
    with pytest.raises(js.ModelError) as refusal:
        parse_expression("x + sigm^2", SYMBOLS)
    assert str(refusal.value).splitlines()[1:] == ["    x + sigm^2", "        ^^^^"]


def nested(opening, times, core="x"):
    return opening * times + core + ")" * times


@pytest.mark.parametrize(
    "text",
    [
        *("9^9^9", "1e1000000000", "9" * 20_000, "(2x)^(10^9)", "exp(10^9 log(9))"),
        *("(10^12)!", "gamma(10^12 + 1/2)", "choose(10^12, 10^6)", "choose(10^9, pi)"),
        *("polygamma(100, 3000)", "sin(exp(exp(100)))", "pi^pi^pi^pi^pi", "sqrt(10^999 + 7)"),
        *("log(1 - p^(10^9))", "logit(p^(10^9))", "x" * 100_001, "+".join("x" * 10_001)),
        *(nested("(", 101), nested("abs(1 - ", 9), nested("exp(", 5), nested("logit(", 30)),
    ],
    ids=lambda text: text[:24],
)
def test_limits(text):
    with pytest.raises(js.ModelError, match="limit"):
        parse_expression(text, SYMBOLS)


def test_large_powers_outside_sums_are_kept():
    assert parse_expression("p^612345 (1 - p)^1387655", SYMBOLS).args[0] == p**612345
