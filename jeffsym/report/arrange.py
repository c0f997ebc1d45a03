"""The order and shape in which a book writes a sum or a product. Nothing here is evaluated."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import sympy as sp

from jeffsym.calculus.rows import Entry
from jeffsym.report.names import GREEK, spelled
from jeffsym.report.numbers import as_decimal
from jeffsym.steps import Label

Power = tuple[sp.Expr, sp.Expr]


def is_negated(term: sp.Expr) -> bool:
    lead = term.args[0] if term.is_Mul else term
    return bool(lead.is_Number and lead.is_extended_negative)


def negated(term: sp.Expr) -> sp.Expr:
    """Minus the term, with its other factors left as they are."""
    if term.is_Add:
        return sp.Add(*map(negated, term.args), evaluate=False)
    lead, *rest = sp.Mul.make_args(term)
    factors = [-lead, *rest] if lead.is_Number else [sp.S.NegativeOne, lead, *rest]
    return sp.Mul(*(factor for factor in factors if factor is not sp.S.One), evaluate=False)


def pulled_out(term: sp.Expr) -> sp.Expr:
    """A sum over an index, with the factors that are free of the index in front of it."""
    if term.is_Mul and any(isinstance(factor, sp.Sum) for factor in term.args):
        return sp.Mul(*map(pulled_out, term.args))
    if not isinstance(term, sp.Sum) or not term.function.is_Mul:
        return term
    outside, inside = term.function.as_independent(*term.variables, as_Add=False)
    return outside * sp.Sum(inside, *term.limits)


def is_letter(expr: sp.Basic) -> bool:
    return bool(expr.is_Symbol or isinstance(expr, Entry | sp.Indexed))


@lru_cache(maxsize=1024)
def _letter_key(letter: sp.Expr) -> tuple[Any, ...]:
    """Counts, then Greek, then Latin, as in nσ² and βx."""
    name = spelled(letter.name if letter.is_Symbol else letter.args[0].name)
    greek = name.base in GREEK.values()
    return not letter.is_integer, not greek, name.base.lower(), len(name.subscript), name


def _letters_key(expr: sp.Expr) -> list[tuple[Any, ...]]:
    return sorted(_letter_key(symbol) for symbol in expr.atoms(sp.Symbol))


def _size(expr: sp.Basic) -> int:
    if expr.is_Mul:
        return sum(_size(factor) for factor in expr.args if not factor.is_Number)
    return 1 if is_letter(expr) else 1 + sum(map(_size, expr.args))


def _degree(term: sp.Expr) -> int | None:
    """The degree of a monomial, or None for anything else."""
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_Number]
    if all(is_letter(base) and power.is_Integer and power > 0 for base, power in powers):
        return sum(int(power) for _, power in powers)
    return None


@lru_cache(maxsize=1024)
def ordered_terms(total: sp.Expr) -> tuple[sp.Expr, ...]:
    """1 − p, θ² + 4θ + 2, α + βx, 1 + e^η: a sum starts with a plus wherever it can."""
    terms = sorted(map(pulled_out, total.args), key=sp.default_sort_key)
    degrees = {term: _degree(term) for term in terms}
    if len(terms) > 2 and len(total.free_symbols) == 1 and None not in degrees.values():
        terms.sort(key=lambda term: degrees[term] or 0, reverse=True)
        if is_negated(terms[0]) and not is_negated(terms[-1]):
            terms.reverse()
    else:
        linear = all(degree in (0, 1) for degree in degrees.values())
        number = next((term for term in terms if term.is_Number), None)
        one_sign = sum(map(is_negated, terms)) in (0, len(terms))
        # Counts read n − y + 1, but probabilities 1 − p + q.
        counts = all(symbol.is_integer for symbol in total.free_symbols) and len(terms) > 2
        trails = one_sign or (counts and sum(map(is_negated, terms)) < len(terms) - 1)
        number_last = number is not None and (
            is_negated(number) or (linear and trails and not as_decimal(number))
        )

        def key(term: sp.Expr) -> tuple[Any, ...]:
            if term.is_Number:
                return 2 * number_last, 0, []
            # After a leading number, 1 − p stays together; elsewhere the pluses come first.
            late = is_negated(term) and (number is None or number_last)
            return late, _size(term), _letters_key(term)

        terms.sort(key=key)
    lead = next((term for term in terms if not is_negated(term)), terms[0])
    terms.remove(lead)
    return lead, *terms


def data_first(base: sp.Expr) -> sp.Expr:
    """Under an even power or in bars, x − μ rather than μ − x."""
    if base.is_Add and len(base.args) == 2:
        plus, minus = ordered_terms(base)
        if is_negated(minus) and plus.is_Symbol and not _letter_key(plus)[1]:
            other = negated(minus)
            if other.is_Number or (is_letter(other) and _letter_key(other)[1]):
                return base if other.is_Number else negated(base)
    return base


def _kind(base: sp.Expr, power: sp.Expr) -> int:
    if isinstance(base, (sp.Sum, sp.Integral, sp.Product)):
        return 9
    if base.is_number and not base.is_Add and not base.is_Function and power.is_number:
        return 0
    if power is sp.S.Half:
        return 4
    if base.is_number and not base.is_Add and not base.is_Function:
        return 6 if base is sp.E else 1
    if is_letter(base):
        return 2
    if base.is_Add:
        return 3
    if isinstance(base, sp.log):
        return 7
    return 5 if isinstance(base, Label) or base.is_Function or base.is_Mul else 8


def ordered_factors(powers: list[Power]) -> list[Power]:
    """Numbers, letters, brackets, functions; 1 − p stays next to p."""
    letters = {base for base, _ in powers if is_letter(base)}
    # Plain factors precede a symbolic power, except in the likes of p^y (1 − p)^(n − y).
    mixed = any(base.is_Add and not power.is_Number for base, power in powers)

    def key(factor: Power) -> tuple[Any, ...]:
        base = factor[0]
        kind: float = _kind(*factor)
        if isinstance(base, sp.binomial):
            kind = 0
        if kind == 3 and len(base.free_symbols) == 1 and base.free_symbols <= letters:
            kind = 2
        if kind == 2 and not factor[1].is_Number and not mixed:
            kind = 3.5
        names = [_letter_key(base)] if is_letter(base) else _letters_key(base)
        return kind, len(names), names, _size(base), sp.default_sort_key(base)

    return sorted(powers, key=key)


@dataclass
class Quotient:
    """± number × top/bottom, with the factors under a square root kept apart."""

    number: sp.Expr = sp.S.One
    negative: bool = False
    top: list[Power] = field(default_factory=list)
    bottom: list[Power] = field(default_factory=list)
    top_root: list[Power] = field(default_factory=list)
    bottom_root: list[Power] = field(default_factory=list)


def quotient(product: sp.Expr) -> Quotient:
    parts = Quotient()
    factors = list(sp.Mul.make_args(product))
    if factors[0].is_Number:
        parts.negative, parts.number = is_negated(factors[0]), abs(factors.pop(0))
    for factor in factors:
        base, power = factor.args if factor.is_Pow else (factor, sp.S.One)
        if isinstance(factor, sp.exp):
            base, power = sp.E, factor.exp
        if base.is_Add and power.is_Integer and all(map(is_negated, base.args)):
            base, parts.negative = negated(base), parts.negative != bool(power % 2)
        elif parts.negative and power.is_Integer and power % 2 and _is_less_one(base):
            base, parts.negative = negated(base), False
        below = base is not sp.E and all(map(is_negated, sp.Add.make_args(power)))
        power = -power if below else power
        if power is sp.S.Half and base is not sp.E:
            (parts.bottom_root if below else parts.top_root).append((base, sp.S.One))
        else:
            (parts.bottom if below else parts.top).append((base, power))
    _unrationalize(parts)
    _join_powers(parts)
    if _needs_no_bar(parts):
        parts.top, parts.bottom = parts.top + [(base, -power) for base, power in parts.bottom], []
    return parts


def _is_less_one(base: sp.Expr) -> bool:
    """p − 1, which a minus sign in front turns into 1 − p."""
    pair = base.is_Add and len(base.args) == 2 and sp.S.NegativeOne in base.args
    return bool(pair and not base.is_integer)


def _unrationalize(parts: Quotient) -> None:
    """SymPy holds 1/√(2π) as √2/(2√π)."""
    for base, power in list(parts.top_root):
        divides = base.is_Integer and parts.number.is_Rational and parts.number.q % base == 0
        if divides and (parts.bottom_root or parts.number.q == base):
            parts.top_root.remove((base, power))
            parts.bottom_root.append((base, power))
            parts.number *= base


def _join_powers(parts: Quotient) -> None:
    """SymPy holds (t/λ)^k as t^k λ^(−k)."""
    for place, (base, power) in enumerate(parts.top):
        partner = next((pair for pair in parts.bottom if pair[1] == power), None)
        if partner and not power.is_Number and is_letter(base) and partner[0].is_positive:
            parts.top[place] = base / partner[0], power
            parts.bottom.remove(partner)


def _needs_no_bar(parts: Quotient) -> bool:
    """Kernels such as σ⁻ⁿ and σ⁻⁵ exp(−3/σ²) read best with their negative powers."""
    only_exp = all(base is sp.E for base, _ in parts.top)
    powers = all(
        not power.is_Number or (parts.top and is_letter(base) and power != 1)
        for base, power in parts.bottom
    )
    return only_exp and powers and parts.number == 1 and not (parts.bottom_root or parts.top_root)
