"""Series of sums over data rows, in time that is linear in the rows.

The summand is expanded once for a whole group of rows, whose entries are symbols that range
between the group's extremes. A group is halved when the expansion would have to split on an
entry. Where the order itself varies with the row, as in Σ x_i^k, a group gives only a bound, and
is halved for as long as that bound hides terms that are wanted.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from jeffsym.calculus.asymptotics.scale import Monomial
from jeffsym.calculus.asymptotics.series import Phase, Ring, Series
from jeffsym.calculus.cases import Case, Hidden, Split, Unknown, whole
from jeffsym.calculus.inequalities import multiplied_out
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import ROW, Column, Entry, Rows
from jeffsym.calculus.same_sign import range_bounds
from jeffsym.timing import checkpoint

Expand = Callable[[sp.Expr, Case, int], Series]

_MOST_WRITTEN = 12


@dataclass(frozen=True)
class Group:
    """Some rows of a summand's columns."""

    summand: sp.Expr
    columns: tuple[Column, ...]
    positions: NDArray[np.intp]

    @classmethod
    def of(cls, total: sp.Sum) -> "Group":
        columns = sorted(total.function.atoms(Column), key=lambda column: column.name)
        _, first, last = total.limits[0]
        return cls(total.function, tuple(columns), np.arange(int(first) - 1, int(last)))

    def generic(self, case: Case) -> tuple[sp.Expr, Case, dict[sp.Symbol, Column]]:
        """The summand of any one row, the case that bounds its entries, and their columns."""
        entries, varying = {}, {}
        for column in self.columns:
            ranks = _ranks(column)[self.positions]
            ends = (int(self.positions[at]) for at in (ranks.argmin(), ranks.argmax()))
            low, high = map(column.value, ends)
            entries[Entry(column, ROW)] = low
            if low != high:
                facts = {"positive": True} if low > 0 else {"real": True}
                symbol = entries[Entry(column, ROW)] = Hidden(column.name, **facts)
                varying[symbol] = column
                case = case.including(symbol, Domain(low, high, closed=(True, True)))
        summand = self.summand.xreplace(entries)
        if ROW in summand.free_symbols:
            raise Unknown("A summand that depends on the row's number is not expanded.")
        return summand, case, varying

    def halves(self, columns: list[Column]) -> list["Group"]:
        """Cut at the median of whichever of these columns has the fewest distinct values."""
        choices = [_ranks(column)[self.positions] for column in columns]
        ranks, distinct = min(((r, np.unique(r)) for r in choices), key=lambda pair: len(pair[1]))
        low = ranks < distinct[len(distinct) // 2]
        return [Group(self.summand, self.columns, self.positions[part]) for part in (low, ~low)]

    def total(self, expr: sp.Expr, varying: dict[sp.Symbol, Column]) -> sp.Expr:
        """The sum over these rows: written out for polynomials, and for few distinct rows."""
        totals = []
        for term in sp.Add.make_args(expr):
            factor, part = (
                term.as_independent(*varying, as_Add=False) if varying else (term, sp.S.One)
            )
            used = {symbol: column for symbol, column in varying.items() if part.has(symbol)}
            totals.append(factor * self._total(part, used))
        return sp.Add(*totals)

    def _total(self, part: sp.Expr, used: dict[sp.Symbol, Column]) -> sp.Expr:
        if not used:
            return part * len(self.positions)
        powers = part.as_powers_dict()
        if all(base in used and power.is_Integer and power > 0 for base, power in powers.items()):
            factors = [(_values(used[base]), int(power)) for base, power in powers.items()]
            return sp.Add(*(prod(v[i] ** k for v, k in factors) for i in self.positions.tolist()))
        ranks = np.column_stack([_ranks(column)[self.positions] for column in used.values()])
        _, firsts, counts = np.unique(ranks, axis=0, return_index=True, return_counts=True)
        if len(firsts) <= _MOST_WRITTEN:
            rows = (
                {s: c.value(at) for s, c in used.items()} for at in self.positions[firsts].tolist()
            )
            return sp.Add(
                *(n * part.xreplace(row) for n, row in zip(counts.tolist(), rows, strict=True))
            )
        return Rows(tuple((s, self._chosen(column)) for s, column in used.items())).total(part)

    def _chosen(self, column: Column) -> Column:
        exact = [column.exact[i] for i in self.positions] if column.exact else ()
        return Column(column.name, column.floats[self.positions], exact)


@lru_cache(maxsize=16)
def _values(column: Column) -> list[sp.Expr]:
    return [column.value(position) for position in range(len(column.floats))]


@lru_cache(maxsize=16)
def _ranks(column: Column) -> NDArray[np.intp]:
    """Whole numbers in the order of the exact values, which floats could merge."""
    if not column.exact:
        return np.unique(column.floats, return_inverse=True)[1]
    distinct = sorted(set(zip(column.floats.tolist(), column.exact, strict=True)))
    rank = {value: at for at, (_, value) in enumerate(distinct)}
    return np.array([rank[value] for value in column.exact])


@lru_cache(maxsize=64)
def simplest_total(total: sp.Sum) -> sp.Expr:
    """A sum over rows in the form that expansions give it, so that the two can cancel."""
    group = Group.of(total)
    summand, _, varying = group.generic(whole(Region()))
    return group.total(multiplied_out(summand), varying)


def expand_row_sum(total: sp.Sum, ring: Ring, expand: Expand) -> Series:
    waiting, exact = [Group.of(total)], list[Series]()
    bounded: list[tuple[Series, list[Group]]] = []
    while True:
        while waiting:
            checkpoint()
            series, halves = _expanded(waiting.pop(), ring, expand)
            if series is None:
                waiting += halves
            elif halves:
                bounded.append((series, halves))
            else:
                exact.append(series)
        known = ring.sum(exact)
        result = ring.sum([known, *(series for series, _ in bounded)])
        hiding = set(result.errors) - set(known.errors) if len(result.terms) < ring.depth else set()
        waiting = [h for series, halves in bounded if hiding & set(series.errors) for h in halves]
        if not waiting:
            return result
        bounded = [pair for pair in bounded if not hiding & set(pair[0].errors)]


def _expanded(group: Group, ring: Ring, expand: Expand) -> tuple[Series | None, list[Group]]:
    """The group's series, if it has one; and its halves, if they would say more."""
    summand, case, varying = group.generic(ring.scale.case)
    try:
        series = expand(summand, case, ring.depth)
    except Split as split:
        if not (culprits := [c for symbol, c in varying.items() if split.expr.has(symbol)]):
            raise
        return None, group.halves(culprits)
    if any(coefficient.has(Phase) for coefficient in series.terms.values()):
        raise Unknown("A sum over rows oscillates.")
    uneven = [m for m in (*series.terms, *series.errors) if m.free_symbols & varying.keys()]
    terms = {m: group.total(c, varying) for m, c in series.terms.items() if m not in uneven}
    errors = [m for m in series.errors if m not in uneven]
    if not uneven:
        return Series(ring, terms, tuple(errors)), []
    bounds = [bound for monomial in uneven if (bound := _bound(monomial, case, varying))]
    halves = group.halves(
        [c for s, c in varying.items() if any(s in m.free_symbols for m in uneven)]
    )
    return Series(ring, terms, (*errors, *bounds)) if len(bounds) == len(uneven) else None, halves


def _bound(monomial: Monomial, case: Case, varying: dict[sp.Symbol, Column]) -> Monomial | None:
    """A monomial that is at least as large for every row of the group."""
    powers = {}
    for key, power in monomial.powers:
        if isinstance(key, Monomial) and key.free_symbols & varying.keys():
            return None
        fixed, moving = power.as_independent(*varying, as_Add=True)
        powers[key] = fixed + range_bounds(moving, case.region)[1]
    return None if any(power.has(sp.oo) for power in powers.values()) else Monomial(powers)
