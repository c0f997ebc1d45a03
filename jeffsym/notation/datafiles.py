"""CSV and Excel files as people save them. Polars reads them; this finds the table in them."""

import csv
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from jeffsym.calculus.rows import Column
from jeffsym.errors import DataError
from jeffsym.notation.columns import MISSING, Table, matched, to_column, words
from jeffsym.notation.limits import MAX_ROWS, require_within
from jeffsym.notation.names import listed, shown

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = ";\t,|"
_HEAD_BYTES, _HEAD_ROWS = 1 << 16, 50
_SUMMARY = r"(?i)^(grand )?(totals?|sum|mean|average|summe|gesamt|all$|overall)\b"
_FRACTION = r"^[-+]?\d+/\d+$"


def read_file(location: str | PathLike[str], wanted: Sequence[str]) -> Table:
    path = Path(location)
    try:
        if path.suffix.lower() in _WORKBOOKS:
            return _read_workbook(path, wanted)
        return _read_text(path, wanted)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None
    except (pl.exceptions.PolarsError, csv.Error, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise DataError(f"Cannot read {path} as a table: {cause}. Correct the file.") from None


def _header(
    candidates: Iterable[Sequence[str]], wanted: Sequence[str], source: str
) -> tuple[int, dict[str, int]]:
    """Which candidate row first names the most wanted columns, and where they are in it."""
    names = {name.casefold() for name in wanted}
    rows = list(candidates)
    counts = [sum(bool(matched([cell], list(names), source)) for cell in set(row)) for row in rows]
    if not any(counts):
        first = next((row for row in rows if any(row)), [])
        raise DataError(
            f"None of the first {_HEAD_ROWS} rows of {source} names a column of this model "
            f"({listed(wanted)}). It starts with {shown(' '.join(first))}. Head each column with "
            "its name, and save the file as CSV in UTF-8 or as a workbook."
        )
    best = counts.index(max(counts))
    return best, matched(rows[best], wanted, source)


def _read_text(path: Path, wanted: Sequence[str]) -> Table:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        head = file.read(_HEAD_BYTES).replace("\0", "\ufffd")
    ending = "\r" if "\r" in head and "\n" not in head else "\n"
    lines = [line.rstrip("\r") for line in head.split(ending)[:_HEAD_ROWS]]
    separators = [max(_SEPARATORS, key=lambda s: len(_cells(line, s))) for line in lines]
    rows = [_cells(line, separator) for line, separator in zip(lines, separators, strict=True)]
    at, positions = _header(rows, wanted, str(path))
    header = rows[at]

    def read(kind: type[pl.DataType], ragged: bool = False) -> pl.DataFrame:
        return pl.read_csv(
            path,
            skip_lines=at,
            separator=separators[at],
            eol_char=ending,
            new_columns=[str(k) for k in range(len(header))],
            schema_overrides=[
                kind if k in positions.values() else pl.String for k in range(len(header))
            ],
            encoding="utf8-lossy",
            truncate_ragged_lines=ragged,
            n_rows=MAX_ROWS + 1 if path.stat().st_size > 2 * MAX_ROWS else None,
            glob=False,
        )

    # Numbers are read as such where that is safe, the fastest kind first. Beside any separator
    # but a comma, 1.234 may be a thousand and more, unless the first rows show otherwise.
    starts = [row[k] for row in rows[at + 1 : -1] for k in positions.values() if k < len(row)]
    kinds: list[type[pl.DataType]] = [pl.Int32] * all(map(str.isdigit, starts))
    has_points = separators[at] == "," or len(header) == 1
    mark = None if has_points else _proved_mark([pl.Series(starts, dtype=pl.String)])
    kinds += [pl.Float64] * (has_points or mark == ".")
    frame = None
    for kind in kinds:
        with suppress(pl.exceptions.ComputeError):
            frame = read(kind)
            break
    if frame is None or (len(header) == 1 and frame.to_series().has_nulls()):
        try:
            frame = read(pl.String)
        except pl.exceptions.ComputeError:
            _refuse_long_rows(path, at, separators[at], len(header))
            frame = read(pl.String, ragged=True)
    if len(header) == 1 and frame.dtypes == [pl.String]:
        frame = frame.select(pl.all().replace("", "NA"))  # a quoted "" is a gap, not a blank line
    if mark == ",":
        frame = frame.with_columns(_with_commas(frame.to_series(k)) for k in positions.values())
    require_within(frame.height, MAX_ROWS, "or more rows", DataError)
    return _table(frame, header, positions, at + 2, str(path), mark)


def _with_commas(texts: pl.Series) -> pl.Series:
    """As floats, if each entry is a plain number with a decimal comma. That is the quick way."""
    if texts.dtype != pl.String or texts.str.contains(".", literal=True).any():
        return texts
    numbers = texts.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == texts.null_count() else texts


def _refuse_long_rows(path: Path, skipped: int, separator: str, width: int) -> None:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.reader(islice(file, skipped, None), delimiter=separator)
        for line, row in enumerate(rows, skipped + 1):
            if any(cell.strip() for cell in row[width:]):
                raise DataError(
                    f"In {path}, row {line} has {len(row)} entries under {width} headings. Look "
                    f"for a stray {separator!r}, such as a decimal comma without quotes."
                )


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _read_workbook(path: Path, wanted: Sequence[str]) -> Table:
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        raise ValueError(str(error)) from None
    heads = [
        (name, at, [cell or "" for cell in row])
        for name, sheet in sheets.items()
        for at, row in enumerate(sheet.head(_HEAD_ROWS).rows())
    ]
    best, positions = _header((row for *_, row in heads), wanted, str(path))
    name, at, header = heads[best]
    rivals = {
        other for other, _, row in heads if matched(row, wanted, other).keys() == positions.keys()
    }
    if len(rivals) > 1:
        raise DataError(
            f"Several sheets of {path} hold these columns ({listed(sorted(rivals))}). Keep one, "
            "or pass the frame from polars.read_excel(path, sheet_name=...)."
        )
    return _table(sheets[name][at + 1 :], header, positions, at + 2, f"{path}, sheet {name}", ".")


def _table(
    frame: pl.DataFrame,
    header: Sequence[str],
    positions: dict[str, int],
    first_line: int,
    source: str,
    mark: str | None,
) -> Table:
    """`mark` is the decimal mark, if that is known already."""
    lines: range | np.ndarray = range(first_line, first_line + frame.height)
    if any(
        frame.to_series(at).has_nulls() or frame.dtypes[at] == pl.String
        for at in positions.values()
    ):
        frame = frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
        filled = frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        frame, lines = frame.filter(filled), np.array(lines)[filled.to_numpy()]
    blank_rows = int(lines[-1]) + 1 - first_line - frame.height if frame.height else 0
    unused = tuple(text for at, text in enumerate(header) if text and at not in positions.values())
    table = Table({}, frame.height, source, lines, unused, blank_rows=blank_rows)
    _refuse_summary_row(frame, header, table)
    series = {name: frame.to_series(at).alias(name) for name, at in positions.items()}
    texts = [column for column in series.values() if column.dtype == pl.String]
    mark = mark or _decimal_mark(texts, frame, table)
    return table._replace(columns={name: _numbers(s, mark, table) for name, s in series.items()})


def _refuse_summary_row(frame: pl.DataFrame, header: Sequence[str], table: Table) -> None:
    for heading, labels in zip(header, frame, strict=False):
        last = labels.tail(1)
        is_label = labels.dtype == pl.String and last.str.contains(_SUMMARY).any()
        if is_label and (labels == last[0]).sum() == 1:
            problem = f"{shown(last[0])} looks like a summary of the rows. Remove or relabel it."
            raise table.error(heading, frame.height - 1, problem)


def _grouped(mark: str) -> str:
    """The pattern of a whole number whose thousands are set off by `mark`."""
    return rf"[-+]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+"


def _proved_mark(columns: list[pl.Series]) -> str | None:
    """The mark that these numbers prove to be decimal. 1,234 and 1.234 prove nothing."""
    for mark, other in (".,", ",."):
        fraction = rf"^(?:{_grouped(other)}|[-+−]?\d*)[{mark}]\d+(?:[eE][-+]?\d+)?$"
        doubtful = rf"^{_grouped(mark)}$"
        if any((s.str.contains(fraction) & ~s.str.contains(doubtful)).any() for s in columns):
            return mark
    return None


def _decimal_mark(texts: list[pl.Series], frame: pl.DataFrame, table: Table) -> str:
    others = [series for series in frame if series.dtype == pl.String and texts]
    if mark := _proved_mark(texts) or _proved_mark(others):
        return mark
    for series in texts:
        for position in series.str.contains(rf"^{_grouped(',')}$").arg_true().head(1):
            problem = (
                f"{shown(series[position])} is ambiguous: its comma may mark decimals or "
                "thousands. Write decimals with a point, and thousands with no mark."
            )
            raise table.error(series.name, position, problem)
    return "."


def _numbers(series: pl.Series, mark: str, table: Table) -> Column:
    name = series.name
    if series.dtype != pl.String:
        return Column(name, series.to_numpy())
    thousands = " \u00a0\u202f'’" + ("," if mark == "." else ".")
    cell = pl.first().str.replace_all("−", "-", literal=True).str.to_lowercase()
    grouped = cell.str.contains(rf"^{_grouped(thousands)}(?:[{mark}]\d*)?$")
    cell = pl.when(grouped).then(cell.str.replace_all(f"[{thousands}]", "")).otherwise(cell)
    cell = cell.replace({**dict.fromkeys(MISSING), **{k: str(v) for k, v in words(name).items()}})
    texts = series.to_frame().select(cell.str.replace(mark, ".", literal=True)).to_series()
    numbers = texts.cast(pl.Float64, strict=False)
    unread = numbers.is_null() & texts.is_not_null()
    for position in (unread & ~texts.str.contains(_FRACTION)).arg_true().head(1):
        problem = f"{shown(series[position])} is not a number like the others. Correct it."
        raise table.error(name, position, problem)
    if unread.any():
        return to_column(name, texts.to_list(), table)
    return Column(name, numbers.to_numpy())
