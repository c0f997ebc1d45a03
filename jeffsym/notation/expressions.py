"""Expressions, conditions and equations, from text, numbers or SymPy objects."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Integral, Rational, Real
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from jeffsym.errors import ModelError
from jeffsym.notation.growth import Gauge, digits, require_digits, substituted
from jeffsym.notation.limits import MAX_NESTING
from jeffsym.notation.names import parse_name, shown, spelled_out
from jeffsym.notation.parser import Parser, kind_of, unknown
from jeffsym.notation.tokens import split, statements
from jeffsym.notation.vocabulary import FUNCTIONS, Total

Symbols = Mapping[str, sp.Expr]


def parse_expression(value: object, symbols: Symbols, size: sp.Expr | None = None) -> sp.Expr:
    """Text, a number or a SymPy expression, in `symbols`. It may hold sums over `size` rows."""
    if isinstance(value, str):
        return Parser(value, symbols, sums=size is not None).parse("expression")
    if isinstance(value, sp.Expr) and not value.is_Matrix:
        return _adopted(value if size is None else _with_totals(value, size), symbols)
    if isinstance(value, Rational) and not isinstance(value, bool):
        whole = isinstance(value, Integral)
        exact = sp.Rational(int(value.numerator), 1 if whole else int(value.denominator))
        require_digits(digits(exact))
        return exact
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        if "nan" in str(value).lower():
            raise ModelError(f"{value} is not a number. Give a number.")
        return Parser(str(value).replace("Infinity", "oo"), {}).parse("expression")
    raise ModelError(f"{shown(value)} is no expression. Give text, a number or a SymPy expression.")


def parse_condition(value: object, symbols: Symbols) -> sp.Basic:
    if isinstance(value, str):
        return Parser(value, symbols).parse("condition")
    if isinstance(value, bool):
        return sp.true if value else sp.false
    if isinstance(value, sp.logic.boolalg.Boolean) and kind_of(value) == "condition":
        return _adopted(value, symbols)
    raise ModelError(f'{shown(value)} is no condition. Write one such as "p > 1/2".')


def parse_equations(equations: object, symbols: Symbols) -> list[tuple[str, sp.Expr]]:
    """Each `name = expression` of a text, a SymPy equation, a mapping or a list of those."""
    found = [(parse_name(name), parse_expression(e, symbols)) for name, e in _sides(equations)]
    names = [name for name, _ in found]
    if not names:
        raise ModelError('No equation was given. Write one such as "eta = logit(p)".')
    for name in names:
        if names.count(name) > 1:
            raise ModelError(f"{name} is defined twice. Give each new parameter its own name.")
    return found


def _sides(equations: object) -> list[tuple[Any, Any]]:
    if isinstance(equations, sp.Eq):
        return [(equations.lhs, equations.rhs)]
    if isinstance(equations, Mapping):
        return list(equations.items())
    if isinstance(equations, str):
        sides = [split(text, "=") for text in statements(equations, "=")]
        if all(len(pair) == 2 for pair in sides):
            return [(left, right) for left, right in sides]
    elif isinstance(equations, Iterable) and not isinstance(equations, bytes):
        return [pair for equation in equations for pair in _sides(equation)]
    raise ModelError(f'{shown(equations)} is no equation. Write one such as "eta = logit(p)".')


def _with_totals(expr: sp.Expr, size: sp.Expr) -> sp.Expr:
    """With SymPy's Sum(f(x[i]), (i, 1, n)) as sum(f(x))."""

    def total(each: sp.Sum) -> sp.Expr:
        row, first, last = each.limits[-1]
        entries = [entry for entry in each.atoms(sp.Indexed) if entry.indices == (row,)]
        if not entries:
            return each
        if len(each.limits) > 1 or str(last - first + 1) != str(size):
            raise ModelError(f"{shown(each)} must run once over the {size} rows. Correct it.")
        return Total(each.function.xreplace({entry: entry.base.label for entry in entries}))

    return expr.replace(lambda part: isinstance(part, sp.Sum), total)


def _adopted(expr: sp.Basic, symbols: Symbols) -> sp.Basic:
    """A user's SymPy object with our symbols, matched by name, and with exact decimals."""
    try:
        Gauge().require_modest(expr)
    except RecursionError:
        raise ModelError(f"An expression is nested past the limit of {MAX_NESTING}.") from None
    replacements = {decimal: _exact(decimal) for decimal in expr.atoms(sp.Float)}
    for symbol in sorted(expr.free_symbols, key=str):
        name = spelled_out(str(symbol))
        if name not in symbols:
            raise ModelError(unknown(name, symbols))
        replacements[symbol] = symbols[name]
    adopted = substituted(expr, replacements).replace(lambda e: isinstance(e, AppliedUndef), _call)
    if adopted.has(sp.nan, sp.zoo, sp.I):
        raise ModelError(f"{shown(expr)} has no real value. Check the signs and domains.")
    return adopted


def _exact(decimal: sp.Float) -> sp.Expr:
    from_float = decimal == sp.Float(float(decimal))
    return parse_expression(repr(float(decimal)) if from_float else str(decimal), {})


def _call(call: AppliedUndef) -> sp.Basic:
    function = FUNCTIONS.get(call.name)
    if function is None or not function.least <= len(call.args) <= function.most:
        raise ModelError(unknown(call.name, {}, called=True))
    return function.apply(*call.args)
