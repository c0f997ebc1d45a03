import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special

import jeffsym as js
from jeffsym.calculus import arrays


@pytest.mark.parametrize("nu", [1e-8, 100, 1e6, 1e8])
def test_the_prior_of_degrees_of_freedom_survives_cancellation(nu):
    def right(v):
        with mpmath.workdps(60):
            v = mpmath.mpf(v)
            gap = mpmath.psi(1, v / 2) - mpmath.psi(1, (v + 1) / 2)
            return float(mpmath.log(gap - 2 * (v + 5) / (v * (v + 1) * (v + 3))) / 2)

    prior = js.Model("x ~ StudentT(nu, 0, 1)", params=["nu"]).jeffreys()
    found = prior.log_at({"nu": nu}) - prior.log_at({"nu": 1})
    assert found == pytest.approx(right(nu) - right(1), abs=1e-10)


def test_the_prior_of_a_long_design():
    design = np.column_stack([np.ones(10_000), np.random.default_rng(0).normal(size=(10_000, 4))])
    model = js.Model(
        "y ~ Bernoulli(expit(b0 + b1 x1 + b2 x2 + b3 x3 + b4 x4))",
        params={f"b{k}": "real" for k in range(5)},
        constants={f"x{k}": "real" for k in range(1, 5)},
    )
    prior = model.design({f"x{k}": design[:, k] for k in range(1, 5)}).jeffreys()
    points = np.outer([0, 1, 10, 1000], [0.3, 1, -2, 0.5, 0.1])
    weights = special.expit(points @ design.T) * special.expit(-points @ design.T)
    right = np.linalg.slogdet((design.T * weights[:, None]) @ design)[1] / 2
    found = prior.log_at({f"b{k}": points[:, k] for k in range(5)})
    assert found - found[0] == pytest.approx(right - right[0], abs=1e-8)


def test_a_named_integral_has_ten_digits():
    def right(a):
        x = np.linspace(-30, 30, 6001)
        logs = -((x / a) ** 2) / 2 - x**2 - special.log_ndtr(x)
        return np.log((x**2 * np.exp(logs)).sum() / a**3) / 2

    prior = js.Model("x ~ SkewNormal(0, 1, a)", params=["a"]).jeffreys()
    shapes = np.geomspace(1, 1e9, 700)
    found = prior.log_at({"a": shapes})
    for k in (30, 333, 699):
        assert found[k] - found[0] == pytest.approx(right(shapes[k]) - right(1), abs=1e-10)
        assert prior.log_at({"a": shapes[k]}) == pytest.approx(found[k], abs=1e-10)


def test_a_named_sum_and_an_integral_with_a_moving_limit():
    k, v = sp.symbols("k v", positive=True)
    s = sp.Symbol("s", positive=True)
    places = np.linspace(1.001, 9, 600)
    zeta = arrays.evaluate(sp.Sum(k**-s, (k, 1, sp.oo)), {s: places[::100]})
    assert zeta == pytest.approx(special.zeta(places[::100]), rel=1e-10)
    lower = arrays.evaluate(sp.Integral(v * sp.exp(-v), (v, 0, s**s)), {s: places})
    assert lower == pytest.approx(special.gammainc(2, places**places), rel=1e-10)


def test_arrays_broadcast_and_logarithms_do_not_underflow():
    density = js.Density("exp(-x^2/s)", {"x": "real", "s": "positive"})
    point = {"x": [[1], [1000]], "s": [1, 2]}
    assert density.log_at(point) == pytest.approx(np.array([[-1, -0.5], [-1e6, -5e5]]))
    assert density.at(point)[1].tolist() == [0, 0]


def test_a_removable_singularity_has_its_limit():
    assert js.Density("(1 - cos(x))/x^2", {"x": "real"}).at({"x": 0}) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("point", "words"),
    [
        ({"x": 1}, "No value"),
        ({"x": 1, "s": [1, -1]}, "outside"),
        ({"x": [1, 2], "s": [1] * 3}, "shapes"),
    ],
)
def test_a_bad_point_is_refused(point, words):
    with pytest.raises(js.ModelError, match=words):
        js.Density("exp(-x^2/s)", {"x": "real", "s": "positive"}).at(point)
