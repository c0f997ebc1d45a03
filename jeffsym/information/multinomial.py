"""Counts that share one total, seen as cells. Nested sums would cost a power of their number."""

from dataclasses import replace

import sympy as sp

from jeffsym.calculus.algebra.elementary import exp
from jeffsym.calculus.algebra.special import loggamma
from jeffsym.information.blocks import Blocks
from jeffsym.information.likelihood import Likelihood


def as_cells(model: Blocks) -> Likelihood | None:
    """A normalized model whose weight is linear in such counts, over their factorials."""
    algebra, (part, *others) = model.algebra, model.parts
    if others or len(part.symbols) < 2:
        return None
    size = left = algebra.region[part.symbols[0]].high
    for x in part.symbols:
        domain = algebra.region[x]
        if not domain.integer or domain.low != 0 or domain.high != left or left == sp.oo:
            return None
        left -= x
    counts = (*part.symbols, left)
    linear = part.weight + algebra.total(loggamma(algebra.convert(c) + 1) for c in counts)
    log_odds = [algebra.diff(linear, x) for x in part.symbols]
    if any(ratio.atoms_in(part.symbols) for ratio in log_odds):
        return None
    odds = [*map(exp, log_odds), algebra.one]
    total = algebra.total(odds)
    cells = tuple(zip(counts, (algebra.express(each / total) for each in odds), strict=True))
    return replace(model.likelihood, groups=(cells,), group_sizes=(size,))
