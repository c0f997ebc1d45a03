import mpmath
import pytest

import jeffsym as js


@pytest.mark.parametrize(
    ("loglik", "x"),
    [
        ("-log(t)", "(0, t)"),
        ("t - x", "(t, oo)"),
        ("log(x - t) - (x - t)", "(t, oo)"),
        ("Piecewise((log(1/(3 t)), x < t), (log(2/3) + t - x, True))", "positive"),
    ],
)
def test_a_moving_edge_or_jump_has_no_information(loglik, x):
    with pytest.raises(js.NonRegularError, match="reference"):
        js.Model(loglik, data={"x": x}, params={"t": "positive"}).fisher()


def test_the_generalized_pareto_is_regular_above_minus_one_half():
    model = js.Model("y ~ GeneralizedPareto(scale=s, shape=xi)", params=["s", "xi"])
    assert model.jeffreys().check("1/(s (1 + xi) sqrt(1 + 2 xi))")
    assert model.fisher().at({"s": 1, "xi": "-1/4"})[0, 0] == pytest.approx(2)
    with pytest.raises(js.NonRegularError, match="finite only where"):
        model.fisher().at({"s": 1, "xi": "-3/4"})


def test_the_shifted_gamma_is_regular_for_shapes_above_two():
    loglik = "(a - 1) log(x - m) - (x - m) - lgamma(a)"
    model = js.Model(loglik, data={"x": "(m, oo)"}, params={"m": "real", "a": "positive"})
    a, information = model.symbols["a"], model.fisher()
    assert information.matrix[0, 0] == 1 / (a - 2)
    assert information.params[a].low == 2


def test_a_removable_singularity_is_no_kink():
    loglik = "log(1 - exp(-(x - m)^2/2)) - log((x - m)^2)"
    model = js.Model(loglik, data={"x": "real"}, params={"m": "real"})

    def squared_score(z):
        density = -mpmath.expm1(-(z**2) / 2) / z**2 / mpmath.sqrt(2 * mpmath.pi)
        return density * (z / mpmath.expm1(z**2 / 2) - 2 / z) ** 2

    wanted = 2 * mpmath.quad(squared_score, [1e-4, 1, 5, 30, mpmath.inf])
    assert model.fisher().at({"m": 1})[0, 0] == pytest.approx(float(wanted), rel=1e-8)
