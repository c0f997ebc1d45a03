"""Checks the rows of a table against the declared domains."""

from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from jeffsym.calculus import arrays
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Column
from jeffsym.notation.columns import Table
from jeffsym.notation.values import is_outside
from jeffsym.report.text import plain
from jeffsym.timing import checkpoint


def require_inside(table: Table, region: Region, rows: NDArray[np.bool_] | None = None) -> None:
    """Refuse the first entry that is missing or outside its domain, among `rows` if given.

    An end that depends on a name without a column is not checked.
    """
    present = {symbol for symbol in region if symbol.name in table.columns}
    for symbol, declared in region.items():
        if symbol not in present:
            continue
        domain = _checkable(declared, table)
        if _is_plainly_inside(table.columns[symbol.name], domain, table):
            continue
        suspects = _suspects(table.columns[symbol.name].floats, domain, table)
        for position in np.flatnonzero(suspects if rows is None else suspects & rows):
            checkpoint()
            _check(table, symbol.name, int(position), domain)


def _checkable(domain: Domain, table: Table) -> Domain:
    return replace(
        domain,
        low=known_part(domain.low, table, -sp.oo),
        high=known_part(domain.high, table, sp.oo),
    )


def known_part(end: sp.Expr, table: Table, otherwise: sp.Expr) -> sp.Expr:
    """An end as far as the columns tell it: of Min(c, θ), that is c."""
    if all(symbol.name in table.columns for symbol in end.free_symbols):
        return end
    if isinstance(end, sp.Min | sp.Max):
        parts = {known_part(part, table, otherwise) for part in end.args} - {otherwise}
        return end.func(*parts) if parts else otherwise
    return otherwise


def _is_plainly_inside(column: Column, domain: Domain, table: Table) -> bool:
    """Judged by the few values that can decide it."""
    if domain.free_symbols or (domain.discrete and not column.tally):
        return False
    floats = column.tally[0].floats if domain.discrete and column.tally else column.floats
    deciding = floats if domain.discrete else np.array([floats.min(), floats.max()])
    return not _suspects(deciding, domain, table).any()


def _suspects(floats: NDArray[np.float64], domain: Domain, table: Table) -> Any:
    """Where rounding may hide it or not, an entry looks wrong."""
    if domain.values:
        return ~np.isin(floats, np.array(domain.values, dtype=float))
    values = {s: table.columns[s.name].floats for s in domain.free_symbols}
    low, high = (
        arrays.evaluate(end, values) if end.free_symbols else float(end)
        for end in (domain.low, domain.high)
    )
    fine = floats >= low if domain.closed[0] and domain.low != -sp.oo else floats > low
    fine &= floats <= high if domain.closed[1] and domain.high != sp.oo else floats < high
    return ~(fine & (np.rint(floats) == floats) if domain.integer else fine)


def _check(table: Table, name: str, position: int, domain: Domain) -> None:
    column = table.columns[name]
    if np.isnan(column.floats[position]):
        problem = "the value is missing or not a number. Fill it in, or remove the row."
        raise table.error(name, position, problem)
    if np.isinf(column.floats[position]):
        raise table.error(name, position, "the value is infinite. Give a finite number.")
    ends = domain.subs({s: table.columns[s.name].value(position) for s in domain.free_symbols})
    if is_outside(column.value(position), ends):
        here = f", here {plain(ends)}" * (ends != domain)
        problem = f"{column.floats[position]:.15g} is outside the support, {plain(domain)}{here}."
        raise table.error(name, position, f"{problem} Correct the value or the model.")


def shared_values(table: Table, region: Region) -> dict[sp.Symbol, sp.Expr]:
    """The names of `region` that have one value in all rows, with that value."""
    columns = {s: table.columns[s.name] for s in region if s.name in table.columns}
    return {
        symbol: column.value(0)
        for symbol, column in columns.items()
        if symbol.name in table.single
        or ((column.floats == column.floats[0]).all() and len(set(column.exact)) <= 1)
    }
