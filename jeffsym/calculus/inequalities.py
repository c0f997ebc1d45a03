"""Small systems of linear inequalities, strict or not, whose unknowns are monomials."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from math import gcd, lcm, prod
from typing import NamedTuple

import sympy as sp

_MOST_INEQUALITIES = 300
_MOST_PRODUCTS = 2000
_HIGHEST_POWER = 12


class Inequality(NamedTuple):
    """Σ weight · unknown + constant is positive if `strict`, and else nonnegative."""

    weights: Mapping[sp.Expr, int]
    constant: int
    strict: bool


def product(left: sp.Expr, right: sp.Expr) -> sp.Expr:
    """The product of two multiplied-out expressions, multiplied out."""
    if left.is_Rational or right.is_Rational:
        return left * right
    lefts, rights = sp.Add.make_args(left), sp.Add.make_args(right)
    if len(lefts) * len(rights) > _MOST_PRODUCTS:
        return left * right
    return sp.Add(*(a * b for a in lefts for b in rights))


@lru_cache(maxsize=4096)
def multiplied_out(expr: sp.Expr) -> sp.Expr:
    """Unlike `expand`, this leaves the arguments of functions and high powers alone."""
    if expr.is_Add:
        return sp.Add(*map(multiplied_out, expr.args))
    if expr.is_Mul:
        factors = expr.args
    elif (
        expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and 1 < expr.exp <= _HIGHEST_POWER
    ):
        factors = (expr.base,) * int(expr.exp)
    else:
        return expr
    result = sp.S.One
    for factor in factors:
        result = product(result, multiplied_out(factor))
    return result


@lru_cache(maxsize=4096)
def linear_form(expr: sp.Expr) -> tuple[dict[sp.Expr, int], int]:
    """Whole weights and a constant, for a positive multiple of `expr`."""
    terms = [term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(multiplied_out(expr))]
    scale = lcm(*(weight.q for weight, _ in terms))
    weights = {unknown: weight.p * scale // weight.q for weight, unknown in terms}
    constant = weights.pop(sp.S.One, 0)
    return weights, constant


def having_signs(expr: sp.Expr, signs: frozenset[int]) -> list[Inequality]:
    """What follows from the sign of `expr` being one of `signs`."""
    weights, constant = linear_form(expr)
    found = []
    if -1 not in signs:
        found.append(_tightened(weights, constant, 0 not in signs))
    if 1 not in signs:
        found.append(_tightened({u: -w for u, w in weights.items()}, -constant, 0 not in signs))
    return found


def _tightened(weights: Mapping[sp.Expr, int], constant: int, strict: bool) -> Inequality:
    """In whole unknowns, 2n > 1 says that n ≥ 1."""
    if weights and all(unknown.is_Symbol and unknown.is_integer for unknown in weights):
        common, constant, strict = gcd(*weights.values()), constant - strict, False
    else:
        common = gcd(constant, *weights.values()) or 1
    return Inequality({u: w // common for u, w in weights.items()}, constant // common, strict)


def products_of_bounds(monomial: sp.Expr, system: list[Inequality]) -> list[Inequality]:
    """For a product of two symbols: a > 1 and b > 2 say that (a - 1)(b - 2) > 0."""
    pair = (monomial.base,) * 2 if monomial.is_Pow and monomial.exp == 2 else monomial.args
    if not (monomial.is_polynomial() and len(pair) == 2 and all(s.is_Symbol for s in pair)):
        return []
    u, v = pair
    firsts, seconds = (_strongest([r for r in system if r.weights.keys() == {s}]) for s in pair)
    return [
        inequality
        for one in firsts
        for other in seconds
        for inequality in having_signs(
            (one.weights[u] * u + one.constant) * (other.weights[v] * v + other.constant),
            frozenset({1} if one.strict and other.strict else {0, 1}),
        )
    ]


def linked(system: Iterable[Inequality], unknowns: Iterable[sp.Expr]) -> list[Inequality]:
    """The inequalities that bear on these unknowns."""
    reached, waiting, found = set(unknowns), list(system), list[Inequality]()
    while touching := [row for row in waiting if not reached.isdisjoint(row.weights)]:
        waiting = [row for row in waiting if reached.isdisjoint(row.weights)]
        reached.update(unknown for row in touching for unknown in row.weights)
        found += touching
    return found


def contradictory(system: list[Inequality]) -> bool:
    """True only if Fourier-Motzkin elimination shows that there is no solution."""
    while not any(not row.weights and row.constant < row.strict for row in system):
        system = _strongest(system)
        if not system:
            return False
        sides: dict[sp.Expr, tuple[list[Inequality], list[Inequality]]] = {}
        for row in system:
            for unknown, weight in row.weights.items():
                sides.setdefault(unknown, ([], []))[weight < 0].append(row)
        # Real unknowns go first, so that what is left can be tightened.
        unknown = min(sides, key=lambda u: (bool(u.is_integer), prod(map(len, sides[u]))))
        lower, upper = sides[unknown]
        if len(lower) * len(upper) > _MOST_INEQUALITIES:
            return False
        system = [row for row in system if unknown not in row.weights]
        system += [_eliminated(low, high, unknown) for low in lower for high in upper]
    return True


def _strongest(system: list[Inequality]) -> list[Inequality]:
    """Of the inequalities with the same weights, the one that implies the others."""
    best: dict[frozenset[tuple[sp.Expr, int]], Inequality] = {}
    for row in system:
        kept = best.setdefault(key := frozenset(row.weights.items()), row)
        if (row.constant, kept.strict) < (kept.constant, row.strict):
            best[key] = row
    return [row for row in best.values() if row.weights]


def _eliminated(lower: Inequality, upper: Inequality, unknown: sp.Expr) -> Inequality:
    a, b = -upper.weights[unknown], lower.weights[unknown]
    weights = {
        u: weight
        for u in {**lower.weights, **upper.weights}
        if (weight := a * lower.weights.get(u, 0) + b * upper.weights.get(u, 0))
    }
    constant = a * lower.constant + b * upper.constant
    return _tightened(weights, constant, lower.strict or upper.strict)
