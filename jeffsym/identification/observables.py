"""The functions of the parameters that determine the distribution, and where to look at them.

For cells these are the probabilities. Otherwise they are the log-likelihood at each outcome, whose
gradients span the range of the Fisher information; so terms free of the parameters do not matter.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from random import Random

import numpy as np
import sympy as sp

from jeffsym.calculus.region import Point, Region
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.identification import sampling
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.names import listed

Look = tuple[Point, tuple[sp.Expr, ...]]
"""Values for all the symbols, and the expressions to evaluate there."""

_MOST_OUTCOMES = 1100
_HAIR = sp.Rational(1, 2**80)


def names(likelihood: Likelihood) -> dict[str, sp.Expr]:
    """What each name means in a function of the parameters."""
    former = {symbol.name: value for symbol, value in likelihood.known + likelihood.replaced}
    return former | likelihood.given.by_name


class Observables:
    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.params = likelihood, likelihood.params.symbols
        if discrete := [s for s, domain in likelihood.params.items() if domain.discrete]:
            raise ModelError(
                f"{listed(discrete)} is discrete, and rank concerns continuous parameters. "
                "Hold it known with fix(), or ask for bounds."
            )
        varying = likelihood.design.symbols if likelihood.design else ()
        self.constants = likelihood.constants.without(varying)
        self.data = Region() if likelihood.groups else likelihood.data
        self.per_row: tuple[sp.Expr, ...] = tuple(each.probability for each in likelihood.censored)
        self.per_outcome: tuple[sp.Expr, ...] = ()
        for group in likelihood.groups:
            # The others determine any one cell of a group, and the last is often the longest.
            self.per_row += tuple(probability for _, probability in group[:-1])
        if not likelihood.groups:
            terms = [term for term in sp.Add.make_args(likelihood.loglik) if self._moves(term)]
            ends = [e for d in self.data.values() if not d.discrete for e in (d.low, d.high)]
            self.per_outcome = (sp.Add(*terms), *filter(self._moves, ends))

    def _moves(self, expr: sp.Expr) -> bool:
        return any(symbol in self.likelihood.params for symbol in expr.free_symbols)

    @cached_property
    def nodes(self) -> list[sp.Basic]:
        return sampling.subexpressions(self.per_row + self.per_outcome)

    @cached_property
    def switches(self) -> list[sp.Expr]:
        return sampling.switches(self.nodes)

    @cached_property
    def rows(self) -> list[Point]:
        """The distinct rows of the design, in an order that soon shows their variety."""
        design = self.likelihood.design
        if design is None:
            return [{}]
        table = np.column_stack([column.floats for _, column in design.columns])
        exact = any(column.exact for _, column in design.columns)
        positions = range(len(design)) if exact else np.unique(table, axis=0, return_index=True)[1]
        shuffled = np.random.default_rng(0).permutation(np.array(positions))
        return [_Row(design.columns, int(position)) for position in shuffled]

    def borders(self, extra: list[sp.Expr]) -> list[sp.Expr]:
        """The functions of parameters and constants across whose zeros the model changes form."""
        found = []
        for switch in sampling.switches(self.nodes, equalities=False) if self.switches else ():
            for row in self.rows[:40]:
                found += self._at_data_ends(switch.xreplace(dict(row)))
        moving = [g for g in found if self._moves(g) or g.free_symbols & self.constants.keys()]
        return list(dict.fromkeys([*moving, *extra]))

    def _at_data_ends(self, switch: sp.Expr) -> list[sp.Expr]:
        """A kink in the data matters to the parameters where it enters the support."""
        for symbol in reversed(self.data.symbols):
            if switch.has(symbol):
                ends = [e for e in (self.data[symbol].low, self.data[symbol].high) if e.is_finite]
                images = [switch.xreplace({symbol: end}) for end in ends]
                return [
                    g for e in images if not e.has(sp.zoo, sp.nan) for g in self._at_data_ends(e)
                ]
        return [switch]

    def looks(self, point: Point, random: Random, progress: Callable[[], int]) -> Iterator[Look]:
        """In each row, outcomes are drawn until `progress` has long stood still."""
        for row in self.rows:
            given = {**point, **row}
            if self.per_row:
                yield given, self.per_row
            if self.per_outcome:
                yield from ((o, self.per_outcome) for o in self._outcomes(given, random, progress))
                yield from self._jumps(given, random)

    def _outcomes(
        self, given: Point, random: Random, progress: Callable[[], int]
    ) -> Iterator[Point]:
        domains = [domain for domain in self.data.values() if domain.discrete]
        countable = len(domains) == len(self.data) and all(d.low != -sp.oo for d in domains)
        if countable:
            yield from self._staggered(given, random)
        if countable and (len(domains) == 1 or all(domain.bounded for domain in domains)):
            most = _MOST_OUTCOMES if len(domains) > 1 else 2 * len(self.params) + 10
            outcomes = sampling.every_value(self.data, given)
            yield from islice(outcomes, most)
            if next(outcomes, None) is None:
                return
        cuts = [g for g in self.switches if g.free_symbols & self.data.keys()]
        # For an analytic density, one outcome that adds nothing shows that none would.
        patience = 2 + 12 * bool(domains) + 30 * len(cuts)
        idle, reached = 0, progress()
        while idle < patience:
            yield sampling.draw(self.data, random, given, cuts, wide=bool(cuts) and idle % 2 == 1)
            idle, reached = (idle + 1, reached) if progress() == reached else (0, progress())

    def _staggered(self, given: Point, random: Random) -> Iterator[Point]:
        """Each count above its least while the earlier are at theirs, and so leave it room."""
        least = dict(given)
        for symbol in self.data:
            values = islice(sampling.every_value(self.data.only([symbol]), least), 3)
            least, *raised = values
            yield from (sampling.draw(self.data, random, start) for start in raised)
        yield least

    @cached_property
    def _steps(self) -> list[tuple[sp.Symbol, sp.Expr]]:
        """The switches at which the density may jump as a continuous outcome passes a parameter."""
        sudden = [node for node in self.nodes if not isinstance(node, sp.Abs | sp.Min | sp.Max)]
        found = []
        for switch in filter(self._moves, sampling.switches(sudden, equalities=False)):
            smooth = [s for s, d in self.data.items() if not d.discrete and switch.has(s)]
            found += [(smooth[-1], switch)] if smooth else []
        return found

    def _jumps(self, given: Point, random: Random) -> Iterator[Look]:
        """The place of a jump in the density is identified, although no score shows it."""
        for symbol, switch in self._steps:
            root = sampling.linear_root(switch, symbol)
            if root is None:
                raise UndecidedError(
                    f"The density may jump where {switch} = 0, which is not linear in {symbol}. "
                    f"Write the condition as a bound on {symbol}."
                )
            for _ in range(len(self.params) if len(self.data) > 1 else 1):
                outcome = sampling.draw(self.data, random, given)
                place, domain = root.xreplace(outcome), self.data[symbol].subs(outcome)
                sides = [self.per_outcome[0].xreplace({symbol: place + h}) for h in (_HAIR, -_HAIR)]
                gap = sp.Abs(sides[0] - sides[1], evaluate=False) - sp.sqrt(_HAIR)
                if domain.low < place < domain.high and sampling.sign_at(gap, outcome) > 0:
                    yield outcome, (root,)


class _Row(Point):
    """One row of a design, made exact only when it is read."""

    def __init__(self, columns: tuple[tuple[sp.Symbol, sp.Basic], ...], position: int) -> None:
        self.columns, self.position = dict(columns), position

    def __getitem__(self, symbol: sp.Symbol) -> sp.Expr:
        return self.columns[symbol].value(self.position)

    def __iter__(self) -> Iterator[sp.Symbol]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)
