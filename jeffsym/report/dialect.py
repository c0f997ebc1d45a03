"""What a format supplies to the layout. The defaults set a formula on one line of Unicode."""

import re
import unicodedata
from collections.abc import Sequence
from math import inf

from jeffsym.report.boxes import Binding, Box, Piece, joined, run, solid
from jeffsym.report.names import Name

_RAISED = dict(zip("0123456789−ni′ᵀ*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ⁿⁱ′ᵀ*", strict=True))
_LOWERED = dict(zip("0123456789ijk", "₀₁₂₃₄₅₆₇₈₉ᵢⱼₖ", strict=True))
_ACCENTS = {"bar": "\u0304", "hat": "\u0302", "tilde": "\u0303", "": ""}
_SHORT = re.compile(r"[0-9.]+|[^\W\d_][\u0300-\u0304]?[₀-₉ᵢⱼₖ]*[⁰¹²³⁴-⁹⁻ⁿ]*")
"""A number or one letter, which needs no space to set it apart."""
_ASCII = {"−": "-", "∞": "oo", "≤": "<=", "≥": ">=", "≠": "!=", "∈": "in", "×": "*", "…": "..."}


def columns(text: str) -> int:
    """How many cells of a terminal the text fills."""
    if text.isascii():
        return len(text)
    letters = [letter for letter in text if not unicodedata.combining(letter)]
    return len(letters) + sum(unicodedata.east_asian_width(letter) == "W" for letter in letters)


def product_cost(left: Box) -> float:
    """A coefficient is not to be left alone at the end of a line."""
    return 30 if left.code.replace(".", "").isdigit() else 6


class Dialect:
    typeset = False
    """Fractions, matrices and brackets can take more than one line's height."""
    as_typed = False
    """Keep the names and functions of jeffsym's own input notation."""

    @property
    def small(self) -> "Dialect":
        """The dialect of exponents and running text."""
        return self

    def sign(self, text: str) -> Box:
        """Digits and mathematical signs."""
        return solid(text, columns(text))

    def word(self, text: str) -> Box:
        """Upright letters, such as the name of a function."""
        return solid(text, columns(text))

    def name(self, name: Name) -> Box:
        box = self.word(name.base + _ACCENTS[name.accent])
        below, above = (self.word(t) if t else None for t in (name.subscript, name.superscript))
        return self.scripts(box, below, above)

    def gap(self, text: str, cost: float, resumed: str | None = None) -> Box:
        """A sign between two parts of a formula, before which a line may break."""
        start = text.lstrip() if resumed is None else resumed
        return Box((Piece(text, len(text), cost, start),))

    def infix(self, sign: str, cost: float) -> Box:
        return self.gap(f" {self.sign(sign).code} ", cost)

    def comma(self, wide: bool = False) -> Box:
        return run([self.sign(","), self.gap(" ", 1, "")])

    def times(self, left: Box, right: Box) -> Box:
        before, after = left.code, right.code
        if after[0].isdigit():
            return self.infix("×", 6)
        if self.as_typed:
            snug = after[0] == "(" and (before[-1] == ")" or (len(before) == 1))
        else:
            closed = _SHORT.fullmatch(before) or (before[-1] == ")" and before[0] == "(")
            snug = bool(closed and (after[0] == "(" or _SHORT.fullmatch(after) or after[0] == "√"))
        return self.gap("" if snug else " ", product_cost(left), self.sign("×").code + " ")

    def group(self, box: Box, left: str = "(", right: str = ")") -> Box:
        return run([self.sign(left), box.nested(), self.sign(right)])

    def within(self, box: Box, binding: Binding) -> Box:
        return box if box.binding >= binding else self.group(box)

    def call(self, head: Box, arguments: Sequence[Box], brackets: str = "()") -> Box:
        return run([head, self.group(joined(arguments, self.comma(), Binding.LIST), *brackets)])

    def fraction(self, top: Box, bottom: Box) -> Box:
        slash = self.gap("/", 4)
        parts = self.within(top, Binding.PRODUCT), slash, self.within(bottom, Binding.POWER)
        return run(parts, Binding.OPEN)

    def root(self, box: Box) -> Box:
        bare = len(box.pieces) == 1 and box.binding == Binding.ATOM
        return run([self.sign("√"), box if bare else self.group(box)], Binding.POWER)

    def scripts(self, base: Box, below: Box | None = None, above: Box | None = None) -> Box:
        code = self._script(below, "_", _LOWERED) + self._script(above, "^", _RAISED)
        *first, last = base.pieces
        last = last._replace(code=last.code + code, width=last.width + columns(code))
        return Box((*first, last), Binding.POWER if above else base.binding)

    def _script(self, box: Box | None, mark: str, shifted: dict[str, str]) -> str:
        if box is None:
            return ""
        if not self.as_typed and set(box.code) <= shifted.keys():
            return "".join(shifted[letter] for letter in box.code)
        return mark + self.within(box, Binding.ATOM).code

    def operator(self, sign: str, low: Box | None, high: Box | None) -> Box:
        """A sum or integral sign with its limits, and the space after it."""
        if low is None or high is None:
            return run([self.scripts(self.sign(sign), low), self.space()])
        return run([self.sign(f"{sign}[{low.code}, {high.code}]"), self.space()])

    def space(self) -> Box:
        return self.gap(" ", inf)

    def applied(self, head: Box, argument: Box) -> Box:
        """A function without brackets, as in log Γ(α)."""
        return run([head, self.space(), argument], Binding.OPEN)

    def binomial(self, top: Box, bottom: Box) -> Box:
        return self.call(self.word("choose" if self.as_typed else "C"), [top, bottom])

    def matrix(self, rows: Sequence[Sequence[Box]]) -> Box:
        listed = [self.call(run([]), row, "[]") for row in rows]
        return self.call(run([]), listed, "[]")

    def cases(self, branches: Sequence[tuple[Box, Box | None]]) -> Box:
        parts = [
            run([value, self.infix("if", 2), condition])
            if condition
            else run([value, self.space(), self.word("otherwise")])
            for value, condition in branches
        ]
        separator = run([self.sign(";"), self.gap(" ", 0, "")])
        return self.group(joined(parts, separator, Binding.LIST), "{", "}")


class Typed(Dialect):
    """The notation in which models are typed."""

    as_typed = True

    def sign(self, text: str) -> Box:
        return super().sign(_ASCII.get(text, text))

    def root(self, box: Box) -> Box:
        return self.call(self.word("sqrt"), [box])
