"""The reference prior of one parameter that moves an end of the support.

In large samples only the extreme observations inform. If the density is c·d^(α-1) at a distance
d from an end a(θ), the posterior shrinks like 1/(n^(1/α) r), with the rate r = c^(1/α) |a'(θ)|.
The reference prior is the exponential of minus the expected entropy of that posterior, which is
proportional to r wherever the posterior's shape does not change with θ.
"""

from dataclasses import dataclass
from typing import NoReturn

import sympy as sp

from jeffsym.calculus.asymptotics import leading_term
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
    edges = _leading(_edges(likelihood, theta, region), theta, region)
    rates = step(
        "moving-support",
        "The support moves with {0}, so the extreme observations carry the information. At "
        "{1}, probability crosses the end of the support at the rate",
        theta,
        tuple(edge.end for edge in edges),
        show=[equation(Label("r", str(k)), edge.rate) for k, edge in enumerate(edges, 1)],
    )
    value, reason = _combined(edges, theta, region)
    kernel = kernel_in(value, [theta], region)
    shown = equation(Label("pi", "R", theta), kernel, relation="∝")
    result = step("reference", "The reference prior is therefore", show=[shown])
    steps = (*likelihood.steps, *describe(likelihood), rates, reason, result)
    return as_prior(likelihood, likelihood.params, kernel, steps)


def _edges(likelihood: Likelihood, theta: sp.Symbol, region: Region) -> list[_Edge]:
    if len(likelihood.data) != 1 or likelihood.censored or likelihood.design:
        _refuse(theta, "it needs one uncensored variable, in identical rows")
    ((x, domain),) = likelihood.data.items()
    loglik = complete(likelihood)
    if loglik is None or domain.discrete:
        _refuse(theta, "it needs the whole density of a continuous variable")
    for corner in loglik.atoms(sp.Piecewise, sp.sign, sp.Abs, sp.floor, sp.Min, sp.Max):
        if corner.has(x) and corner.has(theta):
            _refuse(theta, f"{plain(corner)} may break the density inside its support")
    edges = []
    for upper, end in ((False, domain.low), (True, domain.high)):
        if not end.has(theta):
            continue
        way = sign(end.diff(theta), region)
        term = leading_term(sp.exp(loglik), x, end, -1 if upper else 1, region)
        if not way or term is None:
            _refuse(theta, f"the end {plain(end)} is not shown to move one way")
        order = tidy(1 + (x - end) * term[1].diff(x) / term[1], region + likelihood.data)
        if order.has(x, theta):
            _refuse(theta, f"the density is no fixed power of the distance to {plain(end)}")
        rate = tidy(term[0] ** (1 / order) * way * end.diff(theta), region)
        edges.append(_Edge(end, order, rate, way if upper else -way))
    return edges


def _leading(edges: list[_Edge], theta: sp.Symbol, region: Region) -> list[_Edge]:
    """The ends of the lowest order, which outrun all other information if it is at most two."""
    if len(edges) == 2 and (gap := sign(edges[1].order - edges[0].order, region)) != 0:
        edges = [edges[gap < 0]] if gap else []
    if not edges or not is_nonnegative(2 - edges[0].order, region):
        _refuse(theta, "no moving end of the support is shown to dominate the information")
    return edges


def _combined(edges: list[_Edge], theta: sp.Symbol, region: Region) -> tuple[sp.Expr, Step]:
    first, last = edges[0], edges[-1]
    if not tidy(first.rate / last.rate, region).has(theta):
        text = "The limiting posterior keeps one shape, and its width is inverse to the rate."
        return first.rate, step("nonregular-rate", text)
    if first.order != 1:
        _refuse(theta, "two ends move at unrelated rates, and the density is not positive there")
    if first.outward == last.outward:
        text = "The limiting posterior is exponential, with the sum of the rates as its own."
        return first.rate + last.rate, step("nonregular-rate", text)
    # The posterior is exponential with rate r1 - r2, cut off at exponential distances on each side.
    difference = tidy(abs(first.rate - last.rate), region)
    share = tidy((first.rate + last.rate + difference) / (2 * difference), region)
    value = difference * sp.exp(sp.polygamma(0, share))
    text = (
        "Both ends move the same way, so the limiting posterior is a truncated exponential. "
        "Minus its expected entropy is, up to a constant, the logarithm of"
    )
    return value, step("nonregular-entropy", text, show=[equation(value)])


def _refuse(theta: sp.Symbol, reason: str) -> NoReturn:
    raise UndecidedError(
        f"This model is not regular, and the reference prior of {theta} was not established: "
        f"{reason}. State a prior yourself."
    )
