"""Families on the whole line, on an interval or on the circle."""

import sympy as sp
from sympy import exp, log, loggamma, pi, sqrt

from jeffsym.calculus.functions import Phi, logit
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain
from jeffsym.families.family import Family, Form, log_beta

_LOCATED = {"location": REAL, "scale": POSITIVE}
_CIRCLE = Domain(-pi, pi)


def normal(x: sp.Expr, mean: sp.Expr, sd: sp.Expr) -> sp.Expr:
    return -log(2 * pi) / 2 - log(sd) - (x - mean) ** 2 / sd**2 / 2


def student(x: sp.Expr, df: sp.Expr, location: sp.Expr, scale: sp.Expr) -> sp.Expr:
    tail = log(1 + (x - location) ** 2 / (df * scale**2))
    normalizer = loggamma((df + 1) / 2) - loggamma(df / 2) - log(df * pi) / 2
    return normalizer - log(scale) - sp.Mul(sp.S.Half, df + 1, tail)


def spreads(center: str, variance: str = "variance") -> tuple[Form, ...]:
    """A normal's variance and precision in place of its standard deviation."""
    return (
        Form({center: REAL, variance: POSITIVE}, lambda m, v: (m, sqrt(v))),
        Form({center: REAL, "precision": POSITIVE}, lambda m, t: (m, 1 / sqrt(t))),
    )


def edge(location: sp.Expr, scale: sp.Expr, shape: sp.Expr, upper: bool) -> sp.Expr:
    """An end of the set where 1 + shape (x - location)/scale is positive."""
    bounded = shape < 0 if upper else shape > 0
    return sp.Piecewise((location - scale / shape, bounded), (sp.oo if upper else -sp.oo, True))


def _extreme_value(x: sp.Expr, location: sp.Expr, scale: sp.Expr, shape: sp.Expr) -> sp.Expr:
    base = 1 + shape * (x - location) / scale
    return -log(scale) - (1 + 1 / shape) * log(base) - base ** (-1 / shape)


FAMILIES = (
    Family(
        "Normal",
        {"mean": REAL, "sd": POSITIVE},
        REAL,
        normal,
        lambda m, s: ("norm", m, s),
        spreads("mean"),
        ("N", "Gaussian"),
    ),
    Family(
        "StudentT",
        {"df": POSITIVE, **_LOCATED},
        REAL,
        student,
        lambda df, m, s: ("t", df, m, s),
        (Form({"df": POSITIVE}, lambda df: (df, sp.S.Zero, sp.S.One)),),
        ("t", "Student"),
    ),
    Family(
        "Cauchy",
        _LOCATED,
        REAL,
        lambda x, m, s: -log(pi) - log(s) - log(1 + (x - m) ** 2 / s**2),
        lambda m, s: ("cauchy", m, s),
    ),
    Family(
        "Laplace",
        _LOCATED,
        REAL,
        lambda x, m, s: -log(2 * s) - abs(x - m) / s,
        lambda m, s: ("laplace", m, s),
        aliases=("DoubleExponential",),
    ),
    Family(
        "AsymmetricLaplace",
        {**_LOCATED, "quantile": UNIT},
        REAL,
        lambda x, m, s, q: (
            log(q * (1 - q) / s)
            - sp.Piecewise(((q - 1) * (x - m) / s, x < m), (q * (x - m) / s, True))
        ),
        lambda m, s, q: ("laplace_asymmetric", sqrt(q / (1 - q)), m, s / sqrt(q * (1 - q))),
    ),
    Family(
        "Logistic",
        _LOCATED,
        REAL,
        lambda x, m, s: -log(s) - (x - m) / s - 2 * log(1 + exp(-((x - m) / s))),
        lambda m, s: ("logistic", m, s),
    ),
    Family(
        "Gumbel",
        _LOCATED,
        REAL,
        lambda x, m, s: -log(s) - (x - m) / s - exp(-((x - m) / s)),
        lambda m, s: ("gumbel_r", m, s),
    ),
    Family(
        "HyperbolicSecant",
        _LOCATED,
        REAL,
        lambda x, m, s: -log(pi * s) - log(sp.cosh((x - m) / s)),
        lambda m, s: ("hypsecant", m, s),
    ),
    Family(
        "GeneralizedNormal",
        {**_LOCATED, "shape": POSITIVE},
        REAL,
        lambda x, m, s, b: log(b) - log(2 * s) - loggamma(1 / b) - (abs(x - m) / s) ** b,
        lambda m, s, b: ("gennorm", b, m, s),
        aliases=("ExponentialPower",),
    ),
    Family(
        "SkewNormal",
        {**_LOCATED, "shape": REAL},
        REAL,
        lambda x, m, s, a: log(2) + normal(x, m, s) + log(Phi(a * (x - m) / s)),
        lambda m, s, a: ("skewnorm", a, m, s),
    ),
    Family(
        "ExGaussian",
        {**_LOCATED, "rate": POSITIVE},
        REAL,
        lambda x, m, s, r: log(r) - r * (x - m) + (r * s) ** 2 / 2 + log(Phi((x - m) / s - r * s)),
        lambda m, s, r: ("exponnorm", 1 / (r * s), m, s),
    ),
    Family(
        "GeneralizedExtremeValue",
        {**_LOCATED, "shape": REAL},
        lambda m, s, xi: Domain(edge(m, s, xi, upper=False), edge(m, s, xi, upper=True)),
        _extreme_value,
        lambda m, s, xi: ("genextreme", -xi, m, s),
        aliases=("GEV",),
    ),
    Family(
        "Uniform",
        {"low": REAL, "high": REAL},
        Domain,
        lambda x, a, b: -log(b - a),
        lambda a, b: ("uniform", a, b - a),
        aliases=("U", "Unif"),
        positive=lambda a, b: (b - a,),
    ),
    Family(
        "Triangular",
        {"low": REAL, "mode": REAL, "high": REAL},
        lambda a, c, b: Domain(a, b),
        lambda x, a, c, b: sp.Piecewise(
            (log(2 * (x - a) / (b - a) / (c - a)), x < c),
            (log(2 * (b - x) / (b - a) / (b - c)), True),
        ),
        lambda a, c, b: ("triang", (c - a) / (b - a), a, b - a),
        positive=lambda a, c, b: (c - a, b - c),
    ),
    Family(
        "Beta",
        {"a": POSITIVE, "b": POSITIVE},
        UNIT,
        lambda x, a, b: (a - 1) * log(x) + (b - 1) * log(1 - x) - log_beta(a, b),
        lambda a, b: ("beta", a, b),
        (Form({"mean": UNIT, "precision": POSITIVE}, lambda m, k: (m * k, (1 - m) * k)),),
    ),
    Family(
        "Kumaraswamy",
        {"a": POSITIVE, "b": POSITIVE},
        UNIT,
        lambda x, a, b: log(a) + log(b) + (a - 1) * log(x) + (b - 1) * log(1 - x**a),
    ),
    Family(
        "LogitNormal",
        _LOCATED,
        UNIT,
        lambda x, m, s: normal(logit(x), m, s) - log(x) - log(1 - x),
    ),
    Family(
        "VonMises",
        {"location": _CIRCLE, "concentration": POSITIVE},
        _CIRCLE,
        lambda x, m, k: k * sp.cos(x - m) - log(2 * pi) - log(sp.besseli(0, k)),
        lambda m, k: ("vonmises", k, m),
    ),
    Family(
        "WrappedCauchy",
        {"location": _CIRCLE, "concentration": UNIT},
        _CIRCLE,
        lambda x, m, r: log(1 - r**2) - log(2 * pi) - log(1 + r**2 - 2 * r * sp.cos(x - m)),
    ),
)
