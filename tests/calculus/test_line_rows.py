"""Posteriors whose kernels hold sums over many rows."""

import numpy as np
import pytest
import sympy as sp

from jeffsym.calculus.convergence import converges
from jeffsym.calculus.region import POSITIVE, REAL, Region, declare
from jeffsym.calculus.rows import Column, Rows

k, b, x, y = declare("k", POSITIVE), declare("b", REAL), declare("x", REAL), declare("y", REAL)
DRAWS = np.round(np.random.default_rng(1).normal(size=400), 5)


def total(expr, xs, ys=DRAWS):
    return Rows(((x, Column("x", xs)), (y, Column("y", ys[: len(xs)])))).total(expr)


def verdict(kernel, symbol, domain):
    return converges(kernel, Region({symbol: domain}), Region()).verdict


@pytest.mark.parametrize(
    ("times", "expected"), [(np.exp(DRAWS), "proper"), (np.full(400, 2.5), "improper")]
)
def test_a_weibull_shape_needs_two_distinct_times(times, expected):
    kernel = k**399 * sp.exp(k * total(sp.log(x), times)) / total(x**k, times) ** 400
    assert verdict(kernel, k, POSITIVE) == expected


def test_the_largest_row_sets_the_threshold():
    rate, times = declare("r", POSITIVE), np.arange(1, 401) / 8
    found = converges(total(x**k, times) / rate**k, Region({k: POSITIVE}), Region({rate: POSITIVE}))
    assert found.condition == (rate > 50)


def test_one_overlapping_row_ends_separation():
    outcomes = (DRAWS > 0).astype(float)
    loglik = y * x * b - sp.log(1 + sp.exp(b * x))
    assert verdict(sp.exp(total(loglik, DRAWS, outcomes)), b, REAL) == "improper"
    outcomes[17] = 1 - outcomes[17]
    assert verdict(sp.exp(total(loglik, DRAWS, outcomes)), b, REAL) == "proper"


def test_absolute_deviations_vanish_only_when_all_rows_agree():
    assert verdict(total(sp.Abs(x - b), DRAWS) ** -2, b, REAL) == "proper"
    assert verdict(total(sp.Abs(x - b), np.ones(400)) ** -2, b, REAL) == "improper"
