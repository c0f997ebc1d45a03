"""Models given by the cell probabilities of one categorical observation in each group."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy as sp

from jeffsym.calculus.region import Region, declare
from jeffsym.errors import ModelError
from jeffsym.families.family import COUNT
from jeffsym.information.likelihood import Likelihood, Pairs
from jeffsym.information.probes import Probes
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.limits import MAX_CELLS, require_within
from jeffsym.notation.names import listed, parse_name, shown
from jeffsym.report.text import plain


def from_cells(cells: object, params: Region, constants: Region) -> Likelihood:
    tables: Sequence[Any]
    tables = cells if isinstance(cells, Sequence) and not isinstance(cells, str) else [cells]
    if not tables or not all(isinstance(table, Mapping) and len(table) > 1 for table in tables):
        raise ModelError(
            f"cells={shown(cells)} must map two or more names to their probabilities, as in "
            '{"yes": "p", "no": "1 - p"}, or be a list of such tables.'
        )
    require_within(sum(map(len, tables)), MAX_CELLS, "cells")
    given = constants + params
    symbols, taken = given.by_name, set(given)
    groups = tuple(
        tuple(_cell(name, text, symbols, taken) for name, text in table.items()) for table in tables
    )
    probes = Probes(given)
    for group in groups:
        _check(group, probes)
    return Likelihood(
        loglik_of(groups),
        Region((count, COUNT) for group in groups for count, _ in group),
        params,
        constants,
        groups=groups,
    )


def loglik_of(groups: Sequence[Pairs]) -> sp.Expr:
    # SymPy would study the sign of each long product at length, and then leave it as it is.
    cells = (cell for group in groups for cell in group if cell[1] != 0)
    return sp.Add(*(count * sp.log(p, evaluate=len(p.free_symbols) < 2) for count, p in cells))


def _cell(
    key: object, text: object, symbols: Mapping[str, sp.Symbol], taken: set[sp.Symbol]
) -> tuple[sp.Symbol, sp.Expr]:
    """A cell may share its name with a real parameter: their symbols differ."""
    name = parse_name(key)
    count = declare(name, COUNT)
    if count in taken:
        raise ModelError(f"{name} is declared twice. Give each cell a name of its own.")
    taken.add(count)
    try:
        return count, parse_expression(text, symbols)
    except ModelError as error:
        raise ModelError(f"In the cell {name}: {error}") from None


def _check(group: Pairs, probes: Probes) -> None:
    for count, probability in group:
        if place := probes.where_negative(probability):
            raise ModelError(
                f"The cell {count} = {plain(probability)} is no probability {place}. Narrow "
                'the domains: an end may use earlier names, as in q: "(0, 1 - p)".'
            )
    total = sp.Add(*(probability for _, probability in group))
    if place := probes.where_nonzero(total - 1):
        raise ModelError(
            f"The cells {listed(count for count, _ in group)} do not add to one {place}. "
            "Add the missing cell, or correct one."
        )
