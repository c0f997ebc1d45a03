import numpy as np
import pytest

import jeffsym as js
from jeffsym.errors import ExportError
from jeffsym.report.code.stan import MOST_EMBEDDED

SIMPLEX = js.Density("1/sqrt(p q (1 - p - q))", {"p": "(0, 1)", "q": "(0, 1 - p)"})


def log_density(density):
    namespace = {}
    exec(density.to_code("numpy"), namespace)
    return namespace["log_density"]


def test_stan_takes_its_constraints_from_the_domains():
    program = SIMPLEX.to_code("Stan")
    assert "real<lower=0, upper=1> p;\n  real<lower=0, upper=1 - p> q;" in program
    whole = js.Density("1", {"t": "(0, n/2)"}, {"n": "1..oo"}).to_code("stan")
    assert "int<lower=1> n;" in whole
    assert "upper=1.0 * n / 2" in whole


def test_arrays_broadcast_and_the_outside_has_no_density():
    values = log_density(SIMPLEX)([0.25, 0.25, -1], [0.25, 0.8, 0.1])
    np.testing.assert_allclose(values, [np.log(32) / 2, -np.inf, -np.inf])


def test_the_degrees_of_freedom_prior_far_out():
    prior = js.Model("x ~ StudentT(nu, 0, 1)", params=["nu"]).jeffreys()
    for nu in (1e6, 1e8):
        # The information is 7/(2 nu^4) (1 - 26/(7 nu) + ...).
        expected = np.log(3.5) / 2 - 2 * np.log(nu) - 13 / (7 * nu) - np.log(float(prior.constant))
        assert log_density(prior)(nu) == pytest.approx(expected, abs=1e-9)
        assert prior.log_at({"nu": nu}) == pytest.approx(expected, abs=1e-9)


def test_a_sampler_is_told_of_an_improper_density():
    assert "It is improper" in js.Density("1/s", {"s": "positive"}).to_code("pymc")
    assert "improper" not in SIMPLEX.to_code("pymc")


def test_refusals():
    with pytest.raises(ExportError, match="Choose one of stan, pymc"):
        SIMPLEX.to_code("julia")
    with pytest.raises(ExportError, match="cannot sample k"):
        js.Density("1/k^2", {"k": "1..oo"}).to_code("stan")
    with pytest.raises(ExportError, match="R has no function zeta"):
        js.Density("zeta(s) - 1", {"s": "(1, oo)"}).to_code("r")
    model = js.Model("y ~ Bernoulli(p)", params=["p"])
    with pytest.raises(ExportError, match="finitely many states"):
        model.to_code("r", js.States([({"p": 0.5}, 1)]))


def test_stan_does_not_embed_a_huge_table():
    model = js.Model("x ~ Cauchy(m, 1)", params=["m"])
    posterior = model.posterior({"x": np.random.default_rng(0).normal(size=MOST_EMBEDDED + 1)})
    with pytest.raises(ExportError, match="Export the model instead"):
        posterior.to_code("stan")


def test_stan_reads_a_long_design_as_data():
    params = {"a": "real", "b": "real"}
    model = js.Model("y ~ Poisson(exp(a + b x))", params=params, constants={"x": "real"})
    rows = np.random.default_rng(0).normal(size=MOST_EMBEDDED + 1)
    code = model.design({"x": rows}).to_code("stan")
    assert f"array[{len(rows)}] real x;" in code
    assert "transformed data" not in code
