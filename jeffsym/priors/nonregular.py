"""The reference prior of one parameter that moves an end of the support.

In large samples only the extreme observations inform. If the density is c·d^(α-1) at a distance
d from an end a(θ), the posterior shrinks like 1/(n^(1/α) r), with the rate r = c^(1/α) |a'(θ)|.
The reference prior is the exponential of minus the expected entropy of that posterior, which is
proportional to r wherever the posterior's shape does not change with θ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn

import sympy as sp

from jeffsym.calculus.asymptotics import leading_term
from jeffsym.calculus.integration import integrate
from jeffsym.calculus.maps import opened
from jeffsym.calculus.region import Region
from jeffsym.calculus.signs import is_nonnegative, sign
from jeffsym.calculus.tidy import tidy
from jeffsym.densities.density import Density
from jeffsym.errors import UndecidedError
from jeffsym.information.description import describe
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.normalization import complete
from jeffsym.priors.groups import as_prior, kernel_in
from jeffsym.report.text import plain
from jeffsym.steps import Label, Step, equation, step


@dataclass(frozen=True)
class _Edge:
    """An end of the support that moves."""

    end: sp.Expr
    order: sp.Expr
    rate: sp.Expr
    outward: int
    """1 if the support grows here as the parameter does, -1 if it shrinks."""


def nonregular_reference(likelihood: Likelihood) -> Density:
    (theta,) = likelihood.params
    region = likelihood.constants + opened(likelihood.params, [theta])
    edges = _leading(list(_edges(likelihood, theta, region)), theta, region)
    rates = step(
        "moving-support",
        "The support moves with {0}, so the extreme observations carry the information. At "
        "{1}, probability crosses the end of the support at the rate",
        theta,
        tuple(edge.end for edge in edges),
        show=[
            equation(Label("r", str(k) * (len(edges) > 1)), edge.rate)
            for k, edge in enumerate(edges, 1)
        ],
    )
    value, reason = _combined(edges, theta, region)
    kernel = kernel_in(value, [theta], region)
    shown = equation(Label("pi", "R", theta), kernel, relation="∝")
    result = step("reference", "The reference prior is therefore", show=[shown])
    steps = (*likelihood.steps, *describe(likelihood), rates, reason, result)
    return as_prior(likelihood, likelihood.params, kernel, steps)


def _refuse(theta: sp.Symbol, reason: str) -> NoReturn:
    raise UndecidedError(
        f"This model is not regular, and the reference prior of {theta} was not established: "
        f"{reason}. State a prior yourself."
    )


def _edges(likelihood: Likelihood, theta: sp.Symbol, region: Region) -> Iterator[_Edge]:
    data = likelihood.data
    if likelihood.censored or likelihood.design or not data.is_box:
        _refuse(theta, "it needs identical, uncensored rows, whose variables have separate ranges")
    if (loglik := complete(likelihood)) is None:
        _refuse(theta, "it needs the density in closed form")
    for corner in loglik.atoms(sp.Piecewise, sp.sign, sp.Abs, sp.floor, sp.Min, sp.Max):
        if corner.has(*data) and corner.has(theta):
            _refuse(theta, f"{plain(corner)} may break the density inside its support")
    for x, domain in data.items():
        if theta not in domain.free_symbols:
            continue
        if domain.discrete:
            _refuse(theta, f"it needs a continuous variable, and {x} is not")
        density, whole = sp.exp(loglik), region + {x: domain}
        if len(data) > 1:
            found = integrate(density, data.without([x]), whole)
            if found is None or found.condition != sp.true:
                _refuse(theta, f"it needs the density of {x} in closed form")
            density = found.value
        for side, end in ((1, domain.low), (-1, domain.high)):
            if end.has(theta):
                yield _edge(density, x, end, side, theta, whole)


def _edge(
    density: sp.Expr, x: sp.Symbol, end: sp.Expr, side: int, theta: sp.Symbol, region: Region
) -> _Edge:
    way, term = sign(end.diff(theta), region), leading_term(density, x, end, side, region)
    if not way or term is None:
        _refuse(theta, f"the speed of the end {plain(end)}, or the density there, may vanish")
    order = tidy(1 + (x - end) * term[1].diff(x) / term[1], region)
    if order.has(x, theta):
        _refuse(theta, f"the density is no fixed power of the distance to {plain(end)}")
    return _Edge(
        end, order, tidy(term[0] ** (1 / order) * way * end.diff(theta), region), -side * way
    )


def _leading(edges: list[_Edge], theta: sp.Symbol, region: Region) -> list[_Edge]:
    """The ends of the lowest order, which outrun all other information if it is at most two."""
    for edge in edges:
        gaps = [sign(other.order - edge.order, region) for other in edges]
        if set(gaps) <= {0, 1} and is_nonnegative(2 - edge.order, region):
            return [other for other, gap in zip(edges, gaps, strict=True) if gap == 0]
    _refuse(theta, "no moving end of the support is shown to dominate the information")


def _combined(edges: list[_Edge], theta: sp.Symbol, region: Region) -> tuple[sp.Expr, Step]:
    first = edges[0]
    if not any(tidy(edge.rate / first.rate, region).has(theta) for edge in edges):
        text = "The limiting posterior keeps one shape, and its width is inverse to the rate."
        return first.rate, step("nonregular-rate", text)
    if first.order != 1:
        _refuse(theta, "its ends move at unrelated rates, and the density is not positive there")
    outward, inward = (sp.Add(*(e.rate for e in edges if e.outward == way)) for way in (1, -1))
    if 0 in (outward, inward):
        text = "The limiting posterior is exponential, with the sum of the rates as its own."
        return outward + inward, step("nonregular-rate", text)
    # The posterior is exponential with the difference as its rate, and is cut off on each side at
    # an exponential distance.
    difference = tidy(abs(outward - inward), region)
    if difference == 0:
        return outward, step("nonregular-rate", "The rates balance, so that posterior is uniform.")
    share = tidy((outward + inward + difference) / (2 * difference), region)
    value = difference * sp.exp(sp.polygamma(0, share))
    text = (
        "The support gains at one end and loses at the other, so the limiting posterior is a "
        "truncated exponential. Minus its expected entropy is, up to a constant, the logarithm of"
    )
    return value, step("nonregular-entropy", text, show=[equation(value)])
