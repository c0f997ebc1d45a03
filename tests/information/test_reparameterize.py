from random import Random

import pytest
import sympy as sp

import jeffsym as js
from jeffsym.calculus.balls import evaluate

FAMILIES = [
    ("y ~ Binomial(7, p)", {"p": "(0, 1)"}),
    ("y ~ Poisson(r)", {"r": "positive"}),
    ("y ~ Bernoulli(p^2)", {"p": "(0, 1)"}),
    ("x ~ Normal(m, s)", {"m": "real", "s": "positive"}),
    ("x ~ Gamma(shape=a, rate=b)", {"a": "positive", "b": "positive"}),
    ("x ~ Beta(a, b)", {"a": "positive", "b": "positive"}),
    ("x ~ Weibull(shape=a, scale=b)", {"a": "positive", "b": "positive"}),
    ("x ~ Cauchy(m, s)", {"m": "real", "s": "positive"}),
]
# From each domain: a map, with {c} for a random number, and the domain that it gives.
MAPS = {
    "(0, 1)": [("logit({})", "real"), ("-log({})", "positive"), ("(1 - {})^{c}", "(0, 1)")],
    "positive": [("log({})", "real"), ("({})^(-{c})", "positive"), ("1/(1 + {c} ({}))", "(0, 1)")],
    "real": [("exp({c} ({}))", "positive"), ("expit({})", "(0, 1)"), ("{c} - ({})", "real")],
}


def random_equations(random, params):
    """Each parameter takes one or two maps; of two, the first may be scaled by the second."""
    starts = list(params)
    if len(starts) == 2 and random.random() < 0.5:
        starts[0] = f"{starts[0]}/{starts[1]}"
    equations = []
    for k, (text, domain) in enumerate(zip(starts, params.values(), strict=True)):
        for _ in range(random.randint(1, 2)):
            outer, domain = random.choice(MAPS[domain])
            text = outer.format(f"({text})", c=random.randint(2, 3))
        equations.append(f"u{k} = {text}")
    return equations


@pytest.mark.parametrize("seed", range(24))
def test_rederiving_equals_transforming(seed):
    statement, params = FAMILIES[seed % len(FAMILIES)]
    model = js.Model(statement, params=params)
    equations = random_equations(Random(seed), params)
    moved = model.jeffreys().transform(*equations)
    rederived = model.reparameterize(*equations).jeffreys()
    assert moved.measure.params == rederived.measure.params
    ratio = moved.constant * moved.kernel / (rederived.constant * rederived.kernel)
    for point in moved.measure.region.test_points(3):
        assert float(evaluate(ratio, point).mid()) == pytest.approx(1), equations


def test_cells_and_their_region_follow():
    model = js.Model(
        cells={"a": "p", "b": "q", "c": "1 - p - q"}, params={"p": "(0, 1)", "q": "(0, 1 - p)"}
    )
    moved = model.reparameterize("s = p + q", "r = p/(p + q)")
    s, r = moved.declared.params
    assert moved.declared.params.is_box
    assert moved.fisher().matrix == sp.diag(1 / (s * (1 - s)), s / (r * (1 - r)))


def test_the_support_and_censoring_follow():
    uniform = js.Model("x ~ Uniform(0, theta)", params=["theta"]).reparameterize("l = log(theta)")
    assert uniform.declared.data[uniform.symbols["x"]].high == sp.exp(uniform.symbols["l"])
    censored = js.Model("t ~ Exponential(rate=r)", params=["r"], censor="t > 2")
    information = censored.reparameterize("m = 1/r").fisher().at({"m": 4})
    assert information[0, 0] == pytest.approx(float(1 - sp.exp(-0.5)) / 16)


@pytest.mark.parametrize("equation", ["u = r y", "u = r t"])
def test_a_parameter_cannot_differ_between_rows(equation):
    model = js.Model("y ~ Poisson(r t)", params={"r": "positive"}, constants={"t": "positive"})
    with pytest.raises(js.ModelError, match="differs between rows"):
        model.design({"t": [1, 2]}).reparameterize(equation)
