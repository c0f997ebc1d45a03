"""The rank beside SymPy's `Matrix.rank`: python tests/benchmarks/bench_identification.py [TEXT]

jeffsym is timed from a declared model. SymPy is timed from the finished Jacobian of the same cells.
Capture-recapture models of growing size follow, timed from their text, with the peak memory of the
whole process. Only the cases whose name contains TEXT are run.
"""

import resource
import sys
from itertools import combinations, product
from math import comb

import sympy as sp
from harness import compare, isolated

import jeffsym as js


def model(*tables):
    """Every name in the cells is a probability."""
    cells = [{f"c{i}_{j}": cell for j, cell in enumerate(each)} for i, each in enumerate(tables)]
    text = " ".join(cell for table in tables for cell in table)
    words = text.translate(str.maketrans("()+-*/^", "       ")).split()
    names = sorted({word for word in words if word[0].isalpha()})
    return js.Model(cells=cells, params=dict.fromkeys(names, "(0, 1)"))


def with_remainder(cells):
    return [*cells, f"1 - ({' + '.join(cells)})"]


def latent_classes(items, weight="w"):
    def rates(name, seen):
        return " ".join(f"{name}{i}" if s else f"(1 - {name}{i})" for i, s in enumerate(seen))

    patterns = product((1, 0), repeat=items)
    return [f"{weight} {rates('a', s)} + (1 - {weight}) {rates('b', s)}" for s in patterns]


def binomial_mixture(n):
    return [
        f"{comb(n, k)} (w a^{k} (1 - a)^{n - k} + (1 - w) b^{k} (1 - b)^{n - k})"
        for k in range(n + 1)
    ]


def capture_recapture(occasions):
    """Cormack, Jolly and Seber's model: for each release, the occasion of the next capture."""

    def next_seen(release, capture):
        missed = (f"phi{k} (1 - p{k + 1})" for k in range(release, capture - 1))
        return " ".join([*missed, f"phi{capture - 1} p{capture}"])

    return [
        with_remainder([next_seen(i, j) for j in range(i + 1, occasions + 1)])
        for i in range(1, occasions)
    ]


def ring_recovery(years):
    """Survival depends on age, and there is one reporting rate."""
    ages = range(years)
    return with_remainder([" ".join([*(f"s{k}" for k in ages[:a]), f"(1 - s{a}) r"]) for a in ages])


def paired_comparisons(players):
    return [[f"{a}/({a} + {b})", f"{b}/({a} + {b})"] for a, b in combinations(players, 2)]


CASES = {  # name: (tables, rank)
    "missing-outcome": ([["r q", "r (1 - q)", "(1 - r) u + (1 - r)(1 - u)"]], 2),
    "selection": ([with_remainder(["m r1", "(1 - m) r0"])], 2),
    "occupancy-1-visit": ([with_remainder(["s p"])], 1),
    "occupancy-2-visits": ([with_remainder(["s a b", "s a (1 - b)", "s (1 - a) b"])], 3),
    "imperfect-test": ([with_remainder(["t se + (1 - t)(1 - sp)"])], 1),
    "hui-walter-2-populations": ([latent_classes(2, "v"), latent_classes(2, "w")], 6),
    "paired-comparisons-3": (paired_comparisons("abc"), 2),
    "paired-comparisons-4": (paired_comparisons("abcd"), 3),
    **{f"latent-classes-{n}-items": ([latent_classes(n)], r) for n, r in ((2, 3), (3, 7), (4, 9))},
    **{f"binomial-mixture-{n}": ([binomial_mixture(n)], min(n, 3)) for n in (2, 3, 5)},
    **{f"capture-recapture-{n}": (capture_recapture(n), 2 * n - 3) for n in (3, 4, 6, 8)},
    **{f"ring-recovery-{n}": ([ring_recovery(n)], n) for n in (3, 5, 8)},
}


def run(tables):
    declared = model(*tables)
    cells = [cell for group in declared.declared.groups for _, cell in group]
    jacobian = sp.Matrix(cells).jacobian(declared.declared.params.symbols)
    return {
        "jeffsym": isolated(lambda: declared.identify().rank),
        "SymPy": isolated(jacobian.rank, limit=30),
    }


def at_scale(occasions):
    def work():
        found = model(*capture_recapture(occasions)).identify()
        return len(found.params), found.rank, str(found.combinations[-1])

    def with_memory(answer):
        return *answer, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    timing = isolated(work, 120, with_memory)
    if timing.failure:
        return timing.failure
    size, rank, last, megabytes = timing.value
    return f"rank {rank} of {size}, with {last}: {timing.seconds:.2f} s, {megabytes:.0f} MB"


def main():
    model(["x y^3", "1 - x y^3"]).identify()
    sp.Matrix([[sp.Symbol("x"), 1], [1, 1 - sp.Symbol("y")]]).rank()
    wanted = "".join(sys.argv[1:])
    cases = {name: case for name, case in CASES.items() if wanted in name}
    right = {"jeffsym": {}, "SymPy": {}}
    print(f"{'milliseconds':32}", *(f"{name:>9}" for name in right))
    for name, (tables, rank) in cases.items():
        cells = []
        for side, timing in run(tables).items():
            if timing.value == rank:
                right[side][name] = timing.seconds
            cells.append(f"{1000 * timing.seconds:.1f}" if timing.value == rank else "-")
            cells[-1] = cells[-1] if timing.failure or timing.value == rank else "wrong"
        print(f"{name:32}", *(f"{cell:>9}" for cell in cells), flush=True)
    compare("SymPy", right["jeffsym"], right["SymPy"], len(cases))
    for occasions in (6, 21, 51) if wanted in "capture-recapture" else ():
        print(f"capture-recapture, {occasions} occasions: {at_scale(occasions)}", flush=True)


if __name__ == "__main__":
    main()
