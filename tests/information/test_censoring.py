from math import inf

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import jeffsym as js

STEP = 1e-5
EXPONENTIAL = ("t ~ Exponential(a)", lambda a: stats.expon(scale=1 / a))
NORMAL = ("t ~ Normal(a, 1)", stats.norm)
POISSON = ("t ~ Poisson(a)", stats.poisson)


def information(family, a, seen, hidden):
    """By quadrature or summation over the `seen` ranges. With nothing hidden, it is truncated."""
    three = [family(a + step) for step in (-STEP, 0, STEP)]
    discrete = hasattr(three[0], "pmf")

    def chances(low, high):
        return np.array([each.cdf(high) - each.cdf(low) for each in three])

    def term(values):
        below, at, above = (values.T / (1 if hidden else chances(*seen[0]))).T
        return ((above - below) / (2 * STEP)) ** 2 / at

    def over(low, high):
        if discrete:
            counts = np.arange(low + 1, high + 1)
            return term(np.array([each.pmf(counts) for each in three])).sum()
        return integrate.fixed_quad(
            lambda t: term(np.array([e.pdf(t) for e in three])), low, high, n=80
        )[0]

    return sum(over(*each) for each in seen) + sum(term(chances(*each)) for each in hidden)


@pytest.mark.parametrize(
    ("model", "keywords", "seen", "hidden"),
    [
        (EXPONENTIAL, {"censor": "t > 2"}, [(0, 2)], [(2, inf)]),
        (EXPONENTIAL, {"censor": "t < 1"}, [(1, 50)], [(0, 1)]),
        (EXPONENTIAL, {"censor": "1 < t < 2"}, [(0, 1), (2, 50)], [(1, 2)]),
        (EXPONENTIAL, {"censor": ["t < 1", "1 < t < 2", "t > 2"]}, [], [(0, 1), (1, 2), (2, inf)]),
        (EXPONENTIAL, {"truncate": "1 < t < 2"}, [(1, 2)], []),
        (NORMAL, {"censor": "t < 0 or t > 2"}, [(0, 2)], [(-inf, 0), (2, inf)]),
        (NORMAL, {"truncate": "t > 0"}, [(0, 12)], []),
        (NORMAL, {"truncate": "t < 1"}, [(-12, 1)], []),
        (POISSON, {"truncate": "t > 0"}, [(0, 40)], []),
        (POISSON, {"censor": "t >= 3"}, [(-1, 2)], [(2, inf)]),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_information(model, keywords, seen, hidden):
    found = js.Model(model[0], params=["a"], **keywords).fisher().at({"a": 0.7})
    assert found[0, 0] == pytest.approx(information(model[1], 0.7, seen, hidden), rel=1e-6)


@pytest.mark.parametrize(
    "declaration",
    [
        {"loglik": "t ~ Exponential(λ)", "params": ["λ"]},
        {"loglik": "log(λ) - λ t", "data": {"t": "positive"}, "params": {"λ": "positive"}},
    ],
)
def test_censored_exponential_prior(declaration):
    model = js.Model(**declaration, constants={"c": "positive"}, censor="t > c")
    rate, c = model.symbols["lambda"], model.symbols["c"]
    assert model.jeffreys().kernel == sp.sqrt(1 - sp.exp(-c * rate)) / rate


def test_censored_weibull_prior_is_a_named_integral():
    model = js.Model("t ~ Weibull(k, s)", params=["k", "s"], constants=["c"], censor="t > c")
    assert model.jeffreys().kernel.has(sp.Integral)
    found = model.fisher().at({"k": 2, "s": 3, "c": 4})
    expected = information(lambda s: stats.weibull_min(2, scale=s), 3, [(0, 4)], [(4, inf)])
    assert found[1, 1] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"censor": "t > a"}, "number or constant"),
        ({"censor": "t^2 > 1"}, "does not compare"),
        ({"censor": "t > 0"}, "hides every outcome"),
        ({"censor": "3 < t < 2"}, "must rise"),
        ({"censor": ["t > 1", "t > 2"]}, "overlap"),
        ({"truncate": "t < -1"}, "inside the support"),
        ({"truncate": "t < 1 or t > 2"}, "one range"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(js.ModelError, match=words):
        js.Model("t ~ Exponential(a)", params=["a"], **keywords)
