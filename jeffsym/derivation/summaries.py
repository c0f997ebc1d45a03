"""Summaries asked for by name, such as "mean(p)" or "prob(p > 0.3)"."""

import re
from typing import Any, NamedTuple

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.densities.density import Density
from jeffsym.errors import ModelError
from jeffsym.notation.expressions import parse_condition, parse_expression
from jeffsym.notation.names import look_up, shown
from jeffsym.notation.tokens import split
from jeffsym.notation.values import parse_value
from jeffsym.report.values import GIVEN
from jeffsym.steps import Equation, Expected, Label, equation

_CALL = re.compile(r"\s*([a-z]+)\s*\((.*)\)\s*", re.DOTALL)
_LEVELS = {"quantile": "1/2", "interval": "0.95", "hdi": "0.95"}
_KINDS = dict.fromkeys(("mean", "sd", "median", "mode", "prob", "odds", *_LEVELS))
_SIMPLE_OPERATIONS = 8


class Answer(NamedTuple):
    label: sp.Expr
    value: Any
    """A number or formula, or the two ends of an interval."""

    def shown(self) -> Equation:
        """The exact value if it is short, and its digits."""
        if isinstance(self.value, tuple):
            return equation(self.label, sp.Tuple(*map(decimal, self.value)), relation="≈")
        digits = decimal(self.value)
        if digits == self.value and not digits.is_Float:
            return equation(self.label, self.value)
        exact = _is_short(self.value) and not self.value.is_Float
        head = equation(self.label, self.value) if exact else self.label
        return equation(head, digits, relation="≈")


def is_summary(text: str) -> bool:
    return bool(_CALL.fullmatch(text))


def decimal(value: sp.Expr) -> sp.Expr:
    """The digits of a number, unless it is whole, a short decimal, infinite or a formula."""
    short = value.is_Rational and 10**4 % value.q == 0
    if short or value.is_Float or value.free_symbols or value.is_infinite:
        return value
    return balls.to_number(balls.evaluate(value, {}))


def _is_short(value: sp.Expr) -> bool:
    small = all(abs(n.p) < 10**5 and n.q < 10**5 for n in value.atoms(sp.Rational))
    return small and sp.count_ops(value) <= _SIMPLE_OPERATIONS


def answer(density: Density, request: object, titles: dict[str, str]) -> Answer:
    """`titles` are names for functions of the parameters, such as {"mu": "pi q + (1 - pi) p0"}."""
    call = _CALL.fullmatch(request) if isinstance(request, str) else None
    if call is None:
        raise ModelError(f'{shown(request)} is no summary. Write one such as "mean(p)".')
    kind = call[1]
    look_up(kind, _KINDS, "summaries")
    text, *levels = split(call[2], ",") or [""]
    if len(levels) > (kind in _LEVELS):
        raise ModelError(f"{shown(request)} has too many arguments. Remove the last.")
    names = density.measure.names
    meanings = {sp.Symbol(n, real=True): parse_expression(e, names) for n, e in titles.items()}
    meanings |= {sp.Symbol(n, real=True): e for n, e in names.items() if not e.is_Symbol}
    parse = parse_condition if kind in ("prob", "odds") else parse_expression
    subject = parse(text, names | {symbol.name: symbol for symbol in meanings})
    of, given = subject.xreplace(meanings), (subject, GIVEN, Label("data"))
    if kind in _LEVELS:
        level = parse_value(levels[0] if levels else _LEVELS[kind])
        label = Label(kind, f"{float(level):g}", *given)
        if kind == "quantile":
            return Answer(label, density.quantile(of, level))
        shape: Any = "equal-tailed" if kind == "interval" else "highest-density"
        return Answer(label, tuple(density.interval(of, level, shape)))
    if kind == "mean":
        return Answer(Expected(*given), density.mean(of))
    return Answer(Label("P" if kind == "prob" else kind, "", *given), _value(density, kind, of))


def _value(density: Density, kind: str, of: Any) -> sp.Expr:
    match kind:
        case "sd":
            return density.sd(of)
        case "median":
            return density.quantile(of)
        case "mode":
            return look_up(of, density.mode(), "parameters")
        case "odds":
            against = density.prob(~of)
            return density.prob(of) / against if against != 0 else sp.oo
    return density.prob(of)
