"""Domains and regions, from the way that people write them."""

from collections.abc import Mapping, Sequence, Set
from itertools import pairwise
from random import Random

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region, declare
from jeffsym.errors import ModelError
from jeffsym.families.family import COUNT, INTEGER
from jeffsym.notation.expressions import Symbols, parse_expression
from jeffsym.notation.growth import Gauge
from jeffsym.notation.limits import MAX_LISTED, MAX_NAMES, require_within
from jeffsym.notation.names import parse_name, shown, spelled_out, suggestion
from jeffsym.notation.tokens import split, tokenize

_WORDS = {
    "real": REAL,
    "positive": POSITIVE,
    "nonnegative": Domain(sp.S.Zero, sp.oo, closed=(True, False)),
    "negative": Domain(-sp.oo, sp.S.Zero),
    "unit": UNIT,
    "probability": UNIT,
    "integer": INTEGER,
    "count": COUNT,
    "binary": Domain.integers(sp.S.Zero, sp.S.One),
    "ℝ": REAL,
    "ℤ": INTEGER,
}
_SETS = {sp.S.Integers: "integer", sp.S.Naturals0: "count", sp.S.Naturals: "1..oo"}
_MIRRORED = str.maketrans("<>", "><")
_SIGNS = ("<", "<=", ">", ">=")
_FORMS = 'Write "(a, b)", "[a, b]", "a..b" for integers, "{0, 1}", "real" or "positive".'
_EMPTINESS_TRIALS = 30


def parse_domain(value: object, symbols: Symbols, name: str = "") -> Domain:
    """`name` is that of the declared symbol, for a domain written as 0 < name < 1."""
    if isinstance(value, str):
        return _from_text(value.strip(), symbols, name)
    if isinstance(value, Domain):
        return value
    if isinstance(value, sp.Interval):
        return _interval(
            (value.start, value.end), (not value.left_open, not value.right_open), symbols
        )
    if isinstance(value, tuple) and len(value) == 2:
        return _interval(value, (False, False), symbols)
    if isinstance(value, range | sp.Range) and value.step == 1:
        return _integers((value.start, value.stop - 1), symbols)
    if isinstance(value, Set | sp.FiniteSet) and len(value):
        return _listing(list(value), symbols)
    if isinstance(value, sp.Set) and value in _SETS:
        return _from_text(_SETS[value], symbols, name)
    if isinstance(value, list):
        raise ModelError(
            f"A list could be an interval or its values, so put it in quotes. {_FORMS}"
        )
    raise ModelError(f"This is no domain. {_FORMS}")


def _from_text(text: str, symbols: Symbols, name: str) -> Domain:
    if (word := text.lower().removesuffix("s")) in _WORDS:
        return _WORDS[word]
    if len(ends := split(text, "..")) == 2:
        return _integers(ends, symbols)
    if signs := [token.kind for token in tokenize(text) if token.kind in _SIGNS]:
        return _inequalities(split(text, *_SIGNS), signs, symbols, name)
    items = split(text[1:-1], ",")
    if text[:1] + text[-1:] == "{}":
        return _run(items, symbols) if {"...", "…"} & set(items) else _listing(items, symbols)
    if len(items) == 2 and text[0] in "([" and text[-1] in ")]":
        return _interval(items, (text[0] == "[", text[-1] == "]"), symbols)
    raise ModelError(f"This is no domain.{suggestion(text, _WORDS)} {_FORMS}")


def _inequalities(sides: list[str], signs: list[str], symbols: Symbols, name: str) -> Domain:
    """From "0 < p <= 1", "p > 0" or "> 0"."""
    if signs[0][0] == ">":
        sides, signs = sides[::-1], [sign.translate(_MIRRORED) for sign in signs[::-1]]
    if spelled_out(sides[0]) in (name, ""):
        sides, signs = ["-oo", *sides], ["<", *signs]
    elif len(sides) == 2:
        sides, signs = [*sides, "oo"], [*signs, "<"]
    rising = all(sign[0] == "<" for sign in signs)
    if not (rising and len(sides) == len(signs) + 1 == 3 and spelled_out(sides[1]) in (name, "")):
        raise ModelError(f'This does not put {name} between two ends, as "0 < {name} < 1" does.')
    return _interval(sides[::2], (signs[0] == "<=", signs[1] == "<="), symbols)


def _run(items: list[str], symbols: Symbols) -> Domain:
    """From "{0, 1, ..., n}" or "{1, 2, ...}"."""
    dots = next(at for at, item in enumerate(items) if item in ("...", "…"))
    first, last = [parse_expression(item, symbols) for item in items[:dots]], items[dots + 1 :]
    if not first or len(last) > 1 or any(b - a != 1 for a, b in pairwise(first)):
        raise ModelError('Dots stand for consecutive integers, as in "{0, 1, ..., n}".')
    return _integers((first[0], last[0] if last else sp.oo), symbols)


def _require_order(low: sp.Expr, high: sp.Expr, strict: bool) -> None:
    Gauge().require_low_degree(low, high)
    for end in (low, high):
        if end.is_extended_real is False or (end.has(sp.oo, -sp.oo) and not end.is_Atom):
            raise ModelError("An end is not a real number or an infinity. Correct it.")
    width = -sp.oo if low == sp.oo or high == -sp.oo else high - low
    if width.is_extended_negative or (strict and width.is_zero):
        raise ModelError("It is empty: the lower end must come first, and be below the upper end.")


def _interval(ends: Sequence[object], closed: tuple[bool, bool], symbols: Symbols) -> Domain:
    low, high = (parse_expression(end, symbols) for end in ends)
    _require_order(low, high, strict=True)
    return Domain(low, high, closed=(closed[0] and low != -sp.oo, closed[1] and high != sp.oo))


def _integers(ends: Sequence[object], symbols: Symbols) -> Domain:
    low, high = (parse_expression(end, symbols) for end in ends)
    _require_order(low, high, strict=False)
    if any(end.is_finite and end.is_number and not end.is_Integer for end in (low, high)):
        raise ModelError('"a..b" lists integers, so its ends are whole. For reals, write "(a, b)".')
    return Domain.integers(low, high)


def _listing(items: Sequence[object], symbols: Symbols) -> Domain:
    require_within(len(items), MAX_LISTED, "listed values")
    values = [parse_expression(item, symbols) for item in items]
    if not all(value.is_number and value.is_real for value in values):
        raise ModelError('Only numbers can be listed in braces. For a range, write "a..b".')
    try:
        return Domain.listing(values)
    except TypeError:  # how SymPy says that it cannot order two numbers
        raise ModelError("Two of these values cannot be told apart. Keep one.") from None


def parse_region(mapping: object, earlier: Region | None = None) -> Region:
    """The new names of `mapping`, whose domains may use `earlier` names and each other's."""
    earlier = earlier or Region()
    if mapping is None:
        return Region()
    if not isinstance(mapping, Mapping):
        raise ModelError(
            f'{shown(mapping)} must map each name to its domain, as in {{"p": "(0, 1)"}}.'
        )
    require_within(len(mapping) + len(earlier), MAX_NAMES, "declared names")
    symbols, domains = earlier.by_name, dict(earlier)
    for key, text in mapping.items():
        name = parse_name(key)
        if name in symbols:
            raise ModelError(f"{name} is declared twice. Declare each name once.")
        try:
            domain = parse_domain(text, symbols, name)
            _require_inhabited(domain, domains)
        except ModelError as error:
            raise ModelError(f"In the domain of {name}, {shown(text)}: {error}") from None
        symbols[name] = declare(name, domain)
        domains[symbols[name]] = domain
    return Region(domains).without(earlier)


def _require_inhabited(domain: Domain, earlier: Mapping[sp.Symbol, Domain]) -> None:
    """Refuse ends that are the wrong way round wherever the earlier names are."""
    if not (domain.bounded and domain.free_symbols) or (domain.high - domain.low).is_positive:
        return
    region, random = Region(earlier).needed_for(domain.free_symbols), Random(0)
    for trial in range(_EMPTINESS_TRIALS):
        width = balls.evaluate(domain.high - domain.low, region.sample(random, wide=trial > 0), 3)
        if width > 0 or (domain.integer and width.is_finite() and width.contains(0)):
            return
    raise ModelError("It is empty: the lower end must come first, and be below the upper end.")
