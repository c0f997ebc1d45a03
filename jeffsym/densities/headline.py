"""A density in brief: its formula, what it is a density in, and what is held known."""

from typing import Any

import sympy as sp

from jeffsym.densities.measure import Measure
from jeffsym.report.values import GIVEN
from jeffsym.steps import Label, Step, Table, equation, step

_TITLES = {"density": "A density", "prior": "The prior", "posterior": "The posterior"}


def label(measure: Measure) -> Label:
    given = (GIVEN, Label("data")) if measure.role == "posterior" else ()
    name = "f" if measure.role == "density" else "pi"
    return Label(name, "J" * measure.is_jeffreys, *measure.params, *given)


def headline(measure: Measure, family: Any) -> tuple[Step, ...]:
    title = "The Jeffreys prior" if measure.is_jeffreys else _TITLES[measure.role]
    known = tuple(s if s == value else equation(s, value) for s, value in measure.known)
    held = ", with {1} held known" if known else ""
    if measure.states:
        total = sp.Add(*(weight for _, weight in measure.states))
        rows = tuple((*point, sp.N(weight / total, 6)) for point, weight in measure.states)
        table = Table((*measure.params, "probability"), rows)
        values = (measure.params.symbols, known)
        return (
            step("states", f"{title} on {len(rows)} values of {{0}}{held}:", *values, show=[table]),
        )
    formula = equation(label(measure), measure.kernel, relation="∝")
    lines = [step("density", f"{title} on {{0}}{held}:", measure.params, known, show=[formula])]
    if family is not None:
        lines.append(step("family", "This is the kernel of {0}.", family))
    return (*lines, *assumptions(measure))


def assumptions(measure: Measure) -> tuple[Step, ...]:
    what = "mass and moments are" if measure.assumed_moments else "mass is"
    return (step("assumed-proper", f"The {what} assumed finite."),) * measure.assumed_proper
