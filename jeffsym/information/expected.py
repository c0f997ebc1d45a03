"""The information of one row: by cells, by score identities or by integration, cheapest first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp

from jeffsym.calculus.algebra import Algebra, Ratio
from jeffsym.calculus.algebra.elementary import log
from jeffsym.calculus.integration.closed import told
from jeffsym.calculus.integration.iterated import Method, Summands, integrate_out
from jeffsym.calculus.integration.problem import Note, added
from jeffsym.calculus.region import Domain
from jeffsym.calculus.tidy import is_zero
from jeffsym.errors import NonRegularError, UndecidedError
from jeffsym.information import narration
from jeffsym.information.blocks import Block, Blocks, in_blocks
from jeffsym.information.identities import Derivatives, Identities
from jeffsym.information.likelihood import Likelihood
from jeffsym.information.masses import holds_throughout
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
    size, whole_check = len(likelihood.params), all(len(p.symbols) <= 1 for p in model.parts)
    for method, entries, tell in _routes(model, regular.kinked, whole_check):
        matrix = _symmetric(model.algebra, size, entries)
        verdict = agrees(model, matrix, bool(regular.steps)) if whole_check else None
        if verdict or (verdict is None and method.checked):

            def narrate(tell: Callable[..., tuple[Step, ...]] = tell) -> tuple[Step, ...]:
                return (*regular.steps, *tell(model.likelihood, matrix, told(notes)))

            return RowInformation(matrix, model.likelihood, narrate)
    raise UndecidedError(
        "No form of the information passed the numerical check. It may be infinite on a part of "
        "the region; try narrower domains."
    )


def _routes(
    model: Blocks, kinked: bool, whole_check: bool
) -> Iterator[tuple[Method, Sequence[Summands], Callable[..., tuple[Step, ...]]]]:
    """Candidates, each tried only if those before it failed the check."""
    unchecked = Method(named=True, checked=False)
    if whole_check and model.is_plain and not kinked:
        derivatives = Derivatives(
            [part.weight for part in model.parts], model.likelihood.params.symbols
        )
        identities = Identities(
            derivatives, frozenset(x for part in model.parts for x in part.symbols)
        )
        if identities.information is not None:
            yield unchecked, identities.information, partial(narration.by_identities, identities)
    methods = [(unchecked, kinked)] * whole_check + [(Method(named=True), kinked)]
    for method, squared in [
        *methods,
        (replace(unchecked, closed=False, checked=not whole_check), True),
    ]:
        found = [_of_block(model, block, method, squared) for block in model.blocks]
        if None not in found:
            columns = zip(*(each[0] for each in found if each), strict=True)
            notes = [note for each in found if each for note in each[1]]
            yield (
                method,
                list(columns),
                partial(narration.by_integration, notes, squared),
            )


def _of_block(
    model: Blocks, block: Block, method: Method, squared: bool
) -> tuple[list[Ratio], list[Note]] | None:
    """The block's share of the information: its mean curvature, or the covariance of its score."""
    algebra, params = model.algebra, model.likelihood.params.symbols
    centered = squared and len(model.blocks) > 1
    by_part = []
    for part in block.parts:
        derivatives = Derivatives([part.weight], params)
        integrands = derivatives.products if squared else derivatives.curvatures
        integrands = [[algebra.one], *integrands, *(derivatives.scores if centered else ())]
        if (values := integrate_out(part.weight, integrands, part.symbols, method)) is None:
            return None
        by_part.append(values)
    mass, *totals = (added(list(column)) for column in zip(*by_part, strict=True))
    if not all(map(holds_throughout, totals)):
        return None
    log_mass = mass.scale + log(mass.factor) if block.log_mass is None else block.log_mass
    means = [total.on_scale(log_mass) for total in totals]
    if centered:
        scores = means[len(derivatives.pairs) :]
        means = [
            mean - scores[j] * scores[k]
            for mean, (j, k) in zip(means, derivatives.pairs, strict=False)
        ]
    return means, [note for total in totals for note in total.notes]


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
        conditions = [region.only(spans).condition() for region in regions[:-1]] + [sp.true]
        matrix = sp.ImmutableMatrix(
            *chosen.matrix.shape,
            lambda j, k: sp.Piecewise(
                *((case.matrix[j, k], c) for case, c in zip(cases, conditions, strict=True))
            ),
        )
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
