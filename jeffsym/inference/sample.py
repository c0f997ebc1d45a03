"""Observed rows, read and checked against a model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.region import Region
from jeffsym.calculus.rows import Column
from jeffsym.errors import DataError
from jeffsym.inference import survival
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.variations import require_shared
from jeffsym.notation.columns import Table
from jeffsym.notation.names import listed, spelled_out, suggestion
from jeffsym.notation.tables import read_rows
from jeffsym.notation.validation import require_inside, shared_values
from jeffsym.steps import Step, equation, step

_ROUNDING = 1e-9
_SHOWN_ROWS = 15


@dataclass(frozen=True)
class Sample:
    model: Likelihood
    outcomes: survival.Outcomes
    shared: dict[sp.Symbol, sp.Expr]
    """The constants that have one value in all rows."""
    varying: dict[sp.Symbol, Column]
    """The other constants."""
    notes: tuple[Step, ...]

    @property
    def length(self) -> int:
        return self.outcomes.table.length

    @property
    def columns(self) -> dict[sp.Symbol, Column]:
        data = {x: self.outcomes.table.columns[x.name] for x in self.model.data}
        return self.varying | data | self.outcomes.flags

    @property
    def group_sizes(self) -> tuple[sp.Expr, ...]:
        return tuple(
            sp.Integer(int(sum(self.columns[count].floats.sum() for count, _ in group)))
            for group in self.model.groups
        )


def read_sample(model: Likelihood, observed: Any) -> Sample:
    extra = [symbol.name for symbol, _ in model.known + model.implied]
    names = [symbol.name for symbol in model.constants + model.data]
    lone = model.data.symbols[0].name if len(model.data) == 1 else None
    table = read_rows(observed, dict.fromkeys(names + extra + survival.headings(model)), lone)
    _require_no_parameter(model, table)
    survival.require_no_status(model, table)
    _require_known_values(model, table)
    table = _with_implied(model, _with_design(model, table))
    outcomes = survival.outcomes(model, table)
    table = outcomes.table
    _require_columns(model, table)
    require_inside(table, model.constants)
    require_inside(table, outcomes.support, outcomes.exact)
    shared = shared_values(table, model.constants)
    varying = {
        symbol: table.columns[symbol.name]
        for symbol in model.constants.without(shared)
        if symbol.name in table.columns
    }
    require_shared(model, list(varying))
    sample = Sample(model, outcomes, shared, varying, (*_notes(model, table), *outcomes.notes))
    return replace(sample, shared=shared | _size(sample))


def _notes(model: Likelihood, table: Table) -> list[Step]:
    notes = []
    if table.length <= _SHOWN_ROWS and not model.censored:
        symbols = [s for s in model.data + model.constants if s.name in table.columns]
        shown = tuple(equation(s, _entries(table, s.name)) for s in symbols)
        notes.append(step("data", "The data are {0}.", shown))
    if table.unused:
        notes.append(step("unused-columns", "Columns not used: {0}.", listed(table.unused)))
    if table.blank_rows:
        notes.append(step("blank-rows", "Blank rows passed over: {0}.", table.blank_rows))
    return notes


def _entries(table: Table, name: str) -> sp.Basic:
    values = [table.columns[name].value(position) for position in range(table.length)]
    return values[0] if name in table.single or table.length == 1 else sp.Tuple(*values)


def _require_columns(model: Likelihood, table: Table) -> None:
    used = model.loglik.free_symbols.union(
        model.data, *(domain.free_symbols for domain in (model.params + model.data).values())
    )
    for symbol in (model.data + model.constants).only(used):
        if symbol.name not in table.columns:
            near = suggestion(symbol.name, table.unused).replace("Did you mean", "Is it headed")
            remedy = f"Add a column {symbol}"
            if symbol in model.constants:
                remedy += f', or give its value with .fix({{"{symbol}": ...}})'
            raise DataError(f"In {table.source}, {symbol} has no value.{near} {remedy}.")


def _require_no_parameter(model: Likelihood, table: Table) -> None:
    for name in table.unused:
        if name in table.single and spelled_out(name) in model.params.by_name:
            raise DataError(
                f"{name} is a parameter, so the data give it no value. If it is known, "
                f'use .fix({{"{name}": ...}}).'
            )


def _require_known_values(model: Likelihood, table: Table) -> None:
    for symbol, value in model.known:
        if (
            value.is_number
            and symbol.name in table.columns
            and symbol.name not in model.data.by_name
        ):
            for position in np.flatnonzero(table.columns[symbol.name].floats != float(value))[:1]:
                problem = (
                    f"the model has {symbol} = {value}, and this differs. Correct one of them."
                )
                raise table.error(symbol.name, position, problem)


def _with_design(model: Likelihood, table: Table) -> Table:
    """The table with the columns that only the design holds, once the two agree."""
    if model.design is None or not table.columns:
        return table
    planned = {symbol.name: column for symbol, column in model.design.columns}
    given = [name for name in planned if name in table.columns]
    copies, left_over = divmod(table.length, len(model.design))
    if left_over or (model.size == 1 and copies != 1):
        raise DataError(
            f"The design has {len(model.design)} rows, but {table.source} has {table.length}. "
            "Give one outcome for each row, or leave out .design(...): the data hold their own."
        )
    if len(given) == len(planned):
        ours = np.column_stack([np.tile(planned[name].floats, copies) for name in given])
        theirs = np.column_stack([table.columns[name].floats for name in given])
        agree = np.array_equal(ours[np.lexsort(ours.T)], theirs[np.lexsort(theirs.T)])
    else:
        same = (np.array_equal(planned[name].floats, table.columns[name].floats) for name in given)
        agree = copies == 1 and all(same)
    if not agree:
        raise DataError(
            f"The columns {listed(planned)} of the design do not match those of {table.source}. "
            "Give them all with the data, as in the design, or leave out .design(...)."
        )
    return table._replace(columns=planned | table.columns)


def _with_implied(model: Likelihood, table: Table) -> Table:
    """A multinomial's last count gives its number of trials, or must agree with it."""
    for symbol, rest in model.implied:
        missing = [s for s in rest.free_symbols if s.name not in table.columns]
        if symbol.name not in table.columns or any(
            rest.diff(s) != 1 or s in model.data for s in missing
        ):
            continue
        require_inside(table, Region({symbol: survival.NONNEGATIVE}))
        values = {
            s: table.columns[s.name].floats if s not in missing else 0 for s in rest.free_symbols
        }
        excess = table.columns[symbol.name].floats - arrays.evaluate(rest, values, np.inf)
        if len(missing) == 1:
            name = missing[0].name
            table = table._replace(columns=table.columns | {name: Column(name, excess)})
        elif not missing:
            for position in np.flatnonzero(abs(excess) > _ROUNDING)[:1]:
                problem = f"this is not {rest}. Correct the row, or leave out the column."
                raise table.error(symbol.name, position, problem)
    return table


def _size(sample: Sample) -> dict[sp.Symbol, sp.Expr]:
    """The value of a symbolic sample size. A stated size must be the one observed."""
    model = sample.model
    if model.size == 1:
        return {}
    stated = model.size.xreplace(sample.shared)
    rows = sp.Rational(sample.length, len(model.design) if model.design else 1)
    seen = set(sample.group_sizes or [rows])
    number, name = stated.as_coeff_Mul()
    if name.is_Symbol and len(seen) == 1 and (value := min(seen) / number).is_Integer:
        return {name: value}
    if seen != {stated} and (stated.is_number or len(seen) == 1):
        raise DataError(
            f"The model is of a sample of size {stated}, but the data have "
            f"{listed(sorted(seen))}. Correct the size, or leave it out: the rows are the sample."
        )
    return {}
