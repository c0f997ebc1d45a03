"""An error's message as a sentence of a document."""

import re
from collections.abc import Mapping
from itertools import groupby

import sympy as sp

from jeffsym.report.text import pretty
from jeffsym.steps import Step, step


def finding(message: str, symbols: Mapping[str, sp.Symbol]) -> Step:
    """What was found. The last sentence, the remedy, is for the user and not for a reader."""
    found, _, last = message.rpartition(". ")
    # A name that is shown otherwise than it is typed, such as theta, is no English word.
    spelled = {name: symbol for name, symbol in symbols.items() if pretty(symbol) != name}
    parts = [spelled.get(part, part) for part in re.split(r"(\w+)", f"{found}." if found else last)]
    values = [
        value
        for is_text, run in groupby(parts, lambda part: isinstance(part, str))
        for value in (["".join(map(str, run))] if is_text else run)
    ]
    return step("finding", "".join(f"{{{k}}}" for k in range(len(values))), *values)
