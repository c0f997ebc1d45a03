"""Sampling statements as text: which names follow which family, with which arguments."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from jeffsym.calculus.region import POSITIVE, REAL, Domain
from jeffsym.errors import ModelError
from jeffsym.families import FAMILIES
from jeffsym.families.family import Family, Form, Matrix, Vector
from jeffsym.notation.limits import MAX_CASES, MAX_MATRIX_ROWS, MAX_NAMES, require_within
from jeffsym.notation.names import is_name, listed, parse_name, shown, spelled_out, suggestion
from jeffsym.notation.tokens import split, statements

Texts: TypeAlias = str | tuple["Texts", ...]

_CALL = re.compile(r"([^\s()]+)\s*\((.*)\)", re.DOTALL)
_SYNONYMS = {
    "mu": ("mean", "location", "meanlog"),
    "loc": ("mean", "location"),
    "sigma": ("sd", "scale", "sdlog"),
    "scale": ("sd",),
    "var": ("variance",),
    "cov": ("covariance",),
    "nu": ("df",),
    "prob": ("p",),
    "size": ("n",),
    "trials": ("n",),
    "r": ("size",),
    "lam": ("rate",),
    "lambda": ("rate",),
    "alpha": ("a", "concentration", "shape"),
    "tau": ("precision",),
    "n": ("size",),
    "beta": ("b",),
    "kappa": ("concentration",),
    "rho": ("correlation",),
    "xi": ("shape",),
    "lower": ("low",),
    "upper": ("high",),
    "min": ("low",),
    "max": ("high",),
}
_LIKE_A_VARIANCE = re.compile(r".*(\^\s*2|\*\*\s*2|²)|(sigma|σ|tau|τ|s)_?(2|sq)|v|var")
_LIKE_A_PRECISION = re.compile(r"prec|1\s*/\s*(\w+|.*(\^\s*2|\*\*\s*2|²)\)?)")
_FIRST_OF_SEVERAL = re.compile(r"\b(sigma|σ|tau|τ|s)_?1\b")
_IID = re.compile(r"^i\.?i\.?d\.?\s+")


class Statement(NamedTuple):
    text: str
    names: tuple[str, ...]
    family: Family
    form: Form
    arguments: tuple[Texts, ...]
    """In the order of the form."""

    def leaves(self) -> Iterator[tuple[str, Domain]]:
        """Each scalar argument, with its range."""
        for kind, texts in zip(self.form.arguments.values(), self.arguments, strict=True):
            yield from _leaves(kind, texts)


def _leaves(kind: Domain | Vector | Matrix, texts: Texts) -> Iterator[tuple[str, Domain]]:
    if isinstance(kind, Domain):
        yield str(texts), kind
    elif isinstance(kind, Vector):
        yield from ((str(text), kind.entries) for text in texts)
    else:
        for j, row in enumerate(texts):
            yield from ((str(text), POSITIVE if j == k else REAL) for k, text in enumerate(row))


def parse_statements(text: str) -> list[Statement]:
    found, lines = [], statements(text, "~")
    require_within(len(lines), MAX_NAMES, "statements")
    numbered = bool(_FIRST_OF_SEVERAL.search(text))
    for line in lines:
        try:
            found.append(_statement(line.strip(), numbered))
        except ModelError as error:
            raise ModelError(f"In {shown(line.strip())}: {error}") from None
    return found


def _statement(text: str, numbered: bool) -> Statement:
    """`numbered` says that the model has an s1, so its s2 is no square."""
    sides = split(text, "~")
    call = _CALL.fullmatch(_IID.sub("", sides[-1]))
    if text.count("(") > text.count(")"):
        raise ModelError("A bracket is never closed. Add ')'.")
    if len(sides) != 2 or not call or not sides[0]:
        raise ModelError("A sampling statement reads name ~ Family(arguments), one to a line.")
    family = _family(call[1])
    pieces = split(call[2], ",") if call[2].strip() else []
    if [type(kind) for kind in family.arguments.values()] == [Vector] and len(pieces) > 1:
        pieces = [f"[{call[2]}]"]
    form, arguments = _bound(family, pieces, numbered)
    drawn = split(sides[0], "|")[0]  # what follows a bar is among the arguments too
    left = _nested(drawn, 1) if "," in drawn and drawn[0] in "([" else split(drawn, ",")
    names = tuple(map(parse_name, left))
    if len(names) > 1 and not family.joint:
        raise ModelError(f"{family.name} gives one value. Write one statement for each name.")
    return Statement(text, names, family, form, arguments)


def _family(name: str) -> Family:
    def folded(text: str) -> str:
        return text.replace("_", "").replace("-", "").casefold()

    known = {n: family for family in FAMILIES.values() for n in (family.name, *family.aliases)}
    for spelling, family in known.items():
        if folded(spelling) == folded(spelled_out(name)):
            return family
    near = suggestion(name, known) or f" The families are {', '.join(sorted(FAMILIES))}."
    raise ModelError(f"There is no family {shown(name)}.{near}")


def usage(family: Family) -> list[str]:
    return [f"{family.name}({listed(form.arguments)})" for form in family.all_forms]


def _bound(family: Family, pieces: list[str], numbered: bool) -> tuple[Form, tuple[Texts, ...]]:
    """The first form that these arguments fit, and the arguments in its order."""
    sides = [split(piece, "=") for piece in pieces]
    named = [(spelled_out(s[0]), s[1]) for s in sides if len(s) == 2 and is_name(s[0])]
    positional = pieces[: len(pieces) - len(named)]
    ordered = not any(len(s) == 2 and is_name(s[0]) for s in sides[: len(positional)])
    for form in family.all_forms if ordered else ():
        given = dict(zip(form.arguments, positional, strict=False))
        for keyword, text in named:
            meanings = (keyword, *_SYNONYMS.get(keyword, ()))
            given[next((name for name in meanings if name in form.arguments), keyword)] = text
        if given.keys() == form.arguments.keys() and len(given) == len(pieces):
            _refuse_doubtful(family, dict(zip(form.arguments, positional, strict=False)), numbered)
            return form, tuple(
                _shaped(name, kind, given[name]) for name, kind in form.arguments.items()
            )
    raise ModelError(f"These arguments fit none of: {'; '.join(usage(family))}.")


def _refuse_doubtful(family: Family, positional: dict[str, str], numbered: bool) -> None:
    """Books differ on Normal(mu, sigma^2) and Gamma(a, scale): make the user say which."""
    others = {name for form in family.forms for name in form.arguments} - set(family.arguments)
    for name, text in positional.items():
        seeming = text if text in others and family.name != "Poisson" else name
        if name in ("sd", "sdlog") and any(map(str.isalpha, text)):
            if _LIKE_A_PRECISION.fullmatch(text):
                seeming = "precision"
            elif _LIKE_A_VARIANCE.fullmatch(text) and not (numbered and is_name(text)):
                seeming = "variance" if name == "sd" else "varlog"
        if seeming != name:
            raise ModelError(
                f"Without a keyword, this argument of {family.name} is its {name}, but {text} "
                f"looks like its {seeming}. Write {seeming}={text} or {name}={text}."
            )


def _shaped(name: str, kind: Domain | Vector | Matrix, text: str) -> Texts:
    depth = 0 if isinstance(kind, Domain) else 1 if isinstance(kind, Vector) else 2
    try:
        texts = _nested(text, depth)
    except ModelError:
        example = "[a, b]" if depth == 1 else "[[a, c], [c, b]]"
        raise ModelError(f"Write {name} out as a list, such as {example}.") from None
    if depth:
        require_within(
            len(texts), MAX_CASES if depth == 1 else MAX_MATRIX_ROWS, f"entries of {name}"
        )
    return texts


def _nested(text: str, depth: int) -> Texts:
    if not depth:
        return text
    if text[:1] + text[-1:] not in ("[]", "()"):
        raise ModelError(f"{shown(text)} is no list. Put it in brackets.")
    return tuple(_nested(item, depth - 1) for item in split(text[1:-1], ","))
