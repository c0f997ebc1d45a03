"""Changes of variable for the tails of a line that no rule can follow to their end.

A tail that falls like a power of log x is moved to u = log x, as often as it takes. A tail that
oscillates is wound up, as a sum over whole periods of an integral over one.
"""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from flint import arb

from jeffsym.calculus import balls
from jeffsym.calculus.region import Domain, Region
from jeffsym.calculus.rows import Entry
from jeffsym.timing import checkpoint

Part = tuple[sp.Expr, Region]

_FAR = 200
"""Past this logarithm of the distance, a sum is only its leading terms."""
_PROBES = (_FAR, 2 * _FAR, 10 * _FAR, 10**6)
_NEGLIGIBLE = 1e-25
_MOST_LOGARITHMS = 4
_FIRST_INTEGRATED = 10**7
"""From here on, a slowly falling sum equals the integral from half a step before."""
_WAVES = (sp.sin, sp.cos, sp.tan, sp.cot)


def tamed(kernel: sp.Expr, region: Region, depth: int = 0) -> list[Part]:
    """Kernels on regions, whose integrals add up to that of `kernel`."""
    if len(region) > 1 or depth > _MOST_LOGARITHMS or kernel.has(Entry, sp.Integral, sp.Sum):
        return [(kernel, region)]
    ((x, domain),) = region.items()
    if domain.discrete:
        return _of_sum(kernel, x, domain)
    distance = sp.Symbol(f"{x.name}'d", positive=True)
    parts: list[Part] = []
    for side, place, start in _ends(domain, distance):
        tail = kernel.xreplace({x: place}) * abs(place.diff(distance))
        if found := _wound(tail, distance, start) or _logarithmic(tail, distance, start, depth):
            parts += found
            region = Region({x: replace(region[x], **{side: place.xreplace({distance: start})})})
    return [(kernel, region), *parts]


def _ends(domain: Domain, distance: sp.Symbol) -> Iterator[tuple[str, sp.Expr, sp.Expr]]:
    """Each end, x as `distance` grows toward it, and a distance at which the tails do not meet."""
    for side, end, other, way in (
        ("low", domain.low, domain.high, -1),
        ("high", domain.high, domain.low, 1),
    ):
        if end.is_infinite:
            yield side, way * distance, sp.Max(0, sp.ceiling(way * other)) + 2
        else:
            yield side, end - way / distance, sp.Max(1, 3 / abs(other - end))


def _of_sum(kernel: sp.Expr, x: sp.Symbol, domain: Domain) -> list[Part]:
    smooth = not kernel.has(*_WAVES, sp.floor, sp.ceiling, sp.Mod, sp.Piecewise, sp.S(-1) ** x)
    if smooth and domain.high == sp.oo and domain.low < _FIRST_INTEGRATED:
        distance = sp.Symbol(f"{x.name}'d", positive=True)
        tail = kernel.xreplace({x: distance})
        if parts := _logarithmic(tail, distance, _FIRST_INTEGRATED + sp.S.Half, 0):
            return [(kernel, Region({x: Domain.integers(domain.low, _FIRST_INTEGRATED)})), *parts]
    return [(kernel, Region({x: domain}))]


def _fall(tail: sp.Expr, distance: sp.Symbol) -> arb:
    """The logarithm of the factor by which the density of log(distance) falls, far out."""
    near, far = (
        abs(balls.evaluate(tail * distance, {distance: sp.exp(u)}, 3)) for u in _PROBES[:2]
    )
    return (near / far).log()


def _logarithmic(tail: sp.Expr, distance: sp.Symbol, start: sp.Expr, depth: int) -> list[Part]:
    if start > sp.exp(_FAR) or not abs(_fall(tail, distance)) < 5:
        return []
    u = sp.Symbol(f"{distance.name}'u", positive=True)
    moved = tail.xreplace({distance: sp.exp(u)}) * sp.exp(u)
    beyond = Region({u: Domain(sp.Integer(_FAR), sp.oo)})
    near = Region({u: Domain(sp.log(start), sp.Integer(_FAR))})
    return [(moved, near), *tamed(_leading(moved, u), beyond, depth + 1)]


def _leading(kernel: sp.Expr, u: sp.Symbol) -> sp.Expr:
    """Without the terms that are negligible far out, so that exp(u) cancels as a symbol."""
    wanted = {at: balls.evaluate(kernel, {u: sp.Integer(at)}, 20) for at in _PROBES[:2]}
    tried: set[sp.Basic] = set()
    while sums := [e for e in sp.postorder_traversal(kernel) if e.is_Add and e not in tried]:
        checkpoint()
        tried.add(sums[0])
        kept = [term for term in sums[0].args if not _is_negligible(term, sums[0], u)]
        trial = kernel.xreplace({sums[0]: sp.Add(*kept)})
        if trial != kernel and all(
            abs(balls.evaluate(trial, {u: sp.Integer(at)}, 20) / value - 1) < 1e-14
            for at, value in wanted.items()
        ):
            kernel = trial
    return sp.powsimp(kernel.replace(lambda e: isinstance(e, sp.log), sp.expand_log))


def _is_negligible(term: sp.Expr, total: sp.Expr, u: sp.Symbol) -> bool:
    with balls.precision(100):
        return all(abs(balls.enclose(term / total, {u: at})) < _NEGLIGIBLE for at in _PROBES)


def _wound(tail: sp.Expr, distance: sp.Symbol, start: sp.Expr) -> list[Part]:
    """For waves whose phases are rational multiples of one power of the distance."""
    phases = {}
    for wave in sorted(tail.atoms(*_WAVES), key=sp.default_sort_key):
        moving = sp.expand(wave.args[0]).as_independent(distance, as_Add=True)[1]
        speed, power = moving.as_coeff_exponent(distance)
        if power.is_positive and speed.is_number:
            phases[wave] = (abs(speed), power)
    if not phases or len({power for _, power in phases.values()}) > 1:
        return []
    first, power = next(iter(phases.values()))
    ratios = [speed / first for speed, _ in phases.values()]
    envelope = tail.xreplace({wave: wave.xreplace({distance: sp.EulerGamma}) for wave in phases})
    if not all(ratio.is_Rational for ratio in ratios) or not _fall(envelope, distance) < 20 * _FAR:
        return []
    period = 2 * sp.pi * sp.lcm_list([ratio.q for ratio in ratios]) / first
    within = sp.Symbol(f"{distance.name}'s", positive=True)
    turn = sp.Symbol(f"{distance.name}'k", integer=True, nonnegative=True)
    place = (within + period * turn) ** (1 / power)
    waves = {wave: wave.xreplace({distance: within ** (1 / power)}) for wave in phases}
    wound = tail.xreplace({**waves, distance: place}) * place.diff(within)
    one = Domain(start**power, start**power + period)
    return [(wound, Region({turn: Domain.integers(0, sp.oo), within: one}))]
