"""Sharp bounds for shares that are numbers."""

from dataclasses import replace

import sympy as sp

from jeffsym.identification.sets.elimination import Search
from jeffsym.identification.sets.facts import exact_sign
from jeffsym.identification.sets.formulas import Projection
from jeffsym.identification.sets.numbers import Ends, ends
from jeffsym.identification.sets.pieces import pieces
from jeffsym.identification.sets.problem import Problem, Question
from jeffsym.identification.sets.ring import Factor, StuckError
from jeffsym.identification.sets.system import ANY, LOWER, UPPER, Setting, Signs

_LONGEST_LAW = 120
"""Operations in a relation that a message can still hold."""


def exact_ends(question: Question) -> Ends | None:
    """The infimum and the supremum of the target, or None if no parameter value fits."""
    problem = Problem(question)
    ring = problem.ring(problem.constants.symbols)

    def given_signs(factor: Factor) -> Signs:
        if factor.unknowns:
            return ANY
        return exact_sign(ring.expr(factor.poly).xreplace(problem.atoms))

    systems = problem.systems(Setting(ring, given_signs))
    if problem.atoms:
        by_formula = Search(pieces)
        found = [piece for system in systems for piece in by_formula.answers(system)]
        lows, highs = (
            [inner(*(e.xreplace(problem.atoms) for e in p.terms)) for p in found if p.side == side]
            for side, inner in ((LOWER, sp.Max), (UPPER, sp.Min))
        )
    else:
        search = Search(ends)
        pairs = [pair for system in systems for pair in search.answers(system)]
        lows, highs = [low for low, _ in pairs], [high for _, high in pairs]
    return problem.restored(min(lows, key=_size), max(highs, key=_size)) if lows else None


def _size(value: sp.Expr) -> sp.Expr:
    return (
        value if value.is_Rational else sp.Rational(value.evalf(100)) if value.is_finite else value
    )


def violated(question: Question, names: tuple[sp.Symbol, ...]) -> sp.Basic | None:
    """A relation that holds of all the model's shares, here called `names`, but not of these."""
    point = dict(zip(names, question.shares, strict=True))
    try:
        projection = Projection(Problem(replace(question, target=sp.S.Zero, shares=names)))
    except StuckError:
        return None
    broken = [law for law in projection.laws() if law.xreplace(point) is sp.false]
    broken = [law for law in broken if sp.count_ops(law) <= _LONGEST_LAW]
    return min(broken, key=lambda law: (not law.is_Equality, sp.count_ops(law)), default=None)
