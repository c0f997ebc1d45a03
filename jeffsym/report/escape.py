"""Keeping text as text in LaTeX and Markdown."""

import re
import unicodedata

from jeffsym.report.names import GREEK

MATH = {letter: f"\\{name}" for name, letter in GREEK.items()}
MATH |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧο", "ABEZHIKMNOPTYXo", strict=True))
MATH |= {"ε": r"\varepsilon", "ς": r"\varsigma", "µ": r"\mu", "ϕ": r"\phi", "−": "-", "′": "'"}
MATH |= {"ℐ": r"\mathcal{I}", "ℒ": r"\mathcal{L}", "ᵀ": r"\top", "°": r"^\circ", "√": r"\surd"}
MATH |= {
    sign: f"\\{name}"
    for sign, name in zip(
        "∞≤≥≠≈∝∈×·±→↔⇒∂∫∑…∣⌊⌋⌈⌉{}∇",
        [
            "infty",
            "le",
            "ge",
            "ne",
            "approx",
            "propto",
            "in",
            "times",
            "cdot",
            "pm",
            "to",
            "leftrightarrow",
            "Rightarrow",
            "partial",
            "int",
            "sum",
            "ldots",
            "mid",
            "lfloor",
            "rfloor",
            "lceil",
            "rceil",
            "{",
            "}",
            "nabla",
        ],
        strict=True,
    )
}
_TEXT = {letter: f"\\{letter}" for letter in "%&#_{}"}
_TEXT |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_TEXT |= {"$": r"$\$$", "<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "*": "{*}"}
_TEXT |= {'"': "''", "“": "``", "”": "''", "‘": "`", "’": "'", "`": "{`}", "–": "--", "—": "---"}
_TEXT |= {"ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "æ": r"\ae{}", "œ": r"\oe{}", "ł": r"\l{}"}
_TEXT |= {"ᵀ": r"$^\top$", "\u0304": ""}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip


def latex_text(text: str) -> str:
    """ASCII that any pdflatex prints as this text, and can break however long its words are."""
    text = unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))
    text = re.sub(r'(?<![^\s(])"(?=\S)', "“", text)
    chunks = re.sub(r"(\S{12})(?=\S{8})", "\\1\n", text).split("\n")
    code = r"\allowbreak{}".join("".join(map(_latex_letter, chunk)) for chunk in chunks)
    return re.sub(r"\$-\$(\d+)", r"$-\1$", code)


def _latex_letter(letter: str) -> str:
    if letter in _TEXT:
        return _TEXT[letter]
    if letter.isascii():
        return letter if letter.isprintable() else ""
    if letter in MATH:
        return f"${MATH[letter]}$"
    base, *marks = list(unicodedata.normalize("NFKD", letter))
    form = unicodedata.decomposition(letter).partition(" ")[0]
    if form in ("<sub>", "<super>"):
        return f"\\text{form[1:-1]}script{{{_latex_letter(base)}}}"
    if len(marks) == 1 and marks[0] in _ACCENTS:
        accent = _ACCENTS[marks[0]]
        return f"\\{accent}{{{base}}}" if base.isascii() else _latex_letter(base)
    return f"{{[}}U+{ord(letter):04X}]"


def markdown_text(text: str) -> str:
    text = re.sub(r"([\\`*_\[\]<>$|#&~@{}])", r"\\\1", re.sub(r"\s+", " ", text))
    return re.sub(r"^([-+=]|:::)|^(\d+)([.)] )", lambda m: f"{m[2] or ''}\\{m[1] or m[3]}", text)
