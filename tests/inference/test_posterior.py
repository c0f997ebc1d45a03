import numpy as np
import pytest
import sympy as sp
from scipy import stats

import jeffsym as js

BINOMIAL = js.Model("y ~ Binomial(n, p)", params=["p"])
NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
RATE = js.Model("y ~ Poisson(r t)", params=["r"], constants={"t": "positive"})
EXPONENTIAL = js.Model("t ~ Exponential(r)", params=["r"])


@pytest.mark.parametrize(
    ("text", "observed", "prior", "family"),
    [
        ("y ~ Binomial(n, a)", {"y": 6, "n": 20}, "jeffreys", "Beta(13/2, 29/2)"),
        ("y ~ Binomial(n, a)", {"y": [1, 2], "n": [4, 6]}, "jeffreys", "Beta(7/2, 15/2)"),
        ("y ~ Binomial(n, a)", {"y": 612_345, "n": 2 * 10**6}, "flat", "Beta(612346, 1387656)"),
        ("y ~ Bernoulli(a)", [1, 0, 1], "a ~ Beta(2, 3)", "Beta(4, 4)"),
        ("y ~ Geometric(a)", [1, 2, 3, 3], "jeffreys", "Beta(4, 19/2)"),
        ("y ~ Poisson(a)", [1, 0, 4], "1/a", "Gamma(shape=5, rate=3)"),
        ("y ~ Pareto(a, 1)", [2, 3], "jeffreys", "Gamma(shape=2, rate=log(6))"),
        ("y ~ Laplace(0, a)", [2, -3], "jeffreys", "InverseGamma(shape=2, scale=5)"),
        ("y ~ Uniform(0, a)", [1, 3], "1/a", "Pareto(shape=2, scale=3)"),
        ("y ~ Normal(a, 1)", [1, 2, 4], "a ~ Normal(1, 1)", "Normal(2, 1/2)"),
    ],
)
def test_families(text, observed, prior, family):
    assert str(js.Model(text, params=["a"]).posterior(observed, prior).family) == family


def test_constants_by_row():
    posterior = RATE.posterior({"y": [1, 0, 4], "t": [1.5, 2, 3]})
    assert posterior.family.to_scipy().mean() == pytest.approx(5.5 / 6.5)


def test_families_of_marginals():
    posterior = NORMAL.posterior([1, 2, 4])
    assert posterior.marginal("mu").family.arguments == (3, sp.Rational(7, 3), sp.sqrt(42) / 9)
    assert str(posterior.marginal("sigma").family) == "RootInverseGamma(shape=3/2, scale=7/3)"
    shares = js.Model("y ~ Multinomial(n, [p, q, r])", params=["p", "q"])
    posterior = shares.posterior({"y1": 1, "y2": 2, "y3": 3})
    assert str(posterior.family) == "Dirichlet(3/2, 5/2, 7/2)"
    assert str(posterior.marginal("q").family) == "Beta(5/2, 5)"


def test_what_has_no_name():
    assert js.Density("exp(-t^3)/(1 + t)", params={"t": "positive"}).family is None
    assert js.Density("1/p", params={"p": "(0, 1)"}).family is None


def test_the_rows_are_the_sample():
    kernel = NORMAL.posterior([1, 2, 4]).kernel
    assert NORMAL.iid("n").posterior([1, 2, 4]).kernel == kernel
    assert NORMAL.iid(3).posterior([1, 2, 4]).kernel == kernel
    planned = RATE.design({"t": [1, 2]}).posterior({"y": [3, 4]})
    assert str(planned.family) == "Gamma(shape=15/2, rate=3)"


def test_a_density_or_states_as_the_prior():
    first = BINOMIAL.posterior({"y": 1, "n": 4})
    assert str(BINOMIAL.posterior({"y": 2, "n": 6}, first).family) == "Beta(7/2, 15/2)"
    states = js.States([({"p": "1/4"}, 1), ({"p": 0.75}, 1)])
    assert BINOMIAL.posterior({"y": 2, "n": 2}, states).prob("p > 1/2") == sp.Rational(9, 10)


@pytest.mark.parametrize("rows", [5, 200, 40_000])
@pytest.mark.parametrize(
    ("text", "reference", "places"),
    [
        ("x ~ Normal(a, b)", stats.norm, 2),
        ("x ~ Normal(10^9 + a, b)", lambda a, b: stats.norm(1e9 + a, b), 20),
        ("x ~ Gamma(a, scale=b)", lambda a, b: stats.gamma(a, scale=b), 20),
        ("x ~ Weibull(a, b)", lambda a, b: stats.weibull_min(a, scale=b), 4),
        ("x ~ Poisson(a b)", lambda a, b: stats.poisson(a * b), 0),
        ("x ~ NegativeBinomial(a, 1/b)", lambda a, b: stats.nbinom(a, 1 / b), 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reduction_keeps_the_likelihood(text, reference, places, rows):
    known = reference(2.5, 1.5)
    x = known.rvs(rows, random_state=np.random.default_rng(rows)).round(places)
    likelihood = js.Model(text, params={"a": "positive", "b": "(1, oo)"}).likelihood(x)
    expected = (known.logpdf if places else known.logpmf)(x).sum()
    assert likelihood.log_at({"a": 2.5, "b": 1.5}) == pytest.approx(expected, rel=1e-7)
    assert sp.count_ops(likelihood.kernel) < 150


def test_many_equal_rows_have_no_spread():
    assert NORMAL.posterior(np.full(5000, 1 / 3)).propriety().verdict == "improper"


@pytest.mark.parametrize(
    ("model", "observed", "words"),
    [
        (BINOMIAL, {"y": [3, 25], "n": 20}, "row 2, column y: 25 is outside"),
        (BINOMIAL, {"y": [2.5, 1], "n": 20}, "row 1, column y"),
        (BINOMIAL, {"y": 6}, "n has no value"),
        (NORMAL, [1, None, 3], "row 2, column x: the value is missing"),
        (NORMAL, np.r_[np.ones(40_000), np.inf], "row 40001, column x"),
        (RATE, {"y": np.r_[np.ones(40_000), -1], "t": 1}, "row 40001, column y"),
        (RATE, {"y": np.r_[np.ones(40_000), 0.5], "t": 1}, "row 40001, column y"),
        (BINOMIAL.fix({"n": 3}), {"y": np.r_[np.ones(40_000), 4]}, "row 40001, column y"),
        (NORMAL, {"x": [1, 2], "sigma": 3}, "sigma is a parameter"),
        (NORMAL.iid(5), [1, 2, 4], "size 5"),
        (RATE.design({"t": [1, 2]}), {"y": [3, 4], "t": [1, 5]}, "do not match"),
        (BINOMIAL.fix({"n": 5}), {"y": 1, "n": 6}, "the model has n = 5"),
        (EXPONENTIAL, {"t": [1, 2], "status": [1, 0]}, "no censoring"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refused_data(model, observed, words):
    with pytest.raises(js.DataError, match=words):
        model.posterior(observed)


def test_blank_rows_are_reported(tmp_path):
    (tmp_path / "rows.csv").write_text("x\n1\n\n2\n4\n")
    assert "Blank rows passed over: 1" in str(NORMAL.posterior(tmp_path / "rows.csv"))


@pytest.mark.parametrize(
    ("prior", "words"),
    [
        ("jefreys", "Did you mean jeffreys"),
        ("q ~ Beta(1, 1)", "not among the parameters"),
        ("-1", "no density"),
        (js.Density("1", params={"q": "(0, 1)"}), "density in q"),
    ],
)
def test_refused_priors(prior, words):
    with pytest.raises(js.ModelError, match=words):
        BINOMIAL.posterior({"y": 1, "n": 4}, prior)


def test_a_symbolic_normal_sample_needs_some_spread():
    posterior = NORMAL.posterior()
    found = posterior.propriety()
    assert (found.verdict, str(found.condition)) == ("conditional", "S > 0")
    total = {symbol.name: value for symbol, value in posterior.measure.statistics}["S"]
    base, power = total.function.as_base_exp()
    assert ({str(term) for term in base.args}, power) == ({"x[i]", "-xbar"}, 2)
    assert (total.func, str(total.limits)) == (sp.Sum, "((i, 1, n),)")


def test_symbolic_counts():
    n, y = BINOMIAL.symbols["n"], BINOMIAL.symbols["y"]
    assert BINOMIAL.posterior().family.arguments == (y + sp.S.Half, n - y + sp.S.Half)
    condition = BINOMIAL.posterior(prior="1/(p (1 - p))").propriety().condition
    assert [bool(condition.subs({n: 2, y: k})) for k in range(3)] == [False, True, False]


def test_rounding_never_decides_whether_a_fit_is_exact():
    model = js.Model("y ~ LogNormal(a + b t, s)", params=["a", "b", "s"], constants=["t"])
    t = np.arange(40)
    with pytest.raises(js.UndecidedError, match="within rounding"):
        model.posterior({"t": t, "y": 2.0**t})
    assert model.posterior({"t": t, "y": 2.0**t + 1}).propriety().verdict == "proper"


def test_a_rounded_kernel_says_so():
    assert "rounded" in str(NORMAL.posterior(np.random.default_rng(0).normal(size=100)))
    assert "rounded" not in str(RATE.posterior({"y": np.arange(5000) % 7, "t": 1}))
