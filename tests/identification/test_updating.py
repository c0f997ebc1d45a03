import pytest

import jeffsym as js


@pytest.mark.parametrize(
    ("prior", "kind"),
    [
        ("(1 - p0)^3 q", "none"),
        ("exp(p0 + q)", "none"),
        ("exp(p0 q)", "dependence"),
        ("pi ~ Beta(1, 1); q ~ Beta(1, 1); p0 ~ Uniform(0, q)", "dependence"),
    ],
)
def test_what_moves_the_unseen_rate(missing, counts, prior, kind):
    assert missing.posterior(counts, prior).updated["p0"] == kind


def test_a_parameter_that_cancels_is_not_updated(cell_model):
    model = cell_model(["p", "(1 - p) u + (1 - p)(1 - u)"], "p u")
    assert model.posterior({"c0": 3, "c1": 4}, "1").updated == {"p": "likelihood", "u": "none"}


def test_updated_is_not_identified(imperfect):
    posterior = imperfect.posterior({"pos": 30, "neg": 70}, "1")
    assert set(posterior.updated.values()) == {"likelihood"}
    assert "does not identify t, se, sp" in str(posterior)


def test_infinite_mass_along_a_flat_set_is_improper(missing, counts):
    thinned = js.Model("y ~ Poisson(a p)", params={"a": "positive", "p": "(0, 1)"})
    summed = js.Model("y ~ Normal(a + b, 1)", params={"a": "real", "b": "real"})
    for posterior in (
        missing.posterior(counts, "1/p0"),
        thinned.posterior({"y": [3, 5]}, "1"),
        summed.posterior({"y": [1, 2, 4]}, "1"),
    ):
        assert posterior.propriety().verdict == "improper"
    assert thinned.posterior({"y": [3, 5]}, "p").propriety().verdict == "proper"
