import pickle
from itertools import product

import pytest
import sympy as sp

import jeffsym as js

REAL, POSITIVE, UNIT = "real", "positive", "(0, 1)"


def latent(weights, classes, items):
    def term(weight, name, seen):
        rates = (f"{name}{i}" if s else f"(1 - {name}{i})" for i, s in enumerate(seen))
        return f"({weight}) {' '.join(rates)}"

    cells = [
        " + ".join(term(w, name, seen) for w, name in zip(weights, classes, strict=True))
        for seen in product((1, 0), repeat=items)
    ]
    return cells, " ".join(f"{name}{i}" for name in classes for i in range(items))


def regression(mean, params, xs):
    model = js.Model(f"y ~ Normal({mean}, 1)", params=params, constants={"x": REAL})
    return model.design({"x": xs})


def capture_recapture(occasions):
    tables = []
    for i in range(1, occasions):
        cells = {
            f"m{i}_{j}": " ".join(f"f{k} (1 - p{k + 1})" for k in range(i, j - 1))
            + f" f{j - 1} p{j}"
            for j in range(i + 1, occasions + 1)
        }
        tables.append(cells | {f"never{i}": f"1 - ({' + '.join(cells.values())})"})
    names = [name for k in range(1, occasions) for name in (f"f{k}", f"p{k + 1}")]
    return js.Model(cells=tables, params=dict.fromkeys(names, UNIT))


def texts(exprs):
    return {str(expr) for expr in exprs}


def test_the_last_survival_and_capture_rates_are_confounded():
    found = capture_recapture(6).identify()
    assert (found.rank, texts(found.unidentified)) == (9, {"f5", "p6"})
    assert texts(found.combinations) - texts(found.identified) == {"f5*p6"}


def test_counting_cells_does_not_give_the_rank(cell_model):
    cells, names = latent(["v", "w", "1 - v - w"], "abc", 4)
    assert cell_model(cells, f"v {names}", w="(0, 1 - v)").identify().rank == 13


def test_flat_directions_leave_every_cell_unchanged(cell_model):
    cells, names = latent(["w", "1 - w"], "ab", 2)
    model = cell_model(cells, f"w {names}")
    found = model.identify()
    assert (found.rank, len(found.flat_directions), found.directions_at) == (3, 2, None)
    for rates, (_, cell) in product(found.flat_directions, model.declared.groups[0]):
        assert sp.cancel(sum(r * cell.diff(model.symbols[n]) for n, r in rates.items())) == 0


@pytest.mark.parametrize(
    ("statement", "params", "combinations"),
    [
        ("y ~ Poisson(a p)", {"a": POSITIVE, "p": UNIT}, {"a*p"}),
        ("y ~ Normal(a + b, s)", {"a": REAL, "b": REAL, "s": POSITIVE}, {"s", "a + b"}),
        ("y ~ Normal(0, sqrt(a^2 + b^2))", dict.fromkeys("ab", POSITIVE), {"a**2 + b**2"}),
        ("y ~ Uniform(a, a + b c)", {"a": REAL, "b": POSITIVE, "c": POSITIVE}, {"a", "b*c"}),
        ("y ~ Normal(Max(a, b), 1)", dict.fromkeys("ab", REAL), {"Max(a, b)"}),
        ("y ~ Normal(m gamma(k + 1)/(k gamma(k)), 1)", {"m": REAL, "k": POSITIVE}, {"m"}),
    ],
)
def test_the_simplest_combinations(statement, params, combinations):
    found = js.Model(statement, params=params).identify()
    assert texts(found.combinations) == combinations
    assert found.rank == len(combinations)


def test_a_function_without_a_formula_for_its_derivative():
    params = {"a": "(1, oo)", "b": POSITIVE}
    model = js.Model("-(a + b) log(y) - log(zeta(a + b))", data={"y": "1..oo"}, params=params)
    assert texts(model.identify().combinations) == {"a + b"}


def test_censoring_keeps_a_sum_of_hazards_confounded():
    params = dict.fromkeys("ab", POSITIVE)
    found = js.Model("t ~ Exponential(rate=a + b)", params=params, censor="t > 2").identify()
    assert (found.identifies("a + b"), found.identifies("a")) == (True, False)


@pytest.mark.parametrize(("doses", "rank"), [([0, 10, 10], 2), ([0, 10, 20], 3)])
def test_the_design_decides(doses, rank):
    params = {"e": REAL, "m": REAL, "d": POSITIVE}
    assert regression("e + m x^2/(d + x^2)", params, doses).identify().rank == rank


def test_ill_conditioning_is_not_singularity(cell_model):
    mean = " + ".join(f"b{k} (x/16)^{k}" for k in range(15))
    params = {f"b{k}": REAL for k in range(15)}
    assert regression(mean, params, list(range(1, 16))).identify().rank == 15
    second = "a b (1 - b/10^30)"
    cells = ["a b/2", "(1 - a b)/2", f"{second}/2", f"(1 - {second})/2"]
    assert cell_model(cells, "a b").identify().rank == 2


def test_each_branch_has_its_own_rank():
    statement = "y ~ Normal(Piecewise((a, c > 0), (a + b, True)), 1 + Max(c, 0))"
    model = js.Model(statement, params=dict.fromkeys("abc", REAL))
    found, c = model.identify(), model.symbols["c"]
    assert found.regions == {c < 0: 1, c > 0: 2}
    assert not found.identifies("c")
    assert "highest on any branch" in str(found)
    assert found.rank_at({"c": -1}) == 1
    with pytest.raises(js.UndecidedError, match="changes form"):
        found.rank_at({"c": 0})


def test_the_rank_drops_at_special_points(cell_model):
    cells, names = latent(["w", "1 - w"], "ab", 3)
    found = cell_model(cells, f"w {names}").identify()
    assert (found.rank, found.rank_at({"a0": "1/2", "b0": "1/2"})) == (7, 5)
    loglik = "-log(s) - (y - m)^2/(2 s^2) + log(Phi(a (y - m)/s))"
    skew = js.Model(loglik, data={"y": REAL}, params={"m": REAL, "s": POSITIVE, "a": REAL})
    assert skew.identify().rank_at({"m": 1, "s": 2, "a": 0}) == 2


def test_few_trials_lose_rank():
    found = js.Model("y ~ BetaBinomial(n, a, b)", params=["a", "b"]).identify()
    assert (found.rank, found.rank_at({"n": 1})) == (2, 1)
    assert "large enough constants" in str(found)


def test_twins_switch_labels(cell_model):
    cells, names = latent(["w", "1 - w"], "ab", 3)
    found = cell_model(cells, f"w {names}").identify()
    one, twin = found.twins()
    assert (twin["w"], twin["a0"], twin["b2"]) == (1 - one["w"], one["b0"], one["a2"])
    assert "not identified globally" in found.explain()


def test_twins_of_a_piecewise_model():
    mean = "Piecewise((m, m > 0), (-2 m, True))"
    one, twin = js.Model(f"y ~ Normal({mean}, 1)", params={"m": REAL}).identify().twins()
    low, high = sorted((one["m"], twin["m"]))
    assert high == -2 * low


def test_no_twin_found_is_not_global_identification():
    found = js.Model("y ~ Normal(m, s)", params=["m", "s"]).identify()
    assert found.twins() is None
    assert "does not prove global identification" in found.explain(width=200)


def test_a_discrete_parameter_is_refused():
    with pytest.raises(js.ModelError, match="n is discrete"):
        js.Model("y ~ Binomial(n, p)", params=["n", "p"]).identify()


def test_results_pickle_and_typeset(imperfect, overfull_lines):
    found = imperfect.identify()
    assert pickle.loads(pickle.dumps(found)).explain() == found.explain()
    assert not overfull_lines(found.latex(standalone=True))


def test_every_count_of_a_long_multinomial_is_looked_at():
    counts, shares = ([f"{letter}{k}" for k in range(24)] for letter in "xp")
    cells = f"{', '.join(shares)}, 1 - {' - '.join(shares)}"
    params = {p: f"(0, {' - '.join(['1', *shares[:k]])})" for k, p in enumerate(shares)}
    model = js.Model(f"({', '.join(counts)}, y) ~ Multinomial(n, ({cells}))", params=params)
    assert model.identify().rank == 24
