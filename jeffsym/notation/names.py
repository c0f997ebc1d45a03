"""Names: how Greek letters are spelled, and what a misspelled name probably meant."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TypeVar

from jeffsym.errors import JeffsymError, ModelError

Value = TypeVar("Value")

_GREEK = "Α-Ωα-ωµϑϕϖϱϵ"
_SCRIPT = "₀-₉ᵢⱼ"
_LETTER = rf"[^\W\d_{_GREEK}⁰¹²³⁴-⁹¼-¾{_SCRIPT}]"
_SUFFIX = rf"_(?:{_LETTER}|[0-9{_GREEK}])*"
# A Greek letter is a whole name, so that 2πσ is a product.
NAME = (
    rf"[{_GREEK}][0-9{_SCRIPT}]*(?:{_SUFFIX})*"
    rf"|{_LETTER}(?:{_LETTER}|[0-9{_SCRIPT}])*(?:{_SUFFIX})*"
)
_WHOLE_NAME = re.compile(NAME)
_RESERVED = ("and", "or", "not", "True", "False")


def _spelled(character: str) -> str:
    if character in "ᵢⱼ":
        return "_" + unicodedata.normalize("NFKC", character)
    character = unicodedata.normalize("NFKC", character)
    words = unicodedata.name(character[0], "").split()
    if words[:1] != ["GREEK"]:
        return character
    letter = words[-1].lower().replace("lamda", "lambda")
    return letter.capitalize() if "CAPITAL" in words else letter


def spelled_out(name: str) -> str:
    """σ as sigma, and β₀ as beta0."""
    return name if name.isascii() else "".join(map(_spelled, name))


def is_name(name: object) -> bool:
    text = getattr(name, "name", name)
    return isinstance(text, str) and text not in _RESERVED and bool(_WHOLE_NAME.fullmatch(text))


def parse_name(name: object) -> str:
    """The name under which a string or a SymPy symbol is declared."""
    if not is_name(name):
        raise ModelError(
            f"{shown(name)} cannot be a name. A name is a letter followed by letters, digits or "
            "underscores, such as p, mu_1 or σ."
        )
    return spelled_out(str(getattr(name, "name", name)))


def shown(value: object) -> str:
    """A user's value, short enough for a message."""
    try:
        text = " ".join(repr(value).splitlines())
    except ValueError:  # Python writes out no integer of many thousand digits
        return "a very large number"
    return text if len(text) <= 60 else f"{text[:57]}..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """' Did you mean ...?' if a known name is near, else nothing."""
    by_folded = {other.casefold(): other for other in reversed(list(known))}
    near = get_close_matches(name[:100].casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[near[0]]}?" if near else ""


def listed(names: Iterable[object]) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:20] + ["..."] * (len(texts) > 20)) or "none"


def look_up(
    name: object, known: Mapping[str, Value], what: str, error: type[JeffsymError] = ModelError
) -> Value:
    """The entry of this name, where `what` says in the plural what the entries are."""
    text = spelled_out(str(getattr(name, "name", name)).strip())
    if text not in known:
        raise error(
            f"{shown(text)} is not among the {what} ({listed(known)}).{suggestion(text, known)}"
        )
    return known[text]
