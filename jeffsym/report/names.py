"""How a name is written: p0 as p₀, sigma as σ, xbar as x̄, and what is done about clashes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import chain, count
from typing import NamedTuple

import sympy as sp

from jeffsym.calculus.rows import ROW

GREEK = dict(
    zip(
        [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "epsilon",
            "zeta",
            "eta",
            "theta",
            "iota",
            "kappa",
            "lambda",
            "mu",
            "nu",
            "xi",
            "pi",
            "rho",
            "sigma",
            "tau",
            "upsilon",
            "phi",
            "chi",
            "psi",
            "omega",
            "Gamma",
            "Delta",
            "Theta",
            "Lambda",
            "Xi",
            "Pi",
            "Sigma",
            "Phi",
            "Psi",
            "Omega",
            "ell",
        ],
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩℓ",
        strict=True,
    )
)
_LETTERS = GREEK | {"lam": "λ", "lamda": "λ", "eps": "ε"}
_LONGEST_SUBSCRIPTED = 16
_ACCENTED = re.compile(r"(.+?)_?(bar|hat|tilde)")
_INDEXED = re.compile(r"([^\d_]+)(?:_?(\d+)|_(\w+))")

_overrides: ContextVar[Mapping[str, str] | None] = ContextVar("overrides", default=None)


class Name(NamedTuple):
    base: str
    subscript: str = ""
    superscript: str = ""
    accent: str = ""
    tex: str = ""
    """The user's own LaTeX for the whole name."""


@contextmanager
def names(overrides: Mapping[str, str]) -> Iterator[None]:
    """Inside this block, show each name as another: {"v": "sigma^2", "d50": "$D_{1/2}$"}."""
    token = _overrides.set({**(_overrides.get() or {}), **overrides})
    try:
        yield
    finally:
        _overrides.reset(token)


@lru_cache(maxsize=4096)
def spelled(text: str) -> Name:
    if len(text) > _LONGEST_SUBSCRIPTED:
        return Name(text)
    stem, _, superscript = re.sub(r"(?<=.)(_sq|²)$", "^2", text).partition("^")
    base, subscript = stem, ""
    match = None if _ACCENTED.fullmatch(stem) else _INDEXED.fullmatch(stem)
    if match and (match[2] or _is_letter(match[1]) or _ACCENTED.fullmatch(match[1])):
        parts = (match[2] or match[3]).split("_")
        base, subscript = match[1], ",".join(_LETTERS.get(part, part) for part in parts)
    if (match := _ACCENTED.fullmatch(base)) and _is_letter(match[1]):
        return Name(_LETTERS.get(match[1], match[1]), subscript, superscript, match[2])
    return Name(_LETTERS.get(base, base), subscript, superscript)


def _is_letter(text: str) -> bool:
    return len(text) == 1 or text in _LETTERS


class Names:
    """The spellings for one document, in which no two things look alike."""

    def __init__(self, symbols: Iterable[sp.Symbol] = ()) -> None:
        self._overrides = _overrides.get() or {}
        symbols = set(symbols)
        ours = {s for s in symbols if s == ROW or isinstance(s, sp.Dummy)}
        declared = {symbol.name for symbol in symbols - ours}
        self._uses = Counter(map(self._chosen, declared))
        self._taken = set(self._uses) | {spelled(symbol.name) for symbol in ours}
        clashing = sorted({symbol.name for symbol in ours} & declared)
        renamed = {name: self.fresh("jkm" if name == ROW.name else "uvwtsz") for name in clashing}
        self._renamed = {s: renamed[s.name] for s in ours if s.name in renamed}

    def _chosen(self, text: str) -> Name:
        override = self._overrides.get(text, text)
        if len(override) > 2 and override[0] == override[-1] == "$":
            return spelled(text)._replace(tex=override[1:-1])
        return spelled(override)

    def of(self, text: str) -> Name:
        name = self._chosen(text)
        return Name(text) if self._uses[name] > 1 else name

    def text(self, symbol: sp.Symbol) -> str:
        return self._renamed.get(symbol, str(symbol.name))

    def is_free(self, glyph: str) -> bool:
        """No declared name looks like this glyph."""
        return Name(glyph) not in self._uses

    def fresh(self, letters: str) -> str:
        """A name that the document does not use yet."""
        numbered = (f"{letters[0]}{number}" for number in count(1))
        text = next(t for t in chain(letters, numbered) if spelled(t) not in self._taken)
        self._taken.add(spelled(text))
        return text
