"""A design's determinant in the form that the bounds read: plain vectors, and weights that are
functions of the linear predictor. Every change is an identity."""

import sympy as sp

from jeffsym.calculus.convergence.several.problem import Problem
from jeffsym.calculus.convergence.several.product import Product, separated, spread, summed
from jeffsym.calculus.functions import Phi
from jeffsym.calculus.rows import ROW, Gram


def with_plain_determinants(problem: Problem) -> Problem:
    forms = {
        base: _plain(base, problem)
        for base in problem.product.powers
        if isinstance(base, Gram) and len(base.args[0]) == 1
    }
    return problem.with_kernel(problem.kernel.xreplace(forms)) if forms else problem


def _plain(gram: Gram, problem: Problem) -> sp.Expr:
    ((weight, vector),), limits = gram.args
    pairs = [separated(sp.factor_terms(entry), {ROW}) for entry in vector]
    outside, vector = sp.Mul(*(a for a, _ in pairs)) ** 2, [entry for _, entry in pairs]
    if sp.S.One in vector:  # A multiple of the constant column can be taken from any other.
        vector = [e if e == 1 else e.as_independent(ROW, as_Add=True)[1] for e in vector]
    shift = _lost_exponent(weight, vector, problem)
    terms = sp.Tuple(sp.Tuple(weight * sp.exp(shift), sp.Tuple(*vector)))
    return outside * sp.exp(-gram.order * shift) * Gram(terms, limits)


def _lost_exponent(weight: sp.Expr, vector: list[sp.Expr], problem: Problem) -> sp.Expr:
    """The term, common to all rows, that makes the weight constant where the predictor is zero."""
    product = Product(problem.variables, weight)
    inner = {
        f.args[0] for part in (*product.powers, *product.terms) for f in part.atoms(sp.exp, Phi)
    }
    natural = sp.Add(*(x * entry for x, entry in zip(problem.over, vector, strict=False)))
    for predictor in (*sorted(inner, key=sp.default_sort_key), natural):
        terms = spread(predictor, {ROW})
        entry = next((part for part, c in terms.items() if part != 1 and problem.varies(c)), None)
        if entry is not None:
            slope = terms.pop(entry)
            exponent = sp.expand(summed(product.terms).xreplace({entry: -summed(terms) / slope}))
            exponent = exponent.as_independent(*problem.over, as_Add=True)[1]
            if ROW not in exponent.free_symbols and exponent.is_polynomial(*problem.over):
                return -exponent
    return sp.S.Zero
