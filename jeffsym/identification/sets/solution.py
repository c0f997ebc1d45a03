"""The identified set as a graph: some parameters as functions of the others, which are free."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from jeffsym.identification.sets.formulas import Projection
from jeffsym.identification.sets.problem import Problem, Question
from jeffsym.identification.sets.ring import (
    Poly,
    Ratio,
    Ring,
    StuckError,
    cancelled,
    coefficients,
    ratio_at,
    substituted,
)
from jeffsym.identification.sets.system import ZERO, Setting, System


class Solution:
    """It holds inside the region, where no denominator vanishes, and is the only one there."""

    def __init__(self, question: Question) -> None:
        inside = replace(question.opened(), target=sp.S.Zero, constraints=())
        problem = Problem(inside)
        if len(problem.cases) != 1 or problem.unknowns != inside.params or problem.atoms:
            raise StuckError
        self.shorten: Callable[[Poly], Poly] = lambda poly: poly
        if symbolic := any(share.is_Symbol for share in question.shares):
            projection = Projection(problem)
            setting, self.shorten = projection.setting, projection.shortest
        else:
            setting = Setting(problem.ring(()))
        self.ring = ring = setting.ring
        (case,) = problem.cases
        interior = case.region(setting)
        if len(interior) != 1 or 0 in question.shares:
            raise StuckError
        equations = case.equations(ring, problem.shares)
        self._values = _solved(equations, interior[0], symbolic)
        self.values = {ring.symbols[x]: self._written(v) for x, v in sorted(self._values.items())}
        self.free = question.params.without(self.values).symbols

    def on_set(self, expr: sp.Expr) -> sp.Expr:
        """A function of the parameters, in the free ones."""
        try:
            ratio = self.ring.ratio(expr)
        except StuckError:
            return expr.func(*map(self.on_set, expr.args)) if expr.args else expr
        for x, value in self._values.items():
            ratio = cancelled(*ratio_at(ratio, x, value))
        return self._written(ratio)

    def _written(self, ratio: Ratio) -> sp.Expr:
        top, bottom = cancelled(*map(self.shorten, ratio))
        return self.ring.expr(top) / self.ring.expr(bottom)


def _solved(equations: list[Poly], system: System, symbolic: bool) -> dict[int, Ratio]:
    """With symbolic shares, an equation without unknowns is one of their laws."""
    ring, values = system.ring, dict[int, Ratio]()
    divisors = [ring.one]
    while equations := [
        _essential(each, system, divisors)
        for each in equations
        if not each.is_zero() and (ring.unknowns(each) or not symbolic)
    ]:
        options = [(e, x) for e in equations for x in ring.unknowns(e) if e.degrees()[x] == 1]
        if not options or any(equation.is_constant() for equation in equations):
            raise StuckError
        equation, x = min(options, key=lambda pair: _cost(ring, *pair))
        if len(ring.factor(equation)[1]) > 1:
            raise StuckError
        offset, slope = coefficients(equation, x)
        value = (-offset, slope)
        values = {y: cancelled(*ratio_at(each, x, value)) for y, each in values.items()}
        values[x] = value
        equations = [substituted(each, x, value) for each in equations]
        divisors = [slope, *(substituted(each, x, value) for each in divisors)]
    return values


def _cost(ring: Ring, equation: Poly, x: int) -> tuple[int, int]:
    return len(ring.unknowns(equation)) > 1, equation.derivative(x).total_degree()


def _essential(equation: Poly, system: System, divisors: list[Poly]) -> Poly:
    """Without the factors that do not vanish inside the region, or that were divided by."""
    ring, kept = system.ring, system.ring.one
    divided = {factor for divisor in divisors for factor, _ in ring.factor(divisor)[1]}
    for factor, _ in ring.factor(equation)[1]:
        if factor.unknowns and system.possible(factor.poly) & ZERO and factor not in divided:
            kept *= factor.poly
    return kept
