"""Families of lifetimes, sizes and other values with a lower end."""

import sympy as sp
from sympy import exp, log, loggamma, pi, sqrt

from jeffsym.calculus.region import POSITIVE, REAL, Domain
from jeffsym.families.family import Family, Form, log_beta
from jeffsym.families.line import edge, normal, spreads, student

_SCALED = {"scale": POSITIVE}
_SHAPED = {"shape": POSITIVE, "scale": POSITIVE}
_TWO_SHAPES = {"a": POSITIVE, "b": POSITIVE, "scale": POSITIVE}
_BY_RATE = Form({"shape": POSITIVE, "rate": POSITIVE}, lambda k, r: (k, 1 / r))
_ZERO = sp.S.Zero


def _gamma(x: sp.Expr, shape: sp.Expr, rate: sp.Expr) -> sp.Expr:
    return shape * log(rate) - loggamma(shape) + (shape - 1) * log(x) - rate * x


def _power_gamma(x: sp.Expr, shape: sp.Expr, rate: sp.Expr, power: int) -> sp.Expr:
    """Of an x whose power is gamma."""
    jacobian = log(abs(power)) + (power * shape - 1) * log(x)
    return shape * log(rate) - loggamma(shape) + jacobian - rate * x**power


def _burr(x: sp.Expr, a: sp.Expr, b: sp.Expr, scale: sp.Expr, way: int = 1) -> sp.Expr:
    power = way * a
    tail = (b + 1) * log(1 + (x / scale) ** power)
    return log(a) + log(b) - power * log(scale) + (power - 1) * log(x) - tail


FAMILIES = (
    Family(
        "Gamma",
        {"shape": POSITIVE, "rate": POSITIVE},
        POSITIVE,
        _gamma,
        lambda a, r: ("gamma", a, 0, 1 / r),
        (
            Form(_SHAPED, lambda a, s: (a, 1 / s)),
            Form({"shape": POSITIVE, "mean": POSITIVE}, lambda a, m: (a, a / m)),
        ),
    ),
    Family(
        "Exponential",
        {"rate": POSITIVE},
        POSITIVE,
        lambda x, r: log(r) - r * x,
        lambda r: ("expon", 0, 1 / r),
        (Form(_SCALED, lambda s: (1 / s,)), Form({"mean": POSITIVE}, lambda m: (1 / m,))),
        ("Exp",),
    ),
    Family(
        "InverseGamma",
        _SHAPED,
        POSITIVE,
        lambda x, a, s: _power_gamma(x, a, s, -1),
        lambda a, s: ("invgamma", a, 0, s),
        aliases=("InvGamma",),
    ),
    Family(
        "RootInverseGamma",
        _SHAPED,
        POSITIVE,
        lambda x, a, s: _power_gamma(x, a, s, -2),
        lambda a, s: ("gengamma", a, -2, 0, sqrt(s)),
    ),
    Family(
        "GeneralizedGamma",
        {"shape": POSITIVE, "power": POSITIVE, "scale": POSITIVE},
        POSITIVE,
        lambda x, a, c, s: (
            log(c) - loggamma(a) - a * c * log(s) + (a * c - 1) * log(x) - (x / s) ** c
        ),
        lambda a, c, s: ("gengamma", a, c, 0, s),
    ),
    Family(
        "ChiSquared",
        {"df": POSITIVE},
        POSITIVE,
        lambda x, k: _gamma(x, k / 2, sp.S.Half),
        lambda k: ("chi2", k),
        aliases=("ChiSquare", "Chi2"),
    ),
    Family(
        "Chi",
        {"df": POSITIVE},
        POSITIVE,
        lambda x, k: _power_gamma(x, k / 2, sp.S.Half, 2),
        lambda k: ("chi", k),
    ),
    Family(
        "Nakagami",
        {"shape": POSITIVE, "spread": POSITIVE},
        POSITIVE,
        lambda x, m, w: _power_gamma(x, m, m / w, 2),
        lambda m, w: ("nakagami", m, 0, sqrt(w)),
    ),
    Family(
        "Rayleigh",
        _SCALED,
        POSITIVE,
        lambda x, s: log(x) - 2 * log(s) - x**2 / (2 * s**2),
        lambda s: ("rayleigh", 0, s),
    ),
    Family(
        "Maxwell",
        _SCALED,
        POSITIVE,
        lambda x, s: log(2 / pi) / 2 + 2 * log(x) - 3 * log(s) - x**2 / (2 * s**2),
        lambda s: ("maxwell", 0, s),
    ),
    Family(
        "Rice",
        {"distance": POSITIVE, "scale": POSITIVE},
        POSITIVE,
        lambda x, v, s: (
            log(x) - 2 * log(s) - (x**2 + v**2) / s**2 / 2 + log(sp.besseli(0, x * v / s**2))
        ),
        lambda v, s: ("rice", v / s, 0, s),
    ),
    Family(
        "HalfNormal",
        _SCALED,
        POSITIVE,
        lambda x, s: log(2) + normal(x, _ZERO, s),
        lambda s: ("halfnorm", 0, s),
    ),
    Family(
        "HalfCauchy",
        _SCALED,
        POSITIVE,
        lambda x, s: log(2 / pi) - log(s) - log(1 + x**2 / s**2),
        lambda s: ("halfcauchy", 0, s),
    ),
    Family(
        "HalfStudentT",
        {"df": POSITIVE, "scale": POSITIVE},
        POSITIVE,
        lambda x, df, s: log(2) + student(x, df, _ZERO, s),
        aliases=("HalfT",),
    ),
    Family(
        "LogNormal",
        {"meanlog": REAL, "sdlog": POSITIVE},
        POSITIVE,
        lambda x, m, s: normal(log(x), m, s) - log(x),
        lambda m, s: ("lognorm", s, 0, exp(m)),
        spreads("meanlog", "varlog"),
    ),
    Family(
        "Weibull",
        _SHAPED,
        POSITIVE,
        lambda x, k, s: log(k) - k * log(s) + (k - 1) * log(x) - (x / s) ** k,
        lambda k, s: ("weibull_min", k, 0, s),
        (_BY_RATE,),
    ),
    Family(
        "Frechet",
        _SHAPED,
        POSITIVE,
        lambda x, k, s: log(k) + k * log(s) - (k + 1) * log(x) - (s / x) ** k,
        lambda k, s: ("invweibull", k, 0, s),
        aliases=("Fréchet", "InverseWeibull"),
    ),
    Family(
        "Gompertz",
        {"shape": POSITIVE, "rate": POSITIVE},
        POSITIVE,
        lambda x, c, r: log(c) + log(r) + r * x - c * (exp(r * x) - 1),
        lambda c, r: ("gompertz", c, 0, 1 / r),
        (Form(_SHAPED, lambda c, s: (c, 1 / s)),),
    ),
    Family(
        "LogLogistic",
        _SHAPED,
        POSITIVE,
        lambda x, k, s: _burr(x, k, sp.S.One, s),
        lambda k, s: ("fisk", k, 0, s),
        (_BY_RATE,),
        ("Fisk",),
    ),
    Family("Burr", _TWO_SHAPES, POSITIVE, _burr, lambda a, b, s: ("burr12", a, b, 0, s)),
    Family(
        "Dagum",
        _TWO_SHAPES,
        POSITIVE,
        lambda x, a, b, s: _burr(x, a, b, s, way=-1),
        lambda a, b, s: ("burr", a, b, 0, s),
    ),
    Family(
        "InverseGaussian",
        {"mean": POSITIVE, "shape": POSITIVE},
        POSITIVE,
        lambda x, m, k: (log(k) - log(2 * pi) - 3 * log(x)) / 2 - k * (x - m) ** 2 / (2 * m**2 * x),
        lambda m, k: ("invgauss", m / k, 0, k),
        aliases=("Wald",),
    ),
    Family(
        "Levy",
        _SCALED,
        POSITIVE,
        lambda x, s: (log(s) - log(2 * pi) - 3 * log(x)) / 2 - s / (2 * x),
        lambda s: ("levy", 0, s),
        aliases=("Lévy",),
    ),
    Family(
        "BirnbaumSaunders",
        _SHAPED,
        POSITIVE,
        lambda x, a, s: (
            log(x + s)
            - log(8 * pi * s) / 2
            - log(a)
            - 3 * log(x) / 2
            - (x / s + s / x - 2) / a**2 / 2
        ),
        lambda a, s: ("fatiguelife", a, 0, s),
    ),
    Family(
        "BetaPrime",
        {"a": POSITIVE, "b": POSITIVE},
        POSITIVE,
        lambda x, a, b: (a - 1) * log(x) - (a + b) * log(1 + x) - log_beta(a, b),
        lambda a, b: ("betaprime", a, b),
    ),
    Family(
        "F",
        {"df1": POSITIVE, "df2": POSITIVE},
        POSITIVE,
        lambda x, m, n: (
            m * log(m / n) / 2
            + (m / 2 - 1) * log(x)
            - (m + n) * log(1 + m * x / n) / 2
            - log_beta(m / 2, n / 2)
        ),
        lambda m, n: ("f", m, n),
    ),
    Family(
        "Lomax",
        _SHAPED,
        POSITIVE,
        lambda x, a, s: log(a) - log(s) - (a + 1) * log(1 + x / s),
        lambda a, s: ("lomax", a, 0, s),
    ),
    Family(
        "Pareto",
        _SHAPED,
        lambda a, s: Domain(s, sp.oo, closed=(True, False)),
        lambda x, a, s: log(a) + a * log(s) - (a + 1) * log(x),
        lambda a, s: ("pareto", a, 0, s),
    ),
    Family(
        "GeneralizedPareto",
        {"location": REAL, "scale": POSITIVE, "shape": REAL},
        lambda m, s, xi: Domain(m, edge(m, s, xi, upper=True)),
        lambda x, m, s, xi: -log(s) - (1 + 1 / xi) * log(1 + xi * (x - m) / s),
        lambda m, s, xi: ("genpareto", xi, m, s),
        (Form({"scale": POSITIVE, "shape": REAL}, lambda s, xi: (_ZERO, s, xi)),),
        ("GPD",),
    ),
)
