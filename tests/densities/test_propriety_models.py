"""Jeffreys priors and posteriors that are decided from their model, or by bounding factors."""

from random import Random

import pytest
import sympy as sp

import jeffsym as js
from jeffsym.calculus.convergence.tame import is_tame
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Region, declare


def rules(found):
    return {each.rule for each in found.steps}


def test_finitely_many_outcomes_give_a_proper_prior():
    cells = {"low": "Phi(u)", "middle": "Phi(v) - Phi(u)", "high": "1 - Phi(v)"}
    found = js.Model(cells=cells, params={"u": "real", "v": "(u, oo)"}).jeffreys().propriety()
    assert found.verdict == "proper"
    assert "finite-outcomes" in rules(found)


def test_probabilities_that_oscillate_without_end_do_not():
    model = js.Model(cells={"yes": "sin(t)^2", "no": "cos(t)^2"}, params={"t": "positive"})
    assert model.jeffreys().propriety().verdict == "improper"


@pytest.mark.parametrize(
    ("function", "domain", "tame"),
    [
        (sp.sin, UNIT, True),
        (sp.sin, POSITIVE, False),
        (lambda x: sp.cos(1 / x), UNIT, False),
        (sp.gamma, POSITIVE, True),
        (sp.gamma, REAL, False),
        (sp.floor, POSITIVE, False),
    ],
)
def test_tame_functions(function, domain, tame):
    x = declare("x", domain)
    assert is_tame(function(x), Region({x: domain}), Region()) is tame


def test_mixing_weights_have_a_proper_prior():
    params = {"v": "(0, 1)", "w": "(0, 1 - v)"}
    model = js.Model("log(v + 2w x + 3(1 - v - w) x^2)", data={"x": "(0, 1)"}, params=params)
    found = model.jeffreys().propriety()
    assert (found.verdict, "mixture" in rules(found)) == ("proper", True)


@pytest.mark.parametrize(
    ("loglik", "params", "place"),
    [
        (
            "loggamma(x + r) - loggamma(r) - loggamma(x + 1) + r log(p) + x log(1 - p)",
            {"r": "positive", "p": "(0, 1)"},
            "p → 0",
        ),
        (
            "Piecewise((log(1 - q), Eq(x, 0)), (log(q^(x^b) - q^((x + 1)^b)), True))",
            {"q": "(0, 1)", "b": "positive"},
            "q → 1",
        ),
    ],
    ids=["negative binomial", "discrete Weibull"],
)
def test_scores_bound_a_determinant_of_sums_from_below(loglik, params, place):
    found = js.Model(loglik, data={"x": "0..oo"}, params=params).jeffreys().propriety()
    assert found.verdict == "improper"
    assert place in str(found)


def test_scores_never_refute_a_proper_prior():
    from jeffsym.densities.propriety.scores import by_fatou

    model = js.Model(
        "log(t + x) - x - log(1 + t)", data={"x": "positive"}, params={"t": "positive"}
    )
    assert by_fatou(model.jeffreys().measure.source[2]) is None


def test_a_censored_posterior_is_bounded_by_the_uncensored_prior():
    model = js.Model("t ~ Weibull(shape=k, scale=s)", params=["k", "s"], censor="t > 10")
    found = model.posterior({"t": [2, 3, 7, 10, 10]}).propriety()
    assert (found.verdict, "censoring" in rules(found)) == ("proper", True)


def test_unknown_degrees_of_freedom_are_bounded_by_the_least():
    params = {"nu": "(1, oo)", "m": "real", "s": "positive"}
    model = js.Model("x ~ StudentT(nu, m, s)", params=params)
    posterior = model.posterior({"x": [4, -6, 8, 16, 7]}, prior="nu exp(-nu/10)/s")
    assert posterior.propriety().verdict == "proper"


@pytest.mark.parametrize(("x", "verdict"), [([0.2, 0.5], "proper"), ([0.2, 0.2], "improper")])
def test_a_beta_sample_needs_two_distinct_values(x, verdict):
    posterior = js.Model("x ~ Beta(a, b)", params=["a", "b"]).posterior({"x": x})
    assert posterior.propriety().verdict == verdict


@pytest.mark.parametrize("family", ["Gamma(shape=k, rate=s)", "LogLogistic(shape=k, scale=s)"])
def test_many_censored_rows_leave_the_posterior_proper(family):
    random = Random(family)
    rows = {"t": [random.randint(1, 9999) / 100 for _ in range(40)], "event": [0, 1] * 20}
    model = js.Model(f"t ~ {family}", params=["k", "s"], censor="t > c")
    assert model.posterior(rows, prior="1/(k s)").propriety().verdict == "proper"


def test_a_window_that_moves_with_the_mean_needs_a_long_expansion():
    loglik = "loggamma(x + r) - loggamma(r) - loggamma(x + 1) - (r + x) log(2)"
    model = js.Model(loglik, data={"x": "0..oo"}, params={"r": "positive"})
    assert "diverges as r → ∞" in str(model.jeffreys().propriety())


def test_the_scale_of_a_censored_weibull_has_no_mean_because_of_small_shapes():
    model = js.Model("t ~ Weibull(shape=k, scale=s)", params=["k", "s"], censor="t > 10")
    assert model.posterior({"t": [2, 3, 7, 10, 10]}).mean("s") == sp.oo
