"""A kernel on the unit cube as a mixture of products of Beta densities.

A probability that is a polynomial in z is usually a sum of positive terms in z and 1 - z. Its
powers then expand without cancellation, so floats keep their digits.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import comb, log, prod
from typing import Any

import numpy as np
import sympy as sp
from flint import arb, fmpz_mpoly_ctx
from numpy.typing import NDArray
from scipy import special

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.betas.rules import NEGLIGIBLE, Rule, beta_rule, compressed
from jeffsym.timing import checkpoint

Terms = dict[tuple[int, ...], sp.Rational]
"""Positive coefficients, by the powers of z₁, 1 - z₁, z₂, 1 - z₂, ..."""

_MOST_COMPONENTS, _MOST_OF_ONE_POWER = 2_000_000, 300_000
_MOST_VARIABLES_IN_A_FACTOR = 8
WEIGHT_ERROR = 1e-11
"""The relative error of a weight, which is a sum of logarithms of gamma functions."""


@dataclass(frozen=True)
class Mixture:
    """`shapes[j, 0]` and `shapes[j, 1]` hold the shapes of the j-th symbol in each component."""

    symbols: tuple[sp.Symbol, ...]
    shapes: Array
    weights: Array

    def mean(self, poly: sp.Poly) -> arb:
        """Of a polynomial in `symbols`."""
        terms = []
        for powers, coefficient in poly.terms():
            checkpoint()
            means = self.weights
            for (a, b), power in zip(self.shapes, powers, strict=True):
                for k in range(power):
                    means = means * (a + k) / (a + b + k)
            terms.append(float(coefficient) * means.sum())
        return arb(sum(terms), WEIGHT_ERROR * abs(sum(terms)) + 4e-15 * sum(map(abs, terms)))

    @cached_property
    def _marginals(self) -> dict[sp.Symbol, tuple[Array, Array, Array]]:
        found: dict[sp.Symbol, tuple[Any, Any, Any]] = {}
        for symbol, (a, b) in zip(self.symbols, self.shapes, strict=True):
            pairs, positions = np.unique(a + 1j * b, return_inverse=True)
            found[symbol] = pairs.real, pairs.imag, np.bincount(positions, self.weights)
        return found

    def tail(self, symbol: sp.Symbol, cut: float, below: bool) -> float:
        a, b, weights = self._marginals[symbol]
        share = special.betainc if below else special.betaincc
        return float(weights @ share(a, b, np.clip(cut, 0, 1)))

    def rule(self, symbol: sp.Symbol, size: int) -> Rule:
        nodes, weights = [], []
        for a, b, weight in zip(*self._marginals[symbol], strict=True):
            checkpoint()
            rule = beta_rule(a, b, size)
            nodes.append(rule.nodes)
            weights.append(weight * rule.weights)
        return compressed(Rule(np.concatenate(nodes), np.concatenate(weights)), size)

    def draws(self, count: int, random: np.random.Generator) -> dict[sp.Symbol, Array]:
        chosen = random.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        values = random.beta(self.shapes[:, 0, chosen], self.shapes[:, 1, chosen])
        return dict(zip(self.symbols, values, strict=True))


def mixture(powers: dict[sp.Expr, sp.Expr], symbols: Sequence[sp.Symbol]) -> Mixture | None:
    """For a product of powers of polynomials. None if it is no such mixture, or too large a one."""
    first, expansions = np.ones(2 * len(symbols)), []
    for base, power in powers.items():
        poly = sp.Poly(base, *symbols, domain=sp.QQ)
        if len(base.free_symbols) > _MOST_VARIABLES_IN_A_FACTOR:
            return None
        terms = _positive_terms(poly) or _positive_terms(-poly)
        if terms is None or (len(terms) > 1 and not (power.is_Integer and power > 0)):
            return None
        if len(terms) == 1:
            first += float(power) * np.array(next(iter(terms)))
        else:
            expansions.append((terms, int(power)))
    sizes = [comb(power + len(terms) - 1, power) for terms, power in expansions]
    if prod(sizes) > _MOST_COMPONENTS or max(sizes, default=0) > _MOST_OF_ONE_POWER:
        return None
    added, logs = np.zeros((len(first), 1), dtype=np.int32), np.zeros(1)
    for terms, power in expansions:
        checkpoint()
        exponents, more = _expanded(terms, power)
        added = (added[:, :, None] + exponents[:, None, :]).reshape(len(first), -1)
        logs = np.add.outer(logs, more).ravel()
    if (first + added.min(axis=1) <= 0).any():
        return None
    for j in range(0, len(first), 2):
        checkpoint()
        logs += special.betaln(first[j] + added[j], first[j + 1] + added[j + 1])
    weights = special.softmax(logs)
    kept = weights > NEGLIGIBLE
    shapes = (first[:, None] + added[:, kept]).reshape(len(symbols), 2, -1)
    return Mixture(tuple(symbols), shapes, weights[kept])


def _expanded(terms: Terms, power: int) -> tuple[NDArray[np.int32], Array]:
    """The exponents of a power's terms, in columns, and the logarithms of its coefficients."""
    scale = sp.ilcm(1, *(coefficient.q for coefficient in terms.values()))
    context = fmpz_mpoly_ctx.get(("z", len(next(iter(terms)))))
    poly = context.from_dict({powers: int(scale * k) for powers, k in terms.items()}) ** power
    exponents = np.array([list(map(int, powers)) for powers in poly.monoms()], dtype=np.int32)
    return exponents.T, np.array([log(int(coefficient)) for coefficient in poly.coeffs()])


@lru_cache(maxsize=4096)
def _positive_terms(poly: sp.Poly) -> Terms | None:
    """Bernstein's form, one variable at a time, in the order that gives the fewest terms."""
    checkpoint()
    if poly.is_ground:
        zeros = (0,) * 2 * len(poly.gens)
        return None if poly.LC() < 0 else {zeros: poly.LC()} if poly.LC() else {}
    forms = [_split(poly, j) for j, degree in enumerate(poly.degree_list()) if degree]
    return None if None in forms else min(filter(None, forms), key=len)


def _split(poly: sp.Poly, j: int) -> Terms | None:
    degree, terms = poly.degree(j), Terms()
    for k in range(degree + 1):
        part: Terms = {}
        for powers, coefficient in poly.terms():
            if (i := powers[j]) <= k:
                rest = (*powers[:j], 0, *powers[j + 1 :])
                part[rest] = part.get(rest, 0) + comb(degree - i, k - i) * coefficient
        inner = _positive_terms(sp.Poly.from_dict(part or {(0,) * len(poly.gens): 0}, *poly.gens))
        if inner is None:
            return None
        terms |= {(*p[: 2 * j], k, degree - k, *p[2 * j + 2 :]): c for p, c in inner.items()}
    return terms
