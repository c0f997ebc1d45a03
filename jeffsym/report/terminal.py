"""Documents as Unicode text."""

import textwrap
from collections.abc import Sequence
from typing import Any

import sympy as sp

from jeffsym.report.boxes import Box
from jeffsym.report.dialect import Dialect, columns
from jeffsym.report.page import Page, Section
from jeffsym.steps import Equation

WIDTH = 88
_MARGIN = "    "
_GLUE = "\u00a0"


def as_text(title: str, sections: Sequence[Section], full: bool, width: int = WIDTH) -> str:
    page = _Terminal(sections, Dialect(), width - 6)
    heading = [page.paragraph([title]), "=" * min(columns(title), width)] if title else []
    return "\n".join([*heading, *page.blocks(full)]).strip("\n").replace("\n\n\n", "\n\n")


def _padded(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - columns(text))
    return space + text if right else text + space


class _Terminal(Page):
    indent = 4
    continued = "     "

    def words(self, text: str) -> str:
        return "".join(letter if letter.isprintable() else " " for letter in text)

    def formula(self, box: Box) -> str:
        """A short formula is never split between lines."""
        return box.code.replace(" ", _GLUE) if box.width < self.limit / 2 else box.code

    def heading(self, title: str) -> str:
        return f"\n{self.words(title)}\n{'-' * min(columns(title), int(self.limit))}"

    def paragraph(self, sentences: list[str]) -> str:
        lines = (textwrap.fill(s, int(self.limit) + 2, break_on_hyphens=False) for s in sentences)
        return "\n".join(lines).replace(_GLUE, " ")

    def aside(self, blocks: list[str]) -> list[str]:
        return [textwrap.indent(block, "  │ ", lambda _: True) for block in blocks]

    def fits(self, side: Any) -> bool:
        if isinstance(side, sp.MatrixBase):
            return columns(self._matrix(side)[0]) <= self.limit * 0.8
        return super().fits(side)

    def display(self, equations: list[Equation], closed: bool) -> str:
        if len(equations) > 1 and any(map(self._has_matrix, equations)):
            return "\n".join(self.display([each], closed) for each in equations)
        if self._has_matrix(equations[0]):
            lines = self._with_matrices(equations[0])
        else:
            pairs = [line for each in self.aligned(equations) for line in each]
            margin = max(columns(left) for left, _ in pairs)
            lines = [_padded(left, margin, right=True) + right for left, right in pairs]
        return "\n".join(_MARGIN + line.rstrip() for line in lines)

    def _has_matrix(self, display: Equation) -> bool:
        drawn = [isinstance(side, sp.MatrixBase) and side.rows > 1 for side in display.sides]
        return any(drawn) and all(map(self.fits, display.sides))

    def _matrix(self, matrix: sp.MatrixBase) -> list[str]:
        cells = [[self.layout(entry).code for entry in row] for row in matrix.tolist()]
        brackets = ["⎡⎤", *["⎢⎥"] * (matrix.rows - 2), "⎣⎦"] if matrix.rows > 1 else ["[]"]
        rows = zip(_in_columns(cells, "   "), brackets, strict=True)
        return [f"{ends[0]} {row} {ends[1]}" for row, ends in rows]

    def _with_matrices(self, display: Equation) -> list[str]:
        """Each side after the first on its own lines, with the relation at their middle."""
        blocks = [
            self._matrix(side) if isinstance(side, sp.MatrixBase) else [self.layout(side).code]
            for side in display.sides
        ]
        lines, head = blocks.pop(0), ""
        if blocks and len(lines) == 1 and columns(lines[0]) < self.limit * 0.2:
            lines, head = [], lines[0]
        for block in blocks:
            lead = f"{head} {display.relation} "
            middle = (len(block) - 1) // 2
            lines += [
                (lead if k == middle else " " * columns(lead)) + row for k, row in enumerate(block)
            ]
            head = " " * columns(head)
        return lines

    def cell_width(self, cell: Any) -> float:
        return columns(self.phrase(cell)) + 2

    def grid(self, rows: list[list[str]]) -> str:
        rule = ["─" * max(map(columns, column)) for column in zip(*rows, strict=True)]
        lines = _in_columns([rows[0], rule, *rows[1:]], "  ")
        return "\n".join(_MARGIN + line.rstrip().replace(_GLUE, " ") for line in lines) + "\n"


def _in_columns(rows: list[list[str]], gap: str) -> list[str]:
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    return [gap.join(map(_padded, row, widths)) for row in rows]
