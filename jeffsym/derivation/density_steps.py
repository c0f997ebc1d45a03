"""What a story says of a density beyond the density's own steps."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import sympy as sp
from mpmath.libmp import prec_to_dps

from jeffsym.densities.density import Density
from jeffsym.errors import UndecidedError
from jeffsym.steps import Equation, Step, equation, step

if TYPE_CHECKING:
    from jeffsym.inference.comparison import Candidate

_MOST_SIGNS = 3
"""With more integral signs, a mass is shown by its value alone."""


def remarks(density: Density, told: Sequence[Step]) -> list[Step]:
    """The headline, without the formula if the steps have just ended in it."""
    first, *rest = density.headline()
    measure = density.measure
    displays = [shown for each in told[-4:] for shown in each.displays]
    if any(isinstance(shown, Equation) and shown.sides[-1] == measure.kernel for shown in displays):
        known = tuple(s if s == value else equation(s, value) for s, value in measure.known)
        text = f"This {measure.role} is a density on {{0}}" + ", with {1} held known" * bool(known)
        first = step("density", f"{text}.", measure.params, known)
    return [first, *rest]


def mass(density: Density, origin: Density) -> list[Step]:
    """The integral of a proper prior's kernel. It was transformed from `origin`, or is that."""
    measure = density.measure
    discrete = any(domain.discrete for domain in measure.params.values())
    # Quadrature in several variables takes longer than all the rest of a derivation.
    cheap = len(measure.params) == 1 or origin.family is not None
    if measure.role != "prior" or discrete or not cheap or density.propriety().verdict != "proper":
        return []
    try:
        value = origin.mass() / density.constant
    except UndecidedError:
        return []
    if value.has(sp.Integral, sp.Sum):
        return []
    limits = [(x, domain.low, domain.high) for x, domain in measure.params.items()]
    whole = sp.Integral(measure.kernel, *reversed(limits))
    shown = equation(whole, value) if len(limits) <= _MOST_SIGNS else equation(value)
    if value.has(sp.Float) and value.is_number:
        digits = min(prec_to_dps(number._prec) for number in value.atoms(sp.Float))
        shown = equation(whole, value.evalf(digits), relation="≈")
    return [step("mass", "The mass of its kernel is", show=[shown])]


def facts(density: Density) -> dict[str, Any]:
    """The density for programs."""
    propriety = density.propriety()
    return {
        "params": density.measure.params,
        "known": dict(density.measure.known),
        "kernel": density.kernel,
        "family": density.family,
        "propriety": str(propriety.verdict),
        "condition": propriety.condition,
    }


def compared(row: "Candidate") -> dict[str, Any]:
    """One of the default priors, for programs."""
    prior = {"rules": row.names, "kernel": row.prior.kernel, "propriety": row.propriety}
    posterior = {"propriety": row.posterior_propriety, "summaries": row.summaries}
    return prior | {"matches": row.matches, "posterior": row.posterior and posterior}
