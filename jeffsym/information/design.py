"""The information of independent rows whose constants differ, and its determinant det(XᵀWX)."""

from functools import reduce

import numpy as np
import sympy as sp

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.matrices import Matrix, blocks, rank_one_terms
from jeffsym.calculus.region import Region
from jeffsym.calculus.rows import Gram, Rows
from jeffsym.calculus.tidy import tidy

_FEW_ROWS = 50


def _apart(ratio: Ratio, design: Rows) -> tuple[Ratio, Ratio]:
    """The factors that are the same in all rows, and the others."""
    factors = ratio.factored()[1] if ratio else []
    own = ratio.algebra.product((f, k) for f, k in factors if f.atoms_in(design.symbols))
    # The intercept's share of exp(a + bx) stays with it, where the row's part holds a anyway.
    exponentials = ((f, k) for f, k in factors if f.atom and f.atom.head is sp.exp)
    own *= ratio.algebra.product(
        (f, k)
        for f, k in exponentials
        if f.symbols <= own.symbols - set(design.symbols) and f.symbols
    )
    return ratio / own, own


def summed(entry: Ratio, design: Rows) -> sp.Expr:
    shared, own = _apart(entry, design)
    return entry.algebra.express(shared) * design.total(entry.algebra.express(own))


def _common(ratios: list[Ratio], design: Rows) -> Ratio:
    """A factor free of the rows, whose removal leaves the ratios with no such common factor."""
    shared = [_apart(ratio, design)[0] for ratio in ratios if ratio]
    algebra = shared[0].algebra
    top = reduce(lambda a, b: a.gcd(b), (ratio.top for ratio in shared))
    bottom = reduce(lambda a, b: a.gcd(b), (ratio.bottom for ratio in shared))
    return algebra.quotient(top, bottom)


def _cleared(weight: Ratio, vector: list[Ratio], design: Rows) -> tuple[Ratio, list[Ratio]]:
    """The same term, with no entry divided by something that a row may make zero."""
    algebra = weight.algebra
    for position in range(len(vector)):
        factors = _apart(vector[position].denominator, design)[1].factored()[1]
        risky = algebra.product((f, k) for f, k in factors if algebra.sign(f) is None)
        weight, vector = weight / risky**2, [entry * risky for entry in vector]
    return weight, vector


def design_determinant(row: Matrix, design: Rows, given: Region) -> sp.Expr:
    """det Σ row, with the factors that all rows share in front, and one Gram for each block."""
    algebra, result = row[0][0].algebra, sp.S.One
    for block in blocks(row):
        part = [[row[j][k] for k in block] for j in block]
        if len(block) == 1:
            result *= summed(part[0][0], design)
            continue
        terms = [_cleared(weight, vector, design) for weight, vector in rank_one_terms(part)]
        scale = _common([weight for weight, _ in terms], design)
        scale *= algebra.weak_sign(scale)
        scale = scale or algebra.one
        columns = [_common([v[k] for _, v in terms], design) for k in range(len(block))]
        written = [
            (
                algebra.express(w / scale),
                [algebra.express(e / c) for e, c in zip(v, columns, strict=True)],
            )
            for w, v in terms
        ]
        gram = Gram(
            design.indexed(sp.Tuple(*((w, sp.Tuple(*v)) for w, v in written))), design.limits
        )
        front = scale ** len(block) * algebra.product((column, 2) for column in columns)
        result *= algebra.express(front) * _simplest(gram, design, given)
    return result


def _simplest(gram: Gram, design: Rows, given: Region) -> sp.Expr:
    """With no more distinct vectors than columns, the determinant is one product, or zero."""
    terms = gram.args[0]
    used = {
        entry.args[0]
        for _, vector in terms
        for entry in vector.atoms(sp.Function)
        if entry.args[0] in dict(design.columns).values()
    }
    columns = [column.floats for _, column in design.columns if column in used]
    distinct = len(np.unique(np.transpose(columns), axis=0)) if columns else 1
    if len(design) <= _FEW_ROWS and distinct * len(terms) <= gram.order:
        return tidy(gram.written_out(), given)
    return gram
