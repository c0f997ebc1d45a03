import pickle
import tomllib
from pathlib import Path

import numpy as np
import pytest
import sympy as sp

import jeffsym as js
from jeffsym.notation.expressions import parse_expression

CASES = tomllib.loads(Path(__file__).with_name("models.toml").read_text("utf-8"))["case"]
NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_information_and_prior(case):
    model = js.Model(case["loglik"], **{k: case.get(k) for k in ("data", "params", "constants")})
    information = model.fisher()
    for point in case["points"]:
        wanted = np.array(point["fisher"], dtype=float)
        scale = np.sqrt(np.outer(np.diag(wanted), np.diag(wanted)))
        assert (abs(information.at(point["at"]) - wanted) <= 1e-8 * scale).all()
    if case["form"] == "closed":
        prior = model.jeffreys()
        assert not information.matrix.has(sp.Integral, sp.Sum)
        assert prior.check(case["jeffreys"])
        book = parse_expression(case["jeffreys"], model.symbols)
        assert sp.count_ops(prior.kernel) <= 1.5 * sp.count_ops(book) + 3


def test_a_sample_adds_its_rows():
    model = NORMAL.iid("n")
    n, sigma = model.symbols["n"], model.symbols["sigma"]
    information = pickle.loads(pickle.dumps(model.fisher()))
    assert information.matrix == sp.diag(n / sigma**2, 2 * n / sigma**2)
    assert information.det == 2 * n**2 / sigma**4
    assert information.inverse == sp.diag(sigma**2 / n, sigma**2 / (2 * n))
    assert information.steps


def test_observed_information_is_minus_the_hessian():
    mu, sigma, x = (NORMAL.symbols[name] for name in ("mu", "sigma", "x"))
    gap = NORMAL.fisher().observed + sp.hessian(NORMAL.loglik, (mu, sigma))
    assert gap.subs({mu: 1, sigma: 2, x: 5}).is_zero_matrix


def test_a_matrix_has_no_scalar():
    with pytest.raises(js.ModelError, match="no scalar"):
        _ = NORMAL.fisher().scalar


def test_location_and_scale_leave_a_named_integral():
    model = js.Model("x ~ SkewNormal(m, s, a)", params=["m", "s", "a"])
    integrals = model.jeffreys().kernel.atoms(sp.Integral)
    assert {symbol.name for each in integrals for symbol in each.free_symbols} == {"a"}


def test_second_identities_close_a_sum_that_no_master_knows():
    loglik = "log(t) + (x - 1) log(t + l x) - t - l x - log(x!)"
    model = js.Model(loglik, data={"x": "0..oo"}, params={"t": "positive", "l": "(0, 3/4)"})
    assert model.jeffreys().check("1/sqrt((1 - l) (t + 2 l))")


def test_many_counts_with_one_total():
    counts, shares = ([f"{letter}{k}" for k in range(12)] for letter in "xp")
    last = f"1 - {' - '.join(shares)}"
    statement = f"({', '.join(counts)}, y) ~ Multinomial(n, ({', '.join(shares)}, {last}))"
    params = {p: f"(0, {' - '.join(['1', *shares[:k]])})" for k, p in enumerate(shares)}
    prior = js.Model(statement, params=params).jeffreys()
    assert prior.check(f"1/sqrt({' '.join(shares)} ({last}))")


def test_the_censored_gamma_is_identified():
    model = js.Model("t ~ Gamma(shape=a, rate=b)", params=["a", "b"], censor="t > 40")
    whole = np.array([[float(sp.polygamma(1, 3)), -1 / 2], [-1 / 2, 3 / 4]])
    assert model.fisher().at({"a": 3, "b": 2}) == pytest.approx(whole)
    assert model.jeffreys().at({"a": 3, "b": 2}) > 0


def test_a_constant_integral_holds_no_tower_of_exponentials():
    loglik = "log(t) + log(exp(t x) - 1) + t x - exp(t x) + 1"
    model = js.Model(loglik, data={"x": "positive"}, params={"t": "positive"})
    assert not any(power.args[0].has(sp.exp) for power in model.fisher().scalar.atoms(sp.exp))
    assert "Integral" in str(model.fisher().scalar)
