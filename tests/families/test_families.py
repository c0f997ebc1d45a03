"""Every form of every family, against scipy.stats or a distribution built from it."""

from math import exp, pi, sqrt
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import jeffsym as js
from jeffsym.calculus.region import Domain
from jeffsym.families import FAMILIES


def mapped(base, forward, backward, log_slope):
    """The distribution of forward(X), where `log_slope` is that of `backward`."""
    return SimpleNamespace(
        logpdf=lambda y: base.logpdf(backward(y)) + log_slope(y),
        ppf=lambda level: forward(base.ppf(level)),
    )


def half_t(df, scale):
    whole = stats.t(df, 0, scale)
    return SimpleNamespace(
        logpdf=lambda x: np.log(2) + whole.logpdf(x), ppf=lambda q: whole.isf((1 - q) / 2)
    )


def kumaraswamy(a, b):
    return mapped(
        stats.beta(1, b), lambda u: u ** (1 / a), lambda y: y**a, lambda y: np.log(a * y ** (a - 1))
    )


def logit_normal(m, s):
    return mapped(stats.norm(m, s), special.expit, special.logit, lambda y: -np.log(y * (1 - y)))


def on_circle(base, center):
    return SimpleNamespace(
        logpdf=lambda x: base.logpdf((x - center) % (2 * pi)),
        ppf=lambda level: (base.ppf(level) + center + pi) % (2 * pi) - pi,
    )


def zero_inflated(w, rate):
    counts = np.arange(60)
    chances = w * (counts == 0) + (1 - w) * stats.poisson.pmf(counts, rate)
    return stats.rv_discrete(values=(counts, chances))


def asymmetric_laplace(m, s, q):
    return stats.laplace_asymmetric(sqrt(q / (1 - q)), m, s / sqrt(q * (1 - q)))


# family, its keywords with values, and the same distribution from those values
CASES = [
    ("Normal", "mean=1 sd=2", stats.norm),
    ("Normal", "mean=1 variance=2", lambda m, v: stats.norm(m, v**0.5)),
    ("Normal", "mean=1 precision=2", lambda m, t: stats.norm(m, t**-0.5)),
    ("StudentT", "df=4.5 location=1 scale=2", stats.t),
    ("StudentT", "df=4.5", stats.t),
    ("Cauchy", "location=1 scale=2", stats.cauchy),
    ("Laplace", "location=1 scale=2", stats.laplace),
    ("AsymmetricLaplace", "location=1 scale=2 quantile=.3", asymmetric_laplace),
    ("Logistic", "location=1 scale=2", stats.logistic),
    ("Gumbel", "location=1 scale=2", stats.gumbel_r),
    ("HyperbolicSecant", "location=1 scale=2", stats.hypsecant),
    ("GeneralizedNormal", "location=1 scale=2 shape=3", lambda m, s, b: stats.gennorm(b, m, s)),
    ("SkewNormal", "location=1 scale=2 shape=1.5", lambda m, s, a: stats.skewnorm(a, m, s)),
    ("ExGaussian", "location=1 scale=2 rate=.7", lambda m, s, r: stats.exponnorm(1 / r / s, m, s)),
    (
        "GeneralizedExtremeValue",
        "location=1 scale=2 shape=.2",
        lambda m, s, c: stats.genextreme(-c, m, s),
    ),
    ("Uniform", "low=1 high=4", lambda a, b: stats.uniform(a, b - a)),
    (
        "Triangular",
        "low=1 mode=2 high=5",
        lambda a, c, b: stats.triang((c - a) / (b - a), a, b - a),
    ),
    ("Beta", "a=2.5 b=1.5", stats.beta),
    ("Beta", "mean=.3 precision=7", lambda m, k: stats.beta(m * k, k - m * k)),
    ("Kumaraswamy", "a=1.5 b=3.5", kumaraswamy),
    ("LogitNormal", "location=.5 scale=.8", logit_normal),
    ("VonMises", "location=.5 concentration=2", lambda m, k: on_circle(stats.vonmises(k), m)),
    (
        "WrappedCauchy",
        "location=.5 concentration=.4",
        lambda m, r: on_circle(stats.wrapcauchy(r), m),
    ),
    ("Gamma", "shape=2.5 rate=3", lambda a, r: stats.gamma(a, scale=1 / r)),
    ("Gamma", "shape=2.5 scale=3", lambda a, s: stats.gamma(a, scale=s)),
    ("Gamma", "shape=2.5 mean=3", lambda a, m: stats.gamma(a, scale=m / a)),
    ("Exponential", "rate=3", lambda r: stats.expon(scale=1 / r)),
    ("Exponential", "scale=3", lambda s: stats.expon(scale=s)),
    ("Exponential", "mean=3", lambda s: stats.expon(scale=s)),
    ("InverseGamma", "shape=2.5 scale=3", lambda a, s: stats.invgamma(a, scale=s)),
    (
        "RootInverseGamma",
        "shape=2.5 scale=3",
        lambda a, s: mapped(
            stats.invgamma(a, scale=s), np.sqrt, np.square, lambda y: np.log(2 * y)
        ),
    ),
    (
        "GeneralizedGamma",
        "shape=2.5 power=1.5 scale=3",
        lambda a, c, s: stats.gengamma(a, c, scale=s),
    ),
    ("ChiSquared", "df=4.5", stats.chi2),
    ("Chi", "df=4.5", stats.chi),
    ("Nakagami", "shape=2.5 spread=3", lambda m, w: stats.nakagami(m, scale=w**0.5)),
    ("Rayleigh", "scale=3", lambda s: stats.rayleigh(scale=s)),
    ("Maxwell", "scale=3", lambda s: stats.maxwell(scale=s)),
    ("Rice", "distance=2 scale=1.5", lambda v, s: stats.rice(v / s, scale=s)),
    ("HalfNormal", "scale=3", lambda s: stats.halfnorm(scale=s)),
    ("HalfCauchy", "scale=3", lambda s: stats.halfcauchy(scale=s)),
    ("HalfStudentT", "df=4.5 scale=3", half_t),
    ("LogNormal", "meanlog=1 sdlog=.5", lambda m, s: stats.lognorm(s, scale=exp(m))),
    ("LogNormal", "meanlog=1 varlog=.5", lambda m, v: stats.lognorm(v**0.5, scale=exp(m))),
    ("LogNormal", "meanlog=1 precision=.5", lambda m, t: stats.lognorm(t**-0.5, scale=exp(m))),
    ("Weibull", "shape=1.5 scale=3", lambda k, s: stats.weibull_min(k, scale=s)),
    ("Weibull", "shape=1.5 rate=3", lambda k, r: stats.weibull_min(k, scale=1 / r)),
    ("Frechet", "shape=1.5 scale=3", lambda k, s: stats.invweibull(k, scale=s)),
    ("Gompertz", "shape=1.5 rate=3", lambda c, r: stats.gompertz(c, scale=1 / r)),
    ("Gompertz", "shape=1.5 scale=3", lambda c, s: stats.gompertz(c, scale=s)),
    ("LogLogistic", "shape=2.5 scale=3", lambda k, s: stats.fisk(k, scale=s)),
    ("LogLogistic", "shape=2.5 rate=3", lambda k, r: stats.fisk(k, scale=1 / r)),
    ("Burr", "a=2.5 b=1.5 scale=3", lambda a, b, s: stats.burr12(a, b, scale=s)),
    ("Dagum", "a=2.5 b=1.5 scale=3", lambda a, b, s: stats.burr(a, b, scale=s)),
    ("InverseGaussian", "mean=2 shape=3", lambda m, k: stats.invgauss(m / k, scale=k)),
    ("Levy", "scale=3", lambda s: stats.levy(scale=s)),
    ("BirnbaumSaunders", "shape=.7 scale=3", lambda a, s: stats.fatiguelife(a, scale=s)),
    ("BetaPrime", "a=2.5 b=3.5", stats.betaprime),
    ("F", "df1=4.5 df2=7.5", stats.f),
    ("Lomax", "shape=2.5 scale=3", lambda a, s: stats.lomax(a, scale=s)),
    ("Pareto", "shape=2.5 scale=3", lambda a, s: stats.pareto(a, scale=s)),
    ("GeneralizedPareto", "location=1 scale=2 shape=.2", lambda m, s, c: stats.genpareto(c, m, s)),
    ("GeneralizedPareto", "scale=2 shape=-.1", lambda s, c: stats.genpareto(c, 0, s)),
    ("Bernoulli", "p=.3", stats.bernoulli),
    ("Bernoulli", "logit=.3", lambda a: stats.bernoulli(special.expit(a))),
    ("Bernoulli", "probit=.3", lambda a: stats.bernoulli(special.ndtr(a))),
    ("Binomial", "n=9 p=.3", stats.binom),
    ("Binomial", "n=9 logit=.3", lambda n, a: stats.binom(n, special.expit(a))),
    ("Binomial", "n=9 probit=.3", lambda n, a: stats.binom(n, special.ndtr(a))),
    ("BetaBinomial", "n=9 a=2.5 b=1.5", stats.betabinom),
    (
        "BetaBinomial",
        "n=9 mean=.3 precision=7",
        lambda n, m, k: stats.betabinom(n, m * k, k - m * k),
    ),
    ("Poisson", "mean=2.5", stats.poisson),
    ("Poisson", "rate=2.5", stats.poisson),
    ("Poisson", "log=1.5", lambda a: stats.poisson(exp(a))),
    ("ZeroInflatedPoisson", "zero=.3 rate=2.5", zero_inflated),
    ("Geometric", "p=.3", lambda p: stats.nbinom(1, p)),
    ("Geometric", "mean=2.5", lambda m: stats.nbinom(1, 1 / (1 + m))),
    ("NegativeBinomial", "size=2.5 p=.4", stats.nbinom),
    ("NegativeBinomial", "mean=3 size=2.5", lambda m, r: stats.nbinom(r, r / (r + m))),
    ("Logarithmic", "p=.6", stats.logser),
    ("Zipf", "exponent=4.5", stats.zipf),
    ("YuleSimon", "shape=3.5", stats.yulesimon),
    ("Skellam", "mean1=2.5 mean2=1.5", stats.skellam),
    ("DiscreteUniform", "low=2 high=7", lambda a, b: stats.randint(a, b + 1)),
]
LEVELS = np.array([0.03, 0.4, 0.71, 0.98])
# The arguments held known for the information: those that move an edge, or are slow to derive.
KNOWN = {
    "Triangular": ("low", "high"),
    "Pareto": ("scale",),
    "GeneralizedPareto": ("location",),
    "SkewNormal": ("location", "scale"),
    "ExGaussian": ("scale", "rate"),
    "Skellam": ("mean2",),
    "Rice": ("scale",),
}


def arguments(keywords):
    return {key: float(value) for key, value in (each.split("=") for each in keywords.split())}


def declared(name, keywords, params):
    return js.Model(f"x ~ {name}({', '.join(f'{k}={k}_' for k in keywords)})", params=params)


def log_density(reference, x):
    return reference.logpmf(x) if hasattr(reference, "logpmf") else reference.logpdf(x)


def each(cases):
    return pytest.mark.parametrize(
        ("name", "keywords", "build"), cases, ids=[f"{name} {text}" for name, text, _ in cases]
    )


def test_every_scalar_form_is_listed():
    forms = {
        (family.name, *form.arguments)
        for family in FAMILIES.values()
        for form in family.all_forms
        if all(isinstance(kind, Domain) for kind in form.arguments.values())
    }
    assert forms == {(name, *arguments(keywords)) for name, keywords, _ in CASES}


@each(CASES)
def test_density(name, keywords, build):
    values = arguments(keywords)
    model, reference = declared(name, values, [f"{k}_" for k in values]), build(*values.values())
    point = {model.symbols[f"{k}_"]: sp.Rational(str(v)) for k, v in values.items()}
    ((x, support),) = model.declared.data.subs(point).items()
    loglik = model.loglik.xreplace(point)
    for value in reference.ppf(LEVELS):
        exact = sp.Integer(int(value)) if support.integer else sp.Float(value)
        assert support.condition(exact)
        assert float(loglik.xreplace({x: exact})) == pytest.approx(log_density(reference, value))


@each([case for case in CASES if FAMILIES[case[0]].scipy])
def test_scipy_counterpart_and_support(name, keywords, build):
    family, values = FAMILIES[name], arguments(keywords)
    form = next(form for form in family.all_forms if list(form.arguments) == list(values))
    own = form.convert(*(sp.Rational(str(value)) for value in values.values()))
    scipy_name, *numbers = family.scipy(*own)
    counterpart, reference = (
        getattr(stats, scipy_name)(*map(float, numbers)),
        build(*values.values()),
    )
    points = reference.ppf(LEVELS)
    assert log_density(counterpart, points) == pytest.approx(log_density(reference, points))
    if name != "VonMises":  # SciPy's has no ends
        support = family.domain(*own)
        assert (float(support.low), float(support.high)) == pytest.approx(counterpart.support())


def numerical_information(build, values, free):
    """The mean squared score, with SciPy's density differenced, over its quantiles or counts."""
    reference = build(*values.values())
    if hasattr(reference, "logpmf"):
        points = np.arange(-40, 3000)
        points = points[reference.pmf(points) > 1e-18]
        weights = reference.pmf(points)
    else:
        logits = np.linspace(-24, 24, 481) + 0.013
        points = reference.ppf(special.expit(logits))
        weights = 0.1 * special.expit(logits) * special.expit(-logits)

    def moved(key, step):
        return log_density(build(*(values | {key: values[key] + step}).values()), points)

    scores = np.array([(moved(key, 1e-6) - moved(key, -1e-6)) / 2e-6 for key in free])
    return (scores * weights) @ scores.T


@each([*{case[0]: case for case in reversed(CASES) if "Uniform" not in case[0]}.values()])
def test_information(name, keywords, build):
    values = arguments(keywords)
    free = [key for key in values if key not in ("n", *KNOWN.get(name, ()))]
    found = declared(name, values, [f"{key}_" for key in free]).fisher()
    expected = numerical_information(build, values, free)
    # The grid is coarse across a jump of the score.
    tolerance = 0.03 if name in ("Laplace", "AsymmetricLaplace", "Triangular") else 1e-4
    got = np.asarray(found.at({f"{key}_": value for key, value in values.items()}), float)
    scale = np.sqrt(np.outer(np.diag(expected), np.diag(expected)))
    assert np.abs((got - expected) / scale).max() < tolerance


COVARIANCE = [[2, 0.6], [0.6, 0.5]]


@pytest.mark.parametrize(
    ("statement", "a", "row", "expected"),
    [
        (
            "y ~ Multinomial(6, [a, 0.5, 0.5 - a])",
            0.2,
            {"y1": 1, "y2": 3},
            stats.multinomial(6, [0.2, 0.5, 0.3]).logpmf([1, 3, 2]),
        ),
        ("y ~ Categorical(0.5, a, 0.5 - a)", 0.2, {"y": 3}, np.log(0.3)),
        (
            "u, v, w ~ Dirichlet([a, 2, 3])",
            1.5,
            {"u": 0.2, "v": 0.5},
            stats.dirichlet([1.5, 2, 3]).logpdf([0.2, 0.5, 0.3]),
        ),
        (
            "[u, v] ~ MultivariateNormal([a, 1], [[2, 0.6], [0.6, 0.5]])",
            3,
            {"u": 1, "v": 2},
            stats.multivariate_normal([3, 1], COVARIANCE).logpdf([1, 2]),
        ),
        (
            "[u, v] ~ MVN([a, 1], precision=[[2, 0.6], [0.6, 0.5]])",
            3,
            {"u": 1, "v": 2},
            stats.multivariate_normal([3, 1], np.linalg.inv(COVARIANCE)).logpdf([1, 2]),
        ),
        (
            "u, v ~ BivariateNormal([3, 1], [sqrt(2), sqrt(1/2)], a)",
            0.6,
            {"u": 1, "v": 2},
            stats.multivariate_normal([3, 1], COVARIANCE).logpdf([1, 2]),
        ),
    ],
)
def test_density_of_lists(statement, a, row, expected):
    likelihood = js.Model(statement, params=["a"]).likelihood(row)
    assert likelihood.log_at({"a": a}) == pytest.approx(expected)


def test_information_of_lists():
    multinomial = js.Model("y ~ Multinomial(n, [p, q, r])", params=["p", "q", "r"]).jeffreys()
    assert str(multinomial.family) == "Dirichlet(1/2, 1/2, 1/2)"
    dirichlet = js.Model("x ~ Dirichlet([a, b, c])", params=["a", "b", "c"]).fisher()
    expected = np.diag(special.polygamma(1, [1, 2, 4])) - special.polygamma(1, 7)
    assert np.allclose(dirichlet.at({"a": 1, "b": 2, "c": 4}), expected)
    normal = js.Model("x ~ MVN([m, k], [[a, c], [c, b]])", params=["m", "k", "a", "b", "c"])
    assert normal.jeffreys().check("1/(a b - c^2)^2")


def test_the_manual_lists_every_form():
    page = (Path(__file__).parents[2] / "docs" / "families.md").read_text("utf-8").splitlines()
    for family in FAMILIES.values():
        row = next(line for line in page if line.startswith(f"| `{family.name}`"))
        assert all(f"`{', '.join(form.arguments)}`" in row for form in family.all_forms)
