"""Bayes' rule: the prior times the likelihood of observed rows, or of a symbolic sample."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import sympy as sp

from jeffsym.calculus.rows import Column, Rows
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.errors import DataError, ModelError, UndecidedError
from jeffsym.families.family import COUNT
from jeffsym.inference.given_prior import is_derived, name_of, prior_for
from jeffsym.inference.observed import likelihood_of
from jeffsym.inference.reduction import times
from jeffsym.inference.sample import Sample, read_sample
from jeffsym.inference.support import intersected
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.names import listed
from jeffsym.notation.values import is_outside
from jeffsym.report.values import GIVEN
from jeffsym.steps import Label, equation, step
from jeffsym.timing import timed

_SHARE_FOR_CHECKING = 0.05


def posterior(model: Likelihood, observed: Any = None, prior: Any = "jeffreys") -> Density:
    if observed is None:
        from jeffsym.inference.symbolic import as_sample, symbolic_likelihood

        model = as_sample(model)
        likelihood, before = symbolic_likelihood(model), prior_for(model, prior, {})
    else:
        sample = read_sample(model, observed)
        if is_derived(prior, model) and name_of(prior) != "uncensored":
            _require_known_design(sample)
        likelihood = likelihood_of(sample)
        before = prior_for(with_observed_design(sample), prior, sample.shared)
    if not is_derived(prior, model):
        _require_probability_model(model)
    update = _on_states if before.measure.states else _product
    measure = replace(
        update(likelihood.measure, before.measure),
        role="posterior",
        prior=before.measure,
        likelihood_bounded=all(domain.discrete for domain in model.data.values()),
    )
    label = Label("pi", "", *measure.params, GIVEN, Label("data"))
    if measure.states:
        bayes = step("bayes", "Each state's weight is multiplied by its likelihood.")
    else:
        shown = equation(label, measure.kernel, relation="∝")
        bayes = step("bayes", "The posterior is the prior times the likelihood:", show=[shown])
    notes = [each for each in likelihood.steps if each.rule in _NOTES]
    return Density.of(measure, (*before.steps, *likelihood.steps, bayes), notes=tuple(notes))


_NOTES = ("blank-rows", "rounded", "censored-rows", "common-limit", "statistics")


def _require_probability_model(model: Likelihood) -> None:
    """A forgotten normalizer would give a confident wrong posterior."""
    if not (model.normalized or model.groups):
        from jeffsym.information.normalization import complete

        with suppress(UndecidedError), timed(_SHARE_FOR_CHECKING):
            complete(replace(model, design=None))


def _require_known_design(sample: Sample) -> None:
    if limits := listed(sample.outcomes.unknown_limits) * bool(sample.outcomes.unknown_limits):
        raise DataError(
            f"This prior depends on the censoring limit {limits} of every row, and the data do not "
            f"show it for the rows with an event. Add {limits} for all rows (the time at which "
            "follow-up would have ended), or pass another prior: "
            'prior="uncensored" is the Jeffreys prior of the model without censoring.'
        )


def with_observed_design(sample: Sample) -> Likelihood:
    model = sample.model
    design = Rows(tuple(sample.varying.items())) if sample.varying else None
    if not model.groups:
        return replace(model, design=design, size=sp.S(1 if design else sample.length))
    if design is None:
        sizes = sample.group_sizes
        seen = tuple(group for group, size in zip(model.groups, sizes, strict=True) if size)
        if not seen:
            return model
        return replace(model, size=sp.S.One, groups=seen, group_sizes=tuple(filter(None, sizes)))
    # Each row is a table of its own, whose total weights that row's information.
    totals = [
        (sp.Symbol(f"n_{k}", integer=True, nonnegative=True, row=True), group)
        for k, group in enumerate(model.groups, 1)
    ]
    columns = [(n, Column(n.name, sum(sample.columns[c].floats for c, _ in g))) for n, g in totals]
    return replace(
        model,
        size=sp.S.One,
        constants=model.constants + {n: COUNT for n, _ in totals},
        design=Rows((*design.columns, *columns)),
        group_sizes=tuple(n for n, _ in totals),
    )


def _product(likelihood: Measure, prior: Measure) -> Measure:
    constants = likelihood.constants + prior.constants.without(likelihood.constants)
    params, cut = intersected(likelihood.params, prior.params, constants)
    constant, kernel = times(prior.kernel, likelihood.kernel, params, constants + params)
    return replace(
        likelihood,
        kernel=kernel * cut,
        params=params,
        constants=constants,
        constant=constant * prior.constant * likelihood.constant,
    )


def _on_states(likelihood: Measure, prior: Measure) -> Measure:
    def weight_at(values: tuple[sp.Expr, ...]) -> sp.Expr:
        point = dict(zip(prior.params, values, strict=True))
        ranges = likelihood.params
        if any(is_outside(v, ranges[s].subs(point), closure=True) for s, v in point.items()):
            return sp.S.Zero
        weight = likelihood.kernel.xreplace(point)
        if weight.has(sp.nan, sp.zoo, sp.oo):
            raise ModelError(f"The likelihood is undefined in the state {point}. Move it inside.")
        return weight

    states = tuple((values, weight * weight_at(values)) for values, weight in prior.states)
    if all(weight == 0 for _, weight in states):
        raise DataError("The data are impossible in every state of the prior. Add a state.")
    return replace(likelihood, kernel=sp.S.One, params=prior.params, states=states)
