"""What moved each parameter of a posterior away from its prior."""

from collections import Counter
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import sympy as sp

from jeffsym.calculus import balls
from jeffsym.calculus.tidy import is_zero
from jeffsym.densities.density import Density
from jeffsym.densities.measure import Measure
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.information.likelihood import Likelihood
from jeffsym.steps import Step, step
from jeffsym.timing import timed

if TYPE_CHECKING:
    from jeffsym.identification.identify import Identification


class Update(StrEnum):
    LIKELIHOOD = "likelihood"
    DEPENDENCE = "dependence"
    NONE = "none"


_SENTENCES = {
    Update.LIKELIHOOD: "The likelihood updates {0}.",
    Update.DEPENDENCE: "The likelihood is flat in {0}, which can move only through the prior's "
    "dependence.",
    Update.NONE: "Nothing updates {0}: the posterior is the prior.",
}


class Posterior(Density):
    """A density that also says, in `updated`, what the data did to each parameter."""

    def __init__(self, likelihood: Likelihood, density: Density) -> None:
        self.measure, self.notes = density.measure, density.notes
        self._likelihood, self._derivation = likelihood, density.steps

    @cached_property
    @timed()
    def _identification(self) -> "Identification | None":
        from jeffsym.identification.identify import identify

        with suppress(ModelError, UndecidedError):
            return identify(self._likelihood)
        return None

    @cached_property
    @timed()
    def updated(self) -> dict[str, Update]:
        measure, prior, found = self.measure, self.measure.prior, self._identification
        assert prior is not None
        seen = _in_likelihood(self._likelihood, measure, prior) - set(found.absent if found else ())
        if len(seen) == len(measure.params):
            moved = seen
        else:
            moved = _reweighted(measure, prior) if measure.states else _linked(prior, seen)
        kinds = dict.fromkeys(moved, Update.DEPENDENCE) | dict.fromkeys(seen, Update.LIKELIHOOD)
        return {symbol.name: kinds.get(symbol, Update.NONE) for symbol in measure.params}

    @property
    def steps(self) -> tuple[Step, ...]:  # type: ignore[override]
        return self._derivation + self._updates()

    def headline(self) -> tuple[Step, ...]:
        return super().headline() + self._updates()

    def _updates(self) -> tuple[Step, ...]:
        """Nothing in the usual case, in which the likelihood identifies every parameter."""
        groups = {
            kind: tuple(s for s in self.measure.params if self.updated[s.name] == kind)
            for kind in Update
        }
        partly = self._unidentified(groups[Update.LIKELIHOOD])
        if len(groups[Update.LIKELIHOOD]) == len(self.measure.params) and not partly:
            return ()
        steps = [step(f"updated-{k}", _SENTENCES[k], g) for k, g in groups.items() if g]
        if partly:
            text = "It does not identify {0}, so the prior matters however many data there are."
            steps.insert(1, step("updated-in-part", text, partly))
        return tuple(steps)

    def _unidentified(self, symbols: tuple[sp.Symbol, ...]) -> tuple[sp.Symbol, ...]:
        """Constants that differ between rows, or a few states, may identify what one row cannot."""
        if self._identification is None or self._likelihood.constants or self.measure.states:
            return ()
        return tuple(symbol for symbol in symbols if symbol in self._identification.unidentified)


def updating(likelihood: Likelihood, posterior: Density) -> Density:
    return Posterior(likelihood, posterior)


def _in_likelihood(likelihood: Likelihood, measure: Measure, prior: Measure) -> set[sp.Symbol]:
    """The parameters on which both the model and the likelihood of these data depend."""
    if measure.states:
        columns = zip(measure.params, *(point for point, _ in prior.states), strict=True)
        present = {symbol for symbol, *values in columns if len(set(values)) > 1}
    else:
        present = (measure.kernel / prior.kernel).free_symbols & measure.params.keys()
        for symbol, domain in measure.params.items():
            if domain != prior.params.get(symbol):
                present |= {symbol, *domain.free_symbols} & measure.params.keys()
    ends = [end for domain in likelihood.data.values() for end in (domain.low, domain.high)]
    parts = sp.Tuple(likelihood.loglik, *ends, *(c.probability for c in likelihood.censored))
    return {symbol for symbol in present if parts.has(symbol)}


def _linked(prior: Measure, seen: set[sp.Symbol]) -> set[sp.Symbol]:
    """The parameters that a chain of the prior's factors and domains ties to the seen ones."""
    links = [{symbol, *domain.free_symbols} for symbol, domain in prior.params.items()]
    for factor in sp.Mul.make_args(prior.kernel):
        symbols = prior.params.only(factor.free_symbols)
        pairs = [pair for pair in combinations(symbols, 2) if not set(pair) <= seen]
        links += [set(pair) for pair in pairs if not _separates(factor, *pair, prior)]
    reached = set(seen)
    for _ in prior.params:
        reached = reached.union(*(link & prior.params.keys() for link in links if link & reached))
    return reached


def _separates(factor: sp.Expr, a: sp.Symbol, b: sp.Symbol, prior: Measure) -> bool:
    """Whether the factor is proved to be a function of a times a function of b."""
    if factor.has(sp.Piecewise, sp.Abs, sp.Min, sp.Max, sp.sign, sp.floor, sp.Sum, sp.Integral):
        return False
    return is_zero((factor.diff(a) / factor).diff(b), prior.region)


def _reweighted(measure: Measure, prior: Measure) -> set[sp.Symbol]:
    """The parameters of a finite prior whose marginal weights have changed."""

    def marginal(of: Measure, symbol: sp.Symbol) -> dict[sp.Expr, sp.Expr]:
        position, weights = of.params.symbols.index(symbol), Counter[sp.Expr]()
        for point, weight in of.states:
            weights[point[position]] += weight
        total = sp.Add(*weights.values())
        return {value: weight / total for value, weight in weights.items()}

    def differs(gap: sp.Expr) -> bool:
        if gap.free_symbols:
            return not is_zero(gap, measure.region)
        return not balls.evaluate(gap, {}).contains(0)

    changed = set()
    for symbol in measure.params:
        after = marginal(measure, symbol)
        if any(differs(w - after.get(value, 0)) for value, w in marginal(prior, symbol).items()):
            changed.add(symbol)
    return changed
