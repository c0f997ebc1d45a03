"""Supports whose form depends on the sign of a parameter, as that of an extreme value does."""

from dataclasses import replace

import sympy as sp

from jeffsym.calculus.algebra import Algebra
from jeffsym.calculus.algebra.reading import decide
from jeffsym.calculus.integration.iterated import problem_in
from jeffsym.calculus.integration.pieces import breakpoints, ranges
from jeffsym.calculus.region import Domain, Region
from jeffsym.errors import UndecidedError
from jeffsym.information.likelihood import Likelihood


def sign_cases(likelihood: Likelihood) -> list[Likelihood]:
    """The model on each range of one symbol, in order, so that no end of a support branches."""
    ends = [end for domain in likelihood.data.values() for end in (domain.low, domain.high)]
    conditions = [c for end in ends if isinstance(end, sp.Piecewise) for _, c in end.args[:-1]]
    if not conditions:
        return [likelihood]
    deciding = sp.Tuple(*conditions).free_symbols
    if len(deciding) > 1:
        raise UndecidedError(
            "The support changes its form with several symbols at once. Narrow their domains so "
            "that it has one form."
        )
    (symbol,), algebra = deciding, Algebra(likelihood.given)
    markers = (sp.Piecewise((1, condition), (0, True)) for condition in conditions)
    problem = problem_in(symbol, algebra.total(map(algebra.convert, markers)))
    cases = []
    for low, high in ranges(problem, breakpoints(problem)):
        domain = Domain(
            *(
                side * sp.oo if e is None else algebra.express(e)
                for e, side in ((low, -1), (high, 1))
            )
        )
        table = "params" if symbol in likelihood.params else "constants"
        case = replace(likelihood, **{table: getattr(likelihood, table) + {symbol: domain}})
        cases.append(replace(case, data=_resolved(case)))
    return cases


def _resolved(case: Likelihood) -> Region:
    algebra = Algebra(case.given)

    def branch(end: sp.Expr) -> sp.Expr:
        if not isinstance(end, sp.Piecewise):
            return end
        return next(value for value, condition in end.args if decide(algebra, condition))

    return Region(
        (x, replace(d, low=branch(d.low), high=branch(d.high))) for x, d in case.data.items()
    )
