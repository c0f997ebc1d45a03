"""Summaries of a finite measure, which are finite sums."""

from collections.abc import Sequence
from functools import cmp_to_key

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.region import Point, Region
from jeffsym.calculus.tidy import root, tidy
from jeffsym.densities.numbers import presented, presented_root
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.report.text import plain
from jeffsym.timing import checkpoint


class Finite:
    """Points with weights, which need not add to one."""

    def __init__(self, states: Sequence[tuple[Point, sp.Expr]], given: Region) -> None:
        self.states = [(point, weight) for point, weight in states if weight != 0]
        self.given = given
        self.total = sp.Add(*(weight for _, weight in self.states))

    def _values(self, g: sp.Expr) -> list[sp.Expr]:
        values = [g.xreplace(point) for point, _ in self.states]
        for value, (point, _) in zip(values, self.states, strict=True):
            if value.has(sp.nan, sp.zoo) or value.is_extended_real is False:
                raise ModelError(
                    f"{plain(g)} has no real value at {plain(point)}. Choose a function that has."
                )
        return values

    def _mean(self, values: Sequence[sp.Expr]) -> sp.Expr:
        if len(set(values)) == 1:
            return values[0]
        terms = (value * weight for value, (_, weight) in zip(values, self.states, strict=True))
        mean = sp.Add(*terms) / self.total
        return mean if mean.is_Rational or len(values) > 16 else tidy(mean, self.given)

    def mean(self, g: sp.Expr) -> sp.Expr:
        return presented(self._mean(self._values(g)))

    def sd(self, g: sp.Expr) -> sp.Expr:
        values = self._values(g)
        variance = self._mean([value**2 for value in values]) - self._mean(values) ** 2
        return root(variance, self.given) if variance.free_symbols else presented_root(variance)

    def prob(self, condition: sp.Basic) -> sp.Expr:
        return presented(
            self._mean(
                [sp.Piecewise((1, condition.xreplace(p)), (0, True)) for p, _ in self.states]
            )
        )

    def _merged(self, g: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        """The values of g in rising order, each with its weight."""
        weights: dict[sp.Expr, sp.Expr] = {}
        for value, (_, weight) in zip(self._values(g), self.states, strict=True):
            weights[value] = weights.get(value, sp.S.Zero) + weight
        return [(value, weights[value]) for value in sorted(weights, key=cmp_to_key(self.compare))]

    def compare(self, a: sp.Expr, b: sp.Expr) -> int:
        checkpoint()
        if (a - b).free_symbols:
            raise UndecidedError(
                f"The answer depends on {plain(tuple(self.given))}. Put numbers in their place."
            )
        gap = balls.evaluate(a - b, {}, 3)
        return 1 if gap > 0 else -1 if gap < 0 else 0

    def quantile(self, g: sp.Expr, level: sp.Expr) -> sp.Expr:
        values, weights = zip(*self._merged(g), strict=True)
        low, high = 0, len(values) - 1
        while low < high:
            middle = (low + high) // 2
            reached = self.compare(sp.Add(*weights[: middle + 1]), level * self.total) >= 0
            low, high = (low, middle) if reached else (middle + 1, high)
        return values[low]

    def highest(self, g: sp.Expr, level: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        """The ends of the likeliest values that reach the level, if they stand side by side."""
        values, weights = zip(*self._merged(g), strict=True)
        by_size = cmp_to_key(self.compare)
        ranked = sorted(range(len(values)), key=lambda k: by_size(weights[k]), reverse=True)
        count = next(
            n
            for n in range(1, len(values) + 1)
            if self.compare(sp.Add(*(weights[k] for k in ranked[:n])), level * self.total) >= 0
        )
        first, last = min(ranked[:count]), max(ranked[:count])
        return (values[first], values[last]) if last - first < count else None

    def modes(self) -> list[Point]:
        top = max((weight for _, weight in self.states), key=cmp_to_key(self.compare))
        return [point for point, weight in self.states if self.compare(weight, top) == 0]
