"""Elimination on matrices of ratios."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from jeffsym.calculus.algebra.ratio import Ratio
from jeffsym.timing import checkpoint

Matrix: TypeAlias = list[list[Ratio]]


def rank_one_terms(matrix: Sequence[Sequence[Ratio]]) -> Iterator[tuple[Ratio, list[Ratio]]]:
    """Write a positive semidefinite matrix as Σ weight · v vᵀ, one term for each unit of rank.

    Each v has a one at its pivot, so at full rank the determinant is the product of the weights.
    """
    algebra, size = matrix[0][0].algebra, len(matrix)
    # Equal entries share one object, and so one update: a multinomial then costs size² updates.
    shared: dict[Ratio, Ratio] = {}
    rest = {
        (j, k): shared.setdefault(matrix[j][k], matrix[j][k])
        for j in range(size)
        for k in range(j, size)
    }
    for pivot in range(size):
        checkpoint()
        # Relations would spoil the cancellation in the product of the weights.
        weight = rest[pivot, pivot]
        if not algebra.reduced(weight):
            continue
        row = {k: rest[pivot, k] for k in range(pivot, size)}
        scaled = {key: entry / weight for key, entry in {id(e): e for e in row.values()}.items()}
        yield weight, [scaled[id(row[k])] if k in row else algebra.zero for k in range(size)]
        later = [k for k in row if k > pivot and row[k]]
        updated: dict[tuple[int, int, int], tuple[Ratio, Ratio]] = {}
        for j, k in ((j, k) for j in later for k in later if j <= k):
            key = id(rest[j, k]), id(row[j]), id(row[k])
            if key not in updated:
                # The old entry is kept alive, so that no other object takes its id.
                updated[key] = rest[j, k] - row[j] * scaled[id(row[k])], rest[j, k]
            rest[j, k] = updated[key][0]


def determinant(matrix: Sequence[Sequence[Ratio]]) -> Ratio:
    """Of a positive semidefinite matrix."""
    algebra = matrix[0][0].algebra
    weights = [(weight, 1) for weight, _ in rank_one_terms(matrix)]
    return (
        algebra.reduced(algebra.product(weights)) if len(weights) == len(matrix) else algebra.zero
    )


def inverse(matrix: Sequence[Sequence[Ratio]]) -> Matrix:
    """Of a positive definite matrix."""
    algebra, size = matrix[0][0].algebra, len(matrix)
    terms = list(rank_one_terms(matrix))
    if len(terms) < size:
        raise ZeroDivisionError
    result = [[algebra.zero] * size for _ in range(size)]
    for j in reversed(range(size)):
        weight, vector = terms[j]
        for k in reversed(range(j, size)):
            checkpoint()
            later = algebra.total(vector[m] * result[m][k] for m in range(j + 1, size))
            result[j][k] = result[k][j] = (1 / weight if j == k else 0) - later
    return result


def blocks(matrix: Sequence[Sequence[Ratio]]) -> list[list[int]]:
    """The indices of the diagonal blocks."""
    found: list[list[int]] = []
    for j, row in enumerate(matrix):
        joined = [block for block in found if any(row[k] for k in block)]
        found = [block for block in found if block not in joined]
        found.append([*sorted(k for block in joined for k in block), j])
    return sorted(found)
