"""Models and priors from sampling statements."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import sympy as sp

from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain, Region, declare
from jeffsym.calculus.restriction import Requirement, restricted
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.information.draws import draw, outcome_names, parse_arguments, requirements_of
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.domains import parse_domain, parse_region
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.limits import MAX_NAMES, require_within
from jeffsym.notation.names import is_name, listed, parse_name, spelled_out, suggestion
from jeffsym.notation.statements import Statement, parse_statements
from jeffsym.notation.tokens import split, statements, tokenize
from jeffsym.notation.values import is_outside
from jeffsym.notation.vocabulary import CONSTANTS
from jeffsym.steps import step

Declared = dict[str, Any]
"""Names with their domains, or with None where the family is to say."""


def from_statements(text: str, data: object, params: object, constants: object) -> Likelihood:
    parsed = _in_order(parse_statements(text))
    unknown, fixed = _declared(params), _declared(constants)
    outcomes = [name for statement in parsed for name in outcome_names(statement)]
    _check_roles(parsed, outcomes, unknown, fixed)
    given, replaced = _given(parsed, outcomes, unknown, fixed)
    region, draws = given, []
    symbols = given.by_name | {symbol.name: value for symbol, value in replaced}
    for statement in parsed:
        draws.append(drawn := draw(statement, symbols, region))
        region += drawn.support
        symbols |= drawn.support.by_name | {s.name: value for s, value in drawn.implied}
    observed = region.without(given)
    _require_same_support(data, observed, symbols)
    parameters = Region((s, domain) for s, domain in given.items() if s.name in unknown)
    return Likelihood(
        sp.Add(*(drawn.loglik for drawn in draws)),
        observed,
        parameters,
        given.without(parameters),
        replaced=replaced,
        implied=tuple(pair for drawn in draws for pair in drawn.implied),
        normalized=True,
        steps=(step("family", "The model has {0}.", tuple(drawn.shown for drawn in draws)),),
    )


def _declared(names: object) -> Declared:
    if isinstance(names, Mapping):
        return {
            parse_name(name): None if domain == "" else domain for name, domain in names.items()
        }
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    listing = names if isinstance(names, Sequence) else [] if names is None else [names]
    return dict.fromkeys(map(parse_name, listing))


def _mentions(statement: Statement) -> list[str]:
    tokens = (token for text, _ in statement.leaves() for token in tokenize(text))
    return [token.text for token in tokens if token.kind == "name"]


def _in_order(parsed: list[Statement]) -> list[Statement]:
    """Each statement after those whose outcomes it uses."""
    source = {name: k for k, statement in enumerate(parsed) for name in outcome_names(statement)}
    needs = {k: [source[n] for n in _mentions(s) if n in source] for k, s in enumerate(parsed)}
    try:
        return [parsed[k] for k in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        names = dict.fromkeys(name for k in error.args[1] for name in parsed[k].names)
        raise ModelError(
            f"The distribution of {listed(names)} depends on itself. Break the circle."
        ) from None


def _check_roles(
    parsed: list[Statement], outcomes: list[str], params: Declared, constants: Declared
) -> None:
    for name in outcomes:
        if name in params:
            raise ModelError(
                f"{name} is a parameter, so its statement is a prior. Leave it out here, and pass "
                "it to posterior(observed, prior=...)."
            )
        if outcomes.count(name) > 1 or name in constants:
            raise ModelError(f"{name} is declared twice. Declare each name once.")
    if not params:
        free = dict.fromkeys(n for s in parsed for n in _mentions(s) if n not in outcomes)
        raise ModelError(
            f'Say which names are parameters, as in params=["{next(iter(free), "p")}"]. '
            "The others are then constants."
        )


def _given(
    parsed: list[Statement], outcomes: list[str], params: Declared, constants: Declared
) -> tuple[Region, tuple[tuple[sp.Symbol, sp.Expr], ...]]:
    """The constants and parameters, and the last shares of simplexes, which the others fix."""
    alone = _standing_alone(parsed, [*outcomes, *params, *constants])
    declared = dict.fromkeys(alone) | constants | params
    require_within(len(declared) + len(outcomes), MAX_NAMES, "declared names")
    mentioned = {name for statement in parsed for name in _mentions(statement)}
    for name in [name for name in params if name not in mentioned]:
        if (near := suggestion(name, alone)) or params[name] is None:
            remedy = near or " Correct it; or, if it is meant to be unidentified, give its domain."
            raise ModelError(f"The parameter {name} is in no statement.{remedy}")
    if "E" in mentioned and "E" not in [*declared, *outcomes]:
        raise ModelError(
            "E could be an expected count or Euler's number. Declare it in constants=, "
            "or write exp(...)."
        )
    ranges = _ranges(parsed, [*declared, *outcomes])
    region = parse_region(
        {name: ranges.get(name, REAL) if text is None else text for name, text in declared.items()}
    )
    free = {symbol for symbol in region if declared[symbol.name] is None}
    symbols = region.by_name | {name: sp.Symbol(name, real=True) for name in outcomes}
    replaced = _last_shares(parsed, symbols)
    region = region.without(replaced)
    symbols |= {symbol.name: value for symbol, value in replaced.items()}
    for statement in parsed:
        for requirement in requirements_of(statement, parse_arguments(statement, symbols)):
            names = requirement.expr.free_symbols
            if names & free and names <= set(region):
                region = _narrowed(region, requirement, statement)
    return _redeclared(region, replaced)


def _standing_alone(parsed: Iterable[Statement], taken: Iterable[str]) -> list[str]:
    """The undeclared names that are a whole argument. π is the number wherever that can be."""
    leaves = (leaf for statement in parsed for leaf in statement.leaves())
    names = ((spelled_out(text), domain) for text, domain in leaves if is_name(text))
    taken = set(taken)
    numbers = CONSTANTS.keys() - {"E"}
    new = (
        n for n, domain in names if n not in numbers or (n == "pi" and is_outside(sp.pi, domain))
    )
    return [name for name in dict.fromkeys(new) if name not in taken]


def _ranges(parsed: Iterable[Statement], names: Iterable[str]) -> dict[str, Domain]:
    """What the families say of each name: alone, or in a product such as rate t or sigma^2."""
    symbols = {name: sp.Symbol(name) for name in names}
    alone: dict[str, Domain] = {}
    in_products: dict[str, Domain] = {}
    for statement in parsed:
        for text, domain in statement.leaves():
            argument = parse_expression(text, symbols)
            if argument.is_Symbol:
                alone[argument.name] = _both(alone.get(argument.name, domain), domain)
            elif domain in (POSITIVE, UNIT):
                for base, power in argument.as_powers_dict().items():
                    share = 1 - base if domain == UNIT and (1 - base).is_Symbol else base
                    if share.is_Symbol and power.is_number and (power > 0 or domain == POSITIVE):
                        in_products[share.name] = _both(in_products.get(share.name, domain), domain)
    return {
        name: _both(alone.get(name, REAL), in_products.get(name, REAL))
        for name in alone | in_products
    }


def _both(first: Domain, second: Domain) -> Domain:
    low, high = max(first.low, second.low), min(first.high, second.high)
    if not (first.integer or second.integer):
        return Domain(low, high)
    open_ends = [domain for domain in (first, second) if not domain.integer]
    low = sp.floor(low) + 1 if any(domain.low == low for domain in open_ends) else low
    return Domain.integers(low, high)


def _last_shares(
    parsed: Iterable[Statement], symbols: Mapping[str, sp.Expr]
) -> dict[sp.Symbol, sp.Expr]:
    """In [p1, p2, p3], the last name stands for 1 - p1 - p2."""
    found = {}
    for statement in parsed:
        for kind, shares in zip(
            statement.form.arguments.values(), statement.arguments, strict=True
        ):
            is_whole = len(shares) == len(outcome_names(statement)) or not statement.family.joint
            if getattr(kind, "adds_to_one", False) and is_whole and all(map(is_name, shares)):
                *others, last = (symbols[spelled_out(str(share))] for share in shares)
                if others and last not in others:
                    found[last] = 1 - sp.Add(*others)
    return found


def _narrowed(region: Region, requirement: Requirement, statement: Statement) -> Region:
    try:
        return restricted(region, [requirement]) or region
    except UndecidedError:
        return region  # `draw` then names a point where the requirement fails


def _redeclared(
    region: Region, replaced: Mapping[sp.Symbol, sp.Expr]
) -> tuple[Region, tuple[tuple[sp.Symbol, sp.Expr], ...]]:
    """With symbols that know the signs which narrowing has given them."""
    renamed: dict[sp.Symbol, sp.Expr] = {}
    for symbol, domain in region.items():
        renamed[symbol] = declare(symbol.name, domain.subs(renamed))
    return (
        Region((renamed[symbol], domain.subs(renamed)) for symbol, domain in region.items()),
        tuple((symbol, value.xreplace(renamed)) for symbol, value in replaced.items()),
    )


def _require_same_support(data: object, observed: Region, symbols: Mapping[str, sp.Expr]) -> None:
    for name, text in _declared(data).items():
        symbol = observed.by_name.get(name)
        if symbol is None or (text and parse_domain(text, symbols, name) != observed[symbol]):
            raise ModelError(
                f"data= disagrees with the statements about {name}. They declare the data, so "
                "leave it out; to narrow a support, use truncate=."
            )


def prior_from_statements(text: str, model: Likelihood) -> tuple[sp.Expr, Region, Region]:
    """The log prior, each parameter's support, and the constants, any new ones included."""
    flat: list[str] = []
    lines = []
    for line in statements(text, "~"):
        left, *right = split(line, "~")
        if [side.lower().removesuffix("()") for side in right] == ["flat"]:
            flat += map(parse_name, split(left, ","))
        else:
            lines.append(line)
    parsed = _in_order(parse_statements(";".join(lines)))
    symbols = {s.name: value for s, value in model.known + model.replaced} | model.given.by_name
    new = _standing_alone(parsed, symbols)
    ranges = _ranges(parsed, [*symbols, *new])
    constants = model.constants + parse_region({name: ranges[name] for name in new})
    symbols |= constants.by_name
    draws = [draw(s, symbols, constants + model.params, declared=True) for s in parsed]
    stated = flat + [symbol.name for drawn in draws for symbol in drawn.support]
    if sorted(stated) != sorted(model.params.by_name):
        raise ModelError(
            f"The prior has statements for {listed(stated)}, but needs exactly one for each of "
            f'{listed(model.params)}. For a flat one, write "name ~ Flat".'
        )
    supports = Region(pair for drawn in draws for pair in drawn.support.items())
    return sp.Add(*(drawn.loglik for drawn in draws)), model.params + supports, constants
