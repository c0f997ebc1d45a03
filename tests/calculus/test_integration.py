import mpmath
import pytest
import sympy as sp

import jeffsym as js
from jeffsym.calculus.integration import expectation, integrate, search
from jeffsym.calculus.integration.problem import Value
from jeffsym.calculus.region import POSITIVE, UNIT, Domain, Region, declare
from jeffsym.notation.domains import parse_domain
from jeffsym.notation.expressions import parse_expression

a, b = declare("a", POSITIVE), declare("b", UNIT)
GIVEN = Region({a: POSITIVE, b: UNIT})
POINT = {a: sp.Rational(7, 3), b: sp.Rational(2, 5)}


def problem(text, domain):
    domain = parse_domain(domain, GIVEN.by_name)
    x = declare("x", domain)
    return parse_expression(text, GIVEN.by_name | {"x": x}), Region({x: domain})


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("x^2 exp(b x - a x^2)", "real"),
        ("x exp(-(x - b)^2)", "(a, oo)"),
        ("x^3 exp(-(x - b)^2/2) Phi(a x - 1)", "real"),
        ("x^(a - 1) log(x)^2 exp(-b x^3)", "positive"),
        ("x^(1/3) sqrt(1 - x)", "(0, 1)"),
        ("x^a (1 - x)^b log(x) log(1 - x)", "(0, 1)"),
        ("x^a (1 + x)^(-a - 3 - b)", "positive"),
        ("exp(-a x - b/x)", "positive"),
        ("x^2 exp(-x)/(1 + exp(-x))^2", "real"),
        ("cos(x)^2 exp(a cos(x))", "(0, 2 pi)"),
        ("(x^3 + 2 x + 1)/(a + x^2)^3", "(b, oo)"),
        ("1/((x + a) (x + b)^2)", "(0, 1)"),
        ("exp(-a x)/(x + b)", "positive"),
        ("log(x)/(x + a)", "(0, 1)"),
        ("exp(-abs(x - b)/a)", "real"),
        ("exp(-a tan(x)^2)/cos(x)^2", "(-pi/2, pi/2)"),
        ("x^2 a^x/x!", "0..oo"),
        ("x b^x gamma(x + a)/x!", "0..oo"),
        ("x a^x", "0..300"),
    ],
)
def test_closed_forms_match_mpmath(text, domain):
    expr, over = problem(text, domain)
    ((x, ends),) = over.subs(POINT).items()
    function = sp.lambdify(x, expr.subs(POINT).rewrite(sp.erf), "mpmath")
    if ends.integer:
        wanted = mpmath.fsum(map(function, range(301)))
    else:
        inner = [POINT[b]] * bool(ends.low < POINT[b] < ends.high)
        wanted = mpmath.quad(function, [float(end) for end in (ends.low, *inner, ends.high)])
    found = integrate(expr, over, GIVEN)
    assert not found.value.has(sp.Integral, sp.Sum)
    assert found.steps
    assert float(found.value.subs(POINT)) == pytest.approx(float(wanted), rel=1e-9)


def test_a_divergent_integral_has_no_value():
    assert integrate(*problem("exp(-x)/x", "positive"), GIVEN) is None


def test_a_value_comes_with_its_condition():
    found = integrate(*problem("x^(-a)", "(1, oo)"), GIVEN)
    assert found.value == 1 / (a - 1)
    assert found.condition.subs(a, 2) and not found.condition.subs(a, 1)


def test_a_simplex_is_integrated_from_the_inside():
    p = declare("p", UNIT)
    below = Domain(sp.S.Zero, 1 - p)
    q = declare("q", below)
    kernel = 1 / (sp.sqrt(p) * sp.sqrt(q) * sp.sqrt(1 - p - q))
    assert integrate(kernel, Region({p: UNIT, q: below}), Region()).value == 2 * sp.pi


def test_gamma_functions_cancel_in_a_mean():
    weight, over = problem("x^(a - 1) (1 - x)^(b - 1)", "(0, 1)")
    assert expectation(over.symbols[0], weight, over, GIVEN).value == a / (a + b)


def test_a_wrong_master_is_caught_by_quadrature(monkeypatch):
    def wrong(term):
        return Value(term.algebra.coerce(3), term.algebra.zero)

    monkeypatch.setattr(search, "MASTERS", (wrong,))
    assert integrate(*problem("exp(-a x^2)", "real"), GIVEN) is None
    model = js.Model("-log(1 + (x - m)^2/7)", data={"x": "real"}, params={"m": "real"})
    with pytest.raises(js.UndecidedError, match="numerical check"):
        model.fisher()
