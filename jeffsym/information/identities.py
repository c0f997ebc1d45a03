"""Score identities: E[score] = 0 is a linear system in the means of the data's statistics."""

from collections.abc import Sequence
from functools import cache, cached_property

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import summands
from jeffsym.calculus.integration.iterated import Summands, by_statistic
from jeffsym.timing import checkpoint

Form = dict[Ratio, Ratio]
"""A linear form: the coefficient of each statistic, of which 1 is one."""


class Derivatives:
    """The first and second derivatives of a log density, term by term."""

    def __init__(self, weights: Sequence[Ratio], params: Sequence[sp.Symbol]) -> None:
        self.algebra, self.params = weights[0].algebra, params
        self.pairs = [(j, k) for j in range(len(params)) for k in range(j, len(params))]
        terms = [term for weight in weights for term in summands(weight)]
        self.scores = [self._diff(terms, param) for param in params]

    def _diff(self, terms: Summands, param: sp.Symbol) -> list[Ratio]:
        return list(filter(None, (self.algebra.diff(term, param) for term in terms)))

    @cached_property
    def curvatures(self) -> list[list[Ratio]]:
        """Minus the second derivative, for each of `pairs`."""
        return [[-t for t in self._diff(self.scores[j], self.params[k])] for j, k in self.pairs]

    @property
    def products(self) -> list[list[Ratio]]:
        totals = [self.algebra.total(score) for score in self.scores]
        return [[totals[j] * totals[k]] for j, k in self.pairs]


class Identities:
    """The system in echelon form. It holds for a regular model that some free term normalizes."""

    def __init__(self, derivatives: Derivatives, data: frozenset[sp.Symbol]) -> None:
        self.derivatives, self.data = derivatives, data
        self.one = derivatives.algebra.one
        self.rows: dict[Ratio, Form] = {}
        """For each pivot, a form of mean zero in which it has the coefficient one."""
        self.statistics: dict[Ratio, None] = {}
        for score in derivatives.scores:
            form = by_statistic(score, data)
            self.statistics |= dict.fromkeys(s for s in form if s != self.one)
            form = self._reduced(form)
            pivot = next((s for s in reversed(form) if s != self.one), None)
            if pivot is not None:
                self.rows[pivot] = {s: c / form[pivot] for s, c in form.items()}

    def _reduced(self, form: Form) -> Form:
        algebra = self.derivatives.algebra
        for pivot, row in self.rows.items():
            if pivot in form:
                checkpoint()
                multiple = form[pivot]
                form = form | {
                    s: algebra.reduced(form.get(s, 0) - multiple * c) for s, c in row.items()
                }
                form = {s: c for s, c in form.items() if c}
        return form

    @cached_property
    def means(self) -> dict[Ratio, Ratio]:
        """The statistics whose own means the system determines."""
        found: dict[Ratio, Ratio] = {self.one: self.one}
        for pivot, row in reversed(self.rows.items()):
            if all(s in found or s == pivot for s in row):
                found[pivot] = -self.one.algebra.total(
                    c * found[s] for s, c in row.items() if s != pivot
                )
        return found

    def mean(self, terms: Summands) -> Ratio | None:
        algebra = self.derivatives.algebra
        form = by_statistic(terms, self.data)
        if not form.keys() <= self.means.keys():
            form = self._reduced(form)
        if not form.keys() <= self.means.keys():
            return None
        return algebra.total(c * self.means[s] for s, c in form.items())

    @cached_property
    def information(self) -> list[Summands] | None:
        """The entries for `pairs`, if the system determines them all."""
        entries: list[Summands] = []
        mean = cache(self.mean)
        for terms in self.derivatives.curvatures:
            # Independent data each add a term, and those often read best apart.
            means = [mean((term,)) for term in terms] if len(self.data) > 1 else [None]
            means = [mean(tuple(terms))] if any(each is None for each in means) else means
            if any(each is None for each in means):
                return None
            entries.append([each for each in means if each])
        return entries
