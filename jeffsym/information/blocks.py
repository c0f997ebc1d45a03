"""One row's density in exact algebra, split into independent blocks of data."""

from dataclasses import dataclass, replace

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.elementary import summands
from jeffsym.calculus.integration.iterated import by_statistic, problem_in
from jeffsym.calculus.integration.pieces import breakpoints, ranges
from jeffsym.calculus.integration.problem import Problem
from jeffsym.calculus.region import Domain, Region
from jeffsym.errors import ModelError, UndecidedError
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.probes import Probes
from jeffsym.report.text import plain


@dataclass(frozen=True)
class Part:
    """The log density on a part of the outcomes. With no symbols, the part is one outcome."""

    symbols: tuple[sp.Symbol, ...]
    weight: Ratio
    written: sp.Expr
    """The weight as the user wrote it where that is possible, for checks apart from the algebra."""

    @property
    def problem(self) -> Problem:
        return problem_in(self.symbols[0], self.weight)

    def times(self, log_factor: sp.Expr) -> "Part":
        weight = self.weight + self.weight.algebra.convert(log_factor)
        return replace(self, weight=weight, written=self.written + log_factor)


@dataclass(frozen=True)
class Block:
    parts: tuple[Part, ...]
    log_mass: Ratio | None = None


@dataclass(frozen=True)
class Blocks:
    """Their weights add up to the log-likelihood."""

    likelihood: Likelihood
    algebra: Algebra
    blocks: tuple[Block, ...]

    @property
    def parts(self) -> list[Part]:
        return [part for block in self.blocks for part in block.parts]

    @property
    def is_plain(self) -> bool:
        """Each block has one formula for all its outcomes."""
        return all(len(block.parts) == 1 for block in self.blocks)


def in_blocks(likelihood: Likelihood) -> Blocks:
    loglik = likelihood.loglik
    if loglik.has(sp.Min, sp.Max, sp.sign):
        # Unlike these, a Piecewise has a derivative with no delta function in it.
        loglik = loglik.replace(
            lambda e: e.func in (sp.Min, sp.Max, sp.sign), lambda e: e.rewrite(sp.Piecewise)
        )
    pieces = _possible_pieces(likelihood, loglik)
    algebra = Algebra(sum((data for data, _ in pieces), likelihood.given))
    try:
        parts = [Part(data.symbols, algebra.convert(expr), expr) for data, expr in pieces]
    except ZeroDivisionError:
        raise ModelError("The log-likelihood is infinite or undefined everywhere.") from None
    if algebra.assumes_real:
        for data, expr in pieces:
            _require_real(expr, likelihood.given + data)
    for outcome in likelihood.censored:
        written = sp.log(outcome.probability, evaluate=False)
        parts.append(Part((), algebra.convert_log(outcome.probability), written))
    blocks = [Block(tuple(parts))] if len(parts) > 1 else [Block((p,)) for p in _split(parts[0])]
    return Blocks(likelihood, algebra, tuple(blocks))


def _possible_pieces(likelihood: Likelihood, loglik: sp.Expr) -> list[tuple[Region, sp.Expr]]:
    """The ranges of the data, without those on which the log-likelihood is minus infinity."""
    if not any(-sp.oo in dict(branches.args) for branches in loglik.atoms(sp.Piecewise)):
        return [(likelihood.data, loglik)]
    if len(likelihood.data) > 1:
        raise UndecidedError("Declare the support of several data in their domains, not by -oo.")
    ((x, domain),) = likelihood.data.items()
    impossible = sp.Dummy(real=True)
    marked = loglik.replace(
        sp.Piecewise,
        lambda *pairs: sp.Piecewise(*((impossible if e == -sp.oo else e, c) for e, c in pairs)),
    )
    algebra = Algebra(likelihood.region)
    problem = problem_in(x, algebra.convert(marked))
    pieces = []
    for low, high in ranges(problem, breakpoints(problem)):
        ends = [
            side * sp.oo if end is None else algebra.express(end)
            for end, side in ((low, -1), (high, 1))
        ]
        own = sp.Dummy(x.name, **x.assumptions0)
        data = Region({own: Domain.integers(*ends) if domain.integer else Domain(*ends)})
        inside = Algebra(likelihood.given + data)
        branch = inside.express_sum(inside.convert(marked.xreplace({x: own})))
        if not branch.has(impossible):
            pieces.append((data, branch))
    if not pieces:
        raise ModelError("The log-likelihood is minus infinity everywhere.")
    return pieces


def _require_real(loglik: sp.Expr, region: Region) -> None:
    probes = Probes(region)
    outside = loglik.replace(
        lambda e: isinstance(e, sp.Piecewise | sp.Integral | sp.Sum), lambda _: sp.Dummy()
    )
    for node in sp.preorder_traversal(outside):
        rooted = node.is_Pow and not node.exp.is_integer
        checked = (rooted or node.func in (sp.log, sp.loggamma)) and node.free_symbols <= set(
            region
        )
        if checked and (place := probes.where_negative(node.args[0])):
            raise ModelError(
                f"The log-likelihood is not real {place}, where {plain(node.args[0])} is negative "
                f"in {plain(node)}. Narrow the declared domains."
            )


def _split(whole: Part) -> list[Part]:
    """Groups of data that no term and no domain ties together. The first takes the free terms."""
    if len(whole.symbols) == 1:
        return [whole]
    algebra, data = whole.weight.algebra, frozenset(whole.symbols)
    terms = by_statistic(summands(whole.weight), data)
    ties = [statistic.symbols & data for statistic in terms]
    ties += [data & algebra.region[x].free_symbols | {x} for x in whole.symbols]
    groups: list[frozenset[sp.Symbol]] = []
    for tie in filter(None, ties):
        groups = [g for g in groups if not g & tie] + [
            frozenset(tie).union(*(g for g in groups if g & tie))
        ]
    if len(groups) == 1:
        return [whole]
    parts: list[Part] = []
    for symbols in sorted(
        (algebra.region.only(g).symbols for g in groups), key=lambda g: whole.symbols.index(g[0])
    ):
        own = (
            c * s
            for s, c in terms.items()
            if s.symbols & set(symbols) or not (parts or s.symbols & data)
        )
        listed = list(own)
        parts.append(
            Part(symbols, algebra.total(listed), sp.Add(*map(algebra.express_sum, listed)))
        )
    return parts
