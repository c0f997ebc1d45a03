from random import Random

import pytest
import sympy as sp

from jeffsym.calculus.algebra import Algebra
from jeffsym.calculus.algebra.matrices import determinant, inverse
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region, declare
from jeffsym.calculus.signs import possible_signs
from jeffsym.calculus.tidy import is_zero, root, split_constant, tidy

p, a, x = declare("p", UNIT), declare("a", POSITIVE), declare("x", REAL)
BELOW = Domain(sp.S.Zero, 1 - p)
q = declare("q", BELOW)
REGION = Region({p: UNIT, q: BELOW, a: POSITIVE, x: REAL})


def random_expression(random, depth, positive=False):
    if not depth:
        leaves = [p, q, a, 1 - p, 1 - p - q, sp.Rational(random.randint(1, 5), 2)]
        return random.choice(leaves if positive else [*leaves, x, x - a, -p])

    def part(positive=positive):
        return random_expression(random, depth - 1, positive)

    forms = [
        lambda: part() + part(),
        lambda: part() * part(),
        lambda: part() / part(True),
        lambda: part(True) ** random.choice([sp.S.Half, -sp.S.Half, a, x]),
        lambda: sp.exp(random_expression(random, 0)),
        lambda: sp.gamma(random.choice([a, p]) + random.randint(0, 2)),
        lambda: Phi(part(False)),
    ]
    if not positive:
        forms += [lambda: sp.log(part(True)), lambda: abs(part()), lambda: part() - part()]
    return random.choice(forms)()


def value(expr, point):
    return complex(expr.xreplace({s: sp.Float(v, 40) for s, v in point.items()}).evalf(30))


@pytest.mark.parametrize("seed", range(60))
def test_values_signs_and_derivatives_survive_the_algebra(seed):
    expr = random_expression(Random(seed), 3)
    algebra = Algebra(REGION)
    slope = algebra.express(algebra.diff(algebra.convert(expr), a))
    signs, tidied = possible_signs(expr, REGION), tidy(expr, REGION)
    for point in REGION.test_points(2):
        wanted, step = value(expr, point), sp.Rational(1, 10**7)
        above, below = (value(expr, point | {a: point[a] + s}) for s in (step, -step))
        assert value(tidied, point) == pytest.approx(wanted, rel=1e-12, abs=1e-20)
        assert sp.sign(wanted.real) in signs
        quotient = (above - below) / 2e-7
        assert value(slope, point) == pytest.approx(quotient, rel=1e-5, abs=1e-7 * abs(wanted))


@pytest.mark.parametrize(
    "zero",
    [
        sp.gamma(a + 2) - a * (a + 1) * sp.gamma(a),
        sp.polygamma(1, a) - sp.polygamma(1, a + 1) - 1 / a**2,
        sp.log(p / (1 - p)) + sp.log(1 - p) - sp.log(p),
        sp.sin(x) ** 2 + sp.cos(x) ** 2 - 1,
        Phi(x) + Phi(-x) - 1,
        sp.sqrt((1 - p - q) ** 2) + p + q - 1,
    ],
)
def test_identities_are_seen(zero):
    assert is_zero(zero, REGION)
    assert not is_zero(zero + sp.Rational(1, 10**30), REGION)


def test_an_unknown_sign_keeps_its_absolute_value():
    assert root((x - a) ** 2, REGION) in (abs(x - a), abs(a - x))
    assert possible_signs(p - q, REGION) == {-1, 0, 1}


def test_roots_are_written_in_positive_factors():
    assert root(-1 / (p * (p - 1)), REGION) == 1 / (sp.sqrt(p) * sp.sqrt(1 - p))


def test_constants_come_out_of_a_kernel():
    assert split_constant(3 * a * p ** (a - 1), [p], REGION) == (3 * a, p ** (a - 1))


def test_determinant_and_inverse_match_sympy():
    half = sp.Matrix([[1, p, 0], [a, 1, q], [0, x, 2]])
    matrix, algebra = half * half.T + sp.eye(3), Algebra(REGION)
    exact = [[algebra.convert(entry) for entry in row] for row in matrix.tolist()]
    inverted = sp.Matrix([[algebra.express(entry) for entry in row] for row in inverse(exact)])
    (point,) = REGION.test_points(1)
    assert algebra.express(determinant(exact)).subs(point) == matrix.subs(point).det()
    assert inverted.subs(point) == matrix.subs(point).inv()


def test_opposite_points_stay_well_inside_a_long_simplex():
    parts = sp.symbols("p:40", positive=True)
    simplex = Region((s, Domain(sp.S.Zero, 1 - sp.Add(*parts[:k]))) for k, s in enumerate(parts))
    for point in simplex.opposite_points():
        assert min(*point.values(), 1 - sum(point.values())) > 1e-4
