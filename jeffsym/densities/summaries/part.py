"""The summaries of one block of a proper density, which is independent of the rest."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.conditions import simplify_condition
from jeffsym.calculus.maps.regions import opened
from jeffsym.calculus.quadrature.distribution import Goal
from jeffsym.calculus.quadrature.highest import highest_interval
from jeffsym.calculus.quadrature.quantiles import Quantiles
from jeffsym.calculus.tidy import root, tidy
from jeffsym.densities.blocks import CLOSED_FORM_SHARE, Block
from jeffsym.densities.measure import Measure
from jeffsym.densities.numbers import (
    MOST_VARIABLES,
    accepted,
    is_accurate,
    presented,
    presented_root,
)
from jeffsym.densities.summaries.closed import closed_mean, closed_probability, simple_fraction
from jeffsym.densities.summaries.existence import Existence, Moment
from jeffsym.densities.summaries.sources import Sources
from jeffsym.errors import NoMomentError, UndecidedError
from jeffsym.report.text import plain
from jeffsym.timing import timed


class Part:
    """`singles` are the independent parts that this is the product of, if there are several."""

    def __init__(self, block: Block, measure: Measure, singles: list["Part"]) -> None:
        self.block, self.measure, self.singles = block, measure, singles
        self.existence = Existence(block, measure)
        self.sources = Sources(block, lambda: self._closed_mean(sp.S.One) is not None)
        self._quantiles: dict[sp.Expr, Quantiles] = {}
        self._closed: dict[sp.Expr, sp.Expr | None] = {}
        self._means: dict[sp.Expr, arb] = {}

    def _closed_mean(self, g: sp.Expr) -> sp.Expr | None:
        if g not in self._closed:
            self._closed[g] = self._by_terms(g, Part._closed_mean, lambda c: c)
            if self._closed[g] is None and (g == 1 or self._closed_mean(sp.S.One)):
                found = closed_mean(self.block, g)
                self._closed[g] = found if found is not None and self._is_absolute(g) else None
        return self._closed[g]

    def _is_absolute(self, g: sp.Expr) -> bool:
        """Whether |g| has a mean, given that g has an iterated integral."""
        return (
            bool(self.existence.side(g))
            or self.existence.is_plainly_finite(g)
            or (bool(self.existence.side(g**2)) and self._closed_mean(g**2) is not None)
            or self.existence.of(g) is Moment.FINITE
        )

    def _by_terms(self, g: sp.Expr, mean: Callable[..., Any], constant: Callable[..., Any]) -> Any:
        """The mean of a sum of products of independent factors, from the means of those."""
        if not self.singles or sp.count_ops(g) > 60:
            return None
        total = 0
        for term in sp.Add.make_args(sp.expand(g, power_exp=True, log=False)):
            value = 1
            for single in self.singles:
                term, factor = term.as_independent(*single.block.over, as_Add=False)
                if not factor.free_symbols <= set(single.block.region):
                    return None
                found = 1 if factor == 1 else mean(single, factor)
                if found is None:
                    return None
                value *= found
            total += value * constant(term)
        return total

    def _finite_mean(self, g: sp.Expr) -> arb | None:
        if (exact := self._closed_mean(g)) is not None:
            return balls.evaluate(exact, {})
        return self._numerical_mean(g) if self.existence.of(g) is Moment.FINITE else None

    def _numerical_mean(self, g: sp.Expr) -> arb:
        if g not in self._means:
            found = self._by_terms(g, Part._finite_mean, lambda c: balls.evaluate(c, {}))
            if found is None or not is_accurate(found):
                distribution = self.sources.law(g, f"mean of {plain(g)}")
                found = _with_effort(lambda effort: distribution.mean(g, effort))
            self._means[g] = found
        return self._means[g]

    def _moment(self, prove: Callable[[sp.Expr], Moment], g: sp.Expr, wanted: str) -> Moment:
        """Where a finite value would be out of reach, an infinite one gets only a short look."""
        if len(self.block.over) > MOST_VARIABLES and not self.singles:
            try:
                self.sources.law(g, f"{wanted} of {plain(g)}")
            except UndecidedError:
                with timed(CLOSED_FORM_SHARE):
                    if (moment := prove(g)) in (Moment.FINITE, Moment.UNDECIDED):
                        raise
                return moment
        return prove(g)

    def _infinite(self, moment: Moment, g: sp.Expr, wanted: str) -> sp.Expr | None:
        """oo or -oo; None for a moment that is finite."""
        if moment is Moment.UNDEFINED:
            raise NoMomentError(
                f"{plain(g)} has no {wanted}: the integrals of its positive and of its negative "
                "part both diverge. Use .quantile(...) or .interval(...)."
            )
        if moment is Moment.UNDECIDED and not self.measure.assumed_moments:
            raise UndecidedError(
                f"The {wanted} of {plain(g)} is not shown to exist, and quadrature cannot tell. "
                "Use .quantile(...) or .interval(...), or go on with .assume_proper(moments=True)."
            )
        return {Moment.PLUS: sp.oo, Moment.MINUS: -sp.oo}.get(moment)

    def _tidied(self, value: sp.Expr) -> sp.Expr:
        """A number that only its digits will show is not worth the algebra."""
        is_long = not value.free_symbols and bool(self.block.abbreviated[1])
        return value if is_long else tidy(value, self.block.given)

    def mean(self, g: sp.Expr) -> sp.Expr:
        if (exact := self._closed_mean(g)) is not None:
            return presented(self._tidied(exact) if self.singles else exact)
        if infinite := self._infinite(self._moment(self.existence.of, g, "mean"), g, "mean"):
            return infinite
        value = self._numerical_mean(g)
        return accepted(
            value, f"mean of {plain(g)}", 0 if is_accurate(value) else self.quantiles(g).spread
        )

    def sd(self, g: sp.Expr) -> sp.Expr:
        first = self._closed_mean(g)
        second = None if first is None else self._closed_mean(g**2)
        if first is not None and second is not None:
            variance = self._tidied(second - first**2)
            if variance.free_symbols:
                return root(variance, self.block.given)
            return presented_root(variance)
        wanted = "standard deviation"
        if self._infinite(self._moment(self.existence.square, g, wanted), g, wanted):
            if first is None and self.existence.of(g) is Moment.UNDEFINED:
                self._infinite(Moment.UNDEFINED, g, "mean, and so no standard deviation")
            return sp.oo
        mean = (
            self._numerical_mean(g)
            if first is None or first.free_symbols
            else balls.evaluate(first, {})
        )
        if not mean.is_finite():
            return accepted(mean, f"mean of {plain(g)}")
        center = sp.Rational(balls.to_number(arb(mean.mid()), 17))
        offset = mean - balls.enclose(center, {})
        variance = self._numerical_mean((g - center) ** 2) - offset * offset
        return accepted(variance.nonnegative_part().sqrt(), f"standard deviation of {plain(g)}")

    def quantiles(self, g: sp.Expr) -> Quantiles:
        if g not in self._quantiles:
            self._quantiles[g] = Quantiles(self.sources.law(g, f"quantiles of {plain(g)}"), g)
        return self._quantiles[g]

    def quantile(self, g: sp.Expr, level: sp.Expr) -> sp.Expr:
        quantiles = self.quantiles(g)
        value = _with_effort(lambda effort: quantiles.at(level, effort))
        if (
            g.is_integer
            and value.is_finite()
            and (whole := (value + arb(0, 1e-6)).unique_fmpz()) is not None
        ):
            return sp.Integer(int(whole))
        guess = simple_fraction(value, quantiles.spread)
        if guess is not None and closed_probability(self.sources.marginal(g), g <= guess) == level:
            return guess
        return accepted(value, f"quantile of {plain(g)}", quantiles.spread)

    def highest(self, g: sp.Expr, level: sp.Expr) -> tuple[sp.Expr, sp.Expr] | None:
        quantiles = self.quantiles(g)
        ends = highest_interval(quantiles, float(level))
        if ends is None:
            return None
        low, high = (accepted(end, f"interval of {plain(g)}", quantiles.spread) for end in ends)
        return low, high

    def prob(self, condition: sp.Basic) -> sp.Expr:
        region = opened(self.block.region, self.block.over)
        for certain, value in ((condition, sp.S.Zero), (~condition, sp.S.One)):
            if simplify_condition(certain, region) == sp.false:
                return value
        if (exact := closed_probability(self.sources.marginal(condition), condition)) is not None:
            return exact
        distribution = self.sources.law(condition, "probability")
        value = _with_effort(
            lambda effort: distribution.probability(condition, {}, Goal(effort=effort))
        )
        return accepted(value, f"probability of {plain(condition)}")


def _with_effort(compute: Callable[[int], arb]) -> arb:
    """A value near zero, or a steep one, can need more than the usual tolerance."""
    value = compute(0)
    if is_accurate(value) or not value.is_finite():
        return value
    better = compute(1)
    return better if better.rad() < value.rad() else value
