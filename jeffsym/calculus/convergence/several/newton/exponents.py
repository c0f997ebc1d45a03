"""The size of a product of powers times exp(E), where the terms of E compete."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import sympy as sp

from jeffsym.calculus.convergence.several.data import Batch, as_row_sum
from jeffsym.calculus.convergence.several.forms import over_one_denominator
from jeffsym.calculus.convergence.several.newton.equivalents import Ramp
from jeffsym.calculus.convergence.several.newton.orders import (
    VOID,
    ZERO,
    Order,
    largest,
    node,
    smallest,
    total,
)
from jeffsym.calculus.convergence.several.newton.sizes import NOTHING, UNKNOWN, Size, product_of
from jeffsym.calculus.convergence.several.product import Product, Terms, spread, summed, varies
from jeffsym.timing import checkpoint

if TYPE_CHECKING:
    from jeffsym.calculus.convergence.several.newton.gauge import Gauge


class Exponential:
    """Takes a product apart into sized factors and the `terms` of one exponent."""

    def __init__(self, gauge: Gauge, product: Product) -> None:
        self.gauge, self.product = gauge, product
        self.sizes: list[Size] = []
        self._take_rows()
        while product.powers:
            checkpoint()
            self._take_power(*product.powers.popitem())
        if product.has_no_value(gauge.case):
            self.sizes.append(UNKNOWN)
        elif product.vanishes(gauge.case):
            self.sizes.append(NOTHING)

    def _take_rows(self) -> None:
        for part, coefficient in list(self.product.terms.items()):
            row_sum = as_row_sum(part)
            if row_sum is not None:
                del self.product.terms[part]
                summand = coefficient * row_sum.function
                for batch, (size, shared) in self.gauge.by_rows(summand, row_sum.limits[0], _row):
                    self.sizes += (own.raised(n, negative=False) for own, n in size.by_row(batch))
                    for term, weight in shared.items():
                        self.product.add_exponent(batch.total(weight) * term, logarithms=False)

    def _take_power(self, base: sp.Expr, power: sp.Expr) -> None:
        gauge = self.gauge
        if gauge.varies(power):
            logarithm = sp.log(base if gauge.sign(base) > 0 else sp.Abs(base), evaluate=False)
            power, moving = self._fixed_part(power, gauge.sign(logarithm))
            self.product.add_exponent(moving * logarithm, logarithms=False)
            if power == 0:
                return
        simpler = gauge.without_minor_terms(base) or gauge.simpler(base)
        if simpler is not None:
            self.product.multiply(simpler, power)
            return
        size = gauge.size_of_base(base)
        if size.is_exact:
            self.sizes.append(Size.exactly(size.high * power))
        elif sign := gauge.case.sign(power):
            self.sizes.append(size.raised(power, negative=sign < 0))

    def _fixed_part(self, power: sp.Expr, growth: int) -> tuple[sp.Expr, sp.Expr]:
        """Split a power so that, if possible, its moving part only makes the factor smaller."""
        gauge = self.gauge
        fixed, moving = power.as_independent(*gauge.variables, as_Add=True)
        if growth and gauge.sign(moving) != -growth:
            ratio = over_one_denominator(moving, gauge.region, gauge.variables).as_numer_denom()
            top, bottom = (spread(sp.expand(side), gauge.variables) for side in ratio)
            shares = [top.get(part, sp.S.Zero) / weight for part, weight in bottom.items()]
            if all(share.is_Rational for share in shares):
                shift = max(shares) if growth > 0 else min(shares)
                return fixed + shift, gauge.plain(moving - shift)
        return fixed, moving

    def size(self) -> Size:
        gauge, rest = self.gauge, self._take_additive(self.product.terms)
        for combine in (_is_no_square, _is_no_ramp):
            if any(gauge.sign(part) * gauge.case.sign(c) >= 0 for part, c in rest.items()):
                rest = self._take_additive(self._recombined(rest, combine))
        return product_of([*self.sizes, self._contest(rest)] if rest else self.sizes)

    def _take_additive(self, terms: Terms) -> Terms:
        rest: Terms = {}
        for part, coefficient in terms.items():
            form = self.gauge.additive(part)
            if form is not None:
                self.sizes.append(Size.exactly(form * coefficient))
            elif self.gauge.case.sign(coefficient):
                rest[part] = coefficient
        return rest

    def _recombined(self, terms: Terms, combine: Callable[[sp.Expr], bool]) -> Terms:
        """The same sum, with terms that may cancel each other brought together."""
        gauge, flipped = self.gauge, []
        for part, coefficient in terms.items():
            if not _is_no_ramp(part) and part.exp == 2 and gauge.case.sign(coefficient) > 0:
                (z,) = part.base.args
                part = z**2 - Ramp(-z) ** 2
            flipped.append(coefficient * part)
        terms = spread(sp.Add(*flipped), gauge.variables)
        chosen = {part: c for part, c in terms.items() if combine(part) and not part.has(sp.Sum)}
        kept = {part: c for part, c in terms.items() if part not in chosen}
        found = spread(summed(kept) + gauge.plain(summed(chosen)), gauge.variables)
        return min(terms, found, key=self._gains)

    def _gains(self, terms: Terms) -> int:
        gauge = self.gauge
        return sum(
            gauge.sign(part) * gauge.case.sign(c) >= 0 and gauge.additive(part) is None
            for part, c in terms.items()
        )

    def _contest(self, terms: Terms) -> Size:
        """The size of the exponential of unbounded terms, which is 0, 1 or ∞ on this scale."""
        gauge = self.gauge
        signs = {part: gauge.sign(part) * gauge.case.sign(c) for part, c in terms.items()}
        gains = [gauge.size(part).high for part in terms if signs[part] >= 0]
        losses = [gauge.size(part).high for part in terms if signs[part] <= 0]
        barriers = [self._barrier(part) for part in terms if signs[part] < 0]
        fences = [order for part in terms if signs[part] < 0 and (order := self._fence(part))]
        high = total(node("cliff", ZERO, fence) for fence in fences)
        gain = largest([ZERO, *gains])
        if not gain.has_only("max", "slack"):
            high = -VOID
        elif gains:
            walls = (smallest([low - gain, *guards]) for low, guards in filter(None, barriers))
            high += node("cliff", gain, largest([ZERO, *walls]))
        else:
            walls = (smallest([low, *guards]) for low, guards in filter(None, barriers))
            high += total(node("cliff", ZERO, wall) for wall in walls)
        tube = total(node("unless", loss) for loss in losses)
        sure = largest(gauge.size(part).tube for part in terms if signs[part] > 0)
        if sure != VOID:
            tube = largest([tube, node("surge", sure - largest([ZERO, *losses]))])
        return Size(high, VOID if losses else ZERO, tube)

    def _barrier(self, term: sp.Expr) -> tuple[Order, list[Order]] | None:
        """A lower bound on a term, and orders that must be positive for it to hold."""
        gauge = self.gauge
        if (low := gauge.size(term).low).has_only("max", "slack"):
            return low, []
        lows, guards = [], []
        for factor in sp.Mul.make_args(term):
            base, power = factor.as_base_exp()
            base = base.args[0] if isinstance(base, sp.Abs) else base
            if (low := gauge.size(factor).low).has_only("max", "slack"):
                lows.append(low)
            elif power.is_positive and power.is_number and (base.is_Add or isinstance(base, Ramp)):
                ways = [
                    gauge.sides(s) for s in (base.args if isinstance(base, Ramp) else (base, -base))
                ]
                gaps = (lead.low - largest(r.high for r in rivals) for lead, rivals in ways)
                guards.append(largest(gaps))
                lows.append(largest(lead.low for lead, _ in ways) * power)
            else:
                return None
        firm = all(order.has_only("max", "slack") for order in (*lows, *guards))
        return (total(lows), guards) if firm else None

    def _fence(self, term: sp.Expr) -> Order | None:
        """Where |h|^p, with p > 1, outgrows every linear function of the coordinates."""
        base, power = term.as_base_exp()
        form = self.gauge.additive(base) if power.is_number and power > 1 else None
        if form is None or isinstance(base, Ramp):
            return form and self.gauge.additive(base.args[0])
        return form if self.gauge.sign(base) > 0 else largest((form, -form))


def _row(gauge: Gauge, batch: Batch) -> tuple[Size, Terms]:
    """The size of one row's factor, apart from the terms of its exponent that all rows share."""
    product = Product(gauge.variables)
    product.add_exponent(batch.summand)
    exponential = Exponential(gauge, product)
    shared = {p: c for p, c in product.terms.items() if not varies(p, batch.entries.keys())}
    product.terms = {p: c for p, c in product.terms.items() if p not in shared}
    return exponential.size(), shared


def _is_no_ramp(part: sp.Expr) -> bool:
    return not (part.is_Pow and isinstance(part.base, Ramp))


def _is_no_square(part: sp.Expr) -> bool:
    return not any(f.is_Pow and f.exp.is_even and f.exp > 0 and not f.base.is_Symbol
                   for f in sp.Mul.make_args(part))  # fmt: skip
