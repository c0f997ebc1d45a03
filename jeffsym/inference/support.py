"""The parameters that the data leave possible, where the support depends on them."""

from collections.abc import Iterator

import numpy as np
import sympy as sp

from jeffsym.calculus import arrays
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.restriction import Requirement, membership, restricted
from jeffsym.errors import DataError, ModelError, OutOfTimeError, UndecidedError
from jeffsym.inference.totals import Group
from jeffsym.report.text import plain

_MOST_BOUNDS = 50
_TRIALS = 40


def row_requirements(data: Region, params: Region, given: Region) -> Iterator[Requirement]:
    """What one row asks of the parameters."""
    for x, domain in data.items():
        for requirement in membership(x, domain):
            if requirement.expr.has(*params):
                yield requirement._replace(expr=_without_cases(requirement.expr, x, domain, given))


def _without_cases(gap: sp.Expr, x: sp.Symbol, domain: Domain, given: Region) -> sp.Expr:
    """An end such as μ - σ/ξ that holds for one sign of ξ, as σ + ξ(x - μ) > 0 for both."""
    if not gap.has(sp.Piecewise):
        return gap
    cases = sp.piecewise_fold(gap).args
    finite = [case.expr for case in cases if not case.expr.has(sp.oo, -sp.oo)]
    if len(finite) == 1:
        numerator = sp.together(finite[0]).as_numer_denom()[0]
        points = (given + {x: domain}).test_points(_TRIALS, wide=True)
        signs = {sp.sign(numerator.xreplace(point)) for point in points}
        if len(signs) == 1:
            return sp.expand(signs.pop() * numerator)
    raise UndecidedError(
        f"Cannot tell where {plain(gap)} is positive. Declare the parameters in the support's "
        "ends on a range where one case holds."
    )


def binding(requirement: Requirement, rows: Group) -> list[Requirement]:
    """The requirement at those rows that can be the strictest."""
    expr, columns = requirement.expr, [s for s in rows.columns if requirement.expr.has(s)]
    others, own = expr.as_independent(*columns, as_Add=True)
    if not columns:
        return [requirement]
    if own.free_symbols <= set(columns):
        chosen = [np.argmin(arrays.evaluate(own, rows.floats))]
    elif len(columns) == 1 and not expr.diff(columns[0]).has(columns[0]):
        floats = rows.columns[columns[0]].floats
        chosen = [np.argmin(floats), np.argmax(floats)]
    else:
        table = np.column_stack([rows.columns[symbol].floats for symbol in columns])
        chosen = list(np.unique(table, axis=0, return_index=True)[1])
    if len(chosen) > _MOST_BOUNDS:
        raise UndecidedError(
            f"Each row bounds the parameters through {plain(expr)} > 0, and more than "
            f"{_MOST_BOUNDS} such bounds cannot be kept. Use fewer distinct rows."
        )
    kept = rows.only(np.isin(np.arange(len(rows)), chosen))
    return [requirement._replace(expr=others + own.xreplace(row)) for _, row in kept.exact()]


def narrowed(
    params: Region, requirements: list[Requirement], constants: Region
) -> tuple[Region, sp.Expr]:
    """The region where all requirements hold, with an indicator for any that it cannot express."""
    region, conditions = constants + params, []
    for requirement in requirements:
        try:
            smaller = restricted(region, [requirement], params)
        except OutOfTimeError:
            raise
        except UndecidedError:
            conditions.append((sp.Gt if requirement.strict else sp.Ge)(requirement.expr, 0))
            continue
        if smaller is None:
            raise DataError(
                "No value of the parameters has all the rows in its support and is allowed by the "
                "prior. Check the extreme values in the data, and the domains."
            )
        region = smaller
    return region.only(params), sp.Piecewise((1, sp.And(*conditions)), (0, True))


def intersected(params: Region, others: Region, constants: Region) -> tuple[Region, sp.Expr]:
    """Like `narrowed`, to the points that the prior's region `others` has too."""
    requirements: list[Requirement] = []
    for symbol, domain in others.items():
        if (domain.integer, domain.values) != (params[symbol].integer, params[symbol].values):
            raise ModelError(
                f"{symbol} is discrete in only one of the model and the prior, or takes other "
                "values in them. Declare it alike in both, or use States."
            )
        if domain != params[symbol]:
            requirements += membership(symbol, domain)
    return narrowed(params, requirements, constants)
