from math import sqrt

import pytest
import sympy as sp
from scipy.integrate import dblquad

import jeffsym as js


def test_the_error_names_the_flat_direction_and_the_way_on(missing, occupancy):
    with pytest.raises(js.NotIdentifiedError, match=r'flat in p0.*jeffreys\(rest="p0 ~ \.\.\."\)'):
        missing.jeffreys()
    with pytest.raises(js.NotIdentifiedError, match=r"d\(s, p\) = \(-s, p\).*identify p s"):
        occupancy.posterior({"c0": 3, "c1": 7})


def test_the_joined_prior_is_dirichlet_on_the_cells(missing):
    prior = missing.jeffreys(rest="p0 ~ Beta(1, 4)")
    assert prior.check("(1 - p0)^3/sqrt((1 - pi) q (1 - q))")
    assert prior.propriety().verdict == "proper"


@pytest.mark.parametrize("rest", ["p ~ Beta(2, 2)", "s ~ Beta(1, 3)"])
def test_the_identified_part_keeps_its_jeffreys_posterior(occupancy, rest):
    posterior = occupancy.posterior({"c0": 30, "c1": 70}, occupancy.jeffreys(rest=rest))
    assert float(posterior.mean("s p")) == pytest.approx(30.5 / 101, rel=1e-7)


def test_a_range_in_two_pieces(cell_model):
    """The test may be better or worse than chance. Either way the share of positives is arcsine."""
    model = cell_model(["t a + (1 - t)(1 - b)", "t (1 - a) + (1 - t) b"], "t a b")
    prior = model.jeffreys(rest="a ~ Beta(3, 1); b ~ Beta(2, 1)")
    kernel = sp.lambdify(model.declared.params.symbols, prior.constant * prior.kernel)
    assert prior.propriety().verdict == "proper"
    for share in (0.2, 0.6):

        def density(b, a, share=share):
            return kernel((share + b - 1) / (a + b - 1), a, b) / abs(a + b - 1)

        better, worse = (share, 1, 1 - share, 1), (0, share, 0, 1 - share)
        total = dblquad(density, *better)[0] + dblquad(density, *worse)[0]
        assert total == pytest.approx(1 / sqrt(share * (1 - share)), rel=1e-6)


def test_a_range_that_depends_on_two_combinations(cell_model):
    model = cell_model(["m a", "(1 - m) b", "1 - m a - (1 - m) b"], "m a b")
    prior = model.jeffreys(rest="b ~ Beta(1, 1)")
    jacobian, room = "m (1 - m)", "1 - (1 - m) b/(1 - m a)"
    cells = "m a (1 - m) b (1 - m a - (1 - m) b)"
    assert prior.check(f"{jacobian} b/((1 - m) ({room}) sqrt({cells}))")


def test_split_separates_the_two_parts(occupancy):
    found = occupancy.split().identify()
    assert [symbol.name for symbol in found.identified] == ["psi1"]
    assert found.flat_directions == ({"p": 1},)


@pytest.mark.parametrize(
    ("rest", "error", "words"),
    [
        ("1/p0", js.ImproperError, "No data can repair"),
        ("q ~ Beta(1, 1)", js.ModelError, "such as p0"),
    ],
)
def test_a_bad_rest_is_refused(missing, rest, error, words):
    with pytest.raises(error, match=words):
        missing.jeffreys(rest=rest)


def test_an_identified_model_has_no_rest():
    with pytest.raises(js.ModelError, match="no rest"):
        js.Model("y ~ Poisson(m)", params=["m"]).jeffreys(rest="m ~ Exponential(rate=1)")
