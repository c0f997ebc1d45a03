"""Coordinates in which every end of a region lies at infinity."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import product

import sympy as sp

from jeffsym.calculus.convergence.several.newton.sizes import Scale
from jeffsym.calculus.convergence.several.problem import Problem
from jeffsym.calculus.convergence.several.substitution import from_positive
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region, declare


@dataclass(frozen=True)
class Axis:
    """One variable, on all or part of its range, in terms of one coordinate."""

    variable: sp.Symbol
    domain: Domain
    scale: Scale

    @property
    def symbol(self) -> sp.Symbol:
        return declare(self.variable.name, REAL if self.scale == "line" else POSITIVE)

    @property
    def value(self) -> sp.Expr:
        return from_positive(self.domain, self.symbol) if self.scale == "log" else self.symbol

    @property
    def jacobian(self) -> sp.Expr:
        if self.scale != "log":
            return sp.S.One
        width = self.domain.high - self.domain.low
        return self.symbol * width / (1 + self.symbol) ** 2 if self.domain.bounded else self.symbol

    @property
    def label(self) -> sp.Expr:
        """What the coordinate is the logarithm of; or the coordinate itself, on a linear scale."""
        x, (low, high) = self.variable, (self.domain.low, self.domain.high)
        if self.scale != "log":
            return x
        return (
            (x - low) / (high - x)
            if self.domain.bounded
            else x - low
            if high == sp.oo
            else high - x
        )


@dataclass(frozen=True)
class Chart:
    axes: tuple[Axis, ...]

    @property
    def scales(self) -> dict[sp.Symbol, Scale]:
        return {axis.symbol: axis.scale for axis in self.axes}

    @property
    def region(self) -> Region:
        return Region((axis.variable, axis.domain) for axis in self.axes)

    def pulled_back(self, kernel: sp.Expr, jacobian: bool) -> sp.Expr:
        # Later ranges hold earlier variables, so the last goes first.
        for axis in reversed(self.axes):
            kernel = (
                kernel.xreplace({axis.variable: axis.value})
                if axis.value != axis.variable
                else kernel
            )
            kernel *= axis.jacobian if jacobian else 1
        return kernel


def atlases(problem: Problem) -> Iterator[list[Chart]]:
    """Ways to cover the region. A variable of a linear predictor is best kept linear."""
    if any(domain.discrete for domain in problem.over.values()):
        return
    real = frozenset(x for x, domain in problem.over.items() if domain == REAL)
    positive = frozenset(x for x, domain in problem.over.items() if domain == POSITIVE)
    inside = _in_predictors(problem)
    for linear in dict.fromkeys((inside & (real | positive), frozenset(), inside & real, real)):
        choices = [_axes(x, domain, x in linear) for x, domain in problem.over.items()]
        yield [Chart(axes) for axes in product(*choices)]


def _in_predictors(problem: Problem) -> Set[sp.Symbol]:
    found: set[sp.Symbol] = set()
    for part in (*problem.product.powers, *problem.product.terms):
        for inner in part.atoms(sp.exp, Phi, sp.erf, sp.erfc, sp.cosh, sp.sinh, sp.Pow):
            found |= (inner.exp if inner.is_Pow else inner).free_symbols
    return problem.variables & found


def _axes(x: sp.Symbol, domain: Domain, linear: bool) -> list[Axis]:
    if domain == REAL:
        negative = Domain(-sp.oo, sp.S.Zero)
        return (
            [Axis(x, REAL, "line")] if linear else [Axis(x, d, "log") for d in (POSITIVE, negative)]
        )
    if linear:
        return [Axis(x, Domain(sp.S.One, sp.oo), "half"), Axis(x, UNIT, "log")]
    return [Axis(x, domain, "log")]
