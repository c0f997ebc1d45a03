"""The reference prior of Berger and Bernardo, for ordered groups of parameters.

Let D_j be the determinant of the information of group j and all later groups, and h_j the ratio
D_j / D_(j+1). From the last group to the first, the prior of group j given the earlier ones is
exp(E[log h_j] / 2), normalized on a compact set, where E is over the later groups. The reference
prior is the limit of the product as the compact sets grow.
"""

from collections.abc import Sequence

import sympy as sp

from jeffsym.calculus.maps import opened, reordered
from jeffsym.calculus.region import Region
from jeffsym.calculus.tidy import tidy
from jeffsym.densities.density import Density
from jeffsym.errors import ModelError, NonRegularError, UndecidedError
from jeffsym.information.fisher import fisher
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.names import listed
from jeffsym.priors.conditionals import Conditional, averaged, normalized, separated
from jeffsym.priors.groups import Group, as_prior, kernel_in, read_groups
from jeffsym.report.values import GIVEN
from jeffsym.steps import Label, Step, equation, step


def reference(likelihood: Likelihood, *groups: object) -> Density:
    """Parameters that are in no group form one last group."""
    params = likelihood.params
    if not groups and len(params) > 1:
        raise ModelError(
            f"A reference prior depends on the order of the parameters ({listed(params)}). List "
            f"them, the most important first: reference({listed(repr(s.name) for s in params)})."
        )
    ordered, rest = read_groups(groups, params)
    ordered += [rest] * bool(rest)
    try:
        information = fisher(likelihood)
    except NonRegularError:
        if len(params) > 1:
            raise
        from jeffsym.priors.nonregular import nonregular_reference

        return nonregular_reference(likelihood)
    information.require_nonsingular()
    order = [symbol for group in ordered for symbol in group]
    minors = [information.minor(order[order.index(group[0]) :]) for group in ordered]
    region = information.constants + _nested_as(ordered, information.params, information.constants)
    later: list[Conditional] = []
    plan = _plan(ordered)
    steps = [*information.steps, *plan]
    for place in reversed(range(len(ordered))):
        h = minors[place] / sp.Mul(*minors[place + 1 : place + 2])
        earlier = order[: order.index(ordered[place][0])]
        found, told = _level(place + 1, h, ordered[place], earlier, later, region)
        later = found + later
        steps.append(told)
    kernel = kernel_in(sp.Mul(*(part.density for part in later)), params, information.given)
    shown = equation(Label("pi", "R", *params), kernel, relation="∝")
    steps.append(step("reference", "The reference prior is the product", show=[shown]))
    return as_prior(
        likelihood, information.params, kernel, steps, [*information.restrictions(), *plan]
    )


def _nested_as(groups: Sequence[Group], params: Region, constants: Region) -> Region:
    """The parameters' region, with each group's range given the earlier groups."""
    params = opened(params, params)
    order = [symbol for group in groups for symbol in params.only(group)]
    if (region := reordered(params, order, constants)) is None:
        raise UndecidedError(
            f"Could not write the ranges of the parameters in the order {listed(order)}. "
            "Declare them in that order."
        )
    return region


def _plan(groups: Sequence[Group]) -> list[Step]:
    if len(groups) == 1:
        return [step("reference-order", "With one group, the reference prior is Jeffreys's prior.")]
    order = "; then ".join(f"{{{place}}}" for place in range(len(groups)))
    sets = (
        "The compact sets are products of closed intervals in these parameters, which grow to "
        "their ranges at any rates."
    )
    told = step("reference-order", f"The order of importance is {order}.", *groups)
    return [told, step("compact-sets", sets)]


def _level(
    number: int,
    h: sp.Expr,
    group: Group,
    earlier: Sequence[sp.Symbol],
    later: Sequence[Conditional],
    region: Region,
) -> tuple[list[Conditional], Step]:
    """The prior of one group given the earlier ones, in independent parts."""
    # A factor in later parameters matters only if their prior depends on this group.
    moving = set(group)
    for part in later:
        moving |= set(part.over) if part.parents & moving else set()
    root = kernel_in(sp.sqrt(h), moving, region)
    mixed = kernel_in(root, [symbol for part in later for symbol in part.over], region)
    substeps: list[Step] = []
    hidden: set[sp.Symbol] = set()
    kernel = root
    if mixed != 1:
        mean, hidden, substeps = averaged(mixed, moving, later, region)
        kernel = kernel_in(root / mixed * mean, group, region)
    parts = []
    for block, factor in separated(kernel, group, region):
        parents = {*factor.free_symbols, *hidden}.union(*(d.free_symbols for d in block.values()))
        part = Conditional(block, factor, frozenset(parents & {*earlier}), exact=mixed == 1)
        part, told = normalized(part, region)
        parts.append(part)
        substeps += told
    given = (GIVEN, *earlier) if earlier else ()
    density = kernel_in(sp.Mul(*(part.density for part in parts)), [*earlier, *group], region)
    text = (
        "The information for {0} that is left after the later groups is {1}. "
        if later
        else "The information for {0}, with the rest known, is {1}. "
    ) + (
        "Its root factorizes, so the compact sets drop out:"
        if not substeps
        else "Its root, averaged over the later groups on the log scale and normalized, gives"
        if mixed != 1
        else "Its root, normalized, gives"
    )
    shown = [
        equation(Label("h", str(number)), tidy(h, region)),
        equation(Label("pi", "", *group, *given), density, relation="∝"),
    ]
    told_level = step(
        "reference-level", text, group, Label("h", str(number)), show=shown, substeps=substeps
    )
    return parts, told_level
