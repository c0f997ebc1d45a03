"""Documents as LaTeX that needs only amsmath, and as Markdown with the same formulas."""

import re
import textwrap
from collections.abc import Sequence
from math import inf
from typing import Any

from jeffsym.report.boxes import Box, Piece
from jeffsym.report.escape import latex_text, markdown_text
from jeffsym.report.page import Page, Section
from jeffsym.report.tex import TeX, text_width, tidied
from jeffsym.report.values import normalized
from jeffsym.steps import Equation, Step

_FRAGMENT_EMS = 32.5
"""The plain article class has lines of 34.5 em at 10 pt and 33 em at 12 pt."""
_STANDALONE_EMS = 40.0
_AROUND_BLOCK_EMS = 9.0
"""Room for the indent, sign and brackets around a fraction or root that fills a line."""
_TABLE_ROWS = 30
_SIGN_BETWEEN = re.compile(r"\$ (?:\$([<>]|\\(?:to|le|ge|ne|in|approx))\$|(=)) \$")
_OPENING = r"\begin{sloppypar}\allowdisplaybreaks\setlength{\jot}{1.1ex}"
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6ex}
\begin{document}"""


def as_latex(title: str, sections: Sequence[Section], full: bool, standalone: bool) -> str:
    page = _Latex(sections, _STANDALONE_EMS if standalone else _FRAGMENT_EMS)
    heading = [f"\\section*{{\\raggedright {latex_text(title)}}}"] if title else []
    body = "\n\n".join([*heading, *page.blocks(full)])
    # A blank line before a display would open a paragraph, and leave a gap.
    body = re.sub(r"\n\n(?=\\begin\{align|\\\[|where\n|and\n)", "\n", body)
    body = f"{_OPENING}\n\n{body}\n\n\\end{{sloppypar}}\n"
    return f"{_PREAMBLE}\n{body}\\end{{document}}\n" if standalone else body


def as_markdown(title: str, sections: Sequence[Section], full: bool) -> str:
    heading = [f"# {markdown_text(title)}"] if title else []
    return "\n\n".join([*heading, *_Markdown(sections, _STANDALONE_EMS).blocks(full)]) + "\n"


class _Latex(Page):
    indent = 2.5
    continued = r" \qquad "

    def __init__(self, sections: Sequence[Section], limit: float) -> None:
        super().__init__(sections, TeX(limit - _AROUND_BLOCK_EMS), limit)

    def fits(self, side: Any) -> bool:
        """It fits a line, with no root or fraction so long that it had to be spelled out."""
        unlimited = type(self.layout)(TeX(inf), self.layout.names)
        box = unlimited(side)
        return (
            super().fits(side)
            and max(p.width for p in box.pieces) <= self.limit - _AROUND_BLOCK_EMS
        )

    def words(self, text: str) -> str:
        return latex_text(text)

    def sentence(self, each: Step) -> str:
        """A sign in the wording joins the formulas on its two sides."""
        return _SIGN_BETWEEN.sub(lambda m: f" {m[1] or m[2]} ", super().sentence(each))

    def formula(self, box: Box) -> str:
        long = box.width > self.limit / 3
        codes = (r"\allowbreak " * (long and _is_unbroken_gap(p)) + p.code for p in box.pieces)
        return f"${tidied(''.join(codes))}$"

    def heading(self, title: str) -> str:
        return f"\\subsection*{{\\raggedright {latex_text(title)}}}"

    def paragraph(self, sentences: list[str]) -> str:
        return "\n".join(sentences)

    def aside(self, blocks: list[str]) -> list[str]:
        return [r"\begin{list}{}{\leftmargin=1.5em}\item\small", *blocks, r"\end{list}"]

    def lines(self, equations: list[Equation], closed: bool) -> list[str]:
        lines = []
        for number, each in enumerate(self.aligned(equations), 1):
            lines += [tidied(f"{left} &{right.lstrip()}").strip() for left, right in each]
            lines[-1] += ("," if number < len(equations) else ".") * closed
        return lines

    def display(self, equations: list[Equation], closed: bool) -> str:
        lines = self.lines(equations, closed)
        if len(lines) == 1:
            return f"\\[\n  {lines[0].replace('&', '', 1)}\n\\]"
        body = textwrap.indent(" \\\\\n".join(lines), "  ")
        return f"\\begin{{align*}}\n{body}\n\\end{{align*}}"

    def cell_width(self, cell: Any) -> float:
        if isinstance(cell, Step):
            return text_width(cell.text) + self.cell_width(cell.values)
        cell = normalized(cell)
        if isinstance(cell, tuple):
            return 1.2 + sum(self.cell_width(item) - 0.5 for item in cell)
        width = text_width(cell) if isinstance(cell, str) else self.layout.small(cell).width
        return 1.2 + 0.94 * width

    def grid(self, rows: list[list[str]]) -> str:
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        # As a display, a table stays on the page of the sentence that leads to it.
        opening = r"\[\mbox{\small\renewcommand{\arraystretch}{1.25}%"
        return "\n".join(
            line
            for start in range(0, len(body) or 1, _TABLE_ROWS)
            for line in (
                opening,
                f"\\begin{{tabular}}{{{'l' * len(rows[0])}}}",
                rf"\hline {header} \hline",
                *body[start : start + _TABLE_ROWS],
                r"\hline\end{tabular}}\]",
            )
        )


def _is_unbroken_gap(piece: Piece) -> bool:
    """A place to break a line, at which TeX would not break by itself."""
    return piece.cost < inf and piece.code.strip() in ("", r"\,", r"\;", "/")


def _protected(code: str) -> str:
    """The same formula without the characters that Markdown would take for its own."""
    code = re.sub(r"(?<!\\)\\([,;{}])", lambda m: _SPELLED_OUT[m[1]], code)
    return re.sub(r"([})])_", r"\1 _ ", code).replace("*", r"\ast ").strip()


_SPELLED_OUT = {",": r"\thinspace ", ";": r"\enspace ", "{": r"\lbrace ", "}": r"\rbrace "}


class _Markdown(_Latex):
    def words(self, text: str) -> str:
        return markdown_text(text)

    def formula(self, box: Box) -> str:
        return f"${_protected(tidied(box.code))}$"

    def heading(self, title: str) -> str:
        return f"## {markdown_text(title)}"

    def aside(self, blocks: list[str]) -> list[str]:
        return [textwrap.indent("\n\n".join(blocks), "> ", lambda _: True)]

    def display(self, equations: list[Equation], closed: bool) -> str:
        lines = self.lines(equations, closed)
        body = "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"
        return f"$$\n{_protected(body if len(lines) > 1 else lines[0].replace('&', '', 1))}\n$$"

    def cell_width(self, cell: Any) -> float:
        return 0

    def grid(self, rows: list[list[str]]) -> str:
        rows = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
