"""A target's posterior under several priors, beside the bounds that hold under all of them."""

from collections.abc import Mapping, Sequence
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
from jeffsym.report.text import plain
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
        header = ("prior", "mean", "sd", "95% interval", "limit mean", "limit sd", "limit interval")
        rows = []
        for label, row in self.rows.items():
            limit = (row.limit.mean, row.limit.sd, row.limit.interval) if row.limit else [None] * 3
            rows.append((label, *map(_brief, (row.mean, row.sd, row.interval, *limit))))
        columns = len(header) if any(row.limit for row in self.rows.values()) else 4
        table = Table(header[:columns], tuple(row[:columns] for row in rows))
        steps = [step("sensitivity", "The posterior of {0} is", self.target, show=[table])]
        if columns > 4:
            text = "The limit is what would remain if the counts grew in the same proportions."
            steps.append(step("large-sample-limit", text))
        steps += [step("no-summary", "{0}: {1}", k, r.note) for k, r in self.rows.items() if r.note]
        if self.bounds is None:
            return (*steps, step("no-bounds", "{0}", self.no_bounds))
        return (*steps, *self.bounds.headline())

    @property
    def steps(self) -> tuple[Step, ...]:  # type: ignore[override]
        return (self.bounds.reasons if self.bounds else ()) + self.headline()

    def plot(self) -> Any:
        """A Matplotlib figure of the intervals, their limits and the bounds."""
        from jeffsym.report.plots import Interval, intervals

        drawn = [
            Interval(
                label,
                float(row.interval[0]),
                float("nan" if row.mean is None else row.mean),
                float(row.interval[1]),
                row.limit and (float(row.limit.interval[0]), float(row.limit.interval[1])),
            )
            for label, row in self.rows.items()
            if row.interval
        ]
        ends = self.bounds and (float(self.bounds.lower), float(self.bounds.upper))
        return intervals(drawn, ends, plain(self.target), float(LEVEL))


def _brief(value: Any) -> Any:
    if isinstance(value, tuple):
        return sp.Tuple(*map(_brief, value))
    return value if value is None or (value.is_Float and value._prec < 17) else sp.N(value, 4)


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
    rows = {label: _row(each, target, limits.get(label)) for label, each in posteriors.items()}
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
    try:
        interval = density.interval(target, LEVEL)
    except OutOfTimeError:
        raise
    except (ImproperError, UndecidedError) as error:
        return Row(density, note=str(error))
    try:
        return Row(density, density.mean(target), density.sd(target), interval, limit)
    except (NoMomentError, UndecidedError) as error:
        return Row(density, None, None, interval, limit, str(error))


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
