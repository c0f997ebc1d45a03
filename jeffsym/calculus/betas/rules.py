"""Gauss rules: n weighted points that have a law's first 2n - 1 moments."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal

from jeffsym.calculus.arrays import Array
from jeffsym.timing import checkpoint

NEGLIGIBLE = 1e-18


class Rule(NamedTuple):
    nodes: Array
    weights: Array

    def trimmed(self) -> "Rule":
        kept = self.weights > NEGLIGIBLE
        return Rule(self.nodes[kept], self.weights[kept])


def beta_rule(a: float, b: float, size: int) -> Rule:
    """From the recurrence of the Jacobi polynomials, written as a chain of positive numbers."""
    k = np.arange(1, size)
    total = a + b + 2 * k
    odd = np.append(a / (a + b), (a + k) * (a + b + k - 1) / ((total - 1) * total))
    even = np.append(0, k * (b + k - 1) / ((total - 2) * (total - 1)))
    return _from_recurrence(odd + even, np.sqrt(odd[:-1] * even[1:]))


def compressed(rule: Rule, size: int) -> Rule:
    """The Gauss rule of a law on many points, by Lanczos's recurrence."""
    nodes, weights = rule.trimmed()
    if len(nodes) <= size:
        return Rule(nodes, weights)
    diagonal, beside = [], [0.0]
    before, vector = np.zeros(len(nodes)), np.sqrt(weights / weights.sum())
    for _ in range(size):
        checkpoint()
        following = nodes * vector
        following -= beside[-1] * before
        diagonal.append(_dot(following, vector))
        following -= diagonal[-1] * vector
        beside.append(_dot(following, following) ** 0.5)
        if beside[-1] <= 1e-14 * abs(diagonal[-1]):
            break
        before, vector = vector, following / beside[-1]
    return _from_recurrence(np.array(diagonal), np.array(beside[1:-1]))


def _dot(a: Array, b: Array) -> float:
    """Without BLAS, whose threads would change the last digits."""
    return float(np.einsum("i,i", a, b))


def _from_recurrence(diagonal: Array, beside: Array) -> Rule:
    nodes, vectors = eigh_tridiagonal(diagonal, beside)
    return Rule(nodes, vectors[0] ** 2).trimmed()


def share_below_zero(rule: Rule, degree: int) -> float:
    """The mean of a Chebyshev series for the step at zero, which a Gauss rule gets exactly.

    The high terms are damped, so that kinks in the density harm only their own neighborhood.
    """
    nodes, weights = rule.trimmed()
    middle, reach = (nodes.max() + nodes.min()) / 2, 0.505 * np.ptp(nodes)
    if not abs(middle) < reach:
        return float(middle < 0)
    edge, scaled = np.arccos(-middle / reach), (nodes - middle) / reach
    moments, before, now = np.empty(degree), np.ones(len(nodes)), scaled
    for i in range(degree):
        checkpoint()
        moments[i], before, now = _dot(weights, now), now, 2 * scaled * now - before
    k = np.arange(1, degree + 1)
    damping = np.exp(-12 * (k / degree) ** 8)
    return float(1 - (edge + 2 * (damping * np.sin(k * edge) / k) @ moments) / np.pi)
