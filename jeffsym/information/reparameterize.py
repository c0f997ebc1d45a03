"""A user's equations as a change of variables, and a likelihood in the new parameters."""

from collections.abc import Iterable, Mapping
from dataclasses import replace as updated
from typing import Protocol

import sympy as sp

from jeffsym.calculus.maps import Change, find_change, find_flaw, invert, undoes
from jeffsym.calculus.region import POSITIVE, REAL, Region, declare
from jeffsym.calculus.tidy import tidy
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.information.likelihood import Likelihood, Pairs
from jeffsym.notation.expressions import parse_equations
from jeffsym.notation.names import listed, look_up, shown
from jeffsym.notation.tokens import tokenize
from jeffsym.notation.vocabulary import CONSTANTS, FUNCTIONS
from jeffsym.report.text import plain
from jeffsym.steps import Step, equation, step

_HOW = 'Put a new name on the left, and the present parameters on the right: "eta = logit(p)".'


def reparameterize(likelihood: Likelihood, equations: object, replace: object = None) -> Likelihood:
    per_row = likelihood.design.symbols if likelihood.design else ()
    named, old = read_equations(equations, replace, likelihood)
    for name, expr in named.items():
        if varying := likelihood.region.only(expr.free_symbols & {*likelihood.data, *per_row}):
            raise ModelError(
                f"{name} = {plain(expr)} depends on {listed(varying)}, which differs between rows. "
                "Define a new parameter from parameters and fixed constants only."
            )
    change = established(named, old, likelihood.params, likelihood.constants)
    loglik = change.carry(likelihood.loglik)
    told = step("reparameterized", "The log-likelihood becomes", show=[equation(loglik)])
    return updated(
        likelihood,
        loglik=loglik,
        params=change.over,
        data=Region((x, change.carry_domain(domain)) for x, domain in likelihood.data.items()),
        groups=tuple(tuple((y, change.carry(p)) for y, p in cells) for cells in likelihood.groups),
        censored=tuple(
            updated(c, **{f: change.carry(getattr(c, f)) for f in ("low", "high", "probability")})
            for c in likelihood.censored
        ),
        replaced=former(likelihood.replaced, change),
        steps=(*likelihood.steps, described(change), told),
    )


class Parameterized(Protocol):
    """A likelihood or a measure."""

    @property
    def params(self) -> Region: ...
    @property
    def region(self) -> Region: ...
    @property
    def known(self) -> Pairs: ...
    @property
    def replaced(self) -> Pairs: ...


def usable_names(owner: Parameterized) -> dict[str, sp.Expr]:
    """What each name means: a symbol of the region, or a parameter since fixed or replaced."""
    earlier = owner.known + owner.replaced
    return {symbol.name: value for symbol, value in earlier} | owner.region.by_name


def read_equations(
    equations: object, replace: object, owner: Parameterized
) -> tuple[dict[str, sp.Expr], list[sp.Symbol]]:
    """The new parameters by name, and those that they replace. `mu = mu` keeps a parameter."""
    taken = owner.region.by_name
    try:
        named = _forward(equations, owner)
    except ModelError as error:
        if "is not declared" in str(error):
            raise ModelError(f"{error}\n{_HOW}") from None
        raise
    kept = [named.pop(name) for name in list(named) if taken.get(name) == named[name]]
    for name, expr in named.items():
        if name in taken:
            raise ModelError(f"{name} = {plain(expr)} reuses the name {name}. {_HOW}")
    if not named:
        raise ModelError('The equations change nothing. Write one such as "eta = logit(p)".')
    return named, _leaving(named, replace, owner.params.without(kept))


def _forward(equations: object, owner: Parameterized) -> dict[str, sp.Expr]:
    """Each new name's expression. `p = expit(eta)` is solved for eta."""
    names, params = usable_names(owner), owner.params.by_name
    try:
        return dict(parse_equations(equations, names))
    except ModelError:
        fresh = {name: sp.Symbol(name, real=True) for name in _undeclared(equations, names)}
        pairs = parse_equations(equations, names | fresh)
        new = [expr.free_symbols & {*fresh.values()} for _, expr in pairs]
        if any(
            u and (len(u) > 1 or name not in params)
            for (name, _), u in zip(pairs, new, strict=True)
        ):
            raise
    named = {}
    for (name, expr), symbols in zip(pairs, new, strict=True):
        if symbols:
            (u,) = symbols
            name, expr = u.name, _solved(expr, u, params[name], owner.region)
        if name in named:
            raise ModelError(f"{name} is defined twice. Give each new parameter its own name.")
        named[name] = expr
    return named


def _undeclared(equations: object, names: Mapping[str, sp.Expr]) -> set[str]:
    texts = [equations] if isinstance(equations, str) else equations
    if not isinstance(texts, list | tuple):
        return set()
    nested = (_undeclared(text, names) for text in texts if not isinstance(text, str))
    words = {
        token.text
        for text in texts
        if isinstance(text, str)
        for token in tokenize(text)
        if token.kind == "name"
    }
    return words.union(*nested) - {*names, *FUNCTIONS, *CONSTANTS}


def _solved(expr: sp.Expr, new: sp.Symbol, old: sp.Symbol, region: Region) -> sp.Expr:
    """The new parameter in terms of the old. It is positive if that alone makes it unique."""
    for domain in (REAL, POSITIVE):
        u = declare(new.name, domain)
        found = invert(expr.xreplace({new: u}), u, old, region.without([old]) + {u: domain})
        if found is not None and undoes(expr, new, found, old, region):
            return tidy(found, region)
    raise ModelError(f"Could not solve {old} = {plain(expr)} for {new}. {_HOW}")


def _leaving(named: Mapping[str, sp.Expr], replace: object, params: Region) -> list[sp.Symbol]:
    """The parameters that the new ones replace."""
    used = [params.only(expr.free_symbols) for expr in named.values()]
    for (name, expr), symbols in zip(named.items(), used, strict=True):
        if not symbols:
            raise ModelError(
                f"{name} = {plain(expr)} holds no parameter, so the map is not one-to-one. "
                f"Define {name} from the parameters ({listed(params)})."
            )
    mentioned = params.only(symbol for symbols in used for symbol in symbols)
    if len(mentioned) < len(named):
        raise ModelError(
            f"{len(named)} new parameters ({listed(named)}) cannot replace only "
            f"{listed(mentioned)}: the map is not one-to-one. Give one equation for each."
        )
    chosen = {symbol for symbols in used if len(symbols) == 1 for symbol in symbols}
    if replace is not None:
        what = "parameters in the equations"
        chosen |= {look_up(name, mentioned.by_name, what) for name in as_names(replace)}
    elif len(mentioned) == len(named):
        chosen = set(mentioned)
    if len(chosen) != len(named):
        example = [symbol.name for symbol in mentioned][-len(named) :]
        raise ModelError(
            f"{listed(named)} must replace exactly {len(named)} of {listed(mentioned)}. Say which, "
            f"as in replace={example if len(example) > 1 else example[0]!r}."
        )
    return list(params.only(chosen))


def as_names(names: object) -> list[object]:
    """One name, names with commas between them, or a list of names."""
    if isinstance(names, str):
        return list(names.split(","))
    if isinstance(names, sp.Symbol):
        return [names]
    if isinstance(names, Iterable):
        return list(names)
    raise ModelError(f"{shown(names)} names no parameter. Give a name or a list of names.")


def established(
    named: Mapping[str, sp.Expr], old: list[sp.Symbol], params: Region, constants: Region
) -> Change:
    """The change of variables, proved one-to-one."""
    if discrete := [symbol for symbol in old if params[symbol].discrete]:
        raise ModelError(
            f"{listed(discrete)} takes separate values, so it has no smooth change of variable. "
            "Ask for summaries of the function instead."
        )
    if (change := find_change(named, old, params, constants)) is not None:
        return change
    written = ", ".join(f"{name} = {plain(expr)}" for name, expr in named.items())
    where = plain(params.needed_for(sp.Tuple(*named.values()).free_symbols))
    if (flaw := find_flaw(list(named.values()), old, params, constants)) is not None:
        raise ModelError(
            f"{written} is not a smooth one-to-one map on {where}: "
            f"{flaw.text.format(*map(plain, flaw.values))}. Narrow the domain, or use another map."
        )
    raise UndecidedError(
        f"Could not show that {written} is one-to-one on {where}, with an inverse and a region in "
        "closed form. Change one parameter at a time, or declare the model in the new parameters."
    )


def former(replaced: Pairs, change: Change) -> Pairs:
    """Every removed parameter in the new ones. A name that is in use again drops out."""
    present = change.over.by_name
    carried = ((symbol, change.carry(value)) for symbol, value in replaced)
    return (*(pair for pair in carried if pair[0].name not in present), *change.backward)


def described(change: Change) -> Step:
    return step(
        "change-of-variables",
        "Let {0}. This map is smooth and one-to-one onto {1}, with inverse",
        tuple(equation(*pair) for pair in change.forward),
        change.over,
        show=[equation(*pair) for pair in change.backward],
    )
