import pytest
import sympy as sp

from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region, declare
from jeffsym.calculus.roots import sign_pattern

x, c = declare("x", REAL), declare("c", UNIT)


@pytest.mark.parametrize(
    ("function", "domain", "cuts", "signs"),
    [
        (x**2 - 2, REAL, [-(2**0.5), 2**0.5], [1, -1, 1]),
        (x**5 - x - 1, REAL, [1.1673039782614187], [-1, 1]),
        (sp.exp(x) - 3 * x, REAL, [0.6190612867359451, 1.5121345516578424], [1, -1, 1]),
        (x - 1 - sp.log(x), POSITIVE, [1], [1, 1]),
        (x - sp.cos(x), UNIT, [0.7390851332151607], [-1, 1]),
        (
            2 * sp.sin(x) - 1,
            Domain(sp.S.Zero, sp.pi),
            [0.5235987755982988, 2.617993877991494],
            [-1, 1, -1],
        ),
        ((x - 1) / (x + 1), REAL, [-1, 1], [1, -1, 1]),
        (1 - sp.exp(-x) - x * sp.exp(-x), POSITIVE, [], [1]),
    ],
    ids=str,
)
def test_sign_pattern(function, domain, cuts, signs):
    pattern = sign_pattern(function, x, domain, Region())
    assert [float(low) for low, _, _ in pattern[1:]] == pytest.approx(cuts, rel=1e-13)
    assert [sign for _, _, sign in pattern] == signs


def test_a_root_may_hold_constants_but_the_pattern_may_not_vary():
    assert sign_pattern(x - c, x, UNIT, Region({c: UNIT})) == [(0, c, -1), (c, 1, 1)]
    assert sign_pattern(x - 2 * c, x, UNIT, Region({c: UNIT})) is None
