"""Families of integers."""

import sympy as sp
from sympy import binomial, exp, factorial, log, loggamma

from jeffsym.calculus.functions import Phi, expit
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain
from jeffsym.families.family import COUNT, COUNTING, INTEGER, Family, Form, Vector, log_beta

_LINKS = {"logit": expit, "probit": Phi}


def _linked(**others: Domain) -> tuple[Form, ...]:
    """The forms whose last argument is a probability on the logit or the probit scale."""
    return tuple(
        Form({**others, name: REAL}, lambda *all_, f=inverse: (*all_[:-1], f(all_[-1])))
        for name, inverse in _LINKS.items()
    )


def _poisson(y: sp.Expr, mean: sp.Expr) -> sp.Expr:
    return y * log(mean) - mean - log(factorial(y))


def _up_to(n: sp.Expr, *_: sp.Expr) -> Domain:
    return Domain.integers(sp.S.Zero, n)


def _log_choose(n: sp.Expr, k: sp.Expr) -> sp.Expr:
    return log(binomial(n, k))


FAMILIES = (
    Family(
        "Bernoulli",
        {"p": UNIT},
        _up_to(sp.S.One),
        lambda y, p: y * log(p) + (1 - y) * log(1 - p),
        lambda p: ("bernoulli", p),
        _linked(),
        ("Bern",),
    ),
    Family(
        "Binomial",
        {"n": COUNTING, "p": UNIT},
        _up_to,
        lambda y, n, p: _log_choose(n, y) + y * log(p) + (n - y) * log(1 - p),
        lambda n, p: ("binom", n, p),
        _linked(n=COUNTING),
        ("Bin", "Binom"),
    ),
    Family(
        "BetaBinomial",
        {"n": COUNTING, "a": POSITIVE, "b": POSITIVE},
        _up_to,
        lambda y, n, a, b: _log_choose(n, y) + log_beta(y + a, n - y + b) - log_beta(a, b),
        lambda n, a, b: ("betabinom", n, a, b),
        (
            Form(
                {"n": COUNTING, "mean": UNIT, "precision": POSITIVE},
                lambda n, m, k: (n, m * k, (1 - m) * k),
            ),
        ),
    ),
    Family(
        "Poisson",
        {"mean": POSITIVE},
        COUNT,
        _poisson,
        lambda m: ("poisson", m),
        (Form({"rate": POSITIVE}), Form({"log": REAL}, lambda eta: (exp(eta),))),
        ("Pois", "Po"),
    ),
    Family(
        "ZeroInflatedPoisson",
        {"zero": UNIT, "rate": POSITIVE},
        COUNT,
        lambda y, w, m: sp.Piecewise(
            (log(w + (1 - w) * exp(-m)), sp.Eq(y, 0)), (log(1 - w) + _poisson(y, m), True)
        ),
        aliases=("ZIP",),
    ),
    Family(
        "Geometric",
        {"p": UNIT},
        COUNT,
        lambda y, p: log(p) + y * log(1 - p),
        lambda p: ("geom", p, -1),
        (Form({"mean": POSITIVE}, lambda m: (1 / (1 + m),)),),
        ("Geom",),
    ),
    Family(
        "NegativeBinomial",
        {"size": POSITIVE, "p": UNIT},
        COUNT,
        lambda y, r, p: (
            loggamma(y + r) - loggamma(r) - log(factorial(y)) + r * log(p) + y * log(1 - p)
        ),
        lambda r, p: ("nbinom", r, p),
        (Form({"mean": POSITIVE, "size": POSITIVE}, lambda m, r: (r, r / (r + m))),),
        ("NegBinomial", "NegBin", "NB"),
    ),
    Family(
        "Logarithmic",
        {"p": UNIT},
        COUNTING,
        lambda y, p: y * log(p) - log(y) - log(-log(1 - p)),
        lambda p: ("logser", p),
        aliases=("LogSeries",),
    ),
    Family(
        "Zipf",
        {"exponent": Domain(sp.S.One, sp.oo)},
        COUNTING,
        lambda y, s: -s * log(y) - log(sp.zeta(s)),
        lambda s: ("zipf", s),
        aliases=("Zeta",),
    ),
    Family(
        "YuleSimon",
        {"shape": POSITIVE},
        COUNTING,
        lambda y, a: log(a) + log_beta(y, a + 1),
        lambda a: ("yulesimon", a),
    ),
    Family(
        "Skellam",
        {"mean1": POSITIVE, "mean2": POSITIVE},
        INTEGER,
        lambda y, a, b: (
            y * (log(a) - log(b)) / 2 - a - b + log(sp.besseli(abs(y), 2 * sp.sqrt(a * b)))
        ),
        lambda a, b: ("skellam", a, b),
    ),
    Family(
        "DiscreteUniform",
        {"low": INTEGER, "high": INTEGER},
        Domain.integers,
        lambda y, a, b: -log(b - a + 1),
        lambda a, b: ("randint", a, b + 1),
        positive=lambda a, b: (b - a + 1,),
    ),
    Family(
        "Categorical",
        {"p": Vector(UNIT, adds_to_one=True)},
        lambda p: Domain.integers(sp.S.One, len(p)),
        lambda y, p: sp.Piecewise(
            *((log(each), sp.Eq(y, k)) for k, each in enumerate(p[:-1], 1)), (log(p[-1]), True)
        ),
    ),
)
