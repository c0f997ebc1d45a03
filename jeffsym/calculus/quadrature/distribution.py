"""Mass, means and probabilities of a kernel that has only numbers for constants."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, permutations
from typing import NamedTuple, Protocol

import numpy as np
import sympy as sp
from flint import arb

from jeffsym.calculus.arrays import Array
from jeffsym.calculus.quadrature.cuts import MOST_PIECES, cut, cut_at_poles, other_cuts
from jeffsym.calculus.quadrature.piece import Order, Piece
from jeffsym.calculus.quadrature.tails import tamed
from jeffsym.calculus.region import Region
from jeffsym.errors import OutOfTimeError
from jeffsym.timing import timed

ACCEPTED = 2e-7
"""The largest relative error estimate of a number that is given out."""

_TOLERANCES = (1e-12, 1e-12, 1e-9, 4e-9)
_RETRIES = 4
_TRIAL_SHARES = (0.05, 0.3)
"""Of the time budget, for each way of cutting a region: first a little, then more."""


def relative_error(value: arb) -> float:
    if value.is_exact() and value.is_finite():
        return 0.0
    return float((value.rad() / abs(value.mid())).mid()) if value > 0 or value < 0 else np.inf


class Goal(NamedTuple):
    """How well a probability is wanted."""

    expected: float = 0.01
    effort: int = 0
    relative: bool = True
    """Without this, the error need only be small beside `expected`."""


USUAL = Goal()
Levels = dict[sp.Symbol, float]


class Law(Protocol):
    """A kernel of finite mass on a region. Each answer is a ball whose radius is an estimate.

    `effort` tightens the tolerance a hundredfold for each step up from zero.
    """

    region: Region

    def mean(self, function: sp.Expr, effort: int = 0) -> arb: ...

    def probability(self, condition: sp.Basic, point: Levels, goal: Goal = USUAL) -> arb:
        """`point` gives values to the condition's other symbols."""

    def sample(self, exprs: Sequence[sp.Expr]) -> tuple[Array, Array]:
        """A row of values for each expression, with weights that roughly give their law."""


class Distribution:
    """The `Law` that nested quadrature gives."""

    def __init__(self, kernel: sp.Expr, region: Region) -> None:
        self.kernel, self.region = kernel, region
        self.dimension = sum(not domain.discrete for domain in region.values())
        self.pieces = [Piece(kernel, part) for part in cut_at_poles(kernel, region)]

    def mass(self) -> arb:
        parts = tamed(self.kernel, self.region)
        if len(parts) > 1:
            return sum((Distribution(*part)._mass() for part in parts), arb(0))
        ways = other_cuts(self.kernel, self.region)
        pending = [[self.region], *ways] if ways else []
        for share in _TRIAL_SHARES:
            for regions in list(pending):
                with suppress(OutOfTimeError), timed(share):
                    laws = (Distribution(self.kernel, part) for part in regions)
                    total = sum((law._mass(every_order=False) for law in laws), arb(0))
                    if relative_error(total) < ACCEPTED:
                        return total
                    pending.remove(regions)
        return self._mass()

    def _mass(self, every_order: bool = True) -> arb:
        orders = islice(self._orders(sp.S.One), None if every_order else 1)
        return self._best(orders, lambda order: self._total(order, 0))

    def mean(self, function: sp.Expr, effort: int = 0) -> arb:
        if len(tamed(self.kernel * function, self.region)) > 1:
            return Distribution(self.kernel * function, self.region).mass() / self.mass()
        (values,), weights = self.sample([function])
        size = float(weights @ np.nan_to_num(np.abs(values), posinf=1e300)) or 1.0

        def attempt(order: Order) -> arb:
            return self._ratio(order, effort, size, lambda p, *how: p.integral(function, *how))

        return self._best(self._orders(function), attempt, lambda v: v.rad() < ACCEPTED * size)

    def probability(self, condition: sp.Basic, point: Levels, goal: Goal = USUAL) -> arb:
        expected, effort, relative = goal
        size = arb(expected)

        def attempt(order: Order) -> arb:
            nonlocal size
            for _ in range(_RETRIES):
                value = self._ratio(
                    order, effort, size, lambda p, *how: p.within(condition, point, *how)
                )
                upper = abs(value).upper()
                if not relative or not upper < size / 100 or upper.is_zero():
                    break
                size = value.mid() if value > 0 else upper * arb(-2000).exp()
            return value

        def enough(value: arb) -> bool:
            return not relative and value.rad() < ACCEPTED * expected

        return self._best(self._orders(condition, point), attempt, enough)

    def sample(self, exprs: Sequence[sp.Expr]) -> tuple[Array, Array]:
        orders = list(self._orders(sp.Tuple(*exprs), ranked=False))
        order = next((o for o in orders if relative_error(self._total(o, 0)) < 1e-3), orders[0])
        total, values, weights = self._total(order, 0), [], []
        for piece in self.pieces:
            found, shares = piece.cloud(exprs, order, self._tolerance(0))
            values.append(found)
            weights.append(shares * float((piece.total(order, self._tolerance(0)) / total).mid()))
        return np.hstack(values), np.concatenate(weights)

    def _tolerance(self, effort: int) -> float:
        return max(_TOLERANCES[self.dimension] / 100**effort, 1e-14)

    def _total(self, order: Order, effort: int) -> arb:
        tolerance = self._tolerance(effort)
        for _ in range(_RETRIES):
            total = sum(piece.total(order, tolerance) for piece in self.pieces)
            if relative_error(total) < 100 * _TOLERANCES[self.dimension] or not self._sharpen(
                order, tolerance
            ):
                break
        return total

    def _sharpen(self, order: Order, tolerance: float) -> bool:
        """Cut the region at a peak that is too narrow for floats. Beside an end they are exact."""
        pieces = []
        for piece in self.pieces:
            spike = piece.spike(order, tolerance)
            parts = cut(piece.region, *spike) if spike else []
            pieces += [Piece(self.kernel, part) for part in parts] or [piece]
        if not len(self.pieces) < len(pieces) <= MOST_PIECES:
            return False
        self.pieces = pieces
        return True

    def _ratio(
        self, order: Order, effort: int, size: "arb | float", part: Callable[..., arb]
    ) -> arb:
        total, tolerance = self._total(order, effort), self._tolerance(effort)
        if not relative_error(total) < ACCEPTED:
            return arb.nan()
        floor = float((total.mid() * size * tolerance).log().mid())
        return sum(part(piece, order, tolerance, floor) for piece in self.pieces) / total

    def _best(
        self,
        orders: Iterator[Order],
        attempt: Callable[[Order], arb],
        enough: Callable[[arb], bool] = lambda _: False,
    ) -> arb:
        """The first good answer. A ridge that defeats one order of integration may suit another."""
        best = arb.nan()
        for order in orders:
            value = attempt(order)
            if relative_error(value) < ACCEPTED / 4 or (value.is_finite() and enough(value)):
                return value
            best = value if value.is_finite() and not value.rad() > best.rad() else best
        return best

    def _orders(
        self, expr: sp.Basic, point: dict[sp.Symbol, float] | None = None, ranked: bool = True
    ) -> Iterator[Order]:
        """The variables of `expr` come first, so that the inner integrals can be remembered."""
        chart = self.pieces[0].chart
        used = chart.variables(chart.boxed(expr))
        first = sorted(chart.axes, key=lambda x: x not in used)
        known = (order for order in self.pieces[0].orders if set(order[: len(used)]) == used)
        first = list(next(known, first))
        if ranked and point is not None and len(used) > 1:
            first = self.pieces[0].by_influence(expr, point, tuple(first), self._tolerance(0))
        # What is costly to evaluate is then needed at the fewest points.
        first = sorted(first, key=lambda x: x not in self.pieces[0].costly)
        yield tuple(first)
        yield from (order for order in permutations(first[::-1]) if list(order) != list(first))
