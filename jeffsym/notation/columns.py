"""A table of named columns, and how headings and entries become names and numbers."""

import re
from collections.abc import Mapping, Sequence, Set
from numbers import Rational
from typing import Any, NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from jeffsym.calculus.rows import Column
from jeffsym.errors import DataError, ModelError
from jeffsym.notation.limits import MAX_ROWS, require_within
from jeffsym.notation.names import shown, spelled_out
from jeffsym.notation.values import parse_value
from jeffsym.timing import checkpoint

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "?")
STATUS = {"status": 1, "event": 1, "delta": 1, "censored": 0, "is_censored": 0}
"""The headings of a status column, each with the value that marks an event."""
OTHER_STATUS = dict.fromkeys(("dead", "died", "death", "failed", "failure", "observed"), 1)
"""Headings that are the status only where there is none of the others."""
_TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_IS_EVENT = dict.fromkeys(("event", "dead", "died", "death", "failed", "failure"), True)
_IS_EVENT |= {"censored": False, "alive": False}
# A date, a range or a count with its share in brackets would also parse as arithmetic.
_NO_NUMBER = re.compile(r"[\d.]\s*[-–−+(\[]|/.*/")
_FORMULA = re.compile(r"[^\W\d]|[√^*]")
_PLAIN_TYPES = {int, float, bool, np.float64, np.int64, np.int32, np.bool_}
_EXACT_INTEGERS = 2**53


class Table(NamedTuple):
    columns: dict[str, Column]
    length: int
    source: str = "the data"
    lines: NDArray[np.int64] | range | None = None
    """For a file: each row's number as a spreadsheet shows it."""
    unused: tuple[str, ...] = ()
    """The headings that are not among the wanted names."""
    single: frozenset[str] = frozenset()
    """The names that were given one value for all rows."""
    blank_rows: int = 0

    def error(self, name: str, position: int, problem: str) -> DataError:
        row = position + 1 if self.lines is None else self.lines[position]
        place = name if name in self.single else f"row {row}, column {name}"
        return DataError(f"In {self.source}, {place}: {problem}")


def matched(header: Sequence[str], wanted: Sequence[str], source: str) -> dict[str, int]:
    """The position of each wanted name that heads a column. Case counts only where it must."""
    headings = [spelled_out(heading.strip()) for heading in header]
    found = {}
    for name in wanted:
        positions = [at for at, heading in enumerate(headings) if heading == name]
        if not positions and sum(other.casefold() == name.casefold() for other in wanted) == 1:
            positions = [
                at for at, text in enumerate(headings) if text.casefold() == name.casefold()
            ]
        if len(positions) > 1:
            raise DataError(f"In {source}, {len(positions)} columns are named {name}. Keep one.")
        if positions:
            found[name] = positions[0]
    return found


def words(name: str) -> dict[str, int]:
    """The words that stand for numbers in this column."""
    seen = (STATUS | OTHER_STATUS).get(name)
    outcomes = {} if seen is None else _IS_EVENT
    return _TRUTHS | {word: int(is_event == seen) for word, is_event in outcomes.items()}


def to_column(name: str, values: Any, table: Table) -> Column:
    if isinstance(values, Mapping | Set) or getattr(values, "ndim", 1) != 1:
        raise DataError(f"{name} must be one value, or a list with one value for each row.")
    require_within(len(values), MAX_ROWS, "rows", DataError)
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    if hasattr(values, "dtype") or set(map(type, values)) <= _PLAIN_TYPES:
        array = np.asarray(values)
        if array.dtype.kind == "f" and array.itemsize < 8:
            return Column(name, array.astype(str).astype(float))  # keeps a float32's 0.1 at 0.1
        small = array.dtype.kind in "iub" and _are_exact_floats(array)
        if array.dtype.kind == "f" or small:
            return Column(name, array)
    known: dict[object, sp.Expr] = {}

    def exactly(position: int, value: object) -> sp.Expr:
        key = value if isinstance(value, str) else position
        if key not in known:
            checkpoint()
            known[key] = _entry(value, name, position, table)
        return known[key]

    exact = [exactly(position, value) for position, value in enumerate(values)]
    floats = {value: float(value) for value in known.values()}
    column = Column(name, [floats[value] for value in exact])
    plain = all(value is sp.nan or _is_short_decimal(value) for value in floats)
    return column if plain else Column(name, column.floats, exact)


def _are_exact_floats(integers: NDArray[Any]) -> bool:
    return max(int(integers.max(initial=0)), -int(integers.min(initial=0))) <= _EXACT_INTEGERS


def _entry(value: object, name: str, position: int, table: Table) -> sp.Expr:
    """One entry as an exact number, or as NaN where it is missing."""
    word = str(value).strip().lower() if not _is_exact(value) else "0"
    if word in MISSING:
        return sp.nan
    if word in words(name):
        return sp.Integer(words(name)[word])
    if isinstance(value, str) and _NO_NUMBER.search(word) and not _FORMULA.search(word):
        raise table.error(name, position, f"{shown(value)} is not one number. Correct it.")
    try:
        exact = parse_value(value.item() if isinstance(value, np.ndarray) else value)
    except (ModelError, ValueError):
        problem = f"{shown(value)} is not a finite number. Correct it."
        raise table.error(name, position, problem) from None
    if exact != 0 and not 1e-300 < abs(exact) < 1e300:
        raise table.error(name, position, "the size of this value is past 1e±300. Rescale it.")
    return exact


def _is_exact(value: object) -> bool:
    """Such a number may be too long for `str`."""
    return isinstance(value, Rational) and not isinstance(value, bool)


def _is_short_decimal(value: sp.Expr) -> bool:
    return bool(value.is_Rational and value == sp.Rational(repr(float(value))))
