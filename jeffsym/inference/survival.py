"""Which rows are censored, from a time and a status column as people hold them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from jeffsym.calculus import arrays
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Column
from jeffsym.errors import DataError, UndecidedError
from jeffsym.information.likelihood import Censoring, Likelihood
from jeffsym.notation.columns import OTHER_STATUS, STATUS, Table
from jeffsym.notation.names import listed
from jeffsym.notation.validation import known_part, require_inside
from jeffsym.report.text import plain
from jeffsym.steps import Step, equation, step

NONNEGATIVE = Domain(sp.S.Zero, sp.oo, closed=(True, False))
FLAG = Domain.integers(sp.S.Zero, sp.S.One)
_SEEN_IS = STATUS | OTHER_STATUS
_EITHER_WAY = ("cens", "censor", "censoring", "cnsr")
_ROUNDING = 1e-12
Mask = NDArray[np.bool_]


class Outcomes(NamedTuple):
    loglik: sp.Expr
    """Of one row, whatever its status."""
    table: Table
    support: Region
    """Where an outcome that is seen exactly must lie."""
    flags: dict[sp.Symbol, Column]
    """For each kind of censoring, one in its rows and zero in the others."""
    exact: Mask | None = None
    unknown_limits: tuple[sp.Symbol, ...] = ()
    """The censoring limits that are not known for the rows that were seen exactly."""
    notes: tuple[Step, ...] = ()


def require_no_status(model: Likelihood, table: Table) -> None:
    """A status that is passed over would turn each censored time into an event."""
    is_lifetime = [d.low == 0 and not d.discrete for d in model.data.values()] == [True]
    for heading in table.unused:
        word = heading.strip().lower()
        if not model.censored and is_lifetime and word in (*STATUS, *_EITHER_WAY):
            raise DataError(
                f"In {table.source}, the column {heading} looks like a censoring status, but the "
                'model has no censoring. Declare it, as in censor="t > c", or remove the column.'
            )
        if model.censored and word in _EITHER_WAY and not _marks(model, table):
            raise DataError(
                f"In {table.source}, a 1 under {heading} could mean an event or a censored time. "
                "Head the column status if it means an event, and otherwise censored."
            )


def _marks(model: Likelihood, table: Table) -> list[str]:
    present = [name for name in headings(model) if name in table.columns]
    return [n for n in present if n in STATUS] or [n for n in present if n in OTHER_STATUS]


def headings(model: Likelihood) -> list[str]:
    free = [name for name in (*_SEEN_IS, "time") if name not in model.region.by_name]
    return free if model.censored else []


def flag_symbols(model: Likelihood) -> list[sp.Symbol]:
    several = len(model.censored) > 1
    names = (f"censored_{k}" if several else "censored" for k in range(1, len(model.censored) + 1))
    return [sp.Symbol(name, integer=True, nonnegative=True, row=True) for name in names]


def uncensored(model: Likelihood) -> Likelihood:
    if not model.censored:
        return model
    loglik = model.loglik
    if any(part.side == "interval" for part in model.censored) and isinstance(loglik, sp.Piecewise):
        loglik = sp.Piecewise(*(case for case in loglik.args if case.expr != -sp.oo))
    return replace(model, loglik=loglik, data=_uncensored_support(model), censored=())


def row_loglik(model: Likelihood, probabilities: list[sp.Expr]) -> sp.Expr:
    flags = flag_symbols(model)
    hidden = (flag * sp.log(chance) for flag, chance in zip(flags, probabilities, strict=True))
    return sp.Add((1 - sp.Add(*flags)) * uncensored(model).loglik, *hidden)


def outcomes(model: Likelihood, table: Table) -> Outcomes:
    if not model.censored:
        return Outcomes(model.loglik, table, model.data, {})
    (time,) = model.data
    table, hidden = _status(model, table, time)
    bounds = set().union(
        *(bound.free_symbols for part in model.censored for bound in _bounds(part))
    )
    limits = model.constants.only(bounds).symbols
    missing = [limit for limit in limits if limit.name not in table.columns]
    if missing:
        return _at_own_times(model, table, hidden, missing)
    table, unknown = _filled(table, limits, hidden)
    require_inside(table, model.constants)
    masks = _kinds(model, table, hidden)
    exact = ~np.any(masks, axis=0)
    require_inside(table, _reaching_limits(model), ~np.any([~exact, *unknown.values()], axis=0))
    times = table.columns[time.name]
    times = times.where(
        exact, times.take(np.argmax(exact, keepdims=True)) if exact.any() else Column("", [1])
    )
    return _with_masks(
        model, table._replace(columns=table.columns | {time.name: times}), masks
    )._replace(unknown_limits=tuple(unknown))


def _bounds(part: Censoring) -> tuple[sp.Expr, ...]:
    return {"left": (part.high,), "right": (part.low,)}.get(part.side, (part.low, part.high))


def _status(model: Likelihood, table: Table, time: sp.Symbol) -> tuple[Table, Mask | None]:
    """The table with its time column named as in the model, and the rows marked as censored."""
    columns, free = dict(table.columns), headings(model)
    if "time" in free and "time" in columns:
        own = columns["time"]
        columns.setdefault(time.name, Column(time.name, own.floats, own.exact))
    marks = _marks(model, table)
    if len(marks) > 1:
        raise DataError(f"In {table.source}, {listed(marks)} each could be the status. Keep one.")
    hidden = None
    for name in marks:
        floats, seen = columns[name].floats, _SEEN_IS[name]
        for position in np.flatnonzero((floats != 0) & (floats != 1))[:1]:
            meaning = f"Write {seen} for an event and {1 - seen} for a censored time."
            raise table.error(name, position, f"{floats[position]:g} is no status. {meaning}")
        hidden = floats != seen
    if time.name not in columns:
        if [part.side for part in model.censored] != ["interval"]:
            raise DataError(f"In {table.source}, {time} has no value. Add a column {time}.")
        columns[time.name] = Column(time.name, np.full(table.length, np.nan))
        hidden = np.ones(table.length, bool) if hidden is None else hidden
    return table._replace(columns=columns), hidden


def _filled(
    table: Table, limits: tuple[sp.Symbol, ...], hidden: Mask | None
) -> tuple[Table, dict[sp.Symbol, Mask]]:
    """A row that was seen exactly needs no limits: it borrows those of a censored row."""
    if hidden is None or not hidden.any():
        return table, {}
    gaps = {limit: np.isnan(table.columns[limit.name].floats) & ~hidden for limit in limits}
    gaps = {limit: gap for limit, gap in gaps.items() if gap.any()}
    lender, columns = np.argmax(hidden, keepdims=True), dict(table.columns)
    for limit, gap in gaps.items():
        columns[limit.name] = columns[limit.name].where(~gap, columns[limit.name].take(lender))
    return table._replace(columns=columns), gaps


def _kinds(model: Likelihood, table: Table, hidden: Mask | None) -> list[Mask]:
    """The rows of each kind of censoring, told by where their time lies."""
    (time,) = model.data
    times = table.columns[time.name].floats
    values = {s: table.columns[s.name].floats for s in model.constants if s.name in table.columns}

    def at_rows(limit: sp.Expr) -> NDArray[np.float64]:
        known = known_part(limit, table, sp.oo)
        if known == sp.oo:
            raise UndecidedError(f"Cannot tell which rows are censored at {plain(limit)}.")
        return arrays.evaluate(known, values)

    left, masks = np.ones(table.length, bool) if hidden is None else hidden, []
    for part in model.censored:
        low = -np.inf if part.side == "left" else at_rows(part.low)
        high = np.inf if part.side == "right" else at_rows(part.high)
        slack = hidden is not None and model.data[time].integer  # y > c is recorded as c
        inside = (low - slack <= times) & (times <= high + slack)
        if hidden is not None and part.side == "right" and not slack:
            inside &= times <= low * (1 + np.sign(low) * _ROUNDING)  # not followed up past it
        if hidden is not None and len(model.censored) == 1:
            inside |= np.isnan(times)
        masks.append(left & inside)
        left = left & ~inside
    if hidden is not None:
        for position in np.flatnonzero(left)[:1]:
            problem = (
                f"this row is censored at {times[position]:g}, which is not at a limit of the "
                'model. If each row has its own limit, declare censor="t > c" and give no c.'
            )
            raise table.error(time.name, position, problem)
    return masks


def _reaching_limits(model: Likelihood) -> Region:
    """The exact support, in which an event may fall on a censoring limit."""
    ((time, domain),) = model.data.items()
    sides = {part.side for part in model.censored}
    closed = (domain.closed[0] or "left" in sides, domain.closed[1] or "right" in sides)
    return Region({time: replace(domain, closed=closed)})


def _uncensored_support(model: Likelihood) -> Region:
    ((time, domain),) = model.data.items()
    for part in model.censored:
        if part.side == "left":
            domain = replace(domain, low=part.low, closed=(domain.integer, domain.closed[1]))
        if part.side == "right":
            domain = replace(domain, high=part.high, closed=(domain.closed[0], domain.integer))
    return Region({time: domain})


def _with_masks(model: Likelihood, table: Table, masks: list[Mask]) -> Outcomes:
    exact = ~np.any(masks, axis=0)
    flags = {s: Column(s.name, mask) for s, mask in zip(flag_symbols(model), masks, strict=True)}
    text = "Rows seen exactly: {0}. Rows censored: {1}."
    counted = step("censored-rows", text, int(exact.sum()), int((~exact).sum()))
    loglik = row_loglik(model, [part.probability for part in model.censored])
    return Outcomes(loglik, table, _uncensored_support(model), flags, exact, notes=(counted,))


def _at_own_times(
    model: Likelihood, table: Table, hidden: Mask | None, missing: list[sp.Symbol]
) -> Outcomes:
    """No limit is given, so each censored row was censored at the time that it shows."""
    (time,), (part, *others), limit = model.data, model.censored, missing[0]
    # The limit may be held inside the support, as in Max(c, scale).
    cores = (a for bound in _bounds(part) for a in sp.preorder_traversal(bound) if a.has(limit))
    holders = (sp.Min, sp.Max, sp.Piecewise, sp.Tuple)
    is_simple = all(isinstance(core, holders) or (core - limit).is_Integer for core in cores)
    if hidden is None or others or part.side == "interval" or not is_simple:
        status = "" if others else " or a status column (1 for an event, 0 for a censored time),"
        raise DataError(
            f"In {table.source}, the censoring limit {limit} has no value. Add a column {limit},"
            f'{status} or give its value with .fix({{"{limit}": ...}}).'
        )
    require_inside(table, _uncensored_support(model))
    times = table.columns[time.name]
    latest = np.argmax if part.side == "right" else np.argmin
    last = times.take(latest(times.floats, keepdims=True))
    is_common = hidden.any() and (times.floats[hidden] == last.floats[0]).all()
    limits = last.take(np.zeros(table.length, int)) if is_common else times
    table = table._replace(columns=table.columns | {limit.name: limits})
    found = _with_masks(model, table, [hidden])
    found = found._replace(loglik=row_loglik(model, [part.probability.xreplace({limit: time})]))
    if not is_common:
        return found._replace(unknown_limits=(limit,))
    text = "Every censored row ends at one time, past all events, so the study's limit is {0}."
    return found._replace(
        notes=(*found.notes, step("common-limit", text, equation(limit, last.value(0))))
    )
