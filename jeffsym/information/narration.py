"""How the information of one row was found, as steps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.writing import length
from jeffsym.calculus.integration.closed import told
from jeffsym.calculus.integration.problem import Note
from jeffsym.calculus.region import Region
from jeffsym.information.identities import Identities, SecondIdentities
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.score import LOGLIK, gradient, gradient_equations, hessian
from jeffsym.steps import Equation, Expected, Label, Partial, Step, equation, step

MOST_SHOWN = 6
"""With more parameters than this, derivatives are not displayed."""
_LONGEST_MEAN = 30
_MOST_FACTS = 5
"""More than this are shown only in a full derivation."""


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


@dataclass(frozen=True)
class Method:
    """How the means were taken."""

    squared: bool
    tell: Callable[[Likelihood], Sequence[Step]]


def whole(
    likelihood: Likelihood,
    matrix: sp.Matrix,
    regularity: Sequence[Step],
    normalization: Sequence[Note],
    method: Method,
) -> tuple[Step, ...]:
    mass = told(normalization)
    p = likelihood.params.symbols[0]
    if method.squared:
        what, definition = "the covariance of the score", Expected(Partial(LOGLIK, p) ** 2)
    else:
        what, definition = (
            "minus the mean of the second derivatives",
            -Expected(Partial(LOGLIK, p, p)),
        )
    text = "So the information is" if len(matrix) == 1 else f"So the information, {what}, is"
    if matrix.has(sp.Integral, sp.Sum):
        text = "No closed form was found for some means. " + text.replace("So the", "The")
    finer = [*(each for each in mass if not each.displays), _checked("quadrature")]
    return (
        *regularity,
        *(each for each in mass if each.displays),
        *_derivatives(likelihood, second=not method.squared),
        *method.tell(likelihood),
        step(
            "information",
            text,
            show=[stated(likelihood, matrix, definition, row=True)],
            substeps=finer,
        ),
    )


def _mean_equations(means: Iterable[tuple[Ratio, Ratio]]) -> list[Equation]:
    return [equation(Expected(s.algebra.express(s)), s.algebra.express(mean)) for s, mean in means]


def by_identities(identities: Identities) -> Method:
    def tell(likelihood: Likelihood) -> list[Step]:
        known = [(s, identities.means[s]) for s in identities.statistics if s in identities.means]
        show = []
        if isinstance(identities, SecondIdentities):
            text = (
                "The score has mean zero, and its covariance is minus the mean of the second "
                "derivatives. Together, these fix that mean."
            )
        elif 0 < len(known) == len(identities.statistics) <= MOST_SHOWN:
            text, show = "The score has mean zero, which gives", _mean_equations(known)
        else:
            text = "The score has mean zero, and that fixes the means of the second derivatives."
        return [step("score-identity", text, show=show)]

    return Method(False, tell)


def by_integration(
    notes: Sequence[Note], means: Sequence[tuple[Ratio, Callable[[], Ratio]]], squared: bool
) -> Method:
    def tell(likelihood: Likelihood) -> list[Step]:
        what, facts = "products of scores" if squared else "second derivatives", told(notes)
        text = f"Take the means of the {what} under the model"
        text += ", with each censored outcome as a term of its own." if likelihood.censored else "."
        if len(facts) <= _MOST_FACTS:
            steps = [step("expectation", text), *facts]
        else:
            steps = [step("expectation", text, substeps=facts)]
        show = _mean_equations((s, mean()) for s, mean in means) if len(means) <= MOST_SHOWN else []
        if show and all(length(side) <= _LONGEST_MEAN for each in show for side in each.sides):
            steps.append(step("means", "The means that are needed come to", show=show))
        return steps

    return Method(squared, tell)


def by_cells(likelihood: Likelihood, matrix: sp.Matrix) -> tuple[Step, ...]:
    text = (
        "A cell of probability {0} contributes the products of the derivatives of {0}, divided "
        "by {0}. Summing over the cells gives"
    )
    show = [stated(likelihood, matrix, row=True)]
    finer = [_checked("difference quotients")]
    return (step("information", text, Label("P"), show=show, substeps=finer),)


def by_counts(cells: Likelihood, matrix: sp.Matrix, mass: Sequence[Note]) -> tuple[Step, ...]:
    text = "The counts are multinomial in {0} trials. Each trial falls in cells of probability {1}."
    probabilities = tuple(probability for _, probability in cells.groups[0])
    return (
        *(each for each in told(mass) if each.displays),
        *_derivatives(cells, second=False),
        step("multinomial", text, cells.group_sizes[0], probabilities),
        *by_cells(cells, matrix),
    )


def by_cases(cases: Sequence[tuple[Region, Callable[[], tuple[Step, ...]]]]) -> tuple[Step, ...]:
    return tuple(
        each for region, tell in cases for each in (step("case", "Take {0}.", region), *tell())
    )
