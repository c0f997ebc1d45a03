"""Domains and regions, from the way that people write them."""

from collections.abc import Mapping
from random import Random

import sympy as sp

from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region, declare
from jeffsym.errors import ModelError
from jeffsym.notation.expressions import Symbols, parse_expression
from jeffsym.notation.limits import MAX_NAMES, require_within
from jeffsym.notation.names import parse_name, shown, suggestion
from jeffsym.notation.tokens import split

_WORDS = {
    "real": REAL,
    "positive": POSITIVE,
    "nonnegative": Domain(sp.S.Zero, sp.oo, closed=(True, False)),
    "negative": Domain(-sp.oo, sp.S.Zero),
    "unit": UNIT,
    "integer": Domain.integers(-sp.oo, sp.oo),
}
_FORMS = 'Write "(a, b)", "[a, b]", "a..b" for integers, "{0, 1}", "real" or "positive".'
_EMPTINESS_TRIALS = 30


def parse_domain(text: object, symbols: Symbols) -> Domain:
    if isinstance(text, Domain):
        return text
    if isinstance(text, sp.Interval):
        low, high = (parse_expression(end, symbols) for end in (text.start, text.end))
        return _interval(low, high, (not text.left_open, not text.right_open))
    if isinstance(text, tuple) and len(text) == 2:
        low, high = (parse_expression(end, symbols) for end in text)
        return _interval(low, high, (False, False))
    if not isinstance(text, str):
        raise ModelError(f"{shown(text)} is no domain. {_FORMS}")
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if len(ends := split(text, "..")) == 2:
        return _integers(*(parse_expression(end, symbols) for end in ends))
    items = split(text[1:-1], ",")
    if text[:1] + text[-1:] == "{}":
        return _listing([parse_expression(item, symbols) for item in items])
    if len(items) == 2 and text[0] in "([" and text[-1] in ")]":
        low, high = (parse_expression(item, symbols) for item in items)
        return _interval(low, high, (text[0] == "[", text[-1] == "]"))
    raise ModelError(f"{shown(text)} is no domain.{suggestion(text, _WORDS)} {_FORMS}")


def _require_order(low: sp.Expr, high: sp.Expr, strict: bool) -> None:
    for end in (low, high):
        if end.is_extended_real is False or (end.has(sp.oo, -sp.oo) and not end.is_Atom):
            raise ModelError("An end is not a real number or an infinity. Correct it.")
    width = -sp.oo if low == sp.oo or high == -sp.oo else high - low
    if width.is_extended_negative or (strict and width.is_zero):
        raise ModelError("It is empty: the lower end must come first, and be below the upper end.")


def _interval(low: sp.Expr, high: sp.Expr, closed: tuple[bool, bool]) -> Domain:
    _require_order(low, high, strict=True)
    return Domain(low, high, closed=(closed[0] and low != -sp.oo, closed[1] and high != sp.oo))


def _integers(low: sp.Expr, high: sp.Expr) -> Domain:
    _require_order(low, high, strict=False)
    if any(end.is_finite and end.is_number and not end.is_Integer for end in (low, high)):
        raise ModelError('"a..b" lists integers, so its ends are whole. For reals, write "(a, b)".')
    return Domain.integers(low, high)


def _listing(values: list[sp.Expr]) -> Domain:
    if not all(value.is_number and value.is_real for value in values):
        raise ModelError('Only numbers can be listed in braces. For a range, write "a..b".')
    return Domain.listing(values)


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
            domain = parse_domain(text, symbols)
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
        width = (domain.high - domain.low).xreplace(region.sample(random, wide=trial > 0))
        if width.is_positive or (domain.integer and width.is_zero):
            return
    raise ModelError("It is empty: the lower end must come first, and be below the upper end.")
