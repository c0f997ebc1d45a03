"""How the information of one row was found, as steps."""

from collections.abc import Callable, Iterable, Sequence

import sympy as sp

from jeffsym.calculus.integration.closed import told
from jeffsym.calculus.integration.problem import Note
from jeffsym.calculus.region import Region
from jeffsym.information.identities import Identities
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.score import LOGLIK, gradient, gradient_equations, hessian
from jeffsym.steps import Equation, Expected, Label, Partial, Step, equation, step

MOST_SHOWN = 6
"""With more parameters than this, derivatives are not displayed."""


def is_sample(likelihood: Likelihood) -> bool:
    return likelihood.size != 1 or likelihood.design is not None


def stated(
    likelihood: Likelihood, matrix: sp.Matrix, *middle: sp.Expr, row: bool = False
) -> Equation:
    label = Label("I", "1" if row and is_sample(likelihood) else "", *likelihood.params)
    return equation(label, *middle, matrix[0]) if len(matrix) == 1 else equation(label, matrix)


def _checked(how: str) -> Step:
    return step("numerical-check", f"This agrees with {how} at test points in the region.")


def _derivatives(likelihood: Likelihood, second: bool) -> list[Step]:
    params = likelihood.params
    if len(params) > MOST_SHOWN:
        return []
    slopes = gradient(likelihood)
    text = "The score of one row is" if is_sample(likelihood) else "The score is"
    steps = [step("score", text, show=gradient_equations(params, slopes))]
    if second:
        symbols, entries = params.symbols, hessian(likelihood, slopes).items()
        show = [
            equation(Partial(LOGLIK, symbols[j], symbols[k]), e) for (j, k), e in entries if e != 0
        ]
        text = (
            "Its derivative is"
            if len(params) == 1
            else "The second derivatives that are not zero are"
        )
        steps.append(step("second-derivatives", text, show=show))
    return steps


def _conclusion(
    likelihood: Likelihood, matrix: sp.Matrix, squared: bool, finer: Iterable[Step]
) -> Step:
    p = likelihood.params.symbols[0]
    definition = Expected(Partial(LOGLIK, p) ** 2) if squared else -Expected(Partial(LOGLIK, p, p))
    what = "the covariance of the score" if squared else "minus the mean of the second derivatives"
    text = "So the information is" if len(matrix) == 1 else f"So the information, {what}, is"
    if matrix.has(sp.Integral, sp.Sum):
        text = "Some means have no closed form that jeffsym finds. " + text.replace("So the", "The")
    show = [stated(likelihood, matrix, definition, row=True)]
    return step("information", text, show=show, substeps=[*finer, _checked("quadrature")])


def _with_normalization(steps: list[Step], normalization: Sequence[Step]) -> tuple[Step, ...]:
    return (*(each for each in normalization if each.displays), *steps)


def by_identities(
    identities: Identities, likelihood: Likelihood, matrix: sp.Matrix, normalization: Sequence[Step]
) -> tuple[Step, ...]:
    algebra, steps = identities.one.algebra, _derivatives(likelihood, second=True)
    known = [(s, identities.means[s]) for s in identities.statistics if s in identities.means]
    if len(likelihood.params) <= MOST_SHOWN and len(known) == len(identities.statistics):
        show = [equation(Expected(algebra.express(s)), algebra.express(mean)) for s, mean in known]
        steps.append(step("score-identity", "The score has mean zero, which gives", show=show))
    else:
        text = "The score has mean zero, and that fixes the means of the second derivatives."
        steps.append(step("score-identity", text))
    finer = (each for each in normalization if not each.displays)
    return _with_normalization(
        [*steps, _conclusion(likelihood, matrix, False, finer)], normalization
    )


def by_integration(
    notes: Sequence[Note],
    squared: bool,
    likelihood: Likelihood,
    matrix: sp.Matrix,
    normalization: Sequence[Step],
) -> tuple[Step, ...]:
    steps = _derivatives(likelihood, second=not squared)
    what = "products of scores" if squared else "second derivatives"
    text = f"Take the means of the {what} under the model"
    text += ", with each censored outcome as a term of its own." if likelihood.censored else "."
    method = told(notes)
    facts = [each for each in method if each.rule not in ("substitution", "piece")]
    changes = [each for each in method if each not in facts]
    steps += [step("expectation", text, substeps=changes), *facts]
    finer = (each for each in normalization if not each.displays)
    return _with_normalization(
        [*steps, _conclusion(likelihood, matrix, squared, finer)], normalization
    )


def by_cells(likelihood: Likelihood, matrix: sp.Matrix) -> tuple[Step, ...]:
    text = "Each cell of probability {0} adds the products of its derivatives, over {0}. That gives"
    show = [stated(likelihood, matrix, row=True)]
    finer = [_checked("difference quotients")]
    return (step("information", text, Label("P"), show=show, substeps=finer),)


def by_cases(cases: Sequence[tuple[Region, Callable[[], tuple[Step, ...]]]]) -> tuple[Step, ...]:
    return tuple(
        each for region, tell in cases for each in (step("case", "Take {0}.", region), *tell())
    )
