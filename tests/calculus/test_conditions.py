from itertools import product
from random import Random

import pytest
import sympy as sp

from jeffsym.calculus.conditions import simplify_condition
from jeffsym.notation.domains import parse_region
from jeffsym.notation.expressions import parse_condition

GIVEN = parse_region(
    {"a": "real", "b": "real", "s": "[0, oo)", "p": "positive", "n": "1..oo", "y": "0..n"}
)


@pytest.mark.parametrize(
    ("condition", "simplest"),
    [
        ("And(a > 1, a > 0, a < 3)", "(a > 1) & (a < 3)"),
        ("Or(a > 1, Eq(a, 1))", "a >= 1"),
        ("Or(a > b, a < b)", "Ne(a, b)"),
        ("Or(a > 1, a <= 1)", "True"),
        ("And(a > b, b > 0, a < 0)", "False"),
        ("Ne(s, 0)", "s > 0"),
        ("p (2a - 1) > 0", "a > 1/2"),
        ("a^2 < 1", "(a > -1) & (a < 1)"),
        ("n - y > -1/2", "True"),
        ("2n > 3", "n > 1"),
        ("And(y > 0, y < 1)", "False"),
        ("log(p) > 0", "p > 1"),
        ("exp(a) > 2", "a > log(2)"),
        ("sqrt(p) < 2", "p < 4"),
    ],
)
def test_simplest_form(condition, simplest):
    assert str(simplify_condition(parse_condition(condition, GIVEN.by_name), GIVEN)) == simplest


def test_random_conditions_keep_their_truth():
    random = Random(4)
    a, b, n = (GIVEN.by_name[name] for name in "abn")
    sides = [a, b, a - 1, a + b, a - b + 1, n - 2, 2 * n - a - 3, a * b - 1, a**2 - 1]

    def drawn(depth):
        if depth == 0:
            return random.choice([sp.Gt, sp.Ge, sp.Lt, sp.Eq, sp.Ne])(random.choice(sides), 0)
        return random.choice([sp.And, sp.Or])(drawn(depth - 1), drawn(depth - 1))

    values = [*map(sp.Integer, range(-1, 3)), sp.S.Half]
    grid = product(values, values, map(sp.Integer, (1, 2, 3)))
    points = [dict(zip((a, b, n), each, strict=True)) for each in grid]
    for _ in range(20):
        condition = drawn(2)
        simplified = simplify_condition(condition, GIVEN)
        assert all(simplified.xreplace(p) == condition.xreplace(p) for p in points), condition
