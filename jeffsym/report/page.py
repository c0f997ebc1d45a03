"""The walk through a document that every format shares."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import sympy as sp

from jeffsym.report.abbreviate import Abbreviations
from jeffsym.report.boxes import Box, broken
from jeffsym.report.dialect import Dialect
from jeffsym.report.layout import Layout
from jeffsym.report.names import Names
from jeffsym.report.values import normalized, symbols_in
from jeffsym.steps import Equation, Step, Table, equation, step

Line = tuple[str, str]
"""What stands left and right of the point where a display's lines align."""


@dataclass(frozen=True)
class Section:
    title: str
    steps: tuple[Step, ...]


class Page:
    """A subclass supplies the markup of text, headings, displays and tables."""

    indent: float
    """The room that a display's margin and a continued line's indent take."""
    continued: str

    def __init__(self, sections: Sequence[Section], dialect: Dialect, limit: float) -> None:
        self.sections, self.limit = sections, limit
        self.layout = Layout(dialect, Names(symbols_in([section.steps for section in sections])))
        self._abbreviations = Abbreviations(self.layout.names, self.fits)

    def words(self, text: str) -> str:
        raise NotImplementedError

    def formula(self, box: Box) -> str:
        raise NotImplementedError

    def heading(self, title: str) -> str:
        raise NotImplementedError

    def paragraph(self, sentences: list[str]) -> str:
        raise NotImplementedError

    def display(self, equations: list[Equation], closed: bool) -> str:
        """`closed` says that the display ends its sentence."""
        raise NotImplementedError

    def grid(self, rows: list[list[str]]) -> str:
        """A table whose first row is its header."""
        raise NotImplementedError

    def cell_width(self, cell: Any) -> float:
        """The room that a cell takes, with the gap after it."""
        raise NotImplementedError

    def aside(self, blocks: list[str]) -> list[str]:
        """Set finer steps apart."""
        return blocks

    def fits(self, side: Any) -> bool:
        return self.layout(side).width <= self.limit - 2 * self.indent

    def blocks(self, full: bool) -> list[str]:
        blocks = []
        for section in self.sections:
            blocks += [self.heading(section.title)] if section.title else []
            blocks += self._steps(section.steps, full)
        return blocks

    def _steps(self, steps: Iterable[Step], full: bool, depth: int = 0) -> Iterator[str]:
        sentences: list[str] = []
        for each in map(self._inlined, steps):
            sentences += [self.sentence(each)] if each.text else []
            after = [*self._displays(each)]
            after += self._steps(self._abbreviations.designs(replace(each, substeps=())), full)
            if full and each.substeps:
                finer = list(self._steps(each.substeps, full, depth + 1))
                after += finer if depth else self.aside(finer)
            if after:
                yield from [self.paragraph(sentences)] * bool(sentences) + after
                sentences = []
        if sentences:
            yield self.paragraph(sentences)

    def _inlined(self, each: Step) -> Step:
        """A short formula that merely ends the sentence needs no line of its own."""
        match each.displays:
            case [Equation(sides=[sp.Expr() as formula])] if each.text.rstrip(":")[-1:].isalpha():
                if self.layout.small(formula).width < self.limit / 8:
                    text = f"{each.text} {{{len(each.values)}}}."
                    return replace(each, text=text, values=(*each.values, formula), displays=())
        return each

    def sentence(self, each: Step) -> str:
        parts = re.split(r"\{(\d+)\}", each.text)
        return "".join(
            self.phrase(each.values[int(part)])
            if k % 2
            else self.words(part.replace("{{", "{").replace("}}", "}"))
            for k, part in enumerate(parts)
        )

    def phrase(self, value: Any, layout: Layout | None = None) -> str:
        if isinstance(value, Step):
            return self.sentence(value)
        value, layout = normalized(value), layout or self.layout
        if isinstance(value, tuple):
            return ", ".join(self.phrase(item, layout.beside(value)) for item in value)
        return self.words(value) if isinstance(value, str) else self.formula(layout.small(value))

    def _displays(self, each: Step) -> Iterator[str]:
        closed = not each.text.endswith(".") and bool(each.text)
        for is_table, displays in groupby(each.displays, lambda shown: isinstance(shown, Table)):
            shown: list[Any] = list(displays)
            if is_table:
                yield from (block for table in shown for block in self._table(table))
                continue
            joint = "where"
            while shown:
                shortened = [self._abbreviations.shortened(display) for display in shown]
                shown = [definition for _, needed in shortened for definition in needed]
                yield self.display([display for display, _ in shortened], closed and not shown)
                yield from [self.paragraph([self.words(joint)])] * bool(shown)
                joint = "and"

    def aligned(self, equations: list[Equation]) -> list[list[Line]]:
        """Each equation's lines, aligned at the first relation if the left side is short."""
        heads = [self.layout(_subject(display)) for display in equations]
        runs = [self.layout(display).pieces for display in equations]
        block = max(piece.width for pieces in runs for piece in pieces)
        room = min(self.limit / 3, self.limit - block - 2 * self.indent)
        short = [
            len(display.sides) > 1 and head.width < room
            for display, head in zip(equations, heads, strict=True)
        ]
        margin = max((head.width for head, ok in zip(heads, short, strict=True) if ok), default=0)
        result = []
        for display, pieces, head, is_short in zip(equations, runs, heads, short, strict=True):
            left = head.code if is_short and pieces[: len(head.pieces)] == head.pieces else ""
            body = Box(pieces[len(head.pieces) :] if left else pieces)
            first, *rest = broken(body, self.limit - margin - self.indent)
            sign = self.layout.dialect.infix(display.relation, 0).pieces[0].resumed
            lines = [" " + line if left and line.startswith(sign) else self.continued + line
                     for line in rest]  # fmt: skip
            result.append([(left, first), *(("", line) for line in lines)])
        return result

    def _table(self, table: Table) -> Iterator[str]:
        """The table, in parts that repeat its first column if it is too wide, or else as text."""
        columns = list(zip(table.header, *table.rows, strict=True))
        columns = [c for c in columns if any(cell not in ("", None) for cell in c[1:])] or columns
        widths = [max(map(self.cell_width, column)) for column in columns]
        if sum(widths) > self.limit and len(set(map(str, columns[0]))) < len(columns[0]):
            columns.insert(0, ("row", *range(1, len(columns[0]))))
            widths.insert(0, max(map(self.cell_width, columns[0])))
        rows, first = list(zip(*columns, strict=True)), widths.pop(0)
        layouts = [self.layout.beside(row) for row in rows]
        if first + max(widths, default=0) > self.limit:
            for row in table.rows:
                yield from self._steps(_as_sentences(table.header, row), False)
            return
        parts, room = [[0]], self.limit - first
        for column, width in enumerate(widths, 1):
            if width > room:
                parts.append([0])
                room = self.limit - first
            parts[-1].append(column)
            room -= width
        for part in parts:
            yield self.grid([
                [self.phrase(row[column], layout) for column in part]
                for row, layout in zip(rows, layouts, strict=True)
            ])  # fmt: skip


def _subject(display: Equation) -> Any:
    first = display.sides[0]
    return _subject(first) if isinstance(first, Equation) else first


def _as_sentences(header: tuple[Any, ...], row: tuple[Any, ...]) -> Iterator[Step]:
    cells = [pair for pair in zip(header, row, strict=True) if pair[1] not in ("", None)]
    for column, (title, cell) in enumerate(cells, 1):
        if isinstance(cell, sp.Expr) and len(list(sp.preorder_traversal(cell))) > 20:
            yield step("table-cell", "{0}:", title, show=[equation(cell)])
        else:
            end = ";" if column < len(cells) else "."
            yield step("table-cell", "{0}: {1}" + end if title else "{1}:", title, cell)
