"""Score identities: E[score] = 0 is a linear system in the means of the data's statistics."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import summands
from jeffsym.calculus.integration.iterated import Summands, by_statistic
from jeffsym.information.blocks import Blocks
from jeffsym.timing import attempt, checkpoint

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
        for form in self._centered():
            self.statistics |= dict.fromkeys(s for s in form if s != self.one)
            form = self._reduced(form)
            pivot = next((s for s in reversed(form) if s != self.one), None)
            if pivot is not None:
                self.rows[pivot] = {s: c / form[pivot] for s, c in form.items()}

    def _form(self, terms: Summands) -> Form:
        return by_statistic(terms, self.data)

    def _centered(self) -> Iterator[Form]:
        """The forms that are known to have mean zero."""
        return map(self._form, self.derivatives.scores)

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
        form = self._form(terms)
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


class SecondIdentities(Identities):
    """Adds that the mean product of two scores is their mean curvature.

    All is put over one bottom, so that rational statistics show how they depend on each other.
    """

    @cached_property
    def _bottom(self) -> Ratio:
        algebra, orders = self.derivatives.algebra, dict[Ratio, int]()
        for term in (term for score in self.derivatives.scores for term in score):
            for factor, order in term.denominator.factored()[1]:
                if factor.atoms_in(self.data):
                    orders[factor] = max(orders.get(factor, 0), 2 * order)
        return algebra.product(orders.items())

    def _form(self, terms: Summands) -> Form:
        above = by_statistic([term * self._bottom for term in terms], self.data)
        return {statistic / self._bottom: c for statistic, c in above.items()}

    def _centered(self) -> Iterator[Form]:
        one = self._form([self.one])
        yield {**one, self.one: one.get(self.one, 0) - self.one}
        yield from super()._centered()
        pairs = zip(self.derivatives.products, self.derivatives.curvatures, strict=True)
        yield from (self._form([-product, *curvature]) for (product,), curvature in pairs)


def identities_of(model: Blocks, second: bool) -> Identities:
    """The first identities, or if they leave the information open and it is asked, the second."""
    weights = [part.weight for part in model.parts]
    data = frozenset(x for part in model.parts for x in part.symbols)
    identities = Identities(Derivatives(weights, model.likelihood.params.symbols), data)
    if identities.information is None and second and len(data) == 1:
        extended = attempt(lambda: SecondIdentities(identities.derivatives, data))
        if extended and attempt(lambda: extended.information):
            return extended
    return identities
