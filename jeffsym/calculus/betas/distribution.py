"""Means and probabilities under independent mixtures of Betas, with the face of a quadrature."""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from math import comb, inf, prod
from typing import Any

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus import arrays
from jeffsym.calculus.arrays import Array
from jeffsym.calculus.betas.merging import Definitions, merged
from jeffsym.calculus.betas.mixture import WEIGHT_ERROR, Mixture, mixture
from jeffsym.calculus.betas.rules import Rule, compressed, share_below_zero
from jeffsym.calculus.quadrature.distribution import USUAL, Goal, Levels
from jeffsym.calculus.region import REAL, UNIT, Region
from jeffsym.calculus.signs import sign

_SIZES = (22, 32, 48, 72, 108, 160)
"""Points in each variable. The change from one size to the next estimates the error."""
_TOLERANCE = 5e-8
_DRAWS = 20_000
_MOST_TERMS, _HIGHEST_DEGREE = 1000, 24


def beta_distribution(kernel: sp.Expr, region: Region) -> "BetaDistribution | None":
    """None unless the ends are polynomials, and the kernel is a product of powers of such."""
    cube: dict[sp.Symbol, sp.Expr] = {}
    factors = [factor.as_base_exp() for factor in sp.Mul.make_args(kernel) if factor.free_symbols]
    units = [sp.Dummy(symbol.name, positive=True) for symbol in region]
    for unit, (symbol, domain) in zip(units, region.items(), strict=True):
        if domain.discrete or not domain.bounded:
            return None
        cube[symbol] = (domain.low + (domain.high - domain.low) * unit).xreplace(cube)
        factors.append((domain.high - domain.low, sp.S.One))
    powers: dict[sp.Expr, sp.Expr] = {}
    for base, power in factors:
        poly = _polynomial(base.xreplace(cube), units)
        if poly is None or poly.domain not in (sp.ZZ, sp.QQ) or not power.is_number:
            return None
        for factor, times in poly.factor_list()[1]:
            powers[factor.as_expr()] = powers.get(factor.as_expr(), 0) + times * power
    groups = [{unit} for unit in units]
    for base in powers:
        joined = set().union(*(group for group in groups if group & base.free_symbols))
        groups = [group for group in groups if not group & joined] + [joined]
    mixtures = []
    for group in groups:
        own = {base: power for base, power in powers.items() if power and base.free_symbols & group}
        if (found := mixture(own, [unit for unit in units if unit in group])) is None:
            return None
        mixtures.append(found)
    return BetaDistribution(region, cube, mixtures)


def _polynomial(expr: sp.Expr, symbols: Sequence[sp.Symbol]) -> sp.Poly | None:
    """None also for a large one, since nothing could stop its expansion."""
    terms, degree = _extent(expr)
    return expr.as_poly(*symbols) if terms <= _MOST_TERMS and degree <= _HIGHEST_DEGREE else None


def _extent(expr: sp.Expr) -> tuple[float, float]:
    """Bounds on the terms and the degree of the expansion; infinite if it is no polynomial."""
    if expr.is_Symbol or expr.is_number:
        return 1, float(expr.is_Symbol)
    if expr.is_Add or expr.is_Mul:
        terms, degrees = zip(*map(_extent, expr.args), strict=True)
        return (sum(terms), max(degrees)) if expr.is_Add else (prod(terms), sum(degrees))
    if expr.is_Pow and expr.exp.is_Integer and 0 < (power := int(expr.exp)) <= _HIGHEST_DEGREE:
        count, degree = _extent(expr.base)
        if count <= _MOST_TERMS:
            return min(comb(int(count) + power - 1, power), _MOST_TERMS + 1), power * degree
    return inf, inf


class BetaDistribution:
    """Each answer is a ball whose radius is an estimate. One that is out of reach is not finite."""

    def __init__(self, region: Region, cube: dict[sp.Symbol, sp.Expr], mixtures: list[Mixture]):
        self.region, self.cube, self.mixtures = region, cube, mixtures
        self._owners = {unit: each for each in mixtures for unit in each.symbols}
        self._definitions: Definitions = {}
        self._merged: dict[sp.Expr, sp.Expr | None] = {}
        self._rules: dict[tuple[sp.Symbol, int], Rule] = {}

    def mean(self, function: sp.Expr, effort: int = 0) -> arb:
        function = function.xreplace(self.cube)
        owners = [each for each in self.mixtures if function.has(*each.symbols)]
        if len(owners) == 1 and (poly := _polynomial(function, owners[0].symbols)) is not None:
            return owners[0].mean(poly)
        if (short := self._shortened(function)) is None:
            return arb.nan()
        return _settled(lambda size: float(np.dot(*self._law(short, {}, size))), None, effort)

    def probability(self, condition: sp.Basic, point: Levels, goal: Goal = USUAL) -> arb:
        """Of an inequality, or of a function's lying between two values."""
        if isinstance(condition, sp.And) and len(condition.args) == 2:
            return self._between(condition.args[0], condition.args[1], point, goal)
        if not isinstance(condition, sp.Lt | sp.Le | sp.Gt | sp.Ge):
            return arb.nan()
        gap = (condition.lts - condition.gts).xreplace(self.cube)
        units = [unit for unit in self._owners if gap.has(unit)]
        if len(units) == 1 and not gap.diff(unit := units[0]).has(unit):
            offset, slope = (float(e.subs(point)) for e in (gap.subs(unit, 0), gap.diff(unit)))
            share = self._owners[unit].tail(unit, -offset / slope, below=slope > 0)
            return arb(share, WEIGHT_ERROR * share + 1e-14)
        if (short := self._shortened(_with_sign_of(gap, tuple(units)))) is None:
            return arb.nan()

        def share_with(size: int) -> float:
            return share_below_zero(self._law(short, point, size), 2 * size - 1)

        return _settled(share_with, None if goal.relative else goal.expected, goal.effort)

    def _between(self, a: sp.Basic, b: sp.Basic, point: Levels, goal: Goal) -> arb:
        """Where at least one of two inequalities must hold, P(both) = P(a) + P(b) - 1."""
        if not all(isinstance(each, sp.Lt | sp.Le | sp.Gt | sp.Ge) for each in (a, b)):
            return arb.nan()
        width = sp.expand(a.gts - a.lts + b.gts - b.lts).subs(point)
        if not width.is_number:
            return arb.nan()
        shares = (self.probability(each, point, goal._replace(relative=True)) for each in (a, b))
        return sum(shares, arb(-1)) if width > 0 else arb(0)

    def sample(self, exprs: Sequence[sp.Expr]) -> tuple[Array, Array]:
        random = np.random.default_rng(0)
        draws = {s: v for each in self.mixtures for s, v in each.draws(_DRAWS, random).items()}
        rows = [arrays.evaluate(expr.xreplace(self.cube), draws, np.inf) for expr in exprs]
        return np.array([np.broadcast_to(r, _DRAWS) for r in rows]), np.full(_DRAWS, 1 / _DRAWS)

    def _shortened(self, expr: sp.Expr) -> sp.Expr | None:
        """In at most three independent variables."""
        if any(len(expr.free_symbols & set(each.symbols)) > 1 for each in self.mixtures):
            return None
        if expr not in self._merged:
            self._merged[expr] = merged(expr, self._owners, self._definitions)
        return self._merged[expr]

    def _law(self, expr: sp.Expr, point: dict[sp.Symbol, float], size: int) -> Rule:
        """On the grid of its variables' rules."""
        variables = [s for s in (*self._owners, *self._definitions.values()) if expr.has(s)]
        rules = [self._rule(variable, size) for variable in variables]
        grid = dict(zip(variables, np.ix_(*(rule.nodes for rule in rules)), strict=True))
        weights = reduce(np.multiply.outer, (rule.weights for rule in rules), np.ones(()))
        values = _on_grid(expr, {**grid, **point})
        return Rule(np.broadcast_to(values, weights.shape).ravel(), weights.ravel())

    def _rule(self, variable: sp.Symbol, size: int) -> Rule:
        if (variable, size) not in self._rules:
            if variable in self._owners:
                rule = self._owners[variable].rule(variable, size)
            else:
                meaning = next(e for e, name in self._definitions.items() if name == variable)
                rule = compressed(self._law(meaning, {}, size), size)
            self._rules[variable, size] = rule
        return self._rules[variable, size]


def _on_grid(expr: sp.Expr, values: dict[sp.Symbol, Any]) -> Any:
    """Sums and products of moderate numbers need none of the care that costs `arrays` its time."""
    if expr.is_Add or expr.is_Mul:
        parts = sorted((_on_grid(arg, values) for arg in expr.args), key=np.size)
        return reduce(np.add if expr.is_Add else np.multiply, parts)
    return arrays.evaluate(expr, values, np.inf)


@lru_cache(maxsize=64)
def _with_sign_of(ratio: sp.Expr, units: tuple[sp.Symbol, ...]) -> sp.Expr:
    """A ratio has long tails, which no polynomial follows; its numerator has none."""
    top, bottom = ratio.as_numer_denom()
    others = dict.fromkeys(sorted(bottom.free_symbols - set(units), key=str), REAL)
    return top * (sign(bottom, Region(others) + dict.fromkeys(units, UNIT)) or bottom)


def _settled(compute: Callable[[int], float], scale: float | None, effort: int) -> arb:
    """`scale` is what the error must be small beside; without one, the value itself."""
    value, change = compute(_SIZES[0]), np.inf
    for size in _SIZES[1:]:
        previous, value = value, compute(size)
        # Two sizes can agree by chance, so the change before counts too.
        error, change = max(abs(value - previous), change / 20), abs(value - previous)
        if error <= _TOLERANCE / 100**effort * (scale or abs(value)):
            break
    return arb(value, error + 1e-13 * (1 + abs(value)))
