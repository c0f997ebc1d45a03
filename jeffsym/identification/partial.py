"""The way on when there is no Jeffreys prior: that of the identified part, and one for the rest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, count, islice
from typing import Any

import sympy as sp

from jeffsym.calculus.integration import integrate
from jeffsym.calculus.region import Region
from jeffsym.calculus.tidy import split_constant
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.errors import ImproperError, ModelError, NotIdentifiedError, UndecidedError
from jeffsym.identification.identify import Identification, identify
from jeffsym.identification.observables import names
from jeffsym.inference.given_prior import prior_for
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.reparameterize import reparameterize
from jeffsym.information.variations import fix
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.names import NAME, listed, look_up, shown
from jeffsym.notation.tokens import has_sign
from jeffsym.priors.jeffreys import jeffreys
from jeffsym.report.text import plain
from jeffsym.steps import Label, equation, step

Symbols = tuple[sp.Symbol, ...]

_SINGULAR = "The Fisher information is singular everywhere, so there is no Jeffreys prior."
_ATTEMPTS = 6


def not_identified(likelihood: Likelihood) -> NotIdentifiedError:
    with suppress(ModelError, UndecidedError):
        found = identify(likelihood)
        if found.rank < len(found.params):
            return NotIdentifiedError(" ".join(_explanation(found)))
    return NotIdentifiedError(f"{_SINGULAR} Hold a parameter known with fix(), or add rows.")


def _explanation(found: Identification) -> Iterator[str]:
    yield f"{_SINGULAR} Its rank is {found.rank} of {len(found.params)}:"
    yield f"the data do not identify {listed(found.unidentified)}."
    if found.directions_at is None:
        yield f"The likelihood is flat along {listed(map(_direction, found.flat_directions))}."
    if found.combinations:
        yield f"What they identify is {listed(map(plain, found.combinations))}."
    if found.rank:
        rest = next(_choices_of_rest(found))
        example = "; ".join(f"{symbol} ~ ..." for symbol in rest[:20])
        yield (
            f"State a proper prior for {listed(rest)}, and join it to the Jeffreys prior of the "
            f'identified part with jeffreys(rest="{example}"). split() gives the model in these '
            "two parts, and identify() says more."
        )
    else:
        yield "State a proper prior of your own."
    if (
        found.likelihood.design is None
        and found.likelihood.constants
        and not found.likelihood.groups
    ):
        yield "If the constants differ between rows, give their values with design(rows)."


def _direction(rates: dict[str, sp.Expr]) -> str:
    if len(rates) == 1:
        return next(iter(rates))
    return f"d({listed(rates)}) = ({listed(map(plain, rates.values()))})"


def _completes(found: Identification, rest: Symbols) -> bool:
    """Whether knowing these parameters would identify the others."""
    size = len(found.params) - found.rank
    return len(rest) == size and found.best_site.pins(rest)


def _choices_of_rest(found: Identification) -> Iterator[Symbols]:
    """Sets of parameters that would complete the identified part, the later ones first."""
    backward = found.unidentified[::-1]
    first: Symbols = ()
    for symbol in backward:
        first += (symbol,) * found.best_site.pins((*first, symbol))
    yield first[::-1]
    for chosen in islice(combinations(backward, len(first)), 200):
        if chosen != first and _completes(found, chosen):
            yield chosen[::-1]


def split(likelihood: Likelihood) -> Likelihood:
    found = identify(likelihood)
    errors = []
    for rest in islice(_choices_of_rest(found), _ATTEMPTS):
        try:
            return _split(found, rest, likelihood)[0]
        except (ModelError, UndecidedError) as error:
            errors.append(error)
    raise UndecidedError(f"No reparameterization that splits the model was found. {errors[0]}")


def _split(
    found: Identification, rest: Symbols, model: Likelihood
) -> tuple[Likelihood, dict[str, sp.Expr]]:
    """The model with the identified combinations as parameters, and their definitions."""
    if found.combinations is None:
        raise UndecidedError("The identified part has no simple form. Reparameterize by hand.")
    taken = names(model).keys() | model.data.by_name.keys()
    fresh = (name for i in count(1) if (name := f"psi{i}") not in taken)
    defined = {next(fresh): each for each in found.combinations if not each.is_Symbol}
    if defined:
        leaving = [symbol for symbol in found.unidentified if symbol not in rest]
        model = reparameterize(model, defined, leaving)
    text = "The data identify {0}" + (", and the likelihood is flat in {1}." if rest else ".")
    told = step("split", text, model.params.without(rest).symbols, *[rest] * bool(rest))
    return replace(model, steps=(*model.steps, told)), defined


def identified_jeffreys(likelihood: Likelihood, rest: Any) -> Density:
    """π_J(ψ) dψ × π(z | ψ) dz, for identified ψ and the rest z, in the model's own parameters.

    With z known, the other parameters are one-to-one with ψ, so by invariance their Jeffreys prior
    is π_J(ψ) dψ. Where ψ limits the range of z, the stated prior is renormalized on that range.
    """
    found = identify(likelihood)
    symbols = _rest_symbols(found, rest)
    if not found.rank:
        raise ModelError("The data identify nothing here. Use your prior as the whole prior.")
    others = likelihood.params.without(symbols)
    apart = replace(
        likelihood, params=likelihood.params.only(symbols), constants=likelihood.constants + others
    )
    stated = prior_for(apart, rest, {}).measure
    if stated.states or (stated.kernel.free_symbols & set(found.unidentified)) - set(symbols):
        raise ModelError(
            f"The prior for {listed(symbols)} must be a density that depends on no other "
            "unidentified parameter. To tie them together, state the whole prior."
        )
    narrowed = replace(likelihood, params=likelihood.params + stated.params)
    conditional, mass = jeffreys(fix(likelihood, symbols)), _mass(found, narrowed, stated)
    part = conditional.constant * conditional.kernel
    constants = likelihood.constants + stated.constants.without(likelihood.params)
    region = constants + narrowed.params
    constant, kernel = split_constant(part * stated.kernel / mass, narrowed.params, region)
    steps = (
        *found.headline(),
        step(
            "identified-jeffreys",
            "With {0} held known, invariance gives the Jeffreys prior of the identified part as",
            symbols,
            show=[equation(Label("pi", "J", *others), part, relation="∝")],
            substeps=conditional.steps,
        ),
        step(
            "prior-for-the-rest",
            "On the range that the identified part leaves to {0}, the stated prior is",
            symbols,
            show=[equation(Label("pi", "", *symbols), stated.kernel / mass)],
        ),
        step(
            "joined", "Their product is", show=[equation(kernel, constant * kernel, relation="∝")]
        ),
    )
    measure = Measure(kernel, narrowed.params, constants, constant, "prior")
    return Density.of(replace(measure, known=likelihood.known, replaced=likelihood.replaced), steps)


def _rest_symbols(found: Identification, rest: Any) -> Symbols:
    params, size = found.likelihood.params, len(found.params) - found.rank
    if not size:
        raise ModelError("Every parameter is identified, so there is no rest. Call jeffreys().")
    if isinstance(rest, Density) or has_sign(rest, "~"):
        said = rest.params if isinstance(rest, Density) else re.findall(rf"({NAME})\s*~", rest)
        named = params.only(look_up(name, params.by_name, "parameters") for name in said)
    elif len(found.unidentified) == size:
        named = params.only(found.unidentified)
    else:
        used = parse_expression(rest, names(found.likelihood)).free_symbols
        named = params.only(used & set(found.unidentified))
    if not _completes(found, named.symbols):
        raise ModelError(
            f"{shown(rest)} is a prior for {listed(named)}, but the rest must be {size} of "
            f"{listed(found.unidentified)} that together fix the others, such as "
            f"{listed(next(_choices_of_rest(found)))}. Name them in sampling statements."
        )
    return named.symbols


def _mass(found: Identification, narrowed: Likelihood, stated: Measure) -> sp.Expr:
    """That of the stated kernel on the range that the identified part leaves to the rest."""
    rest = stated.params.symbols
    model, defined = _split(found, rest, narrowed)
    fiber = fix(model, model.params.without(rest).symbols)
    over, given = fiber.params, fiber.constants + stated.constants.without(narrowed.params)
    meanings = {given.by_name[name]: value for name, value in defined.items()}
    verdict = Density.of(Measure(stated.kernel, over, given)).propriety().verdict
    if verdict != "proper":
        error = ImproperError if verdict == "improper" else UndecidedError
        raise error(
            f"The prior {plain(stated.kernel)} for {listed(rest)} is {verdict} on {plain(over)}. "
            "No data can repair infinite mass along a flat direction. State a proper prior."
        )
    closed = integrate(stated.kernel, over, given)
    exact = closed is not None and closed.condition == sp.true
    return (closed.value if closed and exact else _integral(stated.kernel, over)).subs(meanings)


def _integral(kernel: sp.Expr, over: Region) -> sp.Expr:
    """In bound variables of its own, since the ends come to depend on the parameters."""
    bound = {symbol: sp.Dummy(symbol.name, **symbol.assumptions0) for symbol in over}
    limits = [(bound[s], d.low.xreplace(bound), d.high.xreplace(bound)) for s, d in over.items()]
    return sp.Integral(kernel.xreplace(bound), *limits[::-1])
