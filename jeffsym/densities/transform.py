"""The same measure in new parameters."""

from collections.abc import Mapping
from dataclasses import replace as updated

import sympy as sp

from jeffsym.calculus.maps import Change, by_factors, is_bloated
from jeffsym.calculus.region import Domain, Region, declare
from jeffsym.calculus.rows import Entry
from jeffsym.calculus.tidy import split_constant, tidy
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError
from jeffsym.information.reparameterize import (
    described,
    established,
    former,
    read_equations,
)
from jeffsym.notation.names import listed
from jeffsym.report.text import plain
from jeffsym.steps import Equation, Label, Partial, Step, equation, step

_SHORT = 8
"""Up to this many operations, the new density is also shown in the old parameter."""


def transform(
    measure: Measure, equations: object, replace: object = None
) -> tuple[Measure, tuple[Step, ...]]:
    """The measure in the new parameters, and the steps that this adds."""
    named, old = read_equations(equations, replace, measure)
    if measure.states:
        return _relabeled(measure, named, old)
    change = established(named, old, measure.params, measure.constants)
    moved = _moved(measure, change)
    steps = (described(change), _density_rule(measure, moved, change))
    return moved, (*steps, _invariance(measure, moved, change)) if measure.is_jeffreys else steps


def _moved(measure: Measure, change: Change) -> Measure:
    density = change.carry(measure.kernel) * change.jacobian
    constant, kernel = split_constant(density, change.over.symbols, change.region)
    if is_bloated(kernel, density):
        constant, kernel = sp.S.One, density
    if not change.over.is_box and not kernel.has(sp.Integral, sp.Sum, sp.Piecewise, Entry):
        # Where the new region hides a factor's sign, the tidy form takes a long way around it.
        apart = by_factors(measure.kernel.xreplace(dict(change.backward)), change.region)
        free, varying = (apart * change.jacobian).as_independent(*change.over, as_Add=False)
        if free.is_positive and sp.count_ops(varying) < sp.count_ops(kernel):
            constant, kernel = free, varying
    # The mass is the same, so what the source model says of it still holds.
    source = measure.source
    current = source is not None and source[:2] == (measure.kernel, measure.params)
    return updated(
        measure,
        source=(kernel, change.over, source[2]) if source and current else None,
        kernel=kernel,
        constant=measure.constant * constant,
        params=change.over,
        replaced=former(measure.replaced, change),
        prior=measure.prior and _moved(measure.prior, change),
    )


def _sides(change: Change) -> tuple[list[sp.Symbol], list[sp.Symbol]]:
    return [x for x, _ in change.backward], [u for u, _ in change.forward]


def _density_rule(before: Measure, after: Measure, change: Change) -> Step:
    old, new = _sides(change)
    stretch = Partial(*old, *new) if len(old) == 1 else Label("det", "", sp.Symbol("J"))
    size = sp.Abs(stretch, evaluate=False)
    forms = [Label("pi", "", *after.params), Label("pi", "", *before.params) * size]
    shown: list[Equation] = [equation(size, change.jacobian)]
    if len(old) == 1:
        slope = abs(change.forward[0][1].diff(*old))
        in_old = split_constant(
            before.kernel / tidy(slope, before.region), before.params, before.region
        )[1]
        forms += [in_old] * (in_old.has(*old) and sp.count_ops(in_old) <= _SHORT)
    else:
        slopes = sp.Matrix([value for _, value in change.backward]).jacobian(new)
        slopes = slopes.applyfunc(lambda entry: tidy(entry, change.region))
        shown.insert(0, equation(sp.Symbol("J"), sp.ImmutableMatrix(slopes)))
    return step(
        "jacobian",
        "To keep the mass of every set, multiply the density by the Jacobian of the inverse:",
        show=[*shown, equation(*forms, after.kernel, relation="∝")],
    )


def _invariance(before: Measure, after: Measure, change: Change) -> Step:
    old, new = _sides(change)
    value = (after.constant * after.kernel) ** 2
    if len(after.params) == 1:
        chain = Label("I", "", *new), Label("I", "", *old) * Partial(*old, *new) ** 2
    else:
        stretch = Partial(*old, *new) if len(old) == 1 else Label("det", "", sp.Symbol("J"))
        det_new, det_old = (Label("det", "", Label("I", "", *m.params)) for m in (after, before))
        chain = det_new, det_old * stretch**2
    return step(
        "jeffreys-invariance",
        "By the chain rule the score takes the Jacobian once, so the information takes it twice. "
        "Deriving the Jeffreys prior afresh in {0} therefore gives this same density:",
        after.params.symbols,
        show=[equation(*chain, value)],
    )


def _relabeled(
    measure: Measure, named: Mapping[str, sp.Expr], old: list[sp.Symbol]
) -> tuple[Measure, tuple[Step, ...]]:
    """A finite measure keeps its weights, and only its points move."""
    places = dict(zip(old, named, strict=True))
    functions = [named[places[x]] if x in places else x for x in measure.params]
    points = [dict(zip(measure.params, point, strict=True)) for point, _ in measure.states]
    images = [tuple(f.xreplace(point) for f in functions) for point in points]
    real = all(value.is_number and value.is_real for image in images for value in image)
    if not real or len(set(images)) < len({point for point, _ in measure.states}):
        raise ModelError(
            f"{plain(tuple(named.values()))} is not one-to-one and finite on the states of "
            f"{listed(measure.params)}. Ask for summaries of the function instead."
        )
    domains = [Domain.listing(values) for values in zip(*images, strict=True)]
    params = Region(
        (declare(places[x], domain) if x in places else x, domain)
        for x, domain in zip(measure.params, domains, strict=True)
    )
    states = tuple(zip(images, (weight for _, weight in measure.states), strict=True))
    definitions = tuple(equation(params.by_name[name], expr) for name, expr in named.items())
    told = step("relabel-states", "Let {0}. Each state keeps its probability.", definitions)
    moved = updated(measure, kernel=sp.S.One, params=params, states=states, replaced=(), prior=None)
    return moved, (told,)
