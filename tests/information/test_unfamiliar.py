"""Distributions typed from their formulas, against quadrature of SciPy's own log densities."""

import numpy as np
import pytest
from scipy import integrate, stats

import jeffsym as js

P, R, U = "positive", "real", "(0, 1)"
# SciPy's name, the log density in its shape parameters a, b and c, the support, and their values.
MODELS = [
    ("alpha", "-2 log(x) - log(Phi(a)) - (a - 1/x)^2/2", P, 1.5),
    (
        "argus",
        "3 log(a) + log(x) + log(1 - x^2)/2 - a^2 (1 - x^2)/2"
        " - log(Phi(a) - a exp(-a^2/2)/sqrt(2 pi) - 1/2)",
        U,
        1.5,
    ),
    ("bradford", "log(a) - log(log(1 + a)) - log(1 + a x)", U, 2.5),
    ("dgamma", "(a - 1) log(abs(x)) - abs(x) - lgamma(a)", R, 1.5),
    ("dweibull", "log(a) + (a - 1) log(abs(x)) - abs(x)^a", R, 1.5),
    ("exponpow", "log(a) + (a - 1) log(x) + 1 + x^a - exp(x^a)", P, 1.5),
    ("fatiguelife", "log(x + 1) - log(a) - 3 log(x)/2 - (x - 1)^2/(2 x a^2)", P, 0.75),
    ("foldcauchy", "log(1/(1 + (x - a)^2) + 1/(1 + (x + a)^2))", P, 1.5),
    ("foldnorm", "log(cosh(a x)) - (x^2 + a^2)/2", P, 1.5),
    (
        "genexpon",
        "log(a + b (1 - exp(-c x))) - (a + b) x + b (1 - exp(-c x))/c",
        P,
        0.5,
        1.5,
        2.5,
    ),
    ("geninvgauss", "(a - 1) log(x) - b (x + 1/x)/2 - log(besselk(a, b))", P, 1.25, 1.5),
    ("halfgennorm", "log(a) - lgamma(1/a) - x^a", P, 1.5),
    (
        "jf_skew_t",
        "(a + 1/2) log(1 + x/sqrt(a + b + x^2)) + (b + 1/2) log(1 - x/sqrt(a + b + x^2))"
        " - (a + b - 1) log(2) - lbeta(a, b) - log(a + b)/2",
        R,
        3.5,
        2.5,
    ),
    ("johnsonsb", "log(b) - log(x (1 - x)) - (a + b logit(x))^2/2", U, 0.5, 1.5),
    ("johnsonsu", "log(b) - log(1 + x^2)/2 - (a + b log(x + sqrt(1 + x^2)))^2/2", R, 0.5, 1.5),
    ("kappa3", "log(a) - (1 + 1/a) log(a + x^a)", P, 2.5),
    ("laplace_asymmetric", "-log(a + 1/a) + Piecewise((x/a, x < 0), (-a x, True))", R, 1.5),
    ("loglaplace", "log(a) - log(x) - a abs(log(x))", P, 2.5),
    ("mielke", "log(a) + (a - 1) log(x) - (1 + a/b) log(1 + x^b)", P, 2.5, 3.5),
    ("invweibull", "log(a) - (a + 1) log(x) - x^(-a)", P, 2.5),
    (
        "norminvgauss",
        "log(a) + log(besselk(1, a sqrt(1 + x^2))) - log(1 + x^2)/2 + sqrt(a^2 - b^2) + b x",
        R,
        1.5,
        0.5,
    ),
    ("planck", "log(1 - exp(-a)) - a x", "0..oo", 0.5),
    ("powerlognorm", "log(a/(b x)) - (log(x)/b)^2/2 + (a - 1) log(Phi(-log(x)/b))", P, 2.5, 0.5),
    ("powernorm", "log(a) - x^2/2 + (a - 1) log(Phi(-x))", R, 2.5),
    ("rdist", "(a/2 - 1) log(1 - x^2) - lbeta(1/2, a/2)", "(-1, 1)", 4.5),
    ("recipinvgauss", "-log(x)/2 - (1 - a x)^2/(2 a^2 x)", P, 0.75),
    (
        "rel_breitwigner",
        "log(a^2 sqrt(a^2 + 1)/sqrt(a^2 + a sqrt(a^2 + 1))) - log((x^2 - a^2)^2 + a^2)",
        P,
        1.5,
    ),
    (
        "skellam",
        "-a - b + x log(a/b)/2 + log(besseli(abs(x), 2 sqrt(a b)))",
        "-oo..oo",
        1.5,
        2.5,
    ),
    ("skewcauchy", "-log(1 + x^2/(a sign(x) + 1)^2)", R, 0.5),
    ("wrapcauchy", "log(1 - a^2) - log(1 + a^2 - 2 a cos(x))", "(0, 2 pi)", 0.5),
]
NARROWER = {
    "skewcauchy": {"a": "(-1, 1)"},
    "wrapcauchy": {"a": U},
    "norminvgauss": {"b": "(-a, a)"},
}


def by_quadrature(family, values):
    discrete = isinstance(family, stats.rv_discrete)
    log_density, steps = family.logpmf if discrete else family.logpdf, 1e-5 * np.eye(len(values))

    def weighted(x):
        weight = np.exp(log_density(x, *values))
        if weight < 1e-200:
            return np.zeros_like(steps)
        score = [(log_density(x, *values + h) - log_density(x, *values - h)) / 2e-5 for h in steps]
        return weight * np.outer(score, score)

    low, high = family.support(*values)
    if discrete:
        return sum(map(weighted, range(int(max(low, -80)), 80)))
    cuts = [cut for cut in (0, 1) if low < cut < high]
    return integrate.quad_vec(weighted, low, high, epsrel=1e-7, points=cuts or None)[0]


@pytest.mark.filterwarnings("ignore::RuntimeWarning:scipy")
@pytest.mark.parametrize("row", MODELS, ids=lambda row: row[0])
def test_information(row):
    name, loglik, support, *values = row
    point = dict(zip("abc", values, strict=False))
    params = dict.fromkeys(point, P) | NARROWER.get(name, {})
    model = js.Model(loglik, data={"x": support}, params=params)
    wanted = by_quadrature(getattr(stats, name), np.array(values))
    assert model.fisher().at(point) == pytest.approx(wanted, rel=1e-5, abs=1e-8)
    assert model.jeffreys().at(point) > 0


def test_a_derivative_that_is_not_known_is_named():
    loglik = "-(x + b)/2 + (a/4 - 1/2) log(x/b) + log(besseli(a/2 - 1, sqrt(b x)))"
    with pytest.raises(js.UndecidedError, match="No derivative of besseli"):
        js.Model(loglik, data={"x": P}, params={"a": P, "b": P}).fisher()
