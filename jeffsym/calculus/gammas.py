"""Ratios of gamma functions as rising factorials, which floats get right however large x is."""

import sympy as sp

from jeffsym.calculus.rows import ROW, each_row, is_row_sum

_KINDS = (sp.gamma, sp.loggamma)


class Rising(sp.Function):  # type: ignore[misc]
    """Γ(x + step)/Γ(x). Unlike SymPy's rising factorial, it is never multiplied out."""

    nargs = 2


def paired_gammas(kernel: sp.Expr) -> sp.Expr:
    """Each Γ(x + c) becomes Γ(x + c)/Γ(x), for every positive x whose powers add to zero."""
    composite = {
        part: part.rewrite(sp.gamma)
        for part in kernel.atoms(sp.beta, sp.binomial, sp.factorial)
        if part.free_symbols - {ROW}
    }
    opened = result = kernel.xreplace(composite)
    groups: dict[sp.Expr, dict[sp.Expr, sp.Expr]] = {}
    for part in opened.atoms(*_KINDS):
        step, x = part.args[0].as_independent(*part.free_symbols - {ROW}, as_Add=True)
        if x.free_symbols and x.is_positive:
            rising = sp.S.One if step == 0 else Rising(x, step)
            paired = rising if isinstance(part, sp.gamma) else sp.log(rising)
            groups.setdefault(x, {})[part] = paired
    for group in groups.values():
        if _power(opened, set(group)) == 0:
            result = result.xreplace(group)
    return kernel if result is opened else result


def _power(factor: sp.Expr, group: set[sp.Expr]) -> sp.Expr:
    """The total power of a group's gamma functions in a product; nan if it is no such product."""
    if not factor.has(*group):
        return sp.S.Zero
    if factor.is_Mul:
        return sp.Add(*(_power(part, group) for part in factor.args))
    if factor.is_Pow and factor.exp.is_number:
        return factor.exp * _power(factor.base, group)
    if isinstance(factor, sp.exp):
        return _count(factor.exp, group)
    return sp.S.One if factor in group and isinstance(factor, sp.gamma) else sp.nan


def _count(term: sp.Expr, group: set[sp.Expr]) -> sp.Expr:
    """The same for the logarithm of a product."""
    if not term.has(*group):
        return sp.S.Zero
    if term.is_Add:
        return sp.Add(*(_count(part, group) for part in term.args))
    if term.is_Mul:
        weight, rest = term.as_independent(*group, as_Add=False)
        return sp.nan if rest.is_Mul else weight * _count(rest, group)
    if is_row_sum(term):
        _, first, last = term.limits[0]
        each = _count(term.function, group)
        return (last - first + 1) * each if each.is_number else _over_rows(each, term)
    if isinstance(term, sp.log):
        return _power(term.args[0], group)
    return sp.S.One if term in group and isinstance(term, sp.loggamma) else sp.nan


def _over_rows(each: sp.Expr, total: sp.Sum) -> sp.Expr:
    """Repeated rows come with their counts as weights."""
    return sp.Add(*each_row(each, total.limits[0])) if each.free_symbols == {ROW} else sp.nan
