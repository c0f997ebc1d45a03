"""Bounds on a Jeffreys prior that come from its model's scores, and not from its formula.

With d parameters, d! det I is the mean, over d independent observations, of the squared determinant
of their scores. That integrand is nonnegative, so Fatou's lemma bounds det I from below by any part
of the sample space, and the terms of the formula that cancel never appear.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, product

import sympy as sp

from jeffsym.calculus.asymptotics.local import Approach, Local
from jeffsym.calculus.cases import Case, Unknown, explore, whole
from jeffsym.calculus.convergence import Convergence, Verdict
from jeffsym.calculus.convergence.box import Box
from jeffsym.calculus.convergence.line_point import Finding, at_least, examine
from jeffsym.calculus.convergence.line_wording import argument, at, diverges_at
from jeffsym.calculus.convergence.named_floor import Window, order_within, windows
from jeffsym.calculus.region import Domain, Region
from jeffsym.errors import NonRegularError
from jeffsym.information.fisher import fisher
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.normalization import complete
from jeffsym.steps import Step, equation, step

_MOST_PARAMETERS = 3
_MOST_MIXED = 6
_SMALL = sp.Rational(1, 10**4)


def _log_density(model: Likelihood) -> sp.Expr | None:
    listed = any(domain.values for domain in model.data.values())
    return None if model.design is not None or model.groups or listed else complete(model)


def squared_score(model: Likelihood) -> sp.Expr | None:
    """With one parameter, the information as an integral whose integrand has one sign."""
    if len(model.params) > 1 or model.censored or (density := _log_density(model)) is None:
        return None
    total = sp.exp(density) * density.diff(*model.params) ** 2
    for x, domain in reversed(list(model.data.items())):
        total = (sp.Sum if domain.integer else sp.Integral)(total, (x, domain.low, domain.high))
    return total


def uncensored_determinant(model: Likelihood) -> sp.Expr | None:
    """det I if nothing were censored, which is at least the model's own."""
    if not model.censored or len(model.data) != 1:
        return None
    ((y, seen),) = model.data.items()
    if seen.discrete or any(hidden.side == "interval" for hidden in model.censored):
        return None
    ends = {hidden.side: hidden for hidden in model.censored}
    low = ends["left"].low if "left" in ends else seen.low
    high = ends["right"].high if "right" in ends else seen.high
    full = replace(model, data=Region({y: Domain(low, high)}), censored=())
    if full.design and full.loglik.free_symbols.isdisjoint(full.design.symbols):
        full = replace(full, design=None)
    with suppress(NonRegularError):
        information = fisher(full)
        return information.det if information.params == model.params else None
    return None


def by_fatou(model: Likelihood, weight: sp.Expr = sp.S.One) -> Convergence | None:
    """A proof that `weight` × the Jeffreys prior of `model` has infinite mass for all constants."""
    params = fisher(model).params
    if len(model.data) != 1 or len(params) > _MOST_PARAMETERS:
        return None
    if (density := _log_density(model)) is None:
        return None
    # Mass most often escapes where a parameter is unbounded.
    ordered = sorted(params.items(), key=lambda pair: pair[1].bounded)
    # Against a likelihood, a tail may be heavy only for a small shape.
    scales = (sp.S.One, _SMALL) if weight != 1 and len(params) > 1 else (sp.S.One,)
    for (x, domain), side, scale in product(ordered, (-1, 1), scales):
        if not Box.fits(others := params.without([x])):
            continue
        approach = Approach(x, domain.low if side > 0 else domain.high, side)
        path = _Path(density, weight, model.data, params, approach, Box(others, scale))
        cases = explore(path.divergence, whole(model.constants))
        proofs = [(case, steps) for case, steps in cases if isinstance(steps, list)]
        if len(proofs) == len(cases):
            told = [step("case", "Suppose that {0}.", c.condition(), substeps=s) for c, s in proofs]
            steps = (*(proofs[0][1] if len(proofs) == 1 else told), diverges_at([approach]))
            return Convergence(Verdict.IMPROPER, sp.false, steps)
    return None


class _Path:
    """One parameter tends to an end, while the others stay in a small box."""

    def __init__(
        self,
        density: sp.Expr,
        weight: sp.Expr,
        data: Region,
        params: Region,
        approach: Approach,
        box: Box,
    ) -> None:
        self.approach, self.params, self.box, self.held = approach, params, box, box.held
        self.weight = weight.xreplace(self.held)
        self.density = density.xreplace(self.held)
        self.scores = [density.diff(symbol).xreplace(self.held) for symbol in params]
        ((self.y, self.domain),) = data.subs(self.held).items()

    def divergence(self, case: Case) -> list[Step]:
        """The argument that the mass along this path is infinite. Raises `Unknown` without one."""
        case, x = case.within(self.box.region), self.approach.x
        approach = replace(self.approach, point=self.approach.point.xreplace(self.held))
        weight = order_within(self.weight, Local(approach, case), Region())
        for chosen in self._choices(Local(approach, case)) if weight else ():
            rows = [[s.xreplace({self.y: window.value}) for s in self.scores] for window in chosen]
            inner = sum((window.region for window in chosen), Region())
            order = order_within(_determinant(rows), Local(approach, case), inner)
            if order is None:
                continue
            floor = order * sp.sqrt(sp.Mul(*(window.order for window in chosen)))
            found = examine(weight * floor, approach, self.params[x].subs(self.held), case)
            if not found.finite:
                return self._told(chosen, floor, weight, found)
        raise Unknown("No part of the sample space gave an infinite mass.")

    def _choices(self, local: Local) -> Iterator[tuple[Window, ...]]:
        """One window of the sample space for each parameter: first alike, then of mixed kinds."""
        count, firsts, seen = len(self.params), list[Window](), set()
        for kind in windows(sp.exp(self.density, evaluate=False), self.y, self.domain, local):
            alike = tuple(islice(kind, count))
            if not alike or alike[0].order.has(sp.exp):
                continue
            # Substitutions that put the observation at one order of magnitude say the same.
            if (
                key := (alike[0].order, order_within(alike[0].value, local, alike[0].region))
            ) not in seen:
                seen.add(key)
                firsts += alike[: count - 1]
                yield from [alike] if len(alike) == count else []
        mixed = (c for c in combinations(firsts, count) if len({w.shown for w in c}) > 1)
        yield from islice(mixed, _MOST_MIXED)

    def _told(
        self, chosen: tuple[Window, ...], floor: sp.Expr, weight: sp.Expr, found: Finding
    ) -> list[Step]:
        names = self.box.names
        identity = (
            "Up to a constant, det I is the mean squared determinant of the scores of {0} "
            "independent observations. Any part of the sample space bounds it from below."
        )
        steps = [step("score-determinant", identity, sp.S(len(chosen)))]
        steps += self.box.steps()
        put = tuple(dict.fromkeys(equation(self.y, w.shown.xreplace(names)) for w in chosen))
        text = (
            "take observations {2}, with a range of values for the new variable. By Fatou's "
            "lemma their share makes det I at least of the order of {3}."
        )
        floor, least = floor.xreplace(names), (weight * floor).xreplace(names)
        ending = argument(self.approach, at_least(found.in_names(names), least))
        return [*steps, at(self.approach, "fatou", text, put, floor**2), *ending]


def _determinant(rows: list[list[sp.Expr]]) -> sp.Expr:
    """Left unexpanded, since the series of each entry is then found only once."""
    first, *rest = rows
    if not rest:
        return first[0]
    minors = ([row[:k] + row[k + 1 :] for row in rest] for k in range(len(first)))
    return sp.Add(*((-1) ** k * first[k] * _determinant(minor) for k, minor in enumerate(minors)))
