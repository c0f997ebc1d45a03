from collections import Counter
from fractions import Fraction
from random import Random

import sympy as sp

from jeffsym.calculus.linear import maximize


def dot(u, v):
    return sum(a * b for a, b in zip(u, v, strict=True))


def test_a_small_program_has_its_exact_vertex_and_prices():
    solution = maximize([3, 5], [[1, 0], [0, 2], [3, 2]], [4, 12, Fraction(37, 2)])
    assert solution.value == sp.Rational(73, 2)
    assert solution.point == (sp.Rational(13, 6), 6)
    assert solution.dual == (0, sp.Rational(3, 2), 1)


def test_a_degenerate_program_does_not_cycle():
    q = sp.Rational
    rows = [[q(1, 4), -8, -1, 9], [q(1, 2), -12, q(-1, 2), 3], [0, 0, 1, 0]]
    assert maximize([q(3, 4), -20, q(1, 2), -6], rows, [0, 0, 1]).value == q(5, 4)


def test_every_random_program_comes_with_a_valid_certificate():
    random = Random(4)
    seen = Counter()
    for _ in range(400):
        size, upper, equal = random.randint(1, 4), random.randint(0, 4), random.randint(0, 2)
        cost, *rows = (
            [random.randint(-2, 2) for _ in range(size)] for _ in range(1 + upper + equal)
        )
        bounds = [random.randint(-2, 3) for _ in rows]
        signed = [random.random() < 0.7 for _ in cost]
        found = maximize(cost, rows[:upper], bounds[:upper], rows[upper:], bounds[upper:], signed)
        seen[found.status] += 1
        for x, ends in ((found.point, bounds), (found.ray, [0] * len(rows))):
            if x:
                gaps = [end - dot(row, x) for row, end in zip(rows, ends, strict=True)]
                assert all(gap >= 0 for gap in gaps[:upper]) and not any(gaps[upper:])
                assert all(value >= 0 for value, s in zip(x, signed, strict=True) if s)
        if found.status == "unbounded":
            assert dot(cost, found.ray) > 0
            continue
        optimal = found.status == "optimal"
        assert all(y >= 0 for y in found.dual[:upper])
        for j, s in enumerate(signed):
            excess = dot(found.dual, [row[j] for row in rows]) - optimal * cost[j]
            assert excess >= 0 if s else excess == 0
        if optimal:
            assert dot(found.dual, bounds) == dot(cost, found.point) == found.value
        else:
            assert dot(found.dual, bounds) < 0
    assert len(seen) == 3 and min(seen.values()) > 40
