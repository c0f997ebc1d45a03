import numpy as np
import pytest
import sympy as sp

import jeffsym as js

NORMAL = {"data": {"x": "real"}, "params": {"mu": "real", "sigma": "positive"}}
P = {"p": "(0, 1)"}


@pytest.mark.parametrize(
    "loglik",
    [
        "-n log(sigma) - sum((x - mu)^2)/(2 sigma^2)",
        "-(n/2) log(2πσ²) − Σ(xᵢ − μ)²/(2σ²)",
        "-n log(sigma) - (sum(x^2) - 2 mu sum(x) + n mu^2)/(2 sigma^2)",
        "-n log(sigma) - (sum(x^2) - sum(x)^2/n + n (sum(x)/n - mu)^2)/(2 sigma^2)",
        sp.sympify("-n*log(sigma) - Sum((Indexed(x, i) - mu)**2, (i, 1, n))/(2*sigma**2)"),
    ],
    ids=str,
)
def test_a_whole_sample(loglik):
    model = js.Model(loglik, size="n", **NORMAL)
    n, sigma = model.symbols["n"], model.symbols["sigma"]
    assert model.fisher().matrix == sp.diag(n / sigma**2, 2 * n / sigma**2)


@pytest.mark.parametrize(
    ("loglik", "words"),
    [
        ("-log(sigma) - sum((x - mu)^2)/(2 sigma^2)", "missing factor"),
        ("-n log(sigma) - sum(x - mu)^2/(2 sigma^2)", "independent rows"),
        ("-n log(sigma) - (x - mu)^2/(2 sigma^2)", "inside sum"),
        (sp.sympify("Sum(Indexed(x, i), (i, 1, 5))"), "once over the n rows"),
    ],
    ids=str,
)
def test_what_is_no_sum_over_rows(loglik, words):
    with pytest.raises(js.ModelError, match=words):
        js.Model(loglik, size="n", **NORMAL)


def test_cells():
    cells = {"AA": "p²", "Aa": "2p(1 - p)", "aa": "(1 - p)²"}
    assert js.Model(cells=cells, params=P, size=50).fisher().at({"p": 0.2}) == pytest.approx(625)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ({"a": "p", "b": "p"}, "add to one"),
        ({"a": "p + 10^-20", "b": "1 - p"}, "add to one"),
        ({"a": "2p", "b": "1 - 2p"}, "cell b .* no probability"),
        ({"a": "p", "b": "1 - q"}, "In the cell b"),
        ([{"a": "p", "b": "1 - p"}] * 2, "twice"),
        (["p", "1 - p"], "must map"),
        ({f"c{k}": "p" for k in range(5001)}, "limit"),
    ],
)
def test_refused_cells(cells, words):
    with pytest.raises(js.ModelError, match=words):
        js.Model(cells=cells, params=P)


@pytest.mark.parametrize(
    "text",
    [
        "r ~ Binomial(n, pi); s ~ Binomial(r, q)",
        "s | r ~ binomial(size=r, prob=q)  # responders\nr ∼ Bin(n,\n π)",
        "r ~ Binomial(n, pi), s ~ Binomial(r, q);",
    ],
)
def test_statements(text):
    model = js.Model(text, params=["pi", "q"])
    assert [symbol.name for symbol in model.declared.constants] == ["n"]
    assert model.jeffreys().check("1/sqrt((1 - pi) q (1 - q))")


def test_names_take_their_ranges_from_the_family():
    model = js.Model(
        "x, y ~ MVN([0, 0], [[1, r], [r, 1]]); z ~ Poisson(a t)", params=["r", "a"], constants=["t"]
    )
    ends = {s.name: (domain.low, domain.high) for s, domain in model.declared.given.items()}
    assert ends == {"r": (-1, 1), "a": (0, sp.oo), "t": (0, sp.oo)}


@pytest.mark.parametrize("sd", ["1/2", "s2", "1/sqrt(s1)"])
def test_what_is_plainly_a_standard_deviation(sd):
    model = js.Model(f"x ~ Normal(0, s1); y ~ Normal(m, {sd})", params=["m"])
    spread = sp.sympify(sd, model.symbols)
    assert model.fisher().scalar == 1 / spread**2


def test_a_huge_argument_is_not_written_out():
    assert js.Model("x ~ Gamma(10^12, r)", params=["r"]).loglik.has(sp.loggamma)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x ~ Normal(0, a^2)", r"variance=a\^2"),
        ("x ~ Gamma(a, scale)", "scale=scale"),
        ("x ~ Gamma(alpha=a, beta=b)", r"Gamma\(shape, rate\)"),
        ("x ~ Normall(a, 1)", "Did you mean Normal"),
        ("x ~ Normal(a, -1)", "sd = -1 must lie in"),
        ("x ~ Normal(a t, 1)", "t is not declared.*constants="),
        ("x ~ Poisson(a E)", "Euler"),
        ("x ~ Normal(b, 1)", "a is in no statement"),
        ("x ~ Normal(y, a); y ~ Normal(x, 1)", "depends on itself"),
        ("x ~ Normal(a, 1); a ~ Normal(0, 1)", "is a prior"),
        ("x, y ~ Poisson(a)", "one value"),
        ("x ~ Categorical([a, 1/2])", "add to one"),
        ("x ~ MVN([a, 0], [[1, 0], [2, 1]])", "symmetric"),
        ("x ~ MVN([a, 0], [[1, 2], [2, 1]])", "must be positive"),
        ("x ~ MVN([a, 0, 0], [[1, 0], [0, 1]])", "differ in length"),
        ("x ~ Normal(a, 1", "never closed"),
        ("x ~ Poisson(a);" * 501, "limit"),
    ],
    ids=lambda text: text[:40],
)
def test_refused_statements(text, words):
    with pytest.raises(js.ModelError, match=words):
        js.Model(text, params=["a"])


def test_fix():
    normal = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
    assert normal.fix("mu").jeffreys().kernel == 1 / normal.symbols["sigma"]
    assert normal.fix({"σ": 0.5}).fisher().scalar == 4


def test_fixing_a_later_share_narrows_an_earlier_one():
    cells = {"a": "p", "b": "q", "c": "1 - p - q"}
    model = js.Model(cells=cells, params=P | {"q": "(0, 1 - p)"}).fix({"q": "1/4"})
    assert [domain.high for domain in model.declared.params.values()] == [sp.Rational(3, 4)]


def test_design():
    rows = {"d": [0, 1, 1, 3], "n": [10, 5, 5, 8]}
    model = js.Model("y ~ Binomial(n, logit=a + b d)", params=["a", "b"], constants=["d"])
    x = np.column_stack([np.ones(4), rows["d"]])
    chance = 1 / (1 + np.exp(-x @ [0.2, -0.5]))
    expected = x.T * (rows["n"] * chance * (1 - chance)) @ x
    designed = model.design(rows)
    assert np.allclose(designed.fisher().at({"a": 0.2, "b": -0.5}), expected)
    (table,) = next(step for step in designed.steps if step.rule == "design").displays
    assert [row[-1] for row in table.rows] == [1, 2, 1]


@pytest.mark.parametrize(
    ("change", "argument", "error", "words"),
    [
        ("fix", "q", js.ModelError, "not among the parameters"),
        ("fix", "p", js.ModelError, "Leave one unknown"),
        ("fix", {"n": 2.5}, js.ModelError, "outside its domain"),
        ("iid", "n", js.ModelError, "already means something"),
        ("iid", 0, js.ModelError, "positive integer"),
        ("design", {"n": [3, 0]}, js.DataError, "row 2, column n"),
        ("design", {"m": [3, 4]}, js.DataError, "columns of constants"),
    ],
)
def test_refused_changes(change, argument, error, words):
    with pytest.raises(error, match=words):
        getattr(js.Model("y ~ Binomial(n, p)", params=["p"]), change)(argument)
