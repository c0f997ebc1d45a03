import numpy as np
import pytest
import sympy as sp
from scipy import stats

import jeffsym as js

TIMES = [1, 2, 3, 5]


def exponential(constants=("c",), **keywords):
    return js.Model("t ~ Exponential(r)", params=["r"], constants=constants, **keywords)


RIGHT = exponential(censor="t > c")


@pytest.mark.parametrize(
    "observed",
    [
        {"time": TIMES, "status": [1, 0, 1, 0]},
        {"t": TIMES, "Event": ["yes", "no", "yes", "no"]},
        {"t": TIMES, "status": ["dead", "alive", "event", "Censored"]},
        {"t": TIMES, "censored": [False, True, False, True]},
        {"t": TIMES, "died": [1, 0, 1, 0]},
        {"t": TIMES, "status": [1, 0, 1, 0], "death": [0, 0, 1, 0]},
        {"t": TIMES, "c": [4, 2, 6, 5]},
        {"t": TIMES, "c": [None, 2, None, 5], "status": [1, 0, 1, 0]},
    ],
)
def test_survival_data_as_people_hold_them(observed):
    assert str(RIGHT.posterior(observed, "uncensored").family) == "Gamma(shape=2, rate=11)"


def test_a_common_end_of_follow_up_is_the_limit():
    r = RIGHT.symbols["r"]
    posterior = RIGHT.posterior({"time": [1, 2, 5, 5], "status": [1, 1, 0, 0]})
    assert posterior.kernel == r * sp.sqrt(1 - sp.exp(-5 * r)) * sp.exp(-13 * r)


def test_delayed_entry():
    model = exponential(("a", "c"), truncate="t > a", censor="t > c")
    observed = {"t": [2, 3, 5], "a": [1, 2, 1], "status": [1, 0, 1]}
    assert str(model.posterior(observed, "1/r").family) == "Gamma(shape=2, rate=6)"


def test_intervals():
    likelihood = exponential(("a", "b"), censor="a < t < b").likelihood({"a": [1, 2], "b": [2, 4]})
    expected = np.diff(stats.expon.cdf([1, 2, 4], scale=2)).prod()
    assert likelihood.at({"r": 0.5}) == pytest.approx(expected)


def test_a_limit_of_detection():
    model = js.Model("x ~ LogNormal(m, s)", params=["m", "s"], censor="x < 1")
    likelihood = model.likelihood({"x": [0.5, 2, 3], "censored": [1, 0, 0]})
    known = stats.lognorm(0.8, scale=np.exp(0.3))
    expected = known.logcdf(1) + known.logpdf([2, 3]).sum()
    assert likelihood.log_at({"m": 0.3, "s": 0.8}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "known"),
    [("t ~ Pareto(2, a)", stats.pareto(2, scale=0.5)), ("t ~ Poisson(a)", stats.poisson(0.5))],
)
def test_a_moving_support_and_counts(text, known):
    model = js.Model(text, params=["a"], censor="t > c")
    likelihood = model.likelihood({"t": TIMES, "status": [1, 0, 1, 0]})
    seen = (known.logpmf if "Poisson" in text else known.logpdf)([1, 3]).sum()
    assert likelihood.log_at({"a": 0.5}) == pytest.approx(seen + known.logsf([2, 5]).sum())


def test_a_limit_within_a_support_of_several_cases():
    model = js.Model("t ~ GPD(m, s, k)", params=["m", "s", "k"], censor="t <= 2")
    known = stats.genpareto(0.2, 0.5, 2)
    expected = 2 * known.logcdf(2) + known.logpdf([3, 5]).sum()
    assert model.likelihood(TIMES).log_at({"m": 0.5, "s": 2, "k": 0.2}) == pytest.approx(expected)


def test_a_survival_function_without_a_closed_form():
    time, status = np.arange(1, 31) / 10, np.arange(30) % 2
    model = js.Model("t ~ InverseGaussian(m, k)", params=["m", "k"], censor="t > c")
    known = stats.invgauss(1 / 2, scale=2)
    expected = np.where(status, known.logpdf(time), known.logsf(time)).sum()
    likelihood = model.likelihood({"time": time, "status": status})
    assert likelihood.log_at({"m": 1, "k": 2}) == pytest.approx(expected)


def test_weibull():
    random = np.random.default_rng(2)
    time, status = random.weibull(1.5, 100), random.integers(0, 2, 100)
    model = js.Model("t ~ Weibull(k, s)", params=["k", "s"], constants=["c"], censor="t > c")
    known = stats.weibull_min(1.2, scale=2)
    expected = np.where(status, known.logpdf(time), known.logsf(time)).sum()
    likelihood = model.likelihood({"time": time, "status": status})
    assert likelihood.log_at({"k": 1.2, "s": 2}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("observed", "words"),
    [
        ({"t": TIMES, "status": [1, 0, 1, 0]}, 'prior="uncensored"'),
        ({"t": TIMES, "status": [1, 2, 1, 2]}, "row 2, column status"),
        ({"t": TIMES, "cens": [1, 0, 1, 0], "c": 9}, "could mean"),
        ({"t": TIMES, "status": [1, 1, 1, 1], "c": 4}, "row 4, column t"),
        ({"t": TIMES, "status": [1, 1, 1, 0], "c": 4}, "row 4, column t"),
        ({"t": TIMES, "status": [1, 0, 1, 1], "c": 9}, "row 2, column t"),
        ({"t": TIMES}, "limit c has no value"),
    ],
)
def test_refusals(observed, words):
    with pytest.raises(js.DataError, match=words):
        RIGHT.posterior(observed)
