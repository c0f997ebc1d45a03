"""Families whose outcome is a list."""

from collections.abc import Sequence

import sympy as sp
from sympy import factorial, log, loggamma

from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain
from jeffsym.families.family import COUNTING, Family, Form, Matrix, Vector

Values = Sequence[sp.Expr]
_CORRELATION = Domain(sp.S.NegativeOne, sp.S.One)


def _multinomial(counts: Values, n: sp.Expr, chances: Values) -> sp.Expr:
    orders = log(factorial(n) / sp.Mul(*map(factorial, counts)))
    return orders + sp.Add(*(y * log(p) for y, p in zip(counts, chances, strict=True)))


def _dirichlet(shares: Values, weights: Values) -> sp.Expr:
    own = ((a - 1) * log(x) - loggamma(a) for x, a in zip(shares, weights, strict=True))
    return loggamma(sp.Add(*weights)) + sp.Add(*own)


def _normal(xs: Values, means: Values, covariance: sp.Matrix) -> sp.Expr:
    """As a chain of conditional normals, which shows that the exponent is a sum of squares."""
    residuals = [x - mean for x, mean in zip(xs, means, strict=True)]
    left, terms = sp.Matrix(covariance), []
    for j in range(len(xs)):
        variance = left[j, j]
        terms.append(-log(2 * sp.pi) / 2 - log(variance) / 2 - residuals[j] ** 2 / variance / 2)
        for k in range(j + 1, len(xs)):
            slope = left[j, k] / variance
            residuals[k] -= slope * residuals[j]
            for m in range(k, len(xs)):
                left[k, m] = sp.factor(left[k, m] - slope * left[j, m])
    return sp.Add(*terms)


def _inverse(matrix: sp.Matrix) -> sp.Matrix:
    return matrix.adjugate() / matrix.det(method="berkowitz")


def _unbounded(xs: Values, *_: object) -> list[Domain]:
    return [REAL] * len(xs)


FAMILIES = (
    Family(
        "Multinomial",
        {"n": COUNTING, "p": Vector(UNIT, adds_to_one=True)},
        lambda ys, n, _: [Domain.integers(sp.S.Zero, n - sp.Add(*ys[:k])) for k in range(len(ys))],
        _multinomial,
        lambda n, p: ("multinomial", n, p),
        total=lambda n, _: n,
        joint=True,
    ),
    Family(
        "Dirichlet",
        {"concentration": Vector(POSITIVE)},
        lambda xs, _: [Domain(sp.S.Zero, 1 - sp.Add(*xs[:k])) for k in range(len(xs))],
        _dirichlet,
        lambda a: ("dirichlet", a),
        total=lambda _: sp.S.One,
        joint=True,
    ),
    Family(
        "MultivariateNormal",
        {"mean": Vector(REAL), "covariance": Matrix()},
        _unbounded,
        _normal,
        lambda m, c: ("multivariate_normal", m, c),
        (Form({"mean": Vector(REAL), "precision": Matrix()}, lambda m, p: (m, _inverse(p))),),
        ("MvNormal", "MultiNormal", "MVN"),
        joint=True,
    ),
    Family(
        "BivariateNormal",
        {"mean": Vector(REAL), "sd": Vector(POSITIVE), "correlation": _CORRELATION},
        _unbounded,
        lambda xs, m, s, r: _normal(xs, m, _covariance(s, r)),
        lambda m, s, r: ("multivariate_normal", m, _covariance(s, r)),
        joint=True,
    ),
)


def _covariance(sds: Values, correlation: sp.Expr) -> sp.Matrix:
    first, second = sds
    shared = correlation * first * second
    return sp.Matrix([[first**2, shared], [shared, second**2]])
