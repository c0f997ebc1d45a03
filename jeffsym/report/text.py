"""Formulas on one line."""

from typing import Any

from jeffsym.report.dialect import Dialect, Typed
from jeffsym.report.layout import Layout
from jeffsym.report.names import Names
from jeffsym.report.values import symbols_in


def plain(value: Any) -> str:
    """An expression, condition, domain or region as a user would type it: 1/sqrt(p(1 - p))."""
    return Layout(Typed(), Names(symbols_in(value)), digits=15)(value).code


def pretty(value: Any) -> str:
    """The same in Unicode: 1/√(p(1 − p))."""
    return Layout(Dialect(), Names(symbols_in(value)))(value).code
