import pickle

import pytest
import sympy as sp

import jeffsym as js

BERNOULLI = "y log(p) + (1 - y) log(1 - p)"
NAMES = {"data": {"y": "0..1"}, "params": {"p": "(0, 1)"}}


@pytest.mark.parametrize(
    "keywords",
    [
        {"loglik": BERNOULLI, **NAMES},
        {"loglik": sp.sympify("y*log(p) + (1 - y)*log(1 - p)"), **NAMES},
        {"loglik": "y ~ Bernoulli(p)", "params": "p"},
        {"cells": {"yes": "p", "no": "1 - p"}, "params": NAMES["params"]},
    ],
)
def test_each_kind_of_declaration_gives_one_answer(keywords):
    model = pickle.loads(pickle.dumps(js.Model(**keywords)))
    p = model.symbols["p"]
    assert model.fisher().scalar == 1 / (p * (1 - p))
    assert str(model.jeffreys().family) == "Beta(1/2, 1/2)"


def test_a_model_never_changes():
    model = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
    before = str(model)
    sample = model.fix({"mu": 0}).iid("n")
    assert str(model) == before
    assert set(sample.symbols) == {"x", "mu", "sigma", "n"}
    assert "μ = 0" in str(sample)
    with pytest.raises(AttributeError):
        model.loglik = 0


def test_the_loglik_of_a_sample_declares_the_same_model():
    sample = js.Model(BERNOULLI, **NAMES).iid("n")
    assert js.Model(sample.loglik, size="n", **NAMES).fisher().scalar == sample.fisher().scalar


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        (NAMES, "exactly one of"),
        ({"loglik": BERNOULLI, "data": NAMES["data"]}, "no parameter"),
        ({"loglik": BERNOULLI, "params": NAMES["params"]}, "no data"),
        ({"loglik": BERNOULLI, **NAMES, "constants": {"p": "real"}}, "twice"),
        ({"loglik": [BERNOULLI], **NAMES}, "no expression"),
        ({"loglik": "y ~ Bernoulli(p)"}, "Say which names are parameters"),
    ],
)
def test_refusals(keywords, words):
    with pytest.raises(js.ModelError, match=words):
        js.Model(**keywords)
