"""A density as a program."""

from jeffsym.calculus.convergence import Verdict
from jeffsym.densities.measure import Measure
from jeffsym.densities.propriety import propriety
from jeffsym.errors import ExportError, OutOfTimeError
from jeffsym.report.code import Program, language_of
from jeffsym.report.text import plain
from jeffsym.timing import timed

_LONGEST_REMARK = 400


def to_code(measure: Measure, target: str) -> str:
    language = language_of(target)
    remarks = (*described(measure), *(_caution(measure) if language.samples else ()))
    return language(Program(measure.kernel, measure.params, measure.constants, remarks)).write()


def described(measure: Measure) -> tuple[str, ...]:
    """What a program's first comment says of a density. One on finitely many states has none."""
    if measure.states:
        raise ExportError(
            "A density on finitely many states is a table, not a formula, so it has no program. "
            "Read the states and their probabilities from the density itself."
        )
    formula = plain(measure.kernel)
    kernel = f": {formula}" if len(formula) <= _LONGEST_REMARK else ""
    held = [
        plain(symbol if symbol == value else {symbol: value}) for symbol, value in measure.known
    ]
    return (
        f"Written by jeffsym. The {measure.role} of {plain(measure.params.symbols)}, "
        f"up to a constant{kernel}.",
        *([f"Held known: {', '.join(held)}."] if held else ()),
    )


def _caution(measure: Measure) -> tuple[str, ...]:
    """A sampler cannot tell that a density is improper, so its program says so."""
    try:
        with timed(0.1):
            found = propriety(measure)
    except OutOfTimeError:
        return ("It is not shown to be proper.",)
    if found.verdict == Verdict.CONDITIONAL:
        return (f"It is proper only when {plain(found.condition)}.",)
    return {
        Verdict.IMPROPER: ("It is improper: add a likelihood before sampling from it.",),
        Verdict.UNDECIDED: ("It is not shown to be proper.",),
    }.get(found.verdict, ())
