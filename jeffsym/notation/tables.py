"""Rows of numbers, from a mapping, a pandas or Polars frame, or a file."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from jeffsym.calculus.rows import Column
from jeffsym.errors import DataError
from jeffsym.notation.columns import Table, matched, to_column
from jeffsym.notation.limits import MAX_ROWS, require_within
from jeffsym.notation.names import listed, shown


def read_rows(observed: Any, wanted: Iterable[str], lone: str | None = None) -> Table:
    """Those of the wanted columns that are there. A missing entry is NaN.

    A plain list or array is the column `lone`, if that is given.
    """
    wanted = list(wanted)
    if isinstance(observed, str | PathLike):
        from jeffsym.notation.datafiles import read_file

        table = read_file(observed, wanted)
    else:
        table = _from_mapping(_named_columns(observed, lone), wanted)
    require_within(table.length, MAX_ROWS, "rows", DataError)
    if table.columns and not table.length:
        raise DataError(f"There are no rows in {table.source}. Give at least one.")
    return table


def _named_columns(observed: Any, lone: str | None) -> list[tuple[Any, Any]]:
    if hasattr(observed, "collect"):  # a lazy frame
        observed = observed.collect()
    if hasattr(observed, "get_columns"):
        return [(series.name, series) for series in observed.get_columns()]
    if fields := getattr(getattr(observed, "dtype", None), "names", None):
        return [(name, observed[name]) for name in fields]
    # A pandas Series with names in its index is one row; any other series is one column.
    is_series = hasattr(observed, "dtype") and hasattr(observed, "name")
    if hasattr(observed, "items") and not (is_series and observed.index.dtype.kind != "O"):
        return list(observed.items())
    if is_series and (observed.name or lone):
        return [(observed.name or lone, observed)]
    if isinstance(observed, list | tuple) and all(isinstance(row, Mapping) for row in observed):
        names = dict.fromkeys(name for row in observed for name in row)
        return [(name, [row.get(name) for row in observed]) for name in names]
    if lone and isinstance(observed, list | tuple | np.ndarray):
        return [(lone, observed)]
    raise DataError(
        f"{shown(observed)} does not hold named columns. Give a mapping such as "
        '{"y": [3, 0, 7], "n": 20}, a pandas or Polars frame, or the path of a CSV or Excel file.'
    )


def _from_mapping(entries: list[tuple[Any, Any]], wanted: list[str]) -> Table:
    header = [str(key) for key, _ in entries]
    given = {name: entries[at][1] for name, at in matched(header, wanted, "the data").items()}
    unused = tuple(key for key in header if not matched([key], list(given), "the data"))
    single = frozenset(name for name, values in given.items() if _is_single(values))
    strays = (str(key) for key, values in entries if str(key) in unused and _is_single(values))
    blank = Table({}, 0, unused=unused, single=single.union(strays))
    columns = {
        name: to_column(name, [values] if name in single else values, blank)
        for name, values in given.items()
    }
    lengths = {name: len(column.floats) for name, column in columns.items() if name not in single}
    if len(set(lengths.values())) > 1:
        raise DataError(
            f"The columns differ in length ({listed(f'{k}: {v}' for k, v in lengths.items())}). "
            "Give each one value for every row, or a single value for all rows."
        )
    length = max(lengths.values(), default=1)
    for name in single:
        column = columns[name]
        columns[name] = Column(name, np.repeat(column.floats, length), column.exact * length)
    return blank._replace(columns=columns, length=length)


def _is_single(values: object) -> bool:
    sized = hasattr(values, "__len__") and getattr(values, "ndim", 1) != 0
    return isinstance(values, str | bytes) or not sized
