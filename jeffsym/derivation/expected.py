"""What each key of an `expected` table claims, for each kind of result."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import sympy as sp

from jeffsym.calculus.region import Domain
from jeffsym.densities.check import Check
from jeffsym.densities.density import Density
from jeffsym.derivation.claims import (
    same_family,
    same_information,
    same_propriety,
    same_value,
    stated,
)
from jeffsym.derivation.plan import as_list
from jeffsym.derivation.summaries import answer, is_summary
from jeffsym.errors import JeffsymError
from jeffsym.notation.names import look_up

if TYPE_CHECKING:
    from jeffsym.derivation.story import Story
    from jeffsym.model import Model


def of_density(density: Density, quantities: dict[str, str], key: str, claim: Any) -> Check:
    measure = density.measure
    same = partial(same_value, claim=claim, region=measure.region, names=measure.names)
    if is_summary(key):
        return same(answer(density, key, quantities).value)
    checks: dict[str, Callable[[], Check]] = {
        "kernel": lambda: density.check(claim),
        "family": lambda: same_family(density, claim),
        "propriety": lambda: same_propriety(density, claim),
        "mass": lambda: same(density.mass()),
    }
    return look_up(key, checks, "claims about a density")()


def of_model(model: "Model", key: str, claim: Any) -> Check:
    """A claim about the model, or about its Jeffreys prior."""
    same, declared = partial(_same_in, model, claim), model.declared
    checks: dict[str, Callable[[], Check]] = {
        "score": lambda: same(model.score().vector),
        "fisher": lambda: same_information(
            model.fisher().matrix, claim, declared.params, declared.region
        ),
        "error": lambda: _refused(model, claim),
        "rank": lambda: same(model.identify().rank),
        "identified": lambda: _identified(model, claim, True),
        "unidentified": lambda: _identified(model, claim, False),
    }
    for about_prior in ("kernel", "family", "propriety", "mass"):
        checks[about_prior] = lambda: of_density(model.jeffreys(), {}, key, claim)
    return look_up(key, checks, "claims about a model")()


def of_bounds(model: "Model", bounds: Any, key: str, claim: Any) -> Check:
    checks: dict[str, Callable[[], Check]] = {
        "lower": lambda: _same_bound(model, claim, bounds.lower),
        "upper": lambda: _same_bound(model, claim, bounds.upper),
        "sharp": lambda: stated(bounds.sharp == claim, bounds.sharp, claim),
    }
    return look_up(key, checks, "claims about bounds")()


def _same_bound(model: "Model", claim: Any, found: sp.Expr) -> Check:
    """A bound's formula is in shares, which bear the names of the counts and add to one."""
    if not found.free_symbols:
        return _same_in(model, claim, found)
    declared, last = model.declared, {}
    region = declared.given
    for *others, final in ([cell.name for cell, _ in group] for group in declared.groups):
        left = sp.S.One
        for name in others:
            region += {(share := sp.Symbol(name, positive=True)): Domain(sp.S.Zero, left)}
            left -= share
        last[final] = left
    names = region.by_name | last
    return same_value(found.xreplace(_by_name(found, names)), claim, region, names)


def _same_in(model: "Model", claim: Any, found: Any) -> Check:
    declared = model.declared
    names: Mapping[str, sp.Expr] = declared.region.by_name
    found = found.xreplace(_by_name(found, names)) if hasattr(found, "xreplace") else found
    return same_value(found, claim, declared.region, names)


def _by_name(found: Any, names: Mapping[str, sp.Expr]) -> dict[sp.Symbol, sp.Expr]:
    return {s: names[s.name] for s in found.free_symbols if s.is_Symbol and s.name in names}


def _refused(model: "Model", claim: Any) -> Check:
    try:
        model.jeffreys()
    except JeffsymError as error:
        return stated(type(error).__name__ == claim, type(error).__name__, claim)
    return stated(False, "a Jeffreys prior", claim)


def _identified(model: "Model", claim: Any, wanted: bool) -> Check:
    found = model.identify()
    words = ("unidentified", "identified")
    for function in as_list(claim):
        if found.identifies(function) != wanted:
            return stated(False, f"{function} {words[not wanted]}", f"that it is {words[wanted]}")
    return stated(True, f"{', '.join(map(str, as_list(claim)))} {words[wanted]}", claim)


def verdicts(story: "Story") -> list[tuple[str, bool, str]]:
    """For each claim and each unsettled part: its place, whether it holds, and what was found."""
    found = [("The derivation", False, str(problem)) for problem in story.problems]
    for title, entry, subject in story.subjects:
        for key, claim in entry.get("expected", {}).items():
            try:
                if subject is story.model:
                    check = of_model(subject, key, claim)
                elif isinstance(subject, Density):
                    check = of_density(subject, story.quantities, key, claim)
                else:
                    check = of_bounds(story.model, subject, key, claim)
                found.append((f"{title}: {key}", check.holds, str(check)))
            except JeffsymError as error:
                found.append((f"{title}: {key}", False, str(error)))
    return found or [("The file", False, "It expects nothing. Add an [expected] table.")]
