from itertools import permutations
from random import Random

import numpy as np
import pytest
import sympy as sp

from jeffsym.calculus.balls import evaluate
from jeffsym.calculus.maps import find_change, find_flaw, invert, reordered
from jeffsym.calculus.region import Region
from jeffsym.notation.domains import parse_region
from jeffsym.notation.expressions import parse_equations, parse_expression

CONSTANTS = parse_region({"k": "positive"})
SIMPLEX = {"x": "(0, 1)", "y": "(0, 1 - x)"}


def box(*domains):
    return dict(zip("xyz", domains, strict=False))


def number(expr, point):
    return float(expr if expr.is_infinite else evaluate(expr, point).mid())


def is_inside(region, point):
    ends = {s: (sp.S(number(d.low, point)), sp.S(number(d.high, point))) for s, d in region.items()}
    return all(low < point[s] < high for s, (low, high) in ends.items())


def floats(expressions, point):
    return {
        symbol: sp.Rational(sp.Float(evaluate(expr, point).mid().str(30, radius=False), 30))
        for symbol, expr in expressions
    }


def change_of(domains, text, old=None):
    over = parse_region(domains, CONSTANTS)
    equations = dict(parse_equations(text, (CONSTANTS + over).by_name))
    going = [over.by_name[name] for name in old] if old else list(over)
    return over, equations, going


MAPS = [
    *((box("(0, 1)"), f"u = {f}") for f in (
        "logit(x)", "log(x) - log(1 - x)", "asin(sqrt(x))", "log(-log(x))", "x^2 + x",
        "tan(pi (x - 1/2))", "cos(pi x)", "1/(1 - x) - 1/x", "sqrt(x) + x", "x^k/(1 - x)^k")),
    *((box("positive"), f"u = {f}") for f in (
        "1/x^2", "log(exp(x) - 1)", "x - 1/x", "exp(-1/x)", "(x^k - 1)/k", "x^k/(1 + x^k)",
        "2^x", "atan(1/x)", "log(x)^3", "cosh(x)")),
    *((box("real"), f"u = {f}") for f in (
        "x^3", "Phi(x)", "tanh(x)", "x/sqrt(1 + x^2)", "x + sqrt(1 + x^2)", "exp(x) - exp(-x)")),
    (box("(-oo, 0)"), "u = x^2"),
    (box("(-oo, 0)"), "u = x^3"),
    (box("(pi, 2 pi)"), "u = cos(x)"),
    (box("(pi/2, 3 pi/2)"), "u = sin(x)"),
    (box("(-1, 1)"), "u = x/(1 - x^2)"),
    (box("(k, oo)"), "u = log(x - k)"),
    *((box(a, b), "r = sqrt(x^2 + y^2); t = atan2(y, x)") for a, b in (
        ("real", "real"), ("real", "(-oo, 0)"), ("(-oo, 0)", "positive"), ("(-oo, 0)", "(-oo, 0)"),
        ("positive", "(-oo, 0)"), ("positive", "real"))),
    (box("(0, 1)", "(0, 1)"), "r = sqrt(x^2 + y^2); t = atan(y/x)"),
    (box("(0, 1)", "(0, 1)"), "u = x + y; v = x - y"),
    (box("(0, 1)", "(0, 1)"), "u = x y; v = x/y"),
    (box("(0, 1)", "(0, 2)"), "u = x + y; v = x/(x + y)"),
    (box("positive", "positive"), "u = x/(x + y); v = x + y"),
    (box("positive", "positive"), "u = x/y; v = x/y^2"),
    (box("positive", "positive"), "u = x log(2)^(1/y); v = x log(10)^(1/y)"),
    (box("real", "positive"), "u = exp(x + y^2/2); v = (exp(y^2) - 1) exp(2x + y^2)"),
    (box(*["positive"] * 3), "s = x + y + z; u = x/(x + y + z); v = y/(x + y + z)"),
    (SIMPLEX, "u = log(x/(1 - x - y)); v = log(y/(1 - x - y))"),
    (SIMPLEX, "u = x - y; v = x + y"),
    (SIMPLEX, "u = logit(x); v = logit(y)"),
]  # fmt: skip


@pytest.mark.parametrize(("domains", "text"), MAPS)
def test_a_change_is_a_bijection_of_the_regions_with_its_jacobian(domains, text):
    over, equations, old = change_of(domains, text)
    change = find_change(equations, old, over, CONSTANTS)
    forward = sp.Matrix(list(equations.values())).jacobian(old).tolist()
    random, constants = Random(text), CONSTANTS.test_points(1)[0]
    for _ in range(2):
        before = over.sample(random, constants)
        after = constants | floats(change.forward, before)
        assert is_inside(change.over, after)
        for x, back in change.backward:
            assert number(back, after) == pytest.approx(float(before[x]))
        stretch = np.linalg.det([[number(slope, before) for slope in row] for row in forward])
        assert number(change.jacobian, after) * abs(stretch) == pytest.approx(1)
        # Onto: points near the ends of the new region come from the old one.
        after = dict(constants)
        for u, ends in change.over.items():
            low, high = max(number(ends.low, after), -9), min(number(ends.high, after), 9)
            after[u] = sp.Rational(low + (high - low) * random.choice((0.03, 0.97)))
        before = constants | floats(change.backward, after)
        assert is_inside(over, before)
        for u, value in change.forward:
            assert number(value, before) == pytest.approx(float(after[u]), rel=1e-6)


@pytest.mark.parametrize(
    ("domains", "text", "rule"),
    [
        (box("real"), "u = x^2", "map-folds"),
        (box("real"), "u = x^3 - x", "map-folds"),
        (box("positive"), "u = x + 1/x", "map-folds"),
        (box("real"), "u = abs(x)", "map-folds"),
        (box("real"), "u = 1/x", "map-undefined"),
        (box("real"), "u = log(x)", "map-undefined"),
        (box("(0, 3)"), "u = tan(x)", "map-undefined"),
        (box("positive", "positive"), "u = x + y; v = x y", "map-folds"),
        (box("positive", "positive"), "u = x + y; v = log(x + y)", "map-flat"),
        (box("real", "real"), "r = x^2 + y^2; t = atan(y/x)", "map-undefined"),
    ],
)
def test_a_map_that_is_not_one_to_one_has_a_witness(domains, text, rule):
    over, equations, old = change_of(domains, text)
    assert find_change(equations, old, over, CONSTANTS) is None
    assert find_flaw(list(equations.values()), old, over, CONSTANTS).rule == rule


@pytest.mark.parametrize(
    ("domains", "text"),
    [
        (box("positive"), "u = (x - 1000)^2"),
        (box("real", "real"), "u = x^2 - y^2; v = x y"),
        (box("positive", "real"), "u = x cos(y); v = x sin(y)"),
        (box("real"), "u = Piecewise((x, x < 1000), (x - 1, True))"),
    ],
)
def test_folds_that_test_points_miss_are_not_accepted(domains, text):
    over, equations, old = change_of(domains, text)
    assert find_change(equations, old, over, CONSTANTS) is None


def test_invert_gives_the_branch_of_the_region():
    region, u = parse_region({"x": "(-oo, 1)"}), sp.Symbol("u")
    (x,) = region
    assert invert((x - 1) ** 2, x, u, region) == 1 - sp.sqrt(u)
    assert invert(x**2, x, u, region) is None
    assert invert(parse_expression("x + exp(x)", region.by_name), x, u, region) is None


@pytest.mark.parametrize(
    "domains",
    [
        SIMPLEX | {"z": "(0, 1 - x - y)"},
        box("(0, 1)", "(x, x + 1)"),
        box("(0, 1)", "(x/(1 + x), 2)"),
        box("positive", "(0, 1/x)"),
        box("positive", "(-x, x)"),
        box("real", "(x, oo)", "(y, oo)"),
        box("(0, 1)", "(x^2, x)"),
    ],
)
def test_reordering_keeps_the_same_points(domains):
    over, random = parse_region(domains), Random(3)
    points = [{s: sp.Rational(random.randint(-300, 2300), 1009) for s in over} for _ in range(40)]
    points += over.test_points(10, wide=True)
    for order in list(permutations(over))[1:]:
        other = reordered(over, order, Region())
        assert other.symbols == order
        assert all(not other[s].free_symbols - set(order[:k]) for k, s in enumerate(order))
        for point in points:
            assert is_inside(other, point) == is_inside(over, point)
