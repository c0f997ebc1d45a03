"""The textbook's priors, for the binomial and the normal."""

import pytest
import sympy as sp

import jeffsym as js

BERNOULLI = js.Model("y log(p) + (1 - y) log(1 - p)", data={"y": "{0, 1}"}, params={"p": "(0, 1)"})
SUM_OF_SQUARES = js.Model(
    "-n log(sigma) - Q/(2 sigma^2)",
    data={"Q": "positive"},
    params={"sigma": "positive"},
    constants={"n": "1..oo"},
)
WRITTEN_OUT = js.Model(
    "-n log(sigma) - sum((x - mu)^2)/(2 sigma^2)",
    size="n",
    data={"x": "real"},
    params={"sigma": "positive"},
    constants={"mu": "real"},
)


def test_bernoulli():
    y, p = BERNOULLI.symbols["y"], BERNOULLI.symbols["p"]
    assert BERNOULLI.score().scalar == y / p - (1 - y) / (1 - p)
    assert BERNOULLI.fisher().scalar == 1 / (p * (1 - p))
    prior = BERNOULLI.jeffreys()
    assert str(prior.family) == "Beta(1/2, 1/2)"
    assert "1/√(p(1 − p))" in str(prior)
    assert (prior.propriety().verdict, prior.mass()) == ("proper", sp.pi)


def test_a_binomial_sample_has_the_same_prior():
    model = BERNOULLI.iid("n")
    n, p = model.symbols["n"], model.symbols["p"]
    assert model.fisher().scalar == n / (p * (1 - p))
    assert model.jeffreys().kernel == BERNOULLI.jeffreys().kernel


def test_the_logit_scale():
    moved = BERNOULLI.jeffreys().transform("eta = logit(p)")
    assert moved.check("sqrt(expit(eta) (1 - expit(eta)))")
    assert moved.mass() == sp.pi
    assert "I(η) = I(p)" in moved.explain()


@pytest.mark.parametrize("model", [SUM_OF_SQUARES, WRITTEN_OUT])
def test_the_normal_scale(model):
    n, sigma = model.symbols["n"], model.symbols["sigma"]
    assert model.fisher().scalar == 2 * n / sigma**2
    prior = model.jeffreys()
    assert prior.kernel == 1 / sigma
    assert prior.propriety().verdict == "improper"
    assert "σ → " in str(prior.propriety())
    assert str(prior.transform("v = sigma^2").kernel) == "1/v"
    assert prior.transform("s = log(sigma)").kernel == 1


def test_an_unknown_mean_changes_the_prior_and_the_output_says_what_is_known():
    both = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
    assert both.jeffreys().kernel == both.symbols["sigma"] ** -2
    known = both.fix("mu").jeffreys()
    assert known.kernel == 1 / both.symbols["sigma"]
    assert "π_J(σ)" in str(known) and "known" in str(known)
