"""The information of one row: by cells, by score identities or by integration, cheapest first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.integration.iterated import Method, Summands, integrate_out
from jeffsym.calculus.integration.problem import Note, added
from jeffsym.calculus.region import Domain
from jeffsym.calculus.tidy import is_zero
from jeffsym.errors import NonRegularError, UndecidedError
from jeffsym.information import narration
from jeffsym.information.blocks import Block, Blocks, in_blocks
from jeffsym.information.identities import Derivatives, identities_of
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.masses import holds_throughout, log_mass_of
from jeffsym.information.multinomial import as_cells
from jeffsym.information.normalization import normalized
from jeffsym.information.regularity import narrowed, regularity
from jeffsym.information.support import sign_cases
from jeffsym.information.verification import agrees, cells_agree
from jeffsym.steps import Step
from jeffsym.timing import checkpoint

Narration = Callable[[], tuple[Step, ...]]


@dataclass(frozen=True)
class RowInformation:
    matrix: sp.ImmutableMatrix
    likelihood: Likelihood
    """The model, on the part of its region where the information is finite."""
    narrate: Narration


def row_information(likelihood: Likelihood) -> RowInformation:
    if likelihood.groups:
        return _of_cells(likelihood)
    cases = sign_cases(likelihood)
    if len(cases) == 1:
        return _of_density(cases[0])
    found, refusals = [], []
    for case in cases:
        try:
            found.append(_of_density(case))
        except NonRegularError as refusal:
            refusals.append(refusal)
    if not found:
        raise refusals[0]
    return _joined(likelihood, found)


def _symmetric(algebra: Algebra, size: int, upper: Sequence[Summands]) -> sp.ImmutableMatrix:
    pairs = ((j, k) for j in range(size) for k in range(j, size))
    entries = dict(zip(pairs, map(algebra.writer.write_terms, upper), strict=True))
    return sp.ImmutableMatrix(
        size, size, [entries[min(j, k), max(j, k)] for j in range(size) for k in range(size)]
    )


def _of_cells(likelihood: Likelihood) -> RowInformation:
    """Σ ∂P ∂Pᵀ / P over the cells."""
    algebra, params = Algebra(likelihood.given), likelihood.params.symbols
    upper: dict[tuple[int, int], list[Ratio]] = {
        (j, k): [] for j in range(len(params)) for k in range(j, len(params))
    }
    sizes = likelihood.group_sizes or (sp.S.One,) * len(likelihood.groups)
    for group, size in zip(likelihood.groups, sizes, strict=True):
        for cell in filter(None, (algebra.convert(probability) for _, probability in group)):
            checkpoint()
            slopes = {j: d for j, p in enumerate(params) if (d := algebra.diff(cell, p))}
            scaled = {j: algebra.convert(size) * slope / cell for j, slope in slopes.items()}
            for j, k in ((j, k) for j in slopes for k in slopes if j <= k):
                upper[j, k].append(scaled[j] * slopes[k])
    matrix = _symmetric(algebra, len(params), list(upper.values()))
    if not cells_agree(likelihood, sizes, matrix):
        raise UndecidedError("The information of these cells failed its numerical check.")
    return RowInformation(matrix, likelihood, partial(narration.by_cells, likelihood, matrix))


def _of_density(likelihood: Likelihood) -> RowInformation:
    model = in_blocks(likelihood)
    regular = regularity(model)
    if regular.condition != sp.true:
        model = in_blocks(narrowed(likelihood, regular.condition))
    model, _, notes = normalized(model)
    if cells := as_cells(model):
        matrix = _of_cells(cells).matrix
        return RowInformation(
            matrix, model.likelihood, partial(narration.by_counts, cells, matrix, notes)
        )
    checkable = all(len(part.symbols) <= 1 for part in model.parts)
    for checked, entries, tell in _routes(model, regular.kinked, checkable):
        matrix = _symmetric(model.algebra, len(likelihood.params), entries)
        verdict = agrees(model, matrix, bool(regular.steps)) if checkable else None
        if verdict or (verdict is None and checked):
            narrate = partial(narration.whole, model.likelihood, matrix, regular.steps, notes, tell)
            return RowInformation(matrix, model.likelihood, narrate)
    raise UndecidedError(
        "No form of the information passed the numerical check. It may be infinite on a part of "
        "the region; try narrower domains."
    )


def _routes(
    model: Blocks, kinked: bool, checkable: bool
) -> Iterator[tuple[bool, Sequence[Summands], narration.Method]]:
    """Candidates, and whether each of their integrals was checked. Later ones are fallbacks."""
    if checkable and model.is_plain and not kinked:
        # The second identities are dearer than a master integral, but sums have few masters.
        endless = any(d.integer and not d.bounded for d in model.likelihood.data.values())
        identities = identities_of(model, second=endless)
        if identities.information is not None:
            yield False, identities.information, narration.by_identities(identities)
    methods = [(Method(named=True, checked=False), kinked)] if checkable else []
    methods += [(Method(named=True), kinked), (Method(closed=False, named=True), True)]
    for method, squared in methods:
        shares = [_of_block(model, block, method, squared) for block in model.blocks]
        found = [share for share in shares if share is not None]
        if len(found) == len(shares):
            entries = list(zip(*(share.entries for share in found), strict=True))
            notes = [note for share in found for note in share.notes]
            means = [mean for share in found for mean in share.means]
            checked = method.checked and (method.closed or not checkable)
            yield checked, entries, narration.by_integration(notes, means, squared)


@dataclass(frozen=True)
class _Share:
    """What one block adds to the information: its mean curvature, or its score's covariance."""

    entries: list[Ratio]
    notes: list[Note]
    means: list[tuple[Ratio, Callable[[], Ratio]]]


def _of_block(model: Blocks, block: Block, method: Method, squared: bool) -> _Share | None:
    algebra, params = model.algebra, model.likelihood.params.symbols
    centered = squared and len(model.blocks) > 1
    log_mass = block.log_mass if block.log_mass is not None else log_mass_of(block, method)
    if log_mass is None:
        return None
    simple = len(block.parts) == 1 == len(block.parts[0].symbols)
    by_part = []
    for part in block.parts:
        derivatives = Derivatives([part.weight], params)
        wanted = derivatives.products if squared else derivatives.curvatures
        wanted = wanted + derivatives.scores * centered
        # With several variables, the first integrand sets the weight for the outer ones.
        integrands = [[algebra.one]] * (len(part.symbols) > 1) + wanted
        own = replace(method, normalized=simple)
        if (values := integrate_out(part.weight - log_mass, integrands, part.symbols, own)) is None:
            return None
        by_part.append(values[-len(wanted) :])
    totals = [added(list(column)) for column in zip(*by_part, strict=True)]
    if not all(map(holds_throughout, totals)):
        return None
    means = [total.on_scale(algebra.zero) for total in totals]
    if centered:
        scores, pairs = means[len(derivatives.pairs) :], derivatives.pairs
        means = [m - scores[j] * scores[k] for m, (j, k) in zip(means, pairs, strict=False)]
    known = [(s, value) for s, value in by_part[0][0].statistics if simple and s != 1]
    notes = [note for total in totals for note in total.notes]
    return _Share(means, notes, [(s, partial(value.on_scale, algebra.zero)) for s, value in known])


def _joined(likelihood: Likelihood, cases: list[RowInformation]) -> RowInformation:
    """One formula for neighboring ranges of a symbol, on which it was derived apart."""
    regions = [case.likelihood.given for case in cases]
    spans = {
        s: Domain(regions[0][s].low, regions[-1][s].high)
        for s in likelihood.given
        if regions[0][s] != regions[-1][s] or len(cases) == 1
    }
    for chosen in cases:
        gaps = ((gap, case) for case in cases for gap in chosen.matrix - case.matrix)
        if all(is_zero(gap, case.likelihood.given) for gap, case in gaps):
            matrix = chosen.matrix
            break
    else:
        matrix = _by_case(cases, [region.only(spans).condition() for region in regions])
    first = cases[0].likelihood
    params, constants = (
        region + {s: d for s, d in spans.items() if s in region and len(cases) > 1}
        for region in (first.params, first.constants)
    )
    joined = replace(likelihood, params=params, constants=constants)
    told_cases = [
        (region.only(spans), case.narrate) for region, case in zip(regions, cases, strict=True)
    ]
    return RowInformation(matrix, joined, partial(narration.by_cases, told_cases))


def _by_case(cases: list[RowInformation], conditions: list[sp.Basic]) -> sp.ImmutableMatrix:
    def entry(j: int, k: int) -> sp.Expr:
        values = (case.matrix[j, k] for case in cases)
        return sp.Piecewise(*zip(values, [*conditions[:-1], sp.true], strict=True))

    return sp.ImmutableMatrix(*cases[0].matrix.shape, entry)
