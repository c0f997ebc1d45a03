"""Every kind of prior that `posterior` takes, as a density in the model's own symbols."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import sympy as sp

from jeffsym.calculus.region import Point, Region
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.errors import DataError, ModelError, NotIdentifiedError, OutOfTimeError, UndecidedError
from jeffsym.inference.reduction import exponential
from jeffsym.inference.states import States
from jeffsym.inference.support import intersected
from jeffsym.inference.survival import uncensored
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.variations import with_values
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import listed, suggestion
from jeffsym.notation.tokens import has_sign
from jeffsym.notation.values import is_outside, parse_point
from jeffsym.steps import Label, equation, step

NAMED = ("jeffreys", "independence", "reference", "uncensored", "flat")


def name_of(prior: object) -> str:
    return prior.strip().lower() if isinstance(prior, str) else ""


def is_derived(prior: object, model: Likelihood) -> bool:
    """Whether this names a prior that is made from the information, and so from the design."""
    return name_of(prior) in NAMED[:-1] and prior not in model.given.by_name


def prior_for(model: Likelihood, prior: object, values: Point) -> Density:
    """`prior` for a model that has the sample's design, with `values` for its constants."""
    if is_derived(prior, model):
        return _derived(model, name_of(prior), values)
    if isinstance(prior, Density):
        return Density.of(_adopted(prior.measure, model, values), prior.steps)
    if isinstance(prior, States):
        return Density.of(_on_states(prior, model.params.subs(values)), prior.steps)
    stated = _stated(str(prior), model) if has_sign(prior, "~") else _typed(prior, model)
    measure = _adopted(stated, model, values)
    shown = equation(Label("pi", "", *measure.params), measure.kernel, relation="∝")
    return Density.of(measure, (step("prior", "The prior is", show=[shown]),))


def _stated(text: str, model: Likelihood) -> Measure:
    from jeffsym.information.sampling import prior_from_statements

    logarithm, supports, constants = prior_from_statements(text, model)
    params, cut = intersected(model.params, supports, constants)
    constant, kernel = exponential(logarithm, params, constants + params)
    return Measure(kernel * cut, params, constants, constant, "prior")


def _typed(prior: object, model: Likelihood) -> Measure:
    names = {symbol.name: value for symbol, value in model.known} | model.given.by_name
    if isinstance(prior, str) and prior.isalpha() and prior not in names:
        if prior.lower() == "flat":
            return Measure(sp.S.One, model.params, role="prior")
        if near := suggestion(prior, NAMED):
            raise ModelError(f"There is no prior named {prior}.{near}")
    try:
        kernel = parse_expression(prior, names)
    except ModelError as error:
        raise ModelError(f"In the prior: {error}") from None
    if kernel.is_nonpositive or kernel.is_infinite:
        raise ModelError(f"The prior {kernel} is no density. Give a positive, finite kernel.")
    constant, rest = kernel.as_independent(*model.params, as_Add=False)
    constant, kernel = (constant, rest) if constant.is_positive else (sp.S.One, kernel)
    return Measure(kernel, model.params, model.constants, constant, "prior")


def _derive(model: Likelihood, name: str) -> Density:
    if name == "independence":
        from jeffsym.priors.independence import independence_jeffreys

        return independence_jeffreys(model)
    if name == "reference":
        from jeffsym.priors.reference import reference

        return reference(model)
    from jeffsym.priors.jeffreys import jeffreys

    return jeffreys(uncensored(model) if name == "uncensored" else model)


def _derived(model: Likelihood, name: str, values: Point) -> Density:
    """The values go in last, as they may be huge, unless they are a special case."""
    try:
        general = _derive(model, name)
        ranges = general.measure.constants
        measure = _adopted(general.measure, model, values)
        special = any(
            is_outside(v, ranges[s].subs(values)) for s, v in values.items() if s in ranges
        )
        whole = measure.constant * measure.kernel
        if not values or not (special or whole == 0 or whole.has(sp.nan, sp.zoo)):
            return Density.of(measure, general.steps)
    except OutOfTimeError:
        raise
    except (UndecidedError, NotIdentifiedError):
        if not values:
            raise
    particular = _derive(with_values(model, values), name)
    return Density.of(_adopted(particular.measure, model, values), particular.steps)


def _adopted(prior: Measure, model: Likelihood, values: Point) -> Measure:
    """The prior in the model's symbols, matched by name, with the known values put in."""
    ours, theirs = model.params.by_name, prior.params.by_name
    if ours.keys() != theirs.keys():
        raise ModelError(
            f"The prior is a density in {listed(theirs)}, but the model's parameters are "
            f"{listed(ours)}. Transform the prior, or reparameterize or fix the model."
        )
    meanings = {s.name: value for s, value in model.known} | model.given.by_name
    renamed = {s: meanings[s.name].xreplace(values) for s in prior.region if s.name in meanings}
    kernel, constant = prior.kernel.xreplace(renamed), prior.constant.xreplace(renamed)
    params = Region((renamed[s], domain.subs(renamed)) for s, domain in prior.params.items())
    used = kernel.free_symbols.union(
        constant.free_symbols, *(d.free_symbols for d in params.values())
    )
    if varying := used & set(model.design.symbols if model.design else ()):
        raise DataError(
            f"The prior depends on {listed(sorted(varying, key=str))}, which differs between rows. "
            'Derive it from model.design(rows), or use prior="jeffreys".'
        )
    own = Region((s, d.subs(renamed)) for s, d in prior.constants.items() if s not in renamed)
    constants = (model.constants.subs(values) + own).needed_for(used)
    if prior.states:
        points = [dict(zip(theirs, point, strict=True)) for point, _ in prior.states]
        states = States(zip(points, (weight for _, weight in prior.states), strict=True))
        return _on_states(states, model.params.subs(values))
    earlier = prior.prior and _adopted(prior.prior, model, values)
    adopted = replace(
        prior, kernel=kernel, constant=constant, params=params, constants=constants, prior=earlier
    )
    return replace(adopted, source=_source(prior, adopted, renamed))


def _source(
    prior: Measure, adopted: Measure, renamed: Point
) -> tuple[sp.Expr, Region, Likelihood] | None:
    """The model whose Jeffreys prior this still is, once the known values are put in."""
    if not prior.source or prior.source[:2] != (prior.kernel, prior.params):
        return None
    changed = {symbol: value for symbol, value in renamed.items() if symbol != value}
    if not changed:
        return prior.source
    # Only a prior without a closed form is judged through its model.
    if not prior.kernel.has(sp.Integral, sp.Sum) or not all(v.is_number for v in changed.values()):
        return None
    with suppress(ModelError):
        model = prior.source[2]
        point = {symbol: value for symbol, value in changed.items() if symbol in model.constants}
        return adopted.kernel, adopted.params, with_values(model, point)
    return None


def _on_states(prior: States, params: Region) -> Measure:
    def ordered(point: Mapping[str, sp.Expr]) -> tuple[sp.Expr, ...]:
        try:
            return tuple(parse_point(point, params, closure=True).values())
        except ModelError as error:
            raise ModelError(f"In a state of the prior: {error}") from None

    states = tuple(zip(map(ordered, prior.points), prior.weights, strict=True))
    return Measure(sp.S.One, params, role="prior", states=states)
