"""Reasoning about all the rows of a sum at once."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any, TypeVar

import sympy as sp

from jeffsym.calculus.asymptotics.row_sums import Group
from jeffsym.calculus.cases import Case, Split
from jeffsym.calculus.rows import ROW, Column, is_row_sum
from jeffsym.timing import checkpoint

T = TypeVar("T")
Row = dict[sp.Symbol, Any]


@dataclass(frozen=True)
class Batch:
    """Rows that one argument covers. In `summand` their entries are symbols, bounded in `case`."""

    group: Group
    summand: Any
    case: Case
    entries: dict[sp.Symbol, Column]

    def total(self, expr: sp.Expr) -> sp.Expr:
        return self.group.total(sp.expand_mul(sp.expand_multinomial(expr)), self.entries)

    def rows(self, used: set[sp.Symbol]) -> Iterator[tuple[Row, int]]:
        """The distinct exact values of these entries, each with its number of rows."""
        symbols = [symbol for symbol in self.entries if symbol in used]
        positions = self.group.positions.tolist()
        if not symbols:
            yield {}, len(positions)
        columns = [self.entries[symbol] for symbol in symbols]
        keys = [c.exact or c.floats.tolist() for c in columns]
        tally = Counter(zip(*([key[i] for i in positions] for key in keys), strict=True))
        for values, times in tally.items():
            checkpoint()
            yield dict(zip(symbols, map(_exact, values), strict=True)), times


def _exact(value: Any) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else Fraction(repr(value))
    return Fraction(value.p, value.q) if value.is_Rational else value


def value_at(expr: Any, row: Row) -> Any:
    """`expr` for one row, in Python's own numbers where they serve."""
    if not isinstance(expr, sp.Expr):
        return expr
    if expr.is_Symbol:
        return row.get(expr, expr)
    if expr.is_Rational:
        return _exact(expr)
    if expr.is_Add or expr.is_Mul:
        return (sum if expr.is_Add else prod)(value_at(argument, row) for argument in expr.args)
    return expr.xreplace({symbol: sp.S(value) for symbol, value in row.items()})


def in_batches(
    summand: Any, limits: sp.Tuple, case: Case, work: Callable[[Batch], T]
) -> Iterator[tuple[Batch, T]]:
    """What `work` makes of the rows, which are halved wherever it needs an entry's sign."""
    waiting = [Group.of(sp.Expr.__new__(sp.Sum, summand, limits))]
    while waiting:
        checkpoint()
        group = waiting.pop()
        batch = Batch(group, *group.generic(case))
        try:
            result = work(batch)
        except Split as split:
            culprits = [c for symbol, c in batch.entries.items() if split.expr.has(symbol)]
            if not culprits:
                raise
            waiting += group.halves(culprits)
        else:
            yield batch, result


def whole_batch(row_sum: sp.Sum, case: Case) -> Batch:
    group = Group.of(row_sum)
    return Batch(group, *group.generic(case))


def as_row_sum(term: sp.Expr) -> sp.Sum | None:
    """A multiple of one sum over rows, with the multiplier taken inside."""
    factors = sp.Mul.make_args(term)
    sums = [factor for factor in factors if is_row_sum(factor)]
    others = sp.Mul(*(factor for factor in factors if factor not in sums))
    if len(sums) != 1 or others.has(ROW):
        return None
    return sums[0] if others == 1 else sp.Sum(others * sums[0].function, sums[0].limits[0])
