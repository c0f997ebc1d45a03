import pytest
import sympy as sp
from sympy import S, oo

import jeffsym as js
from jeffsym.calculus.region import POSITIVE, REAL, UNIT, Domain
from jeffsym.notation.domains import parse_region

EARLIER = parse_region({"n": "1..oo", "q": "(0, 1)"})
n, q = EARLIER
BINARY, COUNT = Domain.integers(0, 1), Domain.integers(0, oo)


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["(0, 1)", "unit", "0 < p < 1", "1 > p > 0", (0, 1), sp.Interval.open(0, 1)], UNIT),
        (["real", "Reals", "ℝ", "(-∞, +inf)", "[-oo, oo]", S.Reals], REAL),
        (["positive", "(0, oo)", "p > 0", "> 0", "0 < p"], POSITIVE),
        (["[0, 1)", "0 ≤ p < 1"], Domain(S.Zero, S.One, closed=(True, False))),
        (["(0, 1 - q)", "0 < p < 1 - q"], Domain(S.Zero, 1 - q)),
        (["0..1", "{0, 1}", "binary", {0, 1}, range(2), sp.FiniteSet(1, 0), sp.Range(2)], BINARY),
        (["0..inf", "count", "{0, 1, 2, ...}", S.Naturals0], COUNT),
        (["0..n", "{0, …, n}"], Domain.integers(0, n)),
        (["{1, -1}"], Domain.listing([S.NegativeOne, S.One])),
    ],
)
def test_spellings(spellings, expected):
    for spelling in spellings:
        assert list(parse_region({"p": spelling}, EARLIER).values()) == [expected], spelling


@pytest.mark.parametrize(
    ("domain", "words"),
    [
        ("(1, 0)", "empty"),
        ("(1, q)", "empty"),
        ("3..2", "empty"),
        ("0..2.5", "whole"),
        ("(0, z)", "z is not declared"),
        ("(0, 1", "no domain"),
        ("postive", "Did you mean positive"),
        ("0 < q < 1", "between two ends"),
        ("0 < p > 1", "between two ends"),
        ("{0, 2, ..., n}", "consecutive"),
        ("{0, q}", "Only numbers"),
        ([0, 1], "quotes"),
        (set(range(0, 4000, 2)), "limit"),
    ],
)
def test_refusals_name_the_symbol(domain, words):
    with pytest.raises(js.ModelError, match=f"domain of p.*{words}"):
        parse_region({"p": domain}, EARLIER)


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        ({"σ": "real", "sigma": "real"}, "twice"),
        ({"2p": "real"}, "cannot be a name"),
        ({f"p{k}": "real" for k in range(501)}, "limit"),
    ],
)
def test_refused_names(mapping, words):
    with pytest.raises(js.ModelError, match=words):
        parse_region(mapping)
