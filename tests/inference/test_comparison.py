import pickle

import pytest
import sympy as sp
from scipy import stats

import jeffsym as js

NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])


def test_equal_priors_share_a_row():
    table, sigma = NORMAL.priors(), NORMAL.symbols["sigma"]
    joint, usual = pickle.loads(pickle.dumps(table))
    assert (joint.prior.kernel, usual.prior.kernel) == (sigma**-2, 1 / sigma)
    assert usual.names == ("independence Jeffreys", "reference for mu", "reference for sigma")
    assert (joint.matches, usual.matches) == (
        {"mu": True, "sigma": False},
        {"mu": True, "sigma": True},
    )
    assert joint.propriety == usual.propriety == "improper"
    assert "1/σ²" in str(table)


def test_a_rule_without_an_answer_is_listed_with_its_reason():
    params = {"p": "(0, 1)", "q": "(0, 1 - p)"}
    table = js.Model(cells={"a": "p", "b": "q", "c": "1 - p - q"}, params=params).priors()
    assert [row.propriety for row in table] == ["proper"] * 3
    ((name, reason),) = table.missing
    assert name == "independence Jeffreys"
    assert "ambiguous" in reason


def test_data_add_each_posterior():
    table = NORMAL.priors({"x": [8, 9, 10, 13]})
    upper = table["reference for mu"].summaries["mu"]["97.5%"]
    assert float(upper) == pytest.approx(10 + stats.t.ppf(0.975, 3) * (14 / 12) ** 0.5)
    assert table["joint Jeffreys"].summaries["mu"]["97.5%"] < upper


def test_improper_posteriors_and_missing_moments_are_named():
    assert {row.posterior_propriety for row in NORMAL.priors({"x": [2, 2]})} == {"improper"}
    summaries = NORMAL.priors({"x": [1, 4]})["reference for mu"].summaries
    assert (summaries["mu"]["mean"], summaries["sigma"]["mean"]) == ("undefined", sp.oo)


def test_a_non_regular_model_has_only_its_reference_prior():
    (row,) = js.Model("x ~ Uniform(0, theta)", params=["theta"]).priors({"x": [1, 3]})
    assert (row.names, row.matches) == (("reference",), {})
    assert float(row.summaries["theta"]["mean"]) == pytest.approx(6)
