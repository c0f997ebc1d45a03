"""Changes of variable that bring an integrand closer to a master integral.

Each is monotone, so that the new range follows from the old ends. They peel the integrand from
the inside: first waves, powers, exponentials and logarithms of x, then the algebraic rest.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from math import gcd
from typing import Any, TypeAlias

import sympy as sp

from jeffsym.calculus.algebra import Atom, Ratio
from jeffsym.calculus.algebra.elementary import LOGARITHMS, by_logarithm, exp, log, power
from jeffsym.calculus.algebra.field import Substitution
from jeffsym.calculus.integration.masters import HALF
from jeffsym.calculus.integration.problem import Problem
from jeffsym.steps import Step, equation, step


@dataclass(frozen=True)
class Change:
    """x = value(u), on the range of u."""

    u: Atom
    value: Ratio
    log_slope: Ratio | None = None
    """log |dx/du|, where it is not had by differentiating `value`."""
    images: dict[Atom, Ratio] = field(default_factory=dict)
    """What some atoms become, where putting `value` into them would not show it."""
    joined: dict[Atom, Ratio] = field(default_factory=dict)
    """Equal forms of some logarithms, to be used before the change."""
    inverse: Callable[[], Ratio] | None = None
    """u in terms of x, where that reads better."""

    def apply(self, problem: Problem) -> Problem:
        algebra = problem.algebra
        substitute = Substitution(algebra, {problem.symbol: self.value})
        substitute.images.update(self.images)
        weight, *integrands = (
            substitute(r.at(self.joined)) for r in (problem.weight, *problem.integrands)
        )
        if self.log_slope is not None:
            weight += self.log_slope
        elif not problem.discrete:
            slope = algebra.diff(self.value, self.u.expr)
            weight += log(slope * (algebra.weak_sign(slope) or 1))
        depth = problem.depth + (self.value != self.u.value)
        return replace(problem, x=self.u, weight=weight, integrands=tuple(integrands), depth=depth)

    def note(self, problem: Problem) -> Step:
        sides = (self.u.value, self.inverse()) if self.inverse else (problem.x.value, self.value)
        u, low, high = replace(problem, x=self.u).limits
        if self.value == self.u.value:
            return step(
                "piece", "Take the part with {0} from {1} to {2}.", sp.Symbol(u.name), low, high
            )
        # Under their own names, which the integrals that are left also use.
        named = {x: sp.Symbol(x.name) for x in (u, problem.symbol) if x.is_Dummy}
        change = equation(*(problem.algebra.express(side).xreplace(named) for side in sides))
        text = "Substitute {0}, with {1} from {2} to {3}."
        return step("substitution", text, change, named[u], low, high)


Move: TypeAlias = list[Change]
"""Changes whose ranges together cover the old one."""


def restricted(problem: Problem, low: Ratio | None, high: Ratio | None) -> Change:
    u = problem.fresh(low, high, problem.symbol.name)
    return Change(u, u.value)


def affine(problem: Problem, origin: Any, unit: Any) -> Iterator[Move]:
    """x = origin + unit · u."""
    direction = problem.algebra.sign(problem.algebra.coerce(unit))
    if direction and not (origin == 0 and unit == 1):
        ends = (problem.low, problem.high)[::direction]
        low, high = (None if end is None else (end - origin) / unit for end in ends)
        u = problem.fresh(low, high)
        yield [Change(u, origin + unit * u.value)]


def _onto(problem: Problem, line: Ratio) -> Iterator[Move]:
    """u = line, if that is linear in x."""
    coefficients = line.polynomial_in(problem.x) or []
    if len(coefficients) == 2:
        yield from affine(problem, -coefficients[0] / coefficients[1], 1 / coefficients[1])


def _is_positive(problem: Problem) -> bool:
    return problem.low is not None and problem.algebra.weak_sign(problem.low) == 1


def to_power(problem: Problem, k: Ratio, joined: dict[Atom, Ratio] | None = None) -> Iterator[Move]:
    """u = x^k."""
    direction = problem.algebra.sign(k)
    if direction and _is_positive(problem):
        zero, infinity = (0, None)[::direction]
        low = power(problem.low, k) if problem.low else zero
        high = infinity if problem.high is None else power(problem.high, k)
        u = problem.fresh(low, high) if direction > 0 else problem.fresh(high, low)
        slope = (1 / k - 1) * log(u.value) - log(direction * k)
        inverse = partial(power, problem.x.value, k)
        yield [Change(u, power(u.value, 1 / k), slope, joined=joined or {}, inverse=inverse)]


def to_exponential(problem: Problem, k: Ratio) -> Iterator[Move]:
    """u = exp(kx)."""
    direction = problem.algebra.sign(k)
    if direction:
        low, high = (problem.low, problem.high)[::direction]
        u = problem.fresh(
            0 if low is None else exp(k * low), None if high is None else exp(k * high)
        )
        yield [Change(u, log(u.value) / k, inverse=lambda: exp(k * problem.x.value))]


def _to_logarithm(problem: Problem, bases: list[Ratio]) -> Iterator[Move]:
    """u = log x, or the logit of x where both logarithms occur."""
    x = problem.x.value
    if problem.spans(0, 1) and x in bases and 1 - x in bases:
        u = problem.fresh(None, None)
        yield [Change(u, exp(u.value) / (1 + exp(u.value)))]
    elif bases[0] != x:
        yield from _onto(problem, bases[0])
    elif _is_positive(problem):
        low, high = (log(end) if end else None for end in (problem.low, problem.high))
        u = problem.fresh(low, high)
        yield [Change(u, exp(u.value), inverse=lambda: log(x))]


def _waves(problem: Problem, waves: list[Atom]) -> Iterator[Move]:
    """Remove a phase, then take the tangent of the half angle."""
    algebra, x = problem.algebra, problem.x
    pi, angle = algebra.convert(sp.pi), waves[0].args[0]
    ratios = (problem.weight, *problem.integrands)
    if any(wave.args[0] != angle for wave in waves):
        return
    periodic = not any(_has_bare_variable(ratio, x) for ratio in ratios)
    turn = (
        problem.low is not None
        and problem.high is not None
        and problem.high - problem.low == 2 * pi
    )
    line = angle.polynomial_in(x) or []
    if (
        periodic
        and turn
        and len(line) == 2
        and line[1].integer in (1, -1)
        and not (angle == x.value and problem.spans(-pi, pi))
    ):
        u = problem.fresh(-pi, pi)
        yield [Change(u, (u.value - line[0]) / line[1])]
    elif angle != x.value:
        yield from _onto(problem, angle)
    elif periodic and problem.low is not None and problem.high is not None:
        yield from _to_tangent(problem, waves)
        tangents = {-pi: None, -pi / 2: -1, algebra.zero: 0, pi / 2: 1, pi: None}
        if problem.low in tangents and problem.high in tangents:
            u = problem.fresh(tangents[problem.low], tangents[problem.high])
            circle = 1 + u.value**2
            forms = {sp.sin: 2 * u.value / circle, sp.cos: (2 - circle) / circle}
            images = {wave: forms[wave.head] for wave in waves}
            yield [Change(u, 2 * algebra.apply(sp.atan, u.value).value, log(2 / circle), images)]


def _to_tangent(problem: Problem, waves: list[Atom]) -> Iterator[Move]:
    """u = tan x, on the half turn where the cosine is positive."""
    algebra, pi = problem.algebra, problem.algebra.convert(sp.pi)
    tangents = {-pi / 2: None, algebra.zero: 0, pi / 2: None}
    if problem.low in tangents and problem.high in tangents:
        u = problem.fresh(tangents[problem.low], tangents[problem.high])
        cosine = power(1 + u.value**2, -HALF)
        images = {wave: cosine * u.value ** (wave.head is sp.sin) for wave in waves}
        yield [Change(u, algebra.apply(sp.atan, u.value).value, 2 * log(cosine), images)]


def _has_bare_variable(ratio: Ratio, x: Atom) -> bool:
    """Whether x occurs outside sines and cosines."""
    return any(
        atom.head is None or any(_has_bare_variable(arg, x) for arg in atom.args)
        for atom in ratio.atoms_in(x.symbols)
        if atom.head not in (sp.sin, sp.cos)
    )


def _shape(problem: Problem) -> tuple[dict[Atom, Ratio], Ratio]:
    """The weight as constant powers of bases that hold x, and the rest."""
    symbols = problem.x.symbols
    powers = {
        atom: exponent
        for atom, exponent in by_logarithm(problem.weight)[0].items()
        if atom.head is sp.log and symbols <= atom.symbols and not exponent.atoms_in(symbols)
    }
    return powers, problem.weight - problem.algebra.total(a.value * e for a, e in powers.items())


def _bases(problem: Problem) -> list[Ratio]:
    """The factors that hold x, in the weight and then under the integrands."""
    bases = [atom.args[0] for atom in _shape(problem)[0]]
    below = (f for g in problem.integrands for f, _ in g.denominator.factored()[1])
    bases += [f for f in dict.fromkeys(below) if f not in bases and -f not in bases]
    return [base for base in bases if base.atoms_in(problem.x.symbols)]


def moves(problem: Problem) -> Iterator[Move]:
    exponent, bases = _shape(problem)[1], _bases(problem)
    inner = list(dict.fromkeys(problem.inner_atoms(exponent, *bases)))
    outer = dict.fromkeys([*inner, *problem.inner_atoms(*problem.integrands)])
    if waves := [atom for atom in outer if atom.head in (sp.sin, sp.cos)]:
        yield from _waves(problem, waves)
    elif any(atom.head not in (sp.exp, sp.log) for atom in inner):
        return
    elif not inner:
        yield from _algebraic(problem, exponent, bases)
    else:
        yield from _peeled(problem, inner)
        yield from _by_derivative(problem, inner)


def _by_derivative(problem: Problem, inner: list[Atom]) -> Iterator[Move]:
    """u = a logarithm whose derivative is all that is left of x. It needs no inverse."""
    from jeffsym.calculus.asymptotics import limit

    algebra, (x, *ends) = problem.algebra, problem.limits
    logarithms = dict.fromkeys(
        atom.base or atom for atom in inner if (atom.base or atom).head is sp.log
    )
    for atom in logarithms:
        slope = algebra.reduced(algebra.diff(atom.value, x))
        if not (direction := algebra.weak_sign(slope)):
            continue
        change = Change(problem.fresh(None, None), problem.x.value, -log(direction * slope))
        trial = replace(change, images={atom: change.u.value}).apply(problem)
        if any(x in ratio.symbols for ratio in (trial.weight, *trial.integrands)):
            continue
        given, function = algebra.region.without([x]), algebra.express(atom.value)
        images = [
            limit(function, x, end, side, given) for end, side in zip(ends, (1, -1), strict=True)
        ]
        if None not in images:
            low, high = map(algebra.end, images[::direction])
            u = problem.fresh(low, high)
            inverse = partial(algebra.coerce, atom.value)
            yield [replace(change, u=u, images={atom: u.value}, inverse=inverse)]


def _peeled(problem: Problem, inner: list[Atom]) -> Iterator[Move]:
    x = problem.x.value
    innermost = [a for a in inner if not any(problem.inner_atoms(*(a.base or a).args))]
    logarithms = [atom.args[0] for atom in innermost if atom.head in LOGARITHMS]
    unrelated = any(
        (atom.args[0] / innermost[0].args[0]).atoms_in(problem.x.symbols) for atom in innermost
    )
    for atom in innermost[:2] if not logarithms and not unrelated else ():
        if atom.base and atom.base.args[0] != x:
            yield from _onto(problem, atom.base.args[0])
            continue
        k = atom.args[0] / (atom.base.value if atom.base else x)
        if k.atoms_in(problem.x.symbols):
            degree = (x * problem.algebra.diff(atom.args[0], problem.symbol) / atom.args[0]).integer
            yield from to_power(problem, problem.algebra.coerce(degree or 0))
            continue
        # The direction that sends an infinite end to zero comes first.
        sign = -(problem.algebra.sign(k) or 1) if problem.low is not None and not atom.base else 1
        for signed in (sign * k, -sign * k):
            yield from (to_power if atom.base else to_exponential)(problem, signed)
    if logarithms:
        yield from _to_logarithm(problem, logarithms)


def _degrees(problem: Problem, ratio: Ratio) -> list[int]:
    shift = int(ratio.bottom.degrees()[problem.x.index])
    coefficients = (ratio * problem.x.value**shift).coefficients(problem.x) or [ratio, ratio]
    return [k - shift for k, value in enumerate(coefficients) if value and k != shift]


def _joined(problem: Problem) -> tuple[list[Ratio], dict[Atom, Ratio]]:
    """Bases with one exponent as one base, so that (1 - x)ᵃ (1 + x)ᵃ shows its x²."""
    algebra = problem.algebra
    groups: dict[Ratio, list[Atom]] = {}
    for atom, exponent in _shape(problem)[0].items():
        if atom.args[0] != problem.x.value:
            # Whole parts of exponents do not matter: those are rational factors.
            key = next((e for e in groups if (e - exponent).integer is not None), exponent)
            groups.setdefault(key, []).append(atom)
    bases, joined = [], {}
    for first, *others in groups.values():
        bases.append(algebra.product((atom.args[0], 1) for atom in (first, *others)))
        if others:
            whole = algebra.apply(sp.log, bases[-1]).value
            joined[first] = whole - algebra.total(atom.value for atom in others)
    return bases, joined


def _algebraic(problem: Problem, exponent: Ratio, bases: list[Ratio]) -> Iterator[Move]:
    algebra, low, high = problem.algebra, problem.low, problem.high
    shapes, joined = _joined(problem)
    if not shapes and not exponent:
        shapes = [base for base in bases if base != problem.x.value]
    powers = {atom: e for atom, e in _shape(problem)[0].items() if e.integer is None}
    both = algebra.product((atom.args[0], 1) for atom in powers)
    alike = len(set(powers.values())) == 1 and not exponent and not problem.depth
    parabolas = [
        p
        for s in (exponent, *shapes, *[both] * alike)
        if len(p := s.polynomial_in(problem.x) or []) == 3
    ]
    if parabolas and parabolas[0][1]:
        yield from affine(problem, -parabolas[0][1] / (2 * parabolas[0][2]), 1)
        return
    if high is not None and not high:
        yield from affine(problem, 0, -1)
        return
    straddles = (low is None or algebra.sign(low) == -1) and (
        high is None or algebra.sign(high) == 1
    )
    if straddles and (parabolas or problem.spans(None, None)):
        u = problem.fresh(0, None if low is None else -low)
        yield [Change(u, -u.value), restricted(problem, algebra.zero, high)]
        return
    degrees = _degrees(problem, exponent)
    common = gcd(*degrees, *(degree for shape in shapes for degree in _degrees(problem, shape)))
    common *= -1 if degrees and max(degrees) < 0 else 1
    if common not in (0, 1):
        yield from to_power(problem, algebra.coerce(common), joined)
    lines = [line for base in bases if len(line := base.polynomial_in(problem.x) or []) == 2]
    alone = all(
        atom.args[:1] == tuple(bases) or atom.base
        for atom in problem.inner_atoms(*problem.integrands)
    )
    if len(lines) == 1 == len(bases) and lines[0][0] and alone and not problem.spans(0, None):
        yield from _onto(problem, bases[0] * (algebra.weak_sign(bases[0]) or 1))
    if parabolas and low:
        return  # A shift would only undo the completed square.
    if low is None:
        yield from affine(problem, high, -1)
    elif high is not None:
        yield from affine(problem, low, high - low)
    elif low:
        yield from affine(problem, low, 1)
    if problem.spans(0, None) and not exponent:
        for unit in [line[0] / line[1] for line in lines if line[0]][:1]:
            if algebra.sign(unit) == 1:
                u = problem.fresh(0, 1)
                yield [Change(u, unit * u.value / (1 - u.value))]
    elif problem.spans(0, 1) and not exponent and len(lines) == 3 and problem.depth < 3:
        u = problem.fresh(0, None)
        yield [Change(u, u.value / (1 + u.value))]
