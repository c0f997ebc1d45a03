"""A target's posterior under several priors, beside the bounds that hold under all of them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from jeffsym.densities.density import Density
from jeffsym.errors import (
    ImproperError,
    IncompatibleError,
    ModelError,
    NoMomentError,
    NotIdentifiedError,
    OutOfTimeError,
    UndecidedError,
)
from jeffsym.identification.bounds import Bounds, ask, bounds
from jeffsym.identification.limit import IdentifiedSet, Limit, finite_limit
from jeffsym.identification.observables import names
from jeffsym.identification.partial import not_identified
from jeffsym.identification.sets.ring import StuckError
from jeffsym.identification.updating import updating
from jeffsym.inference.posterior import posterior
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import shown
from jeffsym.report.result import Result
from jeffsym.report.text import pretty
from jeffsym.steps import Step, Table, step
from jeffsym.timing import timed

LEVEL = sp.Rational(95, 100)


@dataclass(frozen=True)
class Row:
    """One prior's results. What is None does not exist or was not found, and `note` says why."""

    posterior: Density
    mean: sp.Expr | None = None
    sd: sp.Expr | None = None
    interval: tuple[sp.Expr, sp.Expr] | None = None
    limit: Limit | None = None
    note: str = ""


@dataclass(frozen=True, repr=False)
class Sensitivity(Result):
    """`rows` by the label of each prior. Without `bounds`, `no_bounds` says why there are none."""

    target: sp.Expr
    rows: Mapping[str, Row]
    bounds: Bounds | None
    no_bounds: str = ""

    def headline(self) -> tuple[Step, ...]:
        text = "Under each prior, the posterior of {0} has"
        steps = [step("sensitivity", text, self.target, show=[_table(self.rows)])]
        steps += [step("no-summary", "{0}: {1}", k, r.note) for k, r in self.rows.items() if r.note]
        if limits := {label: row.limit for label, row in self.rows.items() if row.limit}:
            text = "In the large-sample limit, with the counts in the same proportions, it has"
            steps.append(step("large-sample-limit", text, show=[_table(limits)]))
        if self.bounds is None:
            return (*steps, step("no-bounds", "{0}", self.no_bounds))
        if lacking := tuple(k for k, row in self.rows.items() if row.interval and not row.limit):
            steps.append(step("no-limit", "No large-sample limit was found for {0}.", lacking))
        return (*steps, *self.bounds.headline())

    @property
    def steps(self) -> tuple[Step, ...]:
        answer = self.headline()
        if self.bounds is None:
            return answer
        bounds = self.bounds.headline()
        return (*self.bounds.reasons, *bounds, *answer[: -len(bounds)])

    def plot(self) -> Any:
        """A Matplotlib figure of the intervals, their limits and the bounds."""
        from jeffsym.report.plots import Interval, intervals

        drawn = [
            Interval(
                label,
                float(row.interval[0]),
                float("nan" if row.mean is None else row.mean),
                float(row.interval[1]),
                _floats(*row.limit.interval) if row.limit else None,
            )
            for label, row in self.rows.items()
            if row.interval
        ]
        ends = _floats(self.bounds.lower, self.bounds.upper) if self.bounds else None
        return intervals(drawn, ends, pretty(self.target), float(LEVEL))


def _floats(low: sp.Expr, high: sp.Expr) -> tuple[float, float]:
    return float(low), float(high)


def _table(summaries: Mapping[str, Row | Limit]) -> Table:
    rows = [(k, *map(_brief, (each.mean, each.sd, each.interval))) for k, each in summaries.items()]
    return Table(("prior", "mean", "sd", f"{100 * LEVEL}% interval"), tuple(rows))


def _brief(value: Any) -> Any:
    if isinstance(value, tuple):
        return sp.Tuple(*map(_brief, value))
    if value is None:
        return "-"
    return value if value.is_Float and value._prec <= sp.Float(1, 4)._prec else sp.N(value, 4)


def sensitivity(likelihood: Likelihood, target: Any, observed: Any, priors: Any) -> Sensitivity:
    aim = parse_expression(target, names(likelihood))
    if observed is None:
        raise ModelError("A sensitivity table needs observations. Give the counts or the rows.")
    posteriors = {k: _posterior(likelihood, observed, v) for k, v in _labelled(priors).items()}
    found, why, limits = None, "Bounds are found only for a model declared by its cells.", {}
    if likelihood.groups and not likelihood.design:
        try:
            found, why = bounds(likelihood, target, observed), ""
        except IncompatibleError as error:
            why = f"The bounds are empty. {error}"
        limits = _limits(likelihood, target, observed, posteriors, found)
    rows: dict[str, Row] = {}
    for label, each in posteriors.items():
        with timed(1 / (len(posteriors) - len(rows))):
            rows[label] = _row(each, target, limits.get(label))
    return Sensitivity(aim, rows, found, why)


def _labelled(priors: Any) -> dict[str, Any]:
    if isinstance(priors, Sequence) and not isinstance(priors, str):
        priors = {p if isinstance(p, str) else f"prior {i}": p for i, p in enumerate(priors, 1)}
    if not isinstance(priors, Mapping) or not priors:
        raise ModelError(
            f"priors={shown(priors)} must be a list of priors, or map labels to them, as in "
            '{"flat": "1", "low": "(1 - p0)^3"}.'
        )
    return {str(label): prior for label, prior in priors.items()}


def _posterior(likelihood: Likelihood, observed: Any, prior: Any) -> Density:
    try:
        return updating(likelihood, posterior(likelihood, observed, prior))
    except NotIdentifiedError:
        raise not_identified(likelihood) from None


def _row(density: Density, target: Any, limit: Limit | None) -> Row:
    """Each summary that can be had; the note is the first reason why one cannot."""
    notes = []

    def attempted(summary: Callable[..., Any], *more: Any) -> Any:
        try:
            return summary(target, *more)
        except (NoMomentError, UndecidedError) as error:
            notes.append(str(error))
            return None

    try:
        found = attempted(density.mean), attempted(density.sd), attempted(density.interval, LEVEL)
    except ImproperError:
        return Row(density, note="The posterior is improper, so it has no summaries.")
    is_known = any(each is not None for each in found)
    return Row(density, *found, limit if is_known else None, next(iter(notes), ""))


def _limits(
    likelihood: Likelihood,
    target: Any,
    observed: Any,
    posteriors: Mapping[str, Density],
    found: Bounds | None,
) -> dict[str, Limit | None]:
    question = ask(likelihood, target, observed)
    priors = {k: each.measure.prior for k, each in posteriors.items() if each.measure.prior}
    limits = {k: finite_limit(question, p, float(LEVEL)) for k, p in priors.items() if p.states}
    if found is not None and len(limits) < len(priors):
        bounded = bool(found.lower.is_finite and found.upper.is_finite)
        with suppress(StuckError, OutOfTimeError), timed(0.25), np.errstate(all="ignore"):
            identified = IdentifiedSet(question)
            for label in (label for label in priors if label not in limits):
                limits[label] = identified.limit(priors[label], float(LEVEL), bounded)
    return limits
