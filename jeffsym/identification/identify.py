"""What the data can tell about the parameters: the rank, and all that follows from it."""

from functools import cached_property
from math import floor, log10
from typing import Any

import sympy as sp

from jeffsym.calculus.tidy import tidy
from jeffsym.errors import UndecidedError
from jeffsym.identification import sampling
from jeffsym.identification.observables import Observables, names
from jeffsym.identification.sites import Site, generic_points, survey
from jeffsym.information.likelihood import Likelihood
from jeffsym.notation.expressions import parse_expression
from jeffsym.notation.values import parse_point
from jeffsym.report.result import Result
from jeffsym.report.text import plain
from jeffsym.steps import Step, Table, equation, step
from jeffsym.timing import timed

Named = dict[str, sp.Expr]

_MOST_ENTRIES, _LONGEST_ROW = 40, 16
"""Past these, a Jacobian is not worth showing."""


def identify(likelihood: Likelihood) -> "Identification":
    return Identification(likelihood)


class Identification(Result):
    """Local identification at almost every point. Only `twins` speaks of distant points."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.params = likelihood, likelihood.params.symbols
        self._observables = Observables(likelihood)
        self._regions = survey(self._observables, [])
        self._sites = [site for sites in self._regions.values() for site in sites]
        self.best_site = max(self._sites, key=lambda site: site.rank)
        self.rank: int = self.best_site.rank
        """The number of independent functions that are identified; with branches, the most."""

    def __reduce__(self) -> tuple[Any, ...]:
        return identify, (self.likelihood,)

    @property
    def regions(self) -> dict[sp.Basic, int]:
        """The rank on each branch of the model."""
        return {condition: sites[0].rank for condition, sites in self._regions.items()}

    @timed()
    def rank_at(self, point: Any) -> int:
        """The rank at a point. Names that it leaves out take typical values."""
        observables = self._observables
        region = observables.constants + self.likelihood.params
        given = parse_point(point, region, partial=True, closure=True)
        points = generic_points(observables, observables.borders([]), given)
        found = [next(points) for _ in range(1 if len(given) == len(region) else 2)]
        for switch in observables.switches:
            looks = ({**found[0], **row} for row in observables.rows)
            decided = switch.free_symbols <= self.likelihood.given.keys() and switch.has(
                *self.params
            )
            if decided and any(sampling.sign_at(switch, look) == 0 for look in looks):
                raise UndecidedError(
                    f"The point lies where the model changes form, at {plain(switch)} = 0, so its "
                    "derivatives there are not known. Choose a point to one side."
                )
        return max(Site(observables, each, None).rank for each in found)

    @timed()
    def identifies(self, expr: Any) -> bool:
        """Whether no small change that keeps the distribution moves `expr`, on every branch."""
        function = parse_expression(expr, names(self.likelihood))
        sites = self._sites
        if all(site.rank == len(self.params) for site in sites):
            return True
        if extra := sampling.switches(sampling.subexpressions([function]), equalities=False):
            sites = [s for each in survey(self._observables, extra).values() for s in each]
        rows = self._observables.rows if function.free_symbols - sites[0].point.keys() else [{}]
        return all(site.is_flat(function.xreplace(dict(row))) for row in rows for site in sites)

    @cached_property
    def unidentified(self) -> tuple[sp.Symbol, ...]:
        """The parameters that some flat direction moves."""
        return tuple(s for s in self.params if not all(site.is_flat(s) for site in self._sites))

    @property
    def identified(self) -> tuple[sp.Symbol, ...]:
        return tuple(symbol for symbol in self.params if symbol not in self.unidentified)

    @cached_property
    def absent(self) -> tuple[sp.Symbol, ...]:
        """The parameters that are not in the likelihood, or cancel from it."""
        numbered = enumerate(self.params)
        return tuple(s for i, s in numbered if all(x.main.space.is_axis(i) for x in self._sites))

    @cached_property
    @timed()
    def combinations(self) -> tuple[sp.Expr, ...] | None:
        """`rank` simple, independent identified functions, or None if none were found."""
        from jeffsym.identification.combinations import simplest_combinations

        return simplest_combinations(self._sites, self.unidentified)

    @property
    def flat_directions(self) -> tuple[Named, ...]:
        """Velocities of the parameters that leave the distribution as it is.

        They are formulas, unless `directions_at` gives the one point at which they hold.
        """
        return self._directions[0]

    @property
    def directions_at(self) -> Named | None:
        return self._directions[1]

    @cached_property
    @timed()
    def _directions(self) -> tuple[tuple[Named, ...], Named | None]:
        from jeffsym.identification.directions import flat_directions

        return flat_directions(self._sites, self.unidentified, self.combinations)

    @timed()
    def twins(self) -> tuple[Named, Named] | None:
        """Two points with one distribution. None means not found, not that there are none."""
        return self._twins

    @cached_property
    def _twins(self) -> tuple[Named, Named] | None:
        from jeffsym.identification.twins import find_twins

        return find_twins(self._observables, self.rank)

    def headline(self) -> tuple[Step, ...]:
        return (*self._rank_steps(), *self._flat_steps())

    @cached_property
    @timed()
    def steps(self) -> tuple[Step, ...]:
        found = (*self._rank_steps(), self._certainty(), *self._flat_steps())
        return (self._method(), *found, *(() if self.unidentified else (self._twin_step(),)))

    def _method(self) -> Step:
        if not self.likelihood.groups:
            text = (
                "A small move of the parameters changes the distribution only if it changes the "
                "log-likelihood of some outcome. So the Fisher information has the rank of the "
                "scores in {0}, taken over all outcomes."
            )
            return step("jacobian", text, self.params)
        text = (
            "The data depend on the parameters only through the cell probabilities. So the Fisher "
            "information has the rank of their Jacobian"
        )
        cells = [pair for group in self.likelihood.groups for pair in group]
        if len(cells) * len(self.params) <= _MOST_ENTRIES and not self._observables.switches:
            region = self.likelihood.given
            rows = [(name, *(tidy(p.diff(s), region) for s in self.params)) for name, p in cells]
            if all(sum(map(sp.count_ops, row)) <= _LONGEST_ROW for row in rows):
                table = Table(("cell", *self.params), tuple(rows))
                return step("jacobian", f"{text}:", show=[table])
        return step("jacobian", f"{text}.")

    def _rank_steps(self) -> list[Step]:
        text = "The information has rank {0} of {1}, at almost every point."
        steps = [step("rank", text, self.rank, len(self.params))]
        if len(set(self.regions.values())) > 1:
            table = Table(("where", "rank"), tuple(self.regions.items()))
            steps.append(step("rank-by-region", "That is the highest on any branch:", show=[table]))
        return steps + self._small_constants()

    def _small_constants(self) -> list[Step]:
        """The rank is that for large whole constants, such as trials. Say if the least lose it."""
        least = {
            symbol.name: domain.low
            for symbol, domain in self._observables.constants.items()
            if domain.integer and domain.low.is_Integer
        }
        try:
            rank = self.rank_at(least) if least else self.rank
        except UndecidedError:
            return []
        text = "That takes large enough constants: at {0} the rank is {1}."
        return [step("rank-for-small-constants", text, least, rank)] * (rank != self.rank)

    def _certainty(self) -> Step:
        if all(site.rank == len(self.params) for site in self._sites):
            if not self._sites[0].main.integrated:
                text = "A minor that is not zero at one point proves this for almost every point."
                return step("rank-proved", text)
        elif not any(site.main.bits for site in self._sites):
            text = (
                "That rank was computed exactly at random points. The chance that it is higher "
                "elsewhere is below {0}."
            )
            return step("rank-exact", text, sp.Pow(10, self._error_exponent(), evaluate=False))
        if any(site.main.integrated for site in self._sites):
            text = "The scores hold integrals, so this rests on quadrature to about seven digits."
            return step("rank-by-quadrature", text)
        text = (
            "Ball arithmetic at random points proves that the rank is at least this. What would "
            "raise it vanishes to {0} digits, which is strong evidence but no proof."
        )
        return step("rank-in-balls", text, min(s.main.bits for s in self._sites) * 3 // 20)

    def _error_exponent(self) -> int:
        """Schwartz and Zippel: a minor of degree d vanishes on at most d/N of a grid of side N.

        A margin of ten bits covers the chance that the prime divides the minor's value.
        """
        degrees: dict[sp.Basic, tuple[int, int]] = {}
        cells = [sum(_degrees(cell, degrees)) for cell in self._observables.per_row]
        minor = 2 * (self.rank + 1) * max([1, *cells])
        exponent = log10(minor) - (sampling.GRID_BITS - 10) * log10(2)
        return floor(len(self._sites) * exponent) + 1

    def _flat_steps(self) -> list[Step]:
        if not self.unidentified:
            text = (
                "Every parameter is identified locally, at almost every point. "
                "Distant points may still have the same distribution."
            )
            return [step("locally-identified", text)]
        text = "The data do not identify {0}."
        values = [self.unidentified]
        if self.identified:
            text = "The data identify {1} locally, but not {0}."
            values.append(self.identified)
        return [step("not-identified", text, *values), *self._combination_steps(), self._flatness()]

    def _combination_steps(self) -> list[Step]:
        joint = tuple(each for each in self.combinations or () if not each.is_Symbol)
        if not joint:
            return []
        text = "They also identify" if self.identified else "They do identify"
        if sp.count_ops(joint) <= _LONGEST_ROW:
            found = step("combinations", text + " {0}.", joint)
        else:
            found = step("combinations", text, show=map(equation, joint))
        these = "these" if self.rank > 1 else "this"
        return [found, step("complete", f"Locally, all else they identify follows from {these}.")]

    def _flatness(self) -> Step:
        if self.absent == self.unidentified:
            return step("flat-directions", "The likelihood does not depend on {0}.", self.absent)
        directions = self.flat_directions
        rows = [(s, *(d.get(s.name, sp.S.Zero) for d in directions)) for s in self.unidentified]
        labels = [f"direction {i + 1}" for i in range(len(directions))]
        header = ("parameter", *(labels if len(labels) > 1 else ["rate"]))
        at = () if self.directions_at is None else (self.directions_at,)
        text = "The likelihood stays flat as the parameters move at these rates"
        text += ", from the point {0}:" if at else ":"
        return step("flat-directions", text, *at, show=[Table(header, tuple(rows))])

    def _twin_step(self) -> Step:
        pair = self.twins()
        if pair is None:
            text = "A search found no two such points. That does not prove global identification."
            return step("no-twins-found", text)
        rows = tuple((s, pair[0][s.name], pair[1][s.name]) for s in self.params)
        text = "The model is not identified globally, since these two points have one distribution:"
        return step("twins", text, show=[Table(("parameter", "one point", "its twin"), rows)])


def _degrees(expr: sp.Expr, seen: dict[sp.Basic, tuple[int, int]]) -> tuple[int, int]:
    """Bounds on the degrees of the numerator and the denominator of a rational function."""
    if expr.is_Atom:
        return int(expr.is_Symbol), 0
    if expr not in seen:
        parts = [_degrees(arg, seen) for arg in expr.args]
        bottom = sum(below for _, below in parts)
        if expr.is_Pow:
            top, bottom = (abs(int(expr.exp)) * d for d in parts[0][:: 1 if expr.exp > 0 else -1])
        elif expr.is_Mul:
            top = sum(above for above, _ in parts)
        else:
            top = bottom + max(above - below for above, below in parts)
        seen[expr] = top, bottom
    return seen[expr]
