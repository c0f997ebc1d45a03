import pytest

import jeffsym as js
from jeffsym import testing

NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
BINOMIAL = js.Model("y ~ Binomial(n, p)", params=["p"])


def test_textbook_results_pass():
    testing.assert_proportional(BINOMIAL, "sqrt(n/(p - p^2))")
    testing.assert_fisher(BINOMIAL, "n/p + n/(1 - p)")
    testing.assert_fisher(NORMAL, [["1/sigma^2", 0], [0, "2/sigma^2"]])
    testing.assert_proper(BINOMIAL)
    testing.assert_improper(NORMAL.jeffreys())
    testing.assert_invariant(BINOMIAL, "eta = logit(p)")
    testing.assert_proper(js.Density("p^a", {"p": "(0, 1)"}, {"a": "real"}), when="a + 1 > 0")


def test_a_failure_shows_both_forms_and_a_point():
    with pytest.raises(AssertionError) as failure:
        testing.assert_fisher(NORMAL, [["1/sigma^2", 0], [0, "1/sigma^2"]])
    for part in ("Row 2, column 2", "derived = 2/σ²", "claimed = 1/σ²", "They differ here"):
        assert part in str(failure.value)


@pytest.mark.parametrize(
    "assertion",
    [
        lambda: testing.assert_proportional(NORMAL, "1/sigma"),
        lambda: testing.assert_fisher(BINOMIAL, "1/(p(1 - p))"),
        lambda: testing.assert_fisher(NORMAL, "1/sigma^2"),
        lambda: testing.assert_proper(NORMAL),
        lambda: testing.assert_improper(BINOMIAL),
        lambda: testing.assert_proper(js.Density("p^a", {"p": "(0, 1)"}, {"a": "real"})),
        lambda: testing.assert_proper(js.Density("p^a", {"p": "(0, 1)"}, {"a": "real"}), "a >= -1"),
        lambda: testing.assert_invariant(
            BINOMIAL, "eta = logit(p)", prior=js.Density("1", {"p": "(0, 1)"})
        ),
    ],
)
def test_wrong_claims_fail(assertion):
    with pytest.raises(AssertionError):
        assertion()


@pytest.mark.parametrize(
    ("claim", "hint"),
    [("1/(2 sigma^4)", "the information in σ², written"), ("1/(2 sigma^2)", "its σ stood for σ²")],
)
def test_the_information_of_another_scale_gets_that_hint(claim, hint):
    with pytest.raises(AssertionError, match=hint):
        testing.assert_fisher(js.Model("x ~ Normal(0, sigma)", params=["sigma"]), claim)
