"""Formulas in LaTeX. Widths are generous estimates in ems, so that no line is overfull."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from jeffsym.report.boxes import Binding, Box, Piece, run, solid
from jeffsym.report.dialect import Dialect, product_cost
from jeffsym.report.escape import MATH, latex_text
from jeffsym.report.names import Name

_OPERATORS = {"log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "det", "min", "max"}
_OPERATORS |= {"arctan", "arcsin", "arccos"}
_SIZES = (("", "", 0.42), (r"\bigl", r"\bigr", 0.5), (r"\biggl", r"\biggr", 0.76),
          (r"\Biggl", r"\Biggr", 0.82))  # fmt: skip
_SCRIPT = 0.8


_TEXT_WIDTHS = {"W": 1.05, "mwM%@": 0.9, " .,:;ijl'!": 0.33, "frst()": 0.4, "cez": 0.45}
_MATH_WIDTHS = {"MW": 1.1, "…∞": 1.2, "mwω": 0.88, "−√": 0.8, ".,′!": 0.3, "0123456789/": 0.5}


def _width(letter: str, widths: dict[str, float], capital: float, small: float) -> float:
    listed = (width for letters, width in widths.items() if letter in letters)
    return next(listed, capital if letter.isupper() else small)


def text_width(text: str) -> float:
    return sum(
        _width(letter, _TEXT_WIDTHS, 0.78, 0.53)
        if letter.isascii()
        else (5 if "U+" in latex_text(letter) else 1)
        for letter in text
    )


def _math_width(text: str) -> float:
    return sum(_width(letter, _MATH_WIDTHS, 0.88, 0.61) for letter in text)


def _math(text: str) -> str:
    """Signs and letters in math mode, each command closed by a space."""
    codes = [MATH.get(letter, letter) for letter in text]
    return "".join(f"{code} " if code[0] == "\\" and code[-1].isalpha() else code for code in codes)


def tidied(code: str) -> str:
    """The code without the spaces that TeX does not need and a reader does not want."""
    return re.sub(r"(\\[a-zA-Z]+) (?=[ _^}()\],/'\\]|$)", r"\1", code)


@dataclass(frozen=True)
class TeX(Dialect):
    limit: float
    """Nothing wider is built as one unbreakable block."""
    inline: bool = False

    typeset = True

    @property
    def small(self) -> "TeX":
        return replace(self, inline=True)

    def sign(self, text: str) -> Box:
        if len(text) > 40:
            return run([self.sign(text[:40]), self.gap("", 20), self.sign(text[40:])])
        return solid(_math(text), _math_width(text))

    def word(self, text: str) -> Box:
        if len(text) > 24:
            return run([self.word(text[:20]), self.gap("", 20), self.word(text[20:])])
        if text in _OPERATORS:
            return solid(f"\\{text} ", text_width(text) + 0.2)
        if text.isascii() and text.isalnum():
            return solid(f"\\mathrm{{{text}}}", text_width(text))
        return solid(f"\\text{{{latex_text(text)}}}", text_width(text))

    def _letters(self, text: str) -> Box:
        if text.isascii() and text.isdigit():
            return self.sign(text)
        if "," in text:
            first, rest = text.split(",", 1)
            return run([self._letters(first), self.sign(","), self._letters(rest)])
        if len(text) == 1 and (text in MATH or (text.isascii() and text.isalpha())):
            return self.sign(text)
        return self.word(text)

    def name(self, name: Name) -> Box:
        if name.tex:
            return solid(f"{{{name.tex}}}", text_width(re.sub(r"\\[a-zA-Z]+", "x", name.tex)))
        box = self._letters(name.base)
        if name.accent:
            box = solid(f"\\{name.accent}{{{box.code}}}", box.width)
        below, above = (self._letters(t) if t else None for t in (name.subscript, name.superscript))
        return self.scripts(box, below, above)

    def gap(self, text: str, cost: float, resumed: str | None = None) -> Box:
        start = text.lstrip() if resumed is None else resumed
        return Box((Piece(text, 0.2 * bool(text.strip()), cost, start),))

    def infix(self, sign: str, cost: float) -> Box:
        code = f"\\text{{ {sign} }}" if sign.isalpha() else r"\sim" if sign == "~" else _math(sign)
        width = text_width(sign) + 0.7 if sign.isalpha() else 1.23 if sign in "+−×·" else 1.35
        return Box((Piece(f" {code} ", width, cost, f"{code} "),))

    def comma(self, wide: bool = False) -> Box:
        gap = (r"\;", 0.5) if self.inline else (r"\quad ", 1.2)
        return run(
            [self.sign(","), Box((Piece(*(gap if wide else (" ", 0.2)), cost=1 - 2 * wide),))]
        )

    def space(self) -> Box:
        return self.gap(r"\,", inf)

    def applied(self, head: Box, argument: Box) -> Box:
        return run([head, argument], Binding.OPEN)

    def times(self, left: Box, right: Box) -> Box:
        before, after = left.code, right.code
        if after[0].isdigit():
            return self.infix("·", 6)
        wordy = after.startswith((r"\mathrm", r"\text")) or before.startswith(
            (r"\mathrm", r"\text", r"\sqrt")
        )
        called = before.endswith(")") and not re.match(r"(\\\w+l)?\(|\\(log|exp)", after)
        return self.gap(r"\," if wordy or called else " ", product_cost(left), r"\times ")

    def group(self, box: Box, left: str = "(", right: str = ")") -> Box:
        opening, closing, width = _SIZES[min(box.height, 3)]
        if left == "|":
            left, right = r"\lvert ", r"\rvert "
        ends = solid(opening + _math(left), width), solid(closing + _math(right), width)
        return run([ends[0], box.nested(), ends[1]])

    def fraction(self, top: Box, bottom: Box) -> Box:
        if self.inline:
            box = super().fraction(top, bottom)
            return Box(tuple(p._replace(width=0.5) if p.code == "/" else p for p in box.pieces),
                       box.binding, box.height)  # fmt: skip
        if bottom.width > self.limit:
            inverse = self.scripts(self.group(bottom), above=self.sign("−1"))
            return inverse if top.code == "1" else self._product(top, inverse)
        if top.width > self.limit:
            return self._product(self.fraction(self.sign("1"), bottom), top)
        height = 2 if max(top.height, bottom.height) < 2 else 3
        code = f"\\frac{{{top.code}}}{{{bottom.code}}}"
        return solid(code, max(top.width, bottom.width) + 0.3, Binding.PRODUCT, height)

    def _product(self, left: Box, right: Box) -> Box:
        left, right = (self.within(box, Binding.PRODUCT) for box in (left, right))
        return run([left, self.times(left, right), right], Binding.PRODUCT)

    def root(self, box: Box) -> Box:
        if box.width > self.limit - 1:
            return self.scripts(self.group(box), above=self.sign("1/2"))
        return solid(f"\\sqrt{{{box.code}}}", box.width + 1.1, Binding.POWER, max(box.height, 1))

    def scripts(self, base: Box, below: Box | None = None, above: Box | None = None) -> Box:
        if above and above.width > self.limit:
            hat = self.gap(r"\mathbin{\hat{\ }}", 9)
            return run([self.scripts(base, below), hat, self.group(above)], Binding.OPEN)
        code = f"_{{{below.code}}}" if below else ""
        if above:
            code += above.code if set(above.code) == {"'"} else f"^{{{above.code}}}"
        width = _SCRIPT * max((box.width for box in (below, above) if box), default=0)
        binding = Binding.POWER if above else base.binding
        return run([base, solid(code, width + 0.05)], binding) if code else base

    def operator(self, sign: str, low: Box | None, high: Box | None) -> Box:
        command = {"∫": r"\int", "Σ": r"\sum", "Π": r"\prod"}[sign]
        height = 1 if self.inline else 2 if sign == "∫" else 3
        return run([self.scripts(solid(command, 1.5, height=height), low, high), self.gap(" ", 9)])

    def binomial(self, top: Box, bottom: Box) -> Box:
        width = max(top.width, bottom.width) + 1.6
        if width > self.limit:
            return super().binomial(top, bottom)
        return solid(f"\\binom{{{top.code}}}{{{bottom.code}}}", width, height=2 - self.inline)

    def matrix(self, rows: Sequence[Sequence[Box]]) -> Box:
        widths = [max(box.width for box in column) + 1 for column in zip(*rows, strict=True)]
        # amsmath's matrices hold ten columns.
        if self.inline or sum(widths) + 1 > self.limit or len(widths) > 10 or len(rows) > 16:
            return super().matrix(rows)
        return self._grid("pmatrix", rows, sum(widths) + 1)

    def cases(self, branches: Sequence[tuple[Box, Box | None]]) -> Box:
        prefix, otherwise = solid(r"\text{if } ", 1.1), solid(r"\text{otherwise}", 4.5)
        rows = [(value, run([prefix, when]) if when else otherwise) for value, when in branches]
        width = sum(max(box.width for box in column) for column in zip(*rows, strict=True)) + 2.5
        if self.inline or width > self.limit:
            return super().cases(branches)
        return self._grid("cases", rows, width).bound(Binding.OPEN)

    def _grid(self, environment: str, rows: Sequence[Sequence[Box]], width: float) -> Box:
        tall = any(box.height > 1 for row in rows for box in row)
        cells = [[r"\displaystyle " * (box.height > 1) + box.code for box in row] for row in rows]
        body = (r" \\[2.5ex] " if tall else r" \\ ").join(" & ".join(row) for row in cells)
        return solid(f"\\begin{{{environment}}} {body} \\end{{{environment}}}", width, height=3)
