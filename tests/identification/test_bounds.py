import pickle
from itertools import product
from math import e, log
from random import Random

import numpy as np
import pytest
import sympy as sp
from scipy.optimize import linprog
from scipy.special import ndtri

import jeffsym as js
from jeffsym.identification.sets import branching

MU = "(pi q + (1 - pi) p0)"
CLOSED = "[0, 1]"
R = sp.Rational


def shares(*values):
    return {f"c{i}": value for i, value in enumerate(values)}


def at(found, observed):
    point = {found.symbols[name]: sp.S(value) for name, value in observed.items()}
    return found.lower.xreplace(point), found.upper.xreplace(point)


@pytest.mark.parametrize(
    ("target", "constraints", "lower", "upper"),
    [
        (MU, ["p0 <= q"], "0.18", "0.3"),
        (MU, ["Abs(p0 - q) <= 0.1"], "0.26", "0.34"),
        (MU, ["p0 (1 - q) <= 2q (1 - p0)", "q (1 - p0) <= 2p0 (1 - q)"], "213/850", "237/650"),
        (MU, ["Or(p0 <= 0.1, Eq(p0, 0.5))"], "0.18", "0.38"),
        (f"{MU} (1 - {MU})", [], "369/2500", "1/4"),
        (f"logit({MU})", [], "log(9/41)", "log(29/21)"),
        ("q", [], "0.3", "0.3"),
        ("q/p0", [], "0.3", "oo"),
    ],
)
def test_numbers_and_formulas_agree_with_hand_results(
    missing, counts, target, constraints, lower, upper
):
    wanted = pytest.approx([float(sp.S(lower)), float(sp.S(upper))], rel=1e-12)
    numbers, formulas = (missing.bounds(target, each, constraints) for each in (counts, None))
    assert numbers.sharp and formulas.sharp
    assert [float(numbers.lower), float(numbers.upper)] == wanted
    assert list(map(float, at(formulas, {k: R(v, 100) for k, v in counts.items()}))) == wanted
    assert "bounds" in numbers.explain() and "bounds" in formulas.explain()


def test_balke_and_pearls_bounds_agree_with_a_linear_program():
    types = list(product((0, 1), repeat=4))  # x(z=0), x(z=1), y(x=0), y(x=1)
    names = [f"q{k}" for k in range(15)]
    weights = [*names, f"(1 - {' - '.join(names)})"]
    params = {name: f"[0, {' - '.join(['1', *names[:k]])}]" for k, name in enumerate(names)}
    outcomes = list(product((0, 1), repeat=3))
    table = [[int(t[z] == x and t[2 + x] == y) for t in types] for z, x, y in outcomes]
    effect = np.array([t[3] - t[2] for t in types])

    def total(row):
        return " + ".join(f"({k}) {w}" for k, w in zip(row, weights, strict=True) if k)

    arms = [{f"c{i}": total(table[i]) for i in range(4 * z, 4 * z + 4)} for z in (0, 1)]
    model, random, refused = js.Model(cells=arms, params=params), Random(2), 0
    formulas = model.bounds(total(effect))
    assert (len(formulas.lower.args), len(formulas.upper.args)) == (8, 8)
    for _ in range(10):
        counts = [random.randint(1, 5) ** 3 for _ in range(8)]
        given = [R(k, sum(counts[i // 4 * 4 :][:4])) for i, k in enumerate(counts)]
        low, high = (linprog(s * effect, A_eq=table, b_eq=np.float64(given)) for s in (1, -1))
        if not low.success:
            with pytest.raises(js.IncompatibleError) as caught:
                model.bounds(total(effect), shares(*counts))
            point = dict(zip(formulas.cells, given, strict=True))
            assert caught.value.violated.xreplace(point) is sp.false
            refused += 1
            continue
        found = model.bounds(total(effect), shares(*counts))
        assert (found.lower, found.upper) == at(formulas, shares(*given))
        assert [float(found.lower), float(found.upper)] == pytest.approx([low.fun, -high.fun])
    assert 0 < refused < 10
    assert "linear program" in formulas.explain(width=300)


def test_arms_of_unequal_size():
    arms = [
        {f"y{k}": f"r{k} q{k}", f"n{k}": f"r{k} (1 - q{k})", f"m{k}": f"1 - r{k}"} for k in "10"
    ]
    model = js.Model(cells=arms, params={f"{s}{k}": CLOSED for k in "10" for s in "rqu"})
    ratio = "(r1 q1 + (1 - r1) u1)/(r0 q0 + (1 - r0) u0)"
    found = model.bounds(ratio, {"y1": 31, "n1": 20, "m1": 9, "y0": 40, "n0": 70, "m0": 15})
    assert (found.lower, found.upper) == (R(31, 60) / R(55, 125), R(40, 60) / R(40, 125))


def test_label_switching_keeps_the_bounds_apart(cell_model):
    cells = [
        f"{sp.binomial(3, k)} (w a^{k} (1 - a)^{3 - k} + (1 - w) b^{k} (1 - b)^{3 - k})"
        for k in range(4)
    ]
    found = cell_model(cells, "w a b", CLOSED).bounds("w", shares(593, 951, 1419, 1037))
    assert (found.lower, found.upper, found.sharp) == (R(1, 4), R(3, 4), True)


def test_the_steps_solve_and_go_to_the_ends(imperfect):
    found = imperfect.bounds("t", {"pos": 30, "neg": 70})
    assert (found.lower, found.upper) == (R(2, 9), R(3, 8))
    steps = {each.rule: each for each in found.steps}
    t, se, sp_ = imperfect.declared.params
    solved, value = steps["solve"].displays[0].sides
    assert solved == t and sp.cancel(value - (sp_ - R("0.7")) / (se + sp_ - 1)) == 0
    least = [each.sides for each in steps["extremes"].values[0]]
    assert least == [(se, 1), (sp_, R("0.9"))]
    assert pickle.loads(pickle.dumps(found)).explain() == found.explain()


def test_an_empty_cell_is_reached_at_an_open_end(missing):
    found = missing.bounds(MU, {"yes": 3, "no": 7, "unseen": 0})
    assert (found.lower, found.upper) == (R("0.3"), R("0.3"))
    assert "open ends" in found.explain(width=200)


def test_known_constants_stay_in_formulas(imperfect):
    found = imperfect.fix("se", "sp").bounds("t")
    names = found.symbols | {name: imperfect.symbols[name] for name in ("se", "sp")}
    values = {"pos": R("0.3"), "neg": R("0.7"), "se": R("0.9"), "sp": R("0.95")}
    assert found.lower.subs({names[k]: v for k, v in values.items()}) == R(25, 85)


@pytest.mark.parametrize(
    ("cell", "domains", "target", "lower", "upper"),
    [
        ("Phi(m/s)", {"m": "[-2, 2]", "s": "[1/2, 2]"}, "m", ndtri(0.7) / 2, 2 * ndtri(0.7)),
        (
            "1 - exp(-a p)",
            {"a": "positive", "p": "[0.2, 0.8]"},
            "a",
            -log(0.3) / 0.8,
            -log(0.3) * 5,
        ),
        ("a", dict.fromkeys("ab", CLOSED), "a + b exp(-3b)", 0.7, 0.7 + 1 / (3 * e)),
        ("a b c", dict.fromkeys("abc", CLOSED), "a + b + c", 3 * 0.7 ** (1 / 3), 2.7),
    ],
)
def test_intervals_close_in_from_both_sides(cell_model, cell, domains, target, lower, upper):
    found = cell_model([cell, f"1 - ({cell})"], "", **domains).bounds(target, shares(7, 3))
    assert (found.method, found.sharp) == ("intervals", True)
    assert found.lower <= lower <= found.attained[0] <= found.attained[1] <= upper <= found.upper
    assert [float(found.lower), float(found.upper)] == pytest.approx([lower, upper], rel=2e-7)


def test_bounds_that_are_not_sharp_contain_the_set(missing, counts, monkeypatch):
    monkeypatch.setattr(branching, "_WORK", (3000,))
    found = missing.bounds("p0 exp(-3 p0)", counts)
    assert not found.sharp
    assert found.lower <= 0 and found.attained[1] <= 1 / (3 * e) <= found.upper
    assert "not shown to be sharp" in str(found) and "at least as wide" in str(found)


def test_without_formulas_the_range_before_data_is_given(missing):
    found = missing.bounds("p0 exp(-3 p0)")
    assert not found.sharp
    assert found.lower <= 0 and found.upper >= 1 / (3 * e)


def test_incompatible_shares_name_the_broken_law(imperfect, cell_model):
    with pytest.raises(js.IncompatibleError, match=r"implies pos <= 0\.95, but here pos = 0\.97"):
        imperfect.bounds("t", {"pos": 97, "neg": 3}, ["se <= 0.95"])
    genotypes = cell_model(["p^2", "2p (1 - p)", "(1 - p)^2"], "p")
    with pytest.raises(js.IncompatibleError, match=r"c1\^2/4 = c0 c2"):
        genotypes.bounds("p", shares(30, 40, 30))
    probit = cell_model(["Phi(m)", "1 - Phi(m)"], "m", "[-1, 1]")
    with pytest.raises(js.IncompatibleError):
        probit.bounds("m", shares(99, 1))


@pytest.mark.parametrize(
    ("target", "observed", "words"),
    [
        ("q", {"yes": 1}, "No value was given for no, unseen"),
        ("q", {"yes": -1, "no": 2, "unseen": 2}, "negative"),
        ("q", {"yes": 0, "no": 0, "unseen": 0}, "all zero"),
        ("1/q", {"yes": 0, "no": 2, "unseen": 2}, "undefined"),
    ],
)
def test_bad_observations_are_refused(missing, target, observed, words):
    with pytest.raises(js.DataError, match=words):
        missing.bounds(target, observed)


def test_bounds_need_cells():
    with pytest.raises(js.ModelError, match="declared by its cells"):
        js.Model("y ~ Poisson(m)", params=["m"]).bounds("m")
