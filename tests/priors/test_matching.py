import pickle

import numpy as np
import pytest
import sympy as sp

import jeffsym as js

NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
GAMMA = js.Model("x ~ Gamma(shape=a, rate=b)", params=["a", "b"])


@pytest.mark.parametrize(
    ("model", "prior", "parameter", "matches"),
    [
        (NORMAL, "1/sigma", "mu", True),
        (NORMAL, "1/sigma", "sigma", True),
        (NORMAL, "1/sigma", "mu/sigma", True),
        (NORMAL, "1/sigma", "mu + 2 sigma", True),
        (NORMAL, "1/sigma^2", "mu", True),
        (NORMAL, "1/sigma^2", "sigma", False),
        (NORMAL, "exp(-mu^2)/sigma", "mu", False),
        (GAMMA, "sqrt(trigamma(a) - 1/a)/b", "a", True),
        (GAMMA, "sqrt(a trigamma(a) - 1)/b", "a", False),
    ],
)
def test_verdicts(model, prior, parameter, matches):
    assert bool(model.matching(prior, parameter)) is matches


def test_the_residual_is_the_left_side_of_the_equation():
    result = pickle.loads(pickle.dumps(NORMAL.matching(NORMAL.jeffreys(), "sigma")))
    sigma = NORMAL.symbols["sigma"]
    assert sp.expand(result.residual - (sigma**-2 * sigma / sp.sqrt(2)).diff(sigma)) == 0
    assert "is not first-order" in str(result)


def test_the_jeffreys_prior_of_one_parameter_matches():
    model = js.Model("x ~ Gamma(shape=a, rate=1)", params=["a"])
    assert model.matching(model.jeffreys(), "a").residual == 0


@pytest.mark.parametrize(
    ("prior", "parameter", "words"),
    [
        ("1/sigma", "2", "holds no parameter"),
        ("-1/sigma", "mu", "not positive"),
        (js.Density("1/v", {"mu": "real", "v": "positive"}), "mu", "model's parameters"),
    ],
)
def test_refusals(prior, parameter, words):
    with pytest.raises(js.ModelError, match=words):
        NORMAL.matching(prior, parameter)


def test_coverage_of_the_normal_mean():
    """An interval is the mean ± a multiple of the sd. Simulation gives that multiple's coverage."""
    samples = np.random.default_rng(7).normal(3.0, 2.0, size=(400_000, 4))
    errors = np.abs(samples.mean(axis=1) - 3.0) / samples.std(axis=1)

    def coverage(prior):
        multiples = []
        for sample in samples[:2].round(3):
            low, high = NORMAL.posterior({"x": sample}, prior).interval("mu", "0.95")
            assert float(low + high) / 2 == pytest.approx(sample.mean())
            multiples.append(float(high - low) / 2 / sample.std())
        assert multiples[0] == pytest.approx(multiples[1])
        return np.mean(errors < multiples[0])

    assert coverage(NORMAL.reference("mu", "sigma")) == pytest.approx(0.95, abs=0.001)
    assert coverage(NORMAL.jeffreys()) < 0.91
