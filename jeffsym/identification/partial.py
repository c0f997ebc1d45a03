"""The way on when there is no Jeffreys prior: that of the identified part, and one for the rest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, count, islice
from typing import Any

import sympy as sp

from jeffsym.calculus.region import REAL, Region
from jeffsym.calculus.signs import is_nonnegative
from jeffsym.calculus.tidy import split_constant
from jeffsym.densities.blocks import Block
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.densities.propriety.compact import by_finite_outcomes
from jeffsym.errors import ImproperError, ModelError, NotIdentifiedError, UndecidedError
from jeffsym.identification.identify import Identification, identify
from jeffsym.identification.observables import names
from jeffsym.identification.sets.cylinders import cylinders
from jeffsym.identification.sets.problem import Question
from jeffsym.identification.sets.ring import StuckError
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
_ATTEMPTS, _MOST_DIRECTIONS = 6, 4
_SHORT = 16


def require_identified(likelihood: Likelihood) -> None:
    """The rank costs far less than a large information matrix, so it is worth asking first."""
    with suppress(ModelError, UndecidedError):
        found = identify(likelihood)
        if found.rank < len(found.params):
            raise NotIdentifiedError(" ".join(_explanation(found)))


def not_identified(likelihood: Likelihood) -> NotIdentifiedError:
    try:
        require_identified(likelihood)
    except NotIdentifiedError as error:
        return error
    return NotIdentifiedError(f"{_SINGULAR} Hold a parameter known with fix(), or add rows.")


def _explanation(found: Identification) -> Iterator[str]:
    yield f"{_SINGULAR} Its rank is {found.rank} of {len(found.params)}."
    if found.absent == found.unidentified:
        yield f"The likelihood is flat in {listed(found.absent)}."
    elif found.directions_at is None:
        directions = " and ".join(map(_direction, found.flat_directions[:_MOST_DIRECTIONS]))
        others = ", among others" * (len(found.flat_directions) > _MOST_DIRECTIONS)
        yield f"The likelihood is flat along {directions}{others}."
    if found.combinations:
        identified = listed(map(plain, found.combinations))
        yield f"The data identify {identified}, but not {listed(found.unidentified)}."
    else:
        yield f"The data do not identify {listed(found.unidentified)}."
    likelihood = found.likelihood
    if likelihood.constants and not (likelihood.design or likelihood.groups):
        yield "If the constants differ between rows, give their values with design(rows)."
    if not found.rank:
        yield "State a proper prior of your own."
        return
    rest = next(_choices_of_rest(found))
    example = "; ".join(f"{symbol} ~ ..." for symbol in rest[:20])
    yield (
        f"To go on, state a proper prior for {listed(rest)}, and join it to the Jeffreys prior of "
        f'the identified part with jeffreys(rest="{example}"). split() gives the model in these '
        "two parts, and identify() says more."
    )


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
    defined = _definitions(found, model)
    if defined:
        leaving = [symbol for symbol in found.unidentified if symbol not in rest]
        model = reparameterize(model, defined, leaving)
    text = "The data identify {0}" + (", and the likelihood is flat in {1}." if rest else ".")
    told = step("split", text, model.params.without(rest).symbols, *[rest] * bool(rest))
    return replace(model, steps=(*model.steps, told)), defined


def _definitions(found: Identification, model: Likelihood) -> dict[str, sp.Expr]:
    """A new name for each identified combination that is not a parameter."""
    if found.combinations is None:
        raise UndecidedError("The identified part has no simple form. Reparameterize by hand.")
    taken = names(model).keys() | model.data.by_name.keys()
    stem = next((stem for stem in ("psi", "eta", "xi") if stem not in taken), "psi")
    fresh = (name for i in count(1) if (name := f"{stem}{i}") not in taken)
    return {next(fresh): each for each in found.combinations if not each.is_Symbol}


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
    constant, kernel = split_constant(part * stated.kernel, narrowed.params, region)
    scale, mass = mass.as_independent(*narrowed.params, as_Add=False)
    constant, kernel = constant / scale, kernel / mass
    if mass == 1:
        text = "The stated prior for {0} is"
    else:
        text = "The identified part limits the range of {0}. On that range, the stated prior is"
    steps = (
        *found.headline(),
        step(
            "identified-jeffreys",
            "With {0} held known, the other parameters are one-to-one with the identified part. "
            "By invariance, the Jeffreys prior of that part is then",
            symbols,
            show=[equation(Label("pi", "J", *others), part, relation="∝")],
            substeps=conditional.steps,
        ),
        step(
            "prior-for-the-rest",
            text,
            symbols,
            show=[equation(Label("pi", "", *symbols), stated.kernel / scale / mass)],
        ),
        step("joined", "The joint prior is the product of the two."),
    )
    measure = Measure(kernel, narrowed.params, constants, constant, "prior")
    if by_finite_outcomes(narrowed):
        # The rest has mass one, so the whole has that of the identified part's Jeffreys prior.
        measure = replace(measure, source=(kernel, narrowed.params, narrowed))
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
            f"rest={shown(rest)} must be a prior for exactly {size} of "
            f"{listed(found.unidentified)}, chosen so that knowing those identifies the others, "
            f"such as {listed(next(_choices_of_rest(found)))}. Name them in sampling statements."
        )
    return named.symbols


def _mass(found: Identification, narrowed: Likelihood, stated: Measure) -> sp.Expr:
    """That of the stated kernel on the range that the identified part leaves to the rest."""
    rest, definitions = stated.params.symbols, _definitions(found, narrowed)
    constants = stated.constants.without(narrowed.params)
    masses: dict[sp.Basic, sp.Expr] = {}
    for region in _ranges(found, narrowed, rest):
        over, given = region.only(rest), constants + region.without(rest)
        meanings = {given.by_name[name]: value for name, value in definitions.items()}
        where = sp.And(*(d.condition(s) for s, d in region.without([*rest, *constants]).items()))
        where, mass = where.xreplace(meanings), _mass_on(stated.kernel, over, given).subs(meanings)
        masses[where] = masses.get(where, 0) + mass
    if len(masses) == 1:
        return masses.popitem()[1]
    return sp.Add(*(sp.Piecewise((mass, where), (0, True)) for where, mass in masses.items()))


def _ranges(found: Identification, model: Likelihood, rest: Symbols) -> list[Region]:
    """The parameter space in disjoint pieces, each with the identified part before the rest."""
    try:
        divided = _split(found, rest, model)[0]
        return [fix(divided, divided.params.without(rest).symbols).given]
    except (ModelError, UndecidedError) as error:
        reason = error
    defined = {sp.Symbol(name, real=True): e for name, e in _definitions(found, model).items()}
    equations = tuple(sp.Eq(symbol, value, evaluate=False) for symbol, value in defined.items())
    held = model.constants.needed_for(sp.Tuple(*equations).free_symbols & model.constants.keys())
    question = Question(
        held + model.params + dict.fromkeys(defined, REAL), sp.S.Zero, (), (), equations
    )
    try:
        return cylinders(question, [*held, *found.identified, *defined, *rest])
    except StuckError:
        raise UndecidedError(
            f"The range that the identified part leaves to {listed(rest)} was not found. "
            f"Choose other parameters as the rest, or state the whole prior. {reason}"
        ) from None


def _mass_on(kernel: sp.Expr, over: Region, given: Region) -> sp.Expr:
    verdict = Density.of(Measure(kernel, over, given)).propriety().verdict
    if verdict != "proper":
        error = ImproperError if verdict == "improper" else UndecidedError
        raise error(
            f"The prior {plain(kernel)} for {listed(over)} is {verdict} on {plain(over)}. "
            "No data can repair infinite mass along a flat direction. State a proper prior."
        )
    whole = Block(kernel, over, given)
    return sp.Mul(whole.free_factor, *map(_block_mass, whole.independent()))


def _block_mass(block: Block) -> sp.Expr:
    """A closed form where that is short, or else an incomplete beta function or an integral."""
    closed = block.closed_integral()
    if closed and sp.count_ops(closed.value) <= _SHORT:
        return closed.value
    (x, domain), *others = block.over.items()
    constant, kernel = block.kernel.as_independent(x, as_Add=False)
    powers = kernel.as_powers_dict()
    within = all(is_nonnegative(gap, block.given) for gap in (domain.low, 1 - domain.high))
    if not others and within and powers.keys() <= {x, 1 - x}:
        shapes = (powers.get(base, 0) + 1 for base in (x, 1 - x))
        return constant * sp.betainc(*shapes, domain.low, domain.high)
    return closed.value if closed else _integral(block.kernel, block.over)


def _integral(kernel: sp.Expr, over: Region) -> sp.Expr:
    """In bound variables of its own, since the ends come to depend on the parameters."""
    bound = {symbol: sp.Dummy(symbol.name, **symbol.assumptions0) for symbol in over}
    limits = [(bound[s], d.low.xreplace(bound), d.high.xreplace(bound)) for s, d in over.items()]
    return sp.Integral(kernel.xreplace(bound), *limits[::-1])
