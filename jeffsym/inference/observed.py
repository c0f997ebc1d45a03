"""The likelihood of observed rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.calculus.region import Point, Region
from jeffsym.densities.measure import Measure
from jeffsym.errors import DataError
from jeffsym.inference.reduction import completed_squares, reduce_sample
from jeffsym.inference.sample import Sample, read_sample
from jeffsym.inference.separation import Separator, Term
from jeffsym.inference.support import binding, narrowed, row_requirements
from jeffsym.inference.survival import FLAG
from jeffsym.inference.totals import HANDFUL, Group, Totals
from jeffsym.information.likelihood import Likelihood
from jeffsym.report.result import Result
from jeffsym.steps import Label, Step, equation, step


@dataclass(frozen=True, repr=False)
class SampleLikelihood(Result):
    """The likelihood of a sample as a function of the parameters: constant × kernel."""

    measure: Measure
    steps: tuple[Step, ...]

    @property
    def kernel(self) -> sp.Expr:
        return self.measure.kernel

    @property
    def constant(self) -> sp.Expr:
        return self.measure.constant

    @property
    def expression(self) -> sp.Expr:
        return self.constant * self.kernel

    def log_at(self, point: Any) -> Any:
        """The log-likelihood, with all the terms that were declared. Arrays broadcast."""
        from jeffsym.densities.density import Density

        whole = replace(self.measure, kernel=self.expression, constant=sp.S.One)
        return Density.of(whole, ()).log_at(point)

    def at(self, point: Any) -> Any:
        logarithm = self.log_at(point)
        return np.exp(logarithm) if isinstance(logarithm, np.ndarray) else float(np.exp(logarithm))

    def headline(self) -> tuple[Step, ...]:
        params = self.measure.params
        shown = equation(Label("L", "", *params), self.kernel, relation="∝")
        return (step("likelihood", "For {0}, the likelihood is", params, show=[shown]),)


class _ObservedSums(Totals):
    covariates: tuple[sp.Symbol, ...] = ()
    parts: tuple["_ObservedSums", ...] = ()

    def strata(self, mixed: sp.Expr) -> Iterator[tuple[Point, "_ObservedSums"]]:
        covariates = [symbol for symbol in self.covariates if mixed.has(symbol)]
        if not covariates or not mixed.has(*self.columns.keys() - set(covariates)):
            return
        values = self.group(sp.Tuple(*covariates))
        if len(values) > HANDFUL or len(values) == self.length:
            return
        for at, (_, point) in enumerate(values.exact()):
            same = [self.columns[s].floats == values.columns[s].floats[at] for s in covariates]
            rows = Group(self.columns, None).only(np.all(same, axis=0))
            self.parts += (_ObservedSums(rows.columns, len(rows), self.shared),)
            yield point, self.parts[-1]

    def constant_total(self, statistic: sp.Expr) -> sp.Expr:
        before, total = self.rounded, self.total(statistic)
        self.rounded = before
        return total

    @property
    def is_kernel_rounded(self) -> bool:
        return any(each.rounded for each in (self, *self.parts))

    def square(self, weight: sp.Expr, form: list[Term]) -> sp.Expr:
        return completed_squares(weight, form, self.total, lambda: self.rounded)


def observed_likelihood(model: Likelihood, observed: Any) -> SampleLikelihood:
    return likelihood_of(read_sample(model, observed))


def likelihood_of(sample: Sample) -> SampleLikelihood:
    model, columns, shared, outcomes = sample.model, sample.columns, sample.shared, sample.outcomes
    _require_possible_cells(sample)
    region = model.given + outcomes.support + dict.fromkeys(outcomes.flags, FLAG)
    separator = Separator(model.params, frozenset(columns), region)
    sums = _ObservedSums(columns, sample.length, shared)
    sums.covariates = tuple(sample.varying)
    params, cut = _possible(sample)
    constant, kernel = reduce_sample(outcomes.loglik, separator, sums, shared, params)
    if kernel.has(sp.nan, sp.zoo) or kernel == 0:
        raise DataError(
            "The likelihood of these rows is zero or undefined for all parameters. Look for a "
            "value on the edge of the support."
        )
    known = {s: value.xreplace(shared) for s, value in model.known if s not in sample.varying}
    measure = Measure(
        kernel * cut,
        params,
        constant=constant,
        known=tuple((known | shared).items()),
        replaced=tuple((s, value.xreplace(shared)) for s, value in model.replaced),
    )
    steps = [*sample.notes]
    if sums.is_kernel_rounded:
        steps.append(
            step(
                "rounded",
                "Sums over the rows are rounded to 15 digits, and so is all that follows.",
            )
        )
    if params != model.params.subs(shared):
        steps.append(
            step("support", "Every row must lie in the support, which leaves {0}.", params)
        )
    shown = equation(Label("L", "", *params), measure.kernel, relation="∝")
    text = "The likelihood of the {0} observations is"
    text = "The likelihood of the data is" if sample.length == 1 else text
    return SampleLikelihood(
        measure, (*steps, step("likelihood", text, sample.length, show=[shown]))
    )


def _require_possible_cells(sample: Sample) -> None:
    for count, probability in (cell for group in sample.model.groups for cell in group):
        if probability.xreplace(sample.shared) == 0:
            for position in np.flatnonzero(sample.columns[count].floats)[:1]:
                problem = "the model gives this cell no probability. Correct one of them."
                raise sample.outcomes.table.error(count.name, position, problem)


def _possible(sample: Sample) -> tuple[Region, sp.Expr]:
    model, exact = sample.model, sample.outcomes.exact
    rows = Group(sample.columns, None)
    asked = list(row_requirements(sample.outcomes.support, model.params, model.given))
    if asked and exact is not None:
        rows = rows.only(exact)
    requirements = [
        bound
        for each in (asked if len(rows) else [])
        for bound in binding(each._replace(expr=each.expr.xreplace(sample.shared)), rows)
    ]
    return narrowed(model.params.subs(sample.shared), requirements, Region())
