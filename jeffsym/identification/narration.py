"""How bounds come about, as one would find them by hand: solve, substitute, go to the ends."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

import sympy as sp

from jeffsym.calculus.region import Point
from jeffsym.calculus.tidy import tidy
from jeffsym.errors import OutOfTimeError
from jeffsym.identification.sets.exact import exact_ends
from jeffsym.identification.sets.problem import Question
from jeffsym.identification.sets.ring import StuckError
from jeffsym.identification.sets.solution import Solution
from jeffsym.steps import Step, Table, equation, step
from jeffsym.timing import timed

Ends = tuple[sp.Expr, sp.Expr]

_LONGEST = 60
"""Operations in formulas that are still worth reading."""
_MOST_FREE = 4


def setting(question: Question, names: tuple[sp.Symbol, ...]) -> Step:
    """`names` are those of the cells."""
    if question.shares == names:
        table = Table(("share", "probability"), tuple(zip(names, question.cells, strict=True)))
    else:
        rows = tuple(zip(names, question.cells, question.shares, strict=True))
        table = Table(("cell", "probability", "share"), rows)
    text = "The identified set holds the parameter values that "
    text += "satisfy {0} and " * bool(question.constraints)
    text += "make each cell's probability equal to its share:"
    values = [question.constraints] * bool(question.constraints)
    return step("identified-set", text, *values, show=[table])


def derivation(question: Question, ends: Ends) -> tuple[Step, ...]:
    """For ends that exact elimination has found."""
    with suppress(StuckError, OutOfTimeError), timed(0.1):
        solution = Solution(question)
        target = solution.on_set(question.target)
        if sp.count_ops([target, *solution.values.values()]) <= _LONGEST:
            solving = tuple(_solving(question, solution, target))
            return (
                solving if ends[0] == ends[1] else (*solving, _reaching(question, solution, ends))
            )
    return (_method(question),)


def in_parameters(question: Question, ends: Ends) -> tuple[Step, ...]:
    """Short formulas again, with each share replaced by its probability."""
    both = sp.Tuple(*ends)
    if sp.count_ops(both) > _LONGEST // 3 or both.has(sp.Min, sp.Max) or not both.free_symbols:
        return ()
    cells = dict(zip(question.shares, question.cells, strict=True))
    region = question.constants + question.params
    put = [end.xreplace(cells) for end in ends]
    low, high = (min(end, tidy(end, region), key=sp.count_ops) for end in put)
    if sp.count_ops([low, high]) > _LONGEST // 2 or low == high:
        return ()
    shown = [equation(low, question.target, high, relation="≤")]
    return (step("bounds-in-parameters", "In the parameters, these bounds read", show=shown),)


def _method(question: Question) -> Step:
    parts = [*question.cells, *question.target.as_numer_denom()]
    parts += [each.lhs - each.rhs if each.is_Relational else each for each in question.constraints]
    parts += [end for domain in question.params.values() for end in (domain.low, domain.high)]
    if all(_is_linear(part, question) for part in parts):
        text = (
            "The set is a polyhedron, and the target is linear or a ratio of linear forms. Its "
            "extremes solve linear programs, here in exact arithmetic."
        )
        return step("linear-program", text)
    text = (
        "The parameters are removed one at a time, each by solving an equation for it or by "
        "comparing its lower and upper ends. No step changes the range of the target."
    )
    return step("eliminate", text)


def _is_linear(expr: sp.Basic, question: Question) -> bool:
    present = question.params.only(expr.free_symbols)
    return isinstance(expr, sp.Expr) and not any(expr.diff(s).has(*present) for s in present)


def _solving(question: Question, solution: Solution, target: sp.Expr) -> Iterator[Step]:
    if not solution.values:
        return
    text = "These equations leave {0} free, and give" if solution.free else "These equations give"
    shown = [equation(*pair) for pair in solution.values.items()]
    yield step("solve", text, *[solution.free] * bool(solution.free), show=shown)
    if question.target.has(*solution.values) and not question.target.is_Symbol:
        yield step("substitute", "So on this set,", show=[equation(question.target, target)])


def _reaching(question: Question, solution: Solution, ends: Ends) -> Step:
    target = solution.on_set(question.target)
    free = question.params.only(target.free_symbols).symbols
    corners = list(_corners(question, solution, free)) if len(free) <= _MOST_FREE else []
    places = []
    for end in ends:
        gaps = ((at, target.xreplace(at) - end) for at in corners if end.is_finite is not False)
        place = next((at for at, gap in gaps if solution.on_set(gap) == 0), None)
        if place is None:
            return _method(question)
        places.append(tuple(equation(*pair) for pair in place.items()))
    return step("extremes", "The target is least at {0}, and greatest at {1}.", *places)


def _corners(
    question: Question, solution: Solution, free: tuple[sp.Symbol, ...]
) -> Iterator[Point]:
    """Those of the ranges of `free` that lie in the closure of the identified set."""
    numeric = not any(share.free_symbols for share in question.shares)
    ranges = []
    for symbol in free:
        domain = question.params[symbol]
        found = exact_ends(replace(question, target=symbol)) if numeric else None
        ranges.append([e for e in found or (domain.low, domain.high) if e.is_Rational])
    closed = question.closed().params
    for values in product(*ranges):
        corner = dict(zip(free, values, strict=True))
        point = corner | {s: value.xreplace(corner) for s, value in solution.values.items()}
        if sp.Tuple(*point.values()).has(sp.zoo, sp.nan):
            continue
        moved = [s for s, value in solution.values.items() if value.has(*free)]
        tests = [closed[s].condition(s) for s in (*free, *moved)] + [*question.constraints]
        with suppress(TypeError):  # SymPy cannot compare what a constraint makes undefined.
            if all(test.xreplace(point) is sp.true for test in tests):
                yield corner
