"""Summaries against SciPy, mpmath and exact values. Every digit that is shown must be right."""

import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import integrate, optimize, special, stats

import jeffsym as js

BINOMIAL = js.Model("y ~ Binomial(n, p)", params=["p"])
NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
WEIBULL = js.Model("x ~ Weibull(shape=k, scale=s)", params=["k", "s"])
HOURS = [3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487]
UNIT = "(0, 1)"


def assert_digits(value, right, known=1e-12):
    """At least six digits are shown, and the last is within one of `right`, as far as known."""
    digits = mpmath.libmp.prec_to_dps(value._prec) if value.is_Float else 15
    last_place = 10 ** (np.floor(np.log10(abs(float(right)))) + 1 - digits)
    assert digits >= 6
    assert abs(sp.Rational(value.evalf(30)) - right) <= last_place + known * abs(right)


def test_six_events_in_twenty():
    posterior = BINOMIAL.posterior({"y": 6, "n": 20})
    beta = stats.beta(6.5, 14.5)
    assert posterior.family.to_scipy().args == (6.5, 14.5)
    assert posterior.mean() == sp.Rational(13, 42)
    assert round(float(posterior.mean()), 4) == 0.3095
    assert dict(posterior.mode()) == {"p": sp.Rational(11, 38)}
    assert_digits(posterior.sd(), beta.std())
    assert_digits(posterior.prob("p > 1/2"), beta.sf(0.5))
    for end, right in zip(posterior.interval(), beta.interval(0.95), strict=True):
        assert_digits(end, right)


def test_three_events_in_ten_rows():
    model = js.Model("y ~ Bernoulli(p)", params=["p"])
    posterior = model.posterior({"y": [1, 0, 0, 0, 1, 0, 0, 1, 0, 0]})
    assert posterior.family.to_scipy().args == (3.5, 7.5)
    assert_digits(posterior.quantile("p", 0.5), stats.beta.median(3.5, 7.5))


def test_normal_scale_with_a_known_mean():
    posterior = NORMAL.fix({"mu": 9}).posterior({"x": [8, 9, 10, 11]})
    sigma = posterior.symbols["sigma"]
    assert posterior.kernel == sigma**-5 * sp.exp(-3 / sigma**2)
    assert posterior.mode()["sigma"] ** 2 == sp.Rational(6, 5)
    assert (posterior.mean("sigma^2"), posterior.sd("sigma^2")) == (3, sp.oo)


def test_the_marginal_of_sigma_is_improper_when_all_observations_agree():
    marginal = NORMAL.posterior().marginal("sigma")
    n, squares, sigma = (marginal.symbols[name] for name in ("n", "S", "sigma"))
    right = sigma ** -(n + 1) * sp.exp(-squares / (2 * sigma**2))
    assert sp.powsimp(marginal.kernel / right) == 1
    assert marginal.propriety().condition == (squares > 0)
    tied = NORMAL.posterior({"x": [9, 9, 9, 9]})
    assert tied.mass() == sp.oo
    for summary in (tied.mode, tied.summary, tied.normalized, lambda: tied.quantile("mu")):
        with pytest.raises(js.ImproperError):
            summary()


def test_a_marginal_keeps_the_mass_and_the_verdict():
    posterior = NORMAL.posterior({"x": [8, 9, 10, 11]})
    mass = posterior.mass()
    marginal = posterior.marginal("mu")
    assert marginal.propriety().verdict == "proper"
    assert float(marginal.mass() / mass) == pytest.approx(1)
    assert float(marginal.normalized().mass()) == pytest.approx(1)


def test_a_marginal_may_be_infinite_at_one_point():
    marginal = NORMAL.posterior().marginal("mu")
    logs = [marginal.log_at({"n": 4, "S": 5, "xbar": 9.5, "mu": mu}) for mu in (9.5, 11)]
    assert np.diff(logs) == pytest.approx(np.diff(stats.t.logpdf([9.5, 11], 4, 9.5, 5**0.5 / 4)))


def test_a_marginal_without_a_closed_form_is_an_integral():
    joint = js.Density("exp(-x^4 - y^4 - x y)", {"x": "real", "y": "real"})
    right = integrate.quad(lambda y: np.exp(-1 - y**4 - y), -9, 9, epsabs=0, epsrel=1e-12)[0]
    assert joint.marginal("x").at({"x": 1}) == pytest.approx(right, rel=1e-10)


@pytest.mark.parametrize(
    ("rows", "function"),
    [([1, 4], "mu"), ([1, 4], "mu - 5/2"), ([1, 2, 6], "mu sigma"), ([1, 2, 6], "sigma/mu")],
)
def test_an_inner_integral_does_not_cancel_a_mean_into_being(rows, function):
    posterior = NORMAL.posterior({"x": rows}, prior="1/sigma")
    with pytest.raises(js.NoMomentError):
        posterior.mean(function)


def test_a_cauchy_has_quantiles_and_bounded_means_only():
    cauchy = js.Density("1/(1 + (x - 3)^2)", {"x": "real"})
    row = cauchy.summary()["x"]
    assert (row.mean, row.sd, row.median) == ("undefined", "undefined", 3)
    assert (cauchy.mean("x^2"), cauchy.mean("-abs(x)")) == (sp.oo, -sp.oo)
    assert_digits(cauchy.mean("cos(x)"), np.cos(3) / np.e)
    assert_digits(cauchy.quantile("x", "1e-9"), stats.cauchy.ppf(1e-9, 3))


@pytest.mark.parametrize("unit", [1, 10**9, sp.Rational(1, 10**9)])
def test_a_weibull_scale_has_an_infinite_mean_in_any_unit(unit):
    posterior = WEIBULL.posterior({"x": [unit * hours for hours in HOURS]})
    assert posterior.mean("s") == sp.oo
    assert_digits(posterior.mean("k"), 0.784664271398)
    assert_digits(posterior.quantile("s"), 99.6947458662 * float(unit))


def test_logarithms_of_data_do_not_hide_an_infinite_mean():
    rows = [1.3, 7.7, 0.23, 19.1, 2.9, 5.3, 11.3, 4.1, 6.7, 3.7, 0.71, 0.59]
    posterior = js.Model("x ~ LogNormal(mu, s)", params=["mu", "s"]).posterior({"x": rows})
    student = stats.t(12, np.log(rows).mean(), np.log(rows).std() / 12**0.5)
    assert posterior.mean("exp(mu)") == sp.oo
    assert_digits(posterior.sd("mu"), student.std())
    assert_digits(posterior.quantile("mu", 0.025), student.ppf(0.025), known=1e-10)


@pytest.mark.parametrize(("y", "n"), [(612_345, 2_000_000), (3, 10**9), (0, 20)])
def test_large_counts_and_poles(y, n):
    posterior, beta = BINOMIAL.posterior({"y": y, "n": n}), stats.beta(y + 0.5, n - y + 0.5)
    assert_digits(posterior.sd(), beta.std())
    for level in (0.001, 0.975):
        assert_digits(posterior.quantile("p", level), beta.ppf(level), known=1e-10)


def test_a_kernel_whose_logarithm_is_huge():
    posterior = js.Model("y ~ Poisson(rate)", params=["rate"]).posterior({"y": [10**9, 10**9]})
    assert_digits(posterior.mean(), 10**9 + 0.25)
    assert_digits(posterior.sd("log(rate)"), special.polygamma(1, 2e9 + 0.5) ** 0.5)


def test_a_narrow_peak_far_from_zero_keeps_its_digits():
    posterior = NORMAL.posterior({"x": [f"1000000000.00{k}" for k in (1, 4, 2, 7)]})
    right = stats.t.ppf(0.975, 4, 0.0035, np.std([1, 4, 2, 7]) / 2000)
    assert_digits(posterior.quantile("mu - 10^9", 0.975), right, known=1e-10)
    assert float(posterior.quantile("mu", 0.975) - 10**9) == pytest.approx(right, rel=1e-8)


def test_a_trial_with_no_events_in_one_arm():
    model = js.Model("y1 ~ Binomial(25, p1); y0 ~ Binomial(24, p0)", params=["p1", "p0"])
    posterior = model.posterior({"y1": 0, "y0": 6})
    treated, control = stats.beta(0.5, 25.5), stats.beta(6.5, 18.5)
    assert posterior.mean("p1 - p0") == sp.Rational(1, 52) - sp.Rational(13, 50)
    assert posterior.mean("p0/p1") == sp.oo
    borders = {
        "p1 - p0": lambda p, value: p + value,
        "p1/p0": lambda p, value: p * value,
        "logit(p1) - logit(p0)": lambda p, value: special.expit(special.logit(p) + value),
    }
    p = np.linspace(0, 1, 200_001)[1:-1]
    for function, border in borders.items():
        upper = float(posterior.quantile(function, 0.975))
        share = (control.pdf(p) * treated.cdf(border(p, upper))).sum() / 200_000
        assert share == pytest.approx(0.975, abs=2e-7)


def test_intervals_and_probabilities_do_not_depend_on_the_parameterization():
    observed = {"x": HOURS}
    model = js.Model("x ~ Gamma(shape=a, rate=b)", params=["a", "b"])
    first = model.posterior(observed)
    for other in (
        first.transform("v = 1/b"),
        model.reparameterize("u = log(a)", "m = a/b").posterior(observed),
    ):
        for end, right in zip(other.interval("a"), (0.316367919441, 1.26987657523), strict=True):
            assert_digits(end, right, known=1e-11)
        assert_digits(other.prob("a < 1"), 0.880139313282)
        assert_digits(other.quantile("b"), 0.00606385705010)
    assert float(first.quantile("-log(b)")) == pytest.approx(-np.log(0.00606385705010), rel=1e-7)


def test_a_support_that_moves_with_the_parameters():
    model = js.Model("x ~ Uniform(a, b)", params={"a": "real", "b": "(a, oo)"})
    posterior = model.posterior({"x": [1, 3, 2.5, 1.7, 2]}, prior="1/(b - a)")
    assert_digits(posterior.quantile("b - a", 0.9), 2 / stats.beta.ppf(0.1, 4, 2))
    assert dict(posterior.mode()) == {"a": 1, "b": 3}


def test_separated_logistic_data():
    model = js.Model(
        "y ~ Bernoulli(expit(a + b x))", params={"a": "real", "b": "real"}, constants={"x": "real"}
    )
    posterior = model.posterior({"y": [0, 0, 0, 1, 1, 1], "x": [-2, -1, 0, 1, 2, 4]})
    assert_digits(posterior.mode()["b"], 1.00188622128, known=1e-11)
    assert_digits(posterior.mean("b"), 3.80743712213)
    assert_digits(posterior.prob("b > 0"), 0.996134276768)


def test_a_beta_binomial_with_a_heavy_tail():
    y, n = np.array([0, 1, 2, 5, 9]), np.array([20, 20, 19, 18, 24])
    model = js.Model("y ~ BetaBinomial(n, a, b)", params=["a", "b"])
    posterior = model.posterior({"y": y, "n": n}, prior="(a + b)^(-5/2)")
    share, size = np.ix_(special.expit(np.arange(-25, 15, 0.1)), np.exp(np.arange(-20, 60, 0.1)))
    weights = share * (1 - share) / size**0.5
    for events, trials in zip(y, n, strict=True):
        for k in range(trials):
            top = share * size + k if k < events else (1 - share) * size + (k - events)
            weights = weights * top / (size + k)
    assert_digits(posterior.mean("a/(a + b)"), (weights * share).sum() / weights.sum())


@pytest.mark.parametrize(
    ("prior", "right"),
    [
        ("1", 0.604360804823),
        ("p0^(10q) (1 - p0)^(10 - 10q)/beta(1 + 10q, 11 - 10q)", 0.476825823439),
    ],
)
def test_a_function_of_three_parameters(prior, right):
    cells = {"yes": "pi q", "no": "pi (1 - q)", "unseen": "1 - pi"}
    model = js.Model(cells=cells, params={"pi": UNIT, "q": UNIT, "p0": UNIT})
    posterior = model.posterior({"yes": 18, "no": 42, "unseen": 40}, prior=prior)
    assert_digits(posterior.quantile("pi q + (1 - pi) p0", 0.975), right)


def test_a_quantile_on_the_edge_of_a_panel_is_exact():
    assert js.Density("1", {"p": UNIT}).quantile("0.18 + 0.4 p") == sp.Rational(19, 50)


def test_a_kernel_with_kinks():
    tent = js.Density("Piecewise((4 m, m < 1/5), (1 - m, True))", {"m": UNIT})
    assert_digits(tent.quantile("m", 0.7), stats.triang.ppf(0.7, 0.2))


def test_a_whole_number_parameter():
    posterior = js.Density("N^-5", {"N": "60..oo"})
    assert posterior.quantile("N", 0.5) == 71
    assert posterior.mode()["N"] == 60
    assert_digits(posterior.prob("N > 100"), special.zeta(5, 101) / special.zeta(5, 60))


def test_highest_density_intervals():
    gamma = stats.gamma(3)
    tail = optimize.brentq(
        lambda t: gamma.pdf(gamma.ppf(t)) - gamma.pdf(gamma.ppf(t + 0.9)), 1e-6, 0.09, xtol=1e-15
    )
    ends = js.Density("x^2 exp(-x)", {"x": "positive"}).interval("x", 0.9, "highest-density")
    for end, level in zip(ends, (tail, tail + 0.9), strict=True):
        assert_digits(end, gamma.ppf(level))
    low, high = BINOMIAL.posterior({"y": 0, "n": 20}).interval(kind="highest-density")
    assert low == 0
    assert_digits(high, stats.beta.ppf(0.95, 0.5, 20.5))
    two_peaks = js.Density("exp(-(x - 5)^2) + exp(-(x + 5)^2)", {"x": "real"})
    with pytest.raises(js.UndecidedError, match="do not form one interval"):
        two_peaks.interval(kind="highest-density")


def test_a_mode_claims_no_more_than_is_shown():
    assert js.Density("x^2 exp(-x)", {"x": "positive"}).mode().kind == "global"
    spiked = js.Density("exp(-(x - 5)^2) + exp(-x)/(10^3 sqrt(x))", {"x": "positive"}).mode()
    assert spiked.kind == "local"
    assert float(spiked["x"]) == pytest.approx(5, abs=1e-5)
    flat = js.Density("exp(-abs(x - 1) - abs(x - 4))", {"x": "real"}).mode()
    with pytest.raises(js.UndecidedError, match="no one mode"):
        flat["x"]


def test_past_three_parameters_there_is_a_mode_and_a_way_to_a_sampler():
    kernel = "exp(-(a - 1)^4 - (b - a)^4 - (c - b)^4 - (d - c)^4 - a^2 - b^2 - c^2 - d^2)"
    density = js.Density(kernel, dict.fromkeys("abcd", "real"))

    def depth(x):
        return (np.diff(x, prepend=1) ** 4).sum() + x @ x

    right = optimize.minimize(depth, np.zeros(4), tol=1e-12).x
    assert float(density.mode()["a"]) == pytest.approx(right[0], abs=1e-6)
    with pytest.raises(js.UndecidedError, match="to_code"):
        density.assume_proper().quantile("a")


def test_a_conditional_verdict_must_be_assumed():
    density = js.Density("x^(a - 1) exp(-x)", {"x": "positive"}, constants={"a": "real"})
    with pytest.raises(js.UndecidedError, match="assume_proper"):
        density.mean("x")
    assert density.assume_proper().mass() == sp.gamma(density.symbols["a"])
    with pytest.raises(js.ImproperError):
        js.Density("1/x", {"x": "positive"}).assume_proper()


def test_a_summary_pickles_with_its_density():
    posterior = BINOMIAL.posterior({"y": 6, "n": 20})
    table = posterior.summary("p", "logit(p)", level=0.9)
    table, posterior = pickle.loads(pickle.dumps((table, posterior)))
    assert table["p"].upper == posterior.quantile("p", 0.95)
    assert "95%" in str(table)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda p: p.mean(), "which function"),
        (lambda p: p.mean("log(mu)"), "not real"),
        (lambda p: p.quantile("mu", 95), "between 0 and 1"),
        (lambda p: p.interval("mu", kind="shortest"), "highest-density"),
    ],
)
def test_a_question_without_an_answer_is_refused(ask, words):
    with pytest.raises(js.ModelError, match=words):
        ask(NORMAL.posterior({"x": [1, 2, 6]}))


def test_a_censored_weibull_under_its_jeffreys_prior():
    model = js.Model(
        "t ~ Weibull(shape=k, scale=s)",
        params=["k", "s"],
        constants={"c": "positive"},
        censor="t >= c",
    )
    times = np.minimum(HOURS, 100)
    posterior = model.posterior({"t": times, "c": 100})
    # With z = log of the cumulative hazard at c, the prior in (log k, z) is this √det.
    k, z = np.ix_(np.exp(np.arange(-6, 2.5, 0.05)), np.arange(-7, 4, 0.05))

    def moment(j, end):
        return integrate.quad(lambda w: (1 + w) ** j * np.exp(w - np.exp(w)), -60, end)[0]

    m0, m1, m2 = (np.array([moment(j, end) for end in z[0]]) for j in range(3))
    seen = times[times < 100] / 100
    hazard = np.exp(z) * sum((time / 100) ** k for time in times)
    weights = np.sqrt(m0 * m2 - m1**2) * (k * np.exp(z)) ** len(seen) * np.prod(seen) ** k
    weights = weights * np.exp(-hazard)
    assert_digits(posterior.mean("k"), (weights * k).sum() / weights.sum(), known=1e-8)


def test_the_linear_parameters_of_an_emax_curve_integrate_out():
    model = js.Model(
        "y ~ Normal(E0 + Emax d/(ED50 + d), 1)",
        params={"E0": "real", "Emax": "real", "ED50": "positive"},
        constants={"d": "[0, oo)"},
    )
    rows = {"d": [0, 0, 10, 10, 50, 50, 100, 100], "y": [0.1, -0.4, 2.2, 1.7, 4.1, 3.6, 4.4, 4.9]}
    posterior = model.posterior(rows)
    # Quadrature over all three parameters gives the same.
    assert float(posterior.quantile("ED50", 0.975)) == pytest.approx(224.0136, rel=1e-6)
    assert posterior.mean("ED50") == sp.oo


@pytest.mark.parametrize("rows", [1000, 6000])
def test_a_large_sample_keeps_its_closed_marginal_and_a_mass_that_prints(rows):
    values = np.random.default_rng(0).normal(size=rows)
    posterior = js.Model("x ~ Normal(m, s)", params=["m", "s"]).posterior({"x": values})
    marginal = posterior.marginal("m")
    assert str(marginal.family).startswith(f"StudentT({rows},")
    assert float(marginal.mass() / posterior.mass()) == pytest.approx(1)
    assert len(f"{posterior.mass()} {posterior.marginal('s').constant}") < 60


def test_sums_over_many_rows_are_differentiated_and_integrated_beside():
    random = np.random.default_rng(3)
    angles = js.Model("x ~ VonMises(a, b)", params=["a", "b"])
    assert angles.posterior({"x": random.vonmises(0, 2, 400)}).propriety().verdict == "proper"
    lives = js.Model("x ~ Weibull(shape=a, scale=b)", params=["a", "b"])
    marginal = lives.posterior({"x": random.weibull(2, 400)}).marginal("a")
    assert not marginal.kernel.has(sp.Integral)
