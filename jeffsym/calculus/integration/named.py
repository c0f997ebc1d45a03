"""What has no closed form: an integral or a sum, with location and scale taken out of it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import sympy as sp
from flint import fmpq

from jeffsym.calculus.algebra import Ratio
from jeffsym.calculus.algebra.elementary import by_logarithm, exp, power, summands
from jeffsym.calculus.algebra.field import Substitution
from jeffsym.calculus.integration.pieces import switches
from jeffsym.calculus.integration.problem import Problem, Value, positive_part, split_free
from jeffsym.calculus.integration.substitutions import Change, affine, to_exponential, to_power
from jeffsym.calculus.region import Domain, declare


def standardizing(problem: Problem) -> Iterator[tuple[Change, Problem]]:
    """Changes of variable, one after another, each of which takes a symbol out of the integral."""
    current = replace(problem, integrands=())
    while not current.discrete:
        results = ((move[0], move[0].apply(current)) for move in _candidates(current))
        best = min(results, key=lambda result: _entanglement(result[1]), default=None)
        if best is None or _entanglement(best[1]) >= _entanglement(current):
            break
        yield best[0], current
        current = best[1]
    yield from ((move[0], current) for move in islice(_out_of_towers(current), 1))


def _out_of_towers(problem: Problem) -> Iterator[list[Change]]:
    """To print a constant integral SymPy evaluates it, and never ends on exp(-exp(x))."""
    weight = split_free(problem.weight, problem.x.symbols)[1]
    if problem.discrete or weight.symbols != problem.x.symbols:
        return
    for atom in by_logarithm(weight)[1].atoms:
        if atom.head is sp.exp and (rate := atom.args[0] / problem.x.value).number:
            yield from to_exponential(problem, rate)


def _entanglement(problem: Problem) -> tuple[int, int, int]:
    """How many symbols are tied to x; by its weight; and in its ends, square or functions."""
    weight = split_free(problem.weight, problem.x.symbols)[1]
    ends = [end.symbols for end in (problem.low, problem.high) if end]
    leading = [c.symbols for c in (_polynomial_part(problem).polynomial_in(problem.x) or [])[2:]]
    inside = [a.symbols - problem.x.symbols for a in dict.fromkeys(problem.inner_atoms(weight))]
    uses = 2 * sum(map(len, ends + leading)) + sum(map(len, inside))
    return len(weight.symbols.union(*ends)), len(weight.symbols), uses


def _polynomial_part(problem: Problem) -> Ratio:
    rest = by_logarithm(split_free(problem.weight, problem.x.symbols)[1])[1]
    if rest.denominator.atoms_in(problem.x.symbols):
        return problem.algebra.zero
    return rest.at(dict.fromkeys(problem.inner_atoms(rest), problem.algebra.zero))


def _candidates(problem: Problem) -> Iterator[list[Change]]:
    algebra, x = problem.algebra, problem.x
    atoms = list(dict.fromkeys(problem.inner_atoms(problem.weight)))
    polynomials = [_polynomial_part(problem), *(arg for atom in atoms for arg in atom.args)]
    origins, units = [problem.low or algebra.zero], [algebra.one]
    for coefficients in (p.polynomial_in(x) or [] for p in polynomials):
        if len(coefficients) in (2, 3):
            degree, lead = len(coefficients) - 1, coefficients[-1]
            origins.append(-coefficients[-2] / (degree * lead))
            for size in (lead, lead / coefficients[0] if coefficients[0] else lead):
                logarithm = positive_part(size)[0]
                units.append(power(_without_numbers(logarithm), fmpq(-1, degree)))
    symbols = algebra.region.only(split_free(problem.weight, x.symbols)[1].symbols - x.symbols)
    origins += [algebra.convert(symbol) for symbol in symbols if problem.spans(None, None)]
    units += [algebra.convert(symbol) for symbol in symbols]
    for origin in dict.fromkeys(origins):
        yield from affine(problem, origin, 1)
    for unit in dict.fromkeys(units):
        yield from affine(problem, 0, unit)
    for atom in atoms:
        if atom.base and atom.base.args[0] == x.value:
            k = atom.args[0] / atom.base.value
            yield from (
                to_power(problem, k * (algebra.sign(k) or 1))
                if k.symbols.isdisjoint(x.symbols)
                else ()
            )


def _without_numbers(logarithm: Ratio) -> Ratio:
    return exp(logarithm.algebra.total(term for term in summands(logarithm) if term.symbols))


def _unit_of(integrand: Ratio, problem: Problem) -> Ratio:
    """A coefficient to divide by, so that the integrand holds only ratios of scales."""
    algebra, symbols = problem.algebra, problem.x.symbols
    coefficients = integrand.numerator.collect(integrand.atoms_in(symbols)).values()
    if len({c.top.total_degree() for c in coefficients}) > 1:
        return algebra.one
    plain = (c for c in coefficients if c.size == 2 and algebra.sign(c))
    return next((c / c.top.leading_coefficient() for c in plain), algebra.one)


def named(problem: Problem, integrand: Ratio) -> Value:
    """The convergent integral itself, less any odd part, with all that is free of x in front."""
    algebra, x = problem.algebra, problem.x
    free, weight = split_free(problem.weight, x.symbols)
    integrand = algebra.reduced(integrand)
    if problem.spans(None, None) and not switches(replace(problem, integrands=(integrand,))):
        mirror = Substitution(algebra, {problem.symbol: -x.value})
        if mirror(weight) == weight:
            integrand = algebra.reduced(integrand + mirror(integrand)) / 2
    if not integrand:
        return Value(algebra.zero, free)
    # Numbers such as √(2π), and gamma functions, stay with the density that they normalize.
    # That keeps them out of determinants.
    factors = integrand.factored()[1]
    inner = algebra.product((f, k) for f, k in factors if f.atoms_in(x.symbols) or not f.symbols)
    inner /= _unit_of(inner, problem)
    kept = algebra.total(
        c * a.value
        for a, c in by_logarithm(free)[0].items()
        if a.head is sp.loggamma or not (c * a.value).symbols
    )
    logarithm, rest = positive_part(inner)
    _, low, high = problem.limits
    closed = (problem.discrete, problem.discrete)
    name = problem.symbol.name if len(problem.symbol.name) < 3 else problem.free_name
    variable = declare(name, Domain(low, high, problem.discrete, closed))
    function = algebra.express(rest) * algebra.express_exp(weight + logarithm + kept)
    kind = sp.Sum if problem.discrete else sp.Integral
    whole = kind(function.xreplace({problem.symbol: variable}), (variable, low, high))
    return Value(integrand / inner * algebra.opaque(whole).value, free - kept)
