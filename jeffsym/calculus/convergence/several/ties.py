"""Products of spikes (r + (x - cᵢ)²)^-p, as a Student or Cauchy sample gives.

The variable x is close to at most one of the distinct centers, and for all the others its
distance is of the size 1 + |x|. So only the center with the most weight matters.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import sympy as sp

from jeffsym.calculus.cases import Hidden, Unknown, explore
from jeffsym.calculus.convergence.several.data import Row, value_at, whole_batch
from jeffsym.calculus.convergence.several.forms import coefficients
from jeffsym.calculus.convergence.several.newton.orders import as_number
from jeffsym.calculus.convergence.several.problem import Outcome, Problem, Settle, shown
from jeffsym.calculus.convergence.several.product import Product, varies
from jeffsym.calculus.region import REAL, Domain
from jeffsym.calculus.rows import is_row_sum
from jeffsym.calculus.tidy import tidy
from jeffsym.steps import equation, step


def by_ties(problem: Problem, settle: Settle) -> Iterator[Outcome]:
    for x in problem.leaves:
        if problem.over[x] == REAL and (spikes := Spikes(problem, x)).apply:
            yield spikes.settled(settle)


class Spikes:
    """The kernel as rest · Π (width + (x - center)²)^(power · weight)."""

    def __init__(self, problem: Problem, x: sp.Symbol) -> None:
        self.problem, self.x = problem, x
        self.weights: Counter[Any] = Counter()
        self.shapes: set[sp.Expr] = set()
        self.power: sp.Expr | None = None
        self.rest = Product(problem.variables)
        for base, power in problem.product.powers.items():
            self._take(base, power, [({}, 1)], problem)
        for part, coefficient in problem.product.terms.items():
            if is_row_sum(part) and part.has(sp.log):
                self._take_rows(coefficient, part)
            else:
                self.rest.add_exponent(coefficient * part, logarithms=False)

    @property
    def apply(self) -> bool:
        return len(self.weights) > 1 and len(self.shapes) == 1

    def _take_rows(self, coefficient: sp.Expr, row_sum: sp.Sum) -> None:
        batch, own = whole_batch(row_sum, self.problem.case), Product(self.problem.variables)
        own.add_exponent(coefficient * batch.summand)
        inside = Problem(batch.summand, self.problem.over, batch.case)
        for base, power in own.powers.items():
            if not varies(base, batch.entries.keys()):
                self.rest.multiply(base, batch.total(power))
            elif varies(power, batch.entries.keys()):
                raise Unknown("The rows have different exponents.")
            else:
                self._take(base, power, batch.rows(base.free_symbols), inside)
        for part, weight in own.terms.items():
            self.rest.add_exponent(
                batch.group.total(weight * part, batch.entries), logarithms=False
            )

    def _take(
        self, base: sp.Expr, power: sp.Expr, rows: Iterable[tuple[Row, int]], inside: Problem
    ) -> None:
        shape = _shape(base, self.x, inside) if inside.signs(power) == {-1} else None
        share = power / (self.power or power)
        if shape is None or inside.varies(power) or not (share := sp.cancel(share)).is_Rational:
            if base.has(Hidden):
                raise Unknown("The rows are not spikes of one shape.")
            self.rest.multiply(base, power)
            return
        scale, center, width = shape
        self.power = self.power or power
        self.shapes.add(width)
        count = 0
        for row, times in rows:
            self.weights[value_at(center, row)] += times * as_number(share)
            count += times
        self.rest.multiply(scale, power * count)

    def settled(self, settle: Settle) -> Outcome:
        problem, x = self.problem, self.x
        assert self.power is not None
        (center, weight), (width,) = self.weights.most_common(1)[0], self.shapes
        u, whole = problem.fresh(REAL), sum(self.weights.values())
        spike = (width + u**2) ** (self.power * weight)
        spike *= (1 + width + u**2) ** (self.power * (whole - weight))
        rest = problem.rebuilt(self.rest.powers, self.rest.terms)
        over = problem.over.without([x]) + {u: REAL}
        worst = problem.with_kernel(spike * rest.xreplace({x: u + center}), over)
        text = (
            "The variable {0} can be near only one of the {1} distinct centers. The heaviest is "
            "{2}, with the share {3} of the weight. With {4}, the kernel there is of the size of"
        )
        values = x, sp.S(len(self.weights)), sp.S(center), sp.S(weight) / whole
        found = settle(worst).after(shown(worst, "ties", text, *values, equation(u, x - center)))
        if not rest.has(x) or found.sufficient == sp.false:
            return found.of_a_smaller_kernel() if rest.has(x) else found
        place = problem.fresh(REAL, u)
        ends = Domain(sp.S(min(self.weights)), sp.S(max(self.weights)), closed=(True, True))
        kernel = spike * rest.xreplace({x: u + place})
        cases = explore(
            lambda case: settle(Problem(case.reduce(kernel), over, case)).sufficient,
            problem.case.including(place, ends),
        )
        if any(isinstance(holds, Unknown) or holds.has(place) for _, holds in cases):
            return found.of_a_smaller_kernel()
        closing = step("ties", "The same bound holds at every other center.")
        sufficient = sp.And(*(holds for _, holds in cases))
        return Outcome(sufficient, found.necessary, (*found.steps, closing))


def _shape(base: sp.Expr, x: sp.Symbol, problem: Problem) -> tuple[sp.Expr, ...] | None:
    """(a, c, r) such that `base` is a·(r + (x - c)²), with a number c and r ≥ 0."""
    found = coefficients(base, x, 2)
    if not found or len(found) < 3:
        return None
    level, slope, scale = found
    center = sp.expand(-slope / (2 * scale))
    if not all(isinstance(symbol, Hidden) for symbol in center.free_symbols):
        return None
    if not center.free_symbols and not center.is_comparable:
        return None
    width = tidy(level / scale - center**2, problem.region)
    plain = problem.varies(width) and not (width.has(Hidden) or scale.has(Hidden))
    return (scale, center, width) if plain and problem.weak_sign(width) > 0 else None
