"""Cuts text into tokens, and marks a place in it for an error message."""

import re
from typing import NamedTuple

from jeffsym.errors import ModelError
from jeffsym.notation.limits import MAX_CHARACTERS, require_within
from jeffsym.notation.names import NAME, spelled_out

OPENING = {"(": ")", "[": "]", "{": "}"}
CLOSING = frozenset(OPENING.values())

_TOKEN = re.compile(
    r"(?P<space>[\s\u200b\u2060\ufeff]+|#[^\r\n]*)"
    r"|(?P<number>(?:[0-9]+(?:\.(?!\.)[0-9]*)?|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)"
    rf"|(?P<name>{NAME})"
    r"|(?P<superscript>⁻?[⁰¹²³⁴-⁹]+)"
    r"|(?P<sign>\*\*|\.\.\.?|…|∑(?:ᵢ|_i)|[<>=!]=|[-+*/^!()\[\]{},;<>=~|&√∞∑½−–—‐‑×·⋅∗÷≤≥≠∼])"
    r"|(?P<stray>.)",
    re.DOTALL,
)
_PLAIN_SIGNS = dict(zip("−–—‐‑×·⋅∗÷∼", "-----****/~", strict=True)) | {
    "**": "^",
    "…": "...",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "==": "=",
}
_WORDS = {"∞": "oo", "∑": "sum", "∑ᵢ": "sum", "∑_i": "sum"}
_PLAIN_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-")
_COMMENT = re.compile(r"#[^\r\n]*")
_CONTEXT = 40


class Token(NamedTuple):
    """`kind` is "number", "name", "superscript", "end", or the sign itself."""

    kind: str
    text: str
    start: int
    stop: int


def marked(text: str, start: int, stop: int, problem: str) -> ModelError:
    """The error that states a problem and underlines its place."""
    first, last = max(0, start - _CONTEXT), min(stop, start + _CONTEXT)
    lead = "..." * (first > 0) + text[first:start]
    line = lead + text[start : last + _CONTEXT] + "..." * (last + _CONTEXT < len(text))
    printable = "".join(character if character.isprintable() else " " for character in line)
    return ModelError(
        f"{problem}\n    {printable}\n    {' ' * len(lead)}{'^' * max(1, last - start)}"
    )


def _token(kind: str, text: str) -> tuple[str, str]:
    if kind == "name":
        return (text, text) if text in ("and", "or", "not") else (kind, spelled_out(text))
    if kind != "sign":
        return kind, text.translate(_PLAIN_DIGITS)
    if text in _WORDS:
        return "name", _WORDS[text]
    if text == "½":
        return "number", "0.5"
    return _PLAIN_SIGNS.get(text, text), text


def tokenize(text: str) -> list[Token]:
    require_within(len(text), MAX_CHARACTERS, "characters in one text")
    tokens = []
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or "stray"
        if kind == "stray":
            advice = "LaTeX is not read" if match[0] == "\\" else "Remove it"
            raise marked(
                text,
                *match.span(),
                f"The character {match[0]!r} has no meaning here. "
                f"{advice}: write plain mathematics, such as y log(p).",
            )
        if kind != "space":
            tokens.append(Token(*_token(kind, match[0]), *match.span()))
    return [*tokens, Token("end", "", len(text), len(text))]


def split(text: str, *separators: str) -> list[str]:
    """The pieces of `text` between those separators that stand outside all brackets."""
    pieces, depth, start = [], 0, 0
    for token in tokenize(text):
        depth += (token.kind in OPENING) - (token.kind in CLOSING)
        if token.kind == "end" or (depth == 0 and token.kind in separators):
            pieces.append(text[start : token.start].strip())
            start = token.stop
    return pieces


def statements(text: str, sign: str) -> list[str]:
    """The statements in `text`. Each has `sign` on its first line, and may run on."""
    found: list[str] = []
    for piece in split(_COMMENT.sub("", text), ";"):
        lines = [line for line in piece.splitlines() if line.strip()]
        for position, line in enumerate(lines):
            if position == 0 or any(token.kind == sign for token in tokenize(line)):
                found.append(line)
            else:
                found[-1] += f" {line}"
    return [each for line in found for each in _side_by_side(line, sign)]


def _side_by_side(line: str, sign: str) -> list[str]:
    pieces = split(line, ",")
    return pieces if all(has_sign(piece, sign) for piece in pieces) else [line]


def has_sign(text: object, sign: str) -> bool:
    """Whether this is text with that sign in it, in any of its spellings."""
    spellings = [sign, *(other for other, plain in _PLAIN_SIGNS.items() if plain == sign)]
    return isinstance(text, str) and any(s in _COMMENT.sub("", text) for s in spellings)
