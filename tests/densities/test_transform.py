import pickle

import pytest
import sympy as sp

import jeffsym as js
from jeffsym.densities.measure import Measure
from jeffsym.report.text import plain

BINOMIAL = js.Model("y ~ Binomial(n, p)", params=["p"])
SCALE = js.Model("x ~ Normal(mu, sigma)", params=["sigma"])
UNITS = {"pi": "(0, 1)", "q": "(0, 1)", "p0": "(0, 1)"}


def test_the_binomial_prior_on_the_logit_scale():
    prior = BINOMIAL.jeffreys().transform("eta = logit(p)")
    eta = prior.symbols["eta"]
    assert prior.kernel == sp.exp(eta / 2) / (1 + sp.exp(eta))
    shown = {each.rule: each.displays[-1] for each in prior.steps if each.displays}
    assert "sqrt(p(1 - p))" in plain(shown["jacobian"])
    assert shown["jeffreys-invariance"].sides[-1] == (prior.constant * prior.kernel) ** 2
    assert pickle.loads(pickle.dumps(prior)).kernel == prior.kernel


def test_the_scale_prior_as_a_variance_and_a_logarithm():
    variance = SCALE.jeffreys().transform("v = sigma^2")
    assert (variance.kernel, variance.constant) == (1 / variance.symbols["v"], 1 / sp.sqrt(2))
    assert SCALE.jeffreys().transform("l = log(sigma)").kernel == 1


def test_only_a_jeffreys_prior_claims_invariance():
    flat = js.Density("1", {"p": "(0, 1)"}).transform("eta = logit(p)")
    assert "jeffreys-invariance" not in [each.rule for each in flat.steps]


@pytest.mark.parametrize(
    ("kernel", "params", "equations", "mass"),
    [
        ("1/sqrt(p (1 - p))", {"p": "(0, 1)"}, "t = asin(sqrt(p))", sp.pi),
        ("1/sqrt(p (1 - p))", {"p": "(0, 1)"}, "odds = p/(1 - p)", sp.pi),
        (
            "exp(-(x^2 + y^2)/2)",
            {"x": "real", "y": "real"},
            "r = sqrt(x^2 + y^2); t = atan2(y, x)",
            2 * sp.pi,
        ),
        ("3 a^2 b exp(-a - b)", {"a": "positive", "b": "positive"}, "m = a/(a + b); s = a + b", 6),
    ],
)
def test_mass_is_preserved(kernel, params, equations, mass):
    assert float(js.Density(kernel, params).transform(equations).mass()) == pytest.approx(
        float(mass)
    )


def test_replace_says_which_parameter_goes():
    flat = js.Density("1", UNITS)
    with pytest.raises(js.ModelError, match="replace='p0'"):
        flat.transform("mu = pi q + (1 - pi) p0")
    moved = flat.transform("mu = pi q + (1 - pi) p0", replace="p0")
    pi, q, mu = moved.measure.params
    assert moved.kernel == 1 / (1 - pi)
    ends = moved.measure.params[mu]
    assert (ends.low, ends.high.expand()) == (pi * q, pi * q + 1 - pi)


def test_an_identity_keeps_a_parameter():
    moved = js.Density("1/s", {"m": "real", "s": "positive"}).transform("phi = m/s", "s = s")
    assert (moved.params, moved.kernel) == (("phi", "s"), 1)


def test_a_replaced_name_stays_usable_and_can_return():
    moved = js.Density("p^2", {"p": "(0, 1)"}).transform("eta = logit(p)")
    again = moved.transform("q = 1 - p")
    assert again.kernel == (1 - again.symbols["q"]) ** 2
    back = moved.transform("p = expit(eta)")
    assert back.kernel == back.symbols["p"] ** 2
    assert [symbol.name for symbol, _ in back.measure.replaced] == ["eta"]


def test_a_named_integral_does_not_capture_the_new_name():
    params = js.Density("1", {"a": "positive"}).measure.params
    (a,), t = params, sp.Symbol("t", real=True)
    before = js.Density.of(Measure(sp.Integral(sp.exp(-a * t**4), (t, 0, 1)), params))
    after = before.transform("t = log(a)")
    assert after.at({"t": "log(2)"}) == pytest.approx(2 * before.at({"a": 2}))


def test_designs_and_posteriors_are_carried_along():
    model = js.Model(
        "y ~ Bernoulli(expit(a + b x))",
        params={"a": "real", "b": "positive"},
        constants={"x": "real"},
    )
    rows = {"x": [k / 7 for k in range(-20, 20)], "y": [k % 3 == 0 for k in range(40)]}
    before = model.posterior(rows)
    after = before.transform("ed50 = -a/b", replace="a")

    def log_ratio(a, b):
        new = after.log_at({"ed50": -a / b, "b": b}) + float(sp.log(after.constant))
        return new - before.log_at({"a": a, "b": b}) - float(sp.log(before.constant))

    assert log_ratio(0.5, 2.0) == pytest.approx(float(sp.log(2)))
    assert after.measure.prior.params == after.measure.params


def test_states_keep_their_probabilities():
    states = js.States([({"p": "1/4"}, "1/2"), ({"p": "1/2"}, "1/2")])
    posterior = BINOMIAL.posterior({"y": 1, "n": 1}, states)
    assert posterior.transform("odds = p/(1 - p)").mean("odds") == sp.Rational(7, 9)
    with pytest.raises(js.ModelError, match="one-to-one"):
        posterior.transform("u = (p - 3/8)^2")


@pytest.mark.parametrize(
    ("equations", "replace", "error", "words"),
    [
        ("u = m^2", None, js.ModelError, "not a smooth one-to-one map"),
        ("u = log(m)", None, js.ModelError, "no real value"),
        ("u = m + exp(m)", None, js.UndecidedError, "closed form"),
        ("s = s^2", None, js.ModelError, "reuses the name s"),
        ("u = 3", None, js.ModelError, "holds no parameter"),
        ("u = s; v = s^2", None, js.ModelError, "cannot replace only s"),
        ("u = m/s", "z", js.ModelError, "not among"),
        ("u = m/s", 3, js.ModelError, "names no parameter"),
        ("u = m s", "s", js.ModelError, "turns back"),
        ("u = 2 k", None, js.ModelError, "separate values"),
        ("m = m", None, js.ModelError, "change nothing"),
    ],
)
def test_refusals(equations, replace, error, words):
    with pytest.raises(error, match=words):
        js.Density("1", {"m": "real", "s": "positive", "k": "1..5"}).transform(
            equations, replace=replace
        )


@pytest.mark.parametrize(
    ("backward", "forward"),
    [
        ("p = expit(z)", "z = logit(p)"),
        ("p = sin(z)^2", None),
        ("p = z^2", "z = sqrt(p)"),
        ("p = -sqrt(z)", None),
        ("p = z/w", None),
    ],
)
def test_an_equation_for_the_old_parameter_is_solved(backward, forward):
    prior = js.Density("1/sqrt(p (1 - p))", {"p": "(0, 1)"})
    if forward is None:
        with pytest.raises(js.ModelError, match="Put a new name on the left"):
            prior.transform(backward)
    else:
        assert prior.transform(backward).measure == prior.transform(forward).measure


def test_factors_keep_their_signs_on_a_slanted_region():
    square = js.Density("1/sqrt(p (1 - p) q (1 - q))", {"p": "(0, 1)", "q": "(0, 1)"})
    kernel = square.transform("d = p - q; m = (p + q)/2").kernel
    assert {factor.exp for factor in kernel.args} == {-sp.S.Half}
