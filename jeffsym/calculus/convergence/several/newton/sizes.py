"""Bounds on the order of magnitude of an expression, in every direction at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import sympy as sp

from jeffsym.calculus.convergence.several.data import Batch, Row, value_at
from jeffsym.calculus.convergence.several.newton.orders import (
    VOID,
    ZERO,
    Number,
    Order,
    largest,
    node,
    total,
)

Scale = Literal["log", "line", "half"]
"""A coordinate t stands for the variable exp(t), t, or 1 + t with t ≥ 0."""


@dataclass(frozen=True)
class Size:
    """`high` and `low` bound the magnitude everywhere. `tube` bounds it below along each ray,
    on almost every line parallel to the ray, which is all that a proof of divergence needs."""

    high: Order
    low: Order
    tube: Order

    @classmethod
    def exactly(cls, order: Order) -> "Size":
        return cls(order, order, order)

    @property
    def is_exact(self) -> bool:
        return self.high == self.low == self.tube and self.high.has_only("max", "slack")

    def for_row(self, row: Row) -> "Size":
        change = partial(value_at, row=row)
        high = self.high.mapped(change)
        low, tube = (high if o is self.high else o.mapped(change) for o in (self.low, self.tube))
        return Size(high, low, tube)

    def by_row(self, batch: Batch) -> Iterator[tuple["Size", int]]:
        """This size for each distinct row of a batch, with the number of such rows."""
        numbers = (n for order in (self.high, self.low, self.tube) for n in order.numbers())
        used = set().union(*(sp.S(number).free_symbols for number in numbers))
        return ((self.for_row(row), times) for row, times in batch.rows(used))

    def raised(self, power: Number, negative: bool) -> "Size":
        if self.high is self.low is self.tube:
            return Size.exactly(self.high * power)
        if negative:
            floor = self.high * power
            return Size(self.low * power, floor if floor.has_only("max", "slack") else VOID, floor)
        return Size(self.high * power, self.low * power, self.tube * power)


UNIT, NOTHING, UNKNOWN = Size.exactly(ZERO), Size.exactly(VOID), Size(-VOID, VOID, VOID)


def _combined(sizes: Iterable[Size], join: Callable[[Iterable[Order]], Order]) -> Size:
    kept = list(sizes)
    high = join(size.high for size in kept)
    if all(size.high is size.low is size.tube for size in kept):
        return Size.exactly(high)
    return Size(high, join(size.low for size in kept), join(size.tube for size in kept))


def product_of(sizes: Iterable[Size]) -> Size:
    return _combined(sizes, total)


def sum_of(sizes: Iterable[Size]) -> Size:
    """For terms of one sign."""
    return _combined(sizes, largest)


def margin(leader: Size, rivals: Iterable[Size]) -> Order:
    """Positive along a ray only if `leader` outgrows the others there."""
    return leader.tube - largest(rival.high for rival in rivals)


def signed_sum_of(groups: Sequence[Size]) -> Size:
    """Terms may cancel, so a lower bound needs one group of terms to outgrow the others."""
    tubes = (
        node("when", margin(size, (*groups[:k], *groups[k + 1 :])), size.tube)
        for k, size in enumerate(groups)
    )
    return Size(largest(size.high for size in groups), VOID, largest(tubes))
