import pytest

import jeffsym as js

NORMAL = js.Model("x ~ Normal(mu, sigma)", params=["mu", "sigma"])
ARCSINE = js.Density("1/sqrt(p(1 - p))", {"p": "(0, 1)"}, {"n": "1..oo"})


def test_a_constant_factor_is_allowed_and_the_match_is_proved():
    result = ARCSINE.check("3 sqrt(n/(p - p^2))")
    assert result
    assert result.proved


@pytest.mark.parametrize(
    "claim",
    [
        "-1/sqrt(p(1 - p))",
        "0",
        "1/sqrt(p(p - 1))",
        "1/sqrt(p(1 - p)) + 1e-12",
        "(p(1 - p))^(-n/2)",
        "Piecewise((1/sqrt(p(1 - p)), p < 0.99), (1, True))",
        "Piecewise((1/sqrt(p(1 - p)), p < 0.5), (2/sqrt(p(1 - p)), True))",
    ],
)
def test_a_wrong_claim_comes_with_a_point(claim):
    result = ARCSINE.check(claim)
    assert not result
    assert 0 < result.point["p"] < 1


def test_a_claim_may_use_the_old_parameter():
    assert ARCSINE.transform("eta = logit(p)").check("sqrt(p(1 - p))")


def test_an_identity_beyond_the_algebra_is_not_called_proved():
    density = js.Density("erf(x) exp(-x)", {"x": "positive"})
    result = density.check("(2 Phi(sqrt(2) x) - 1) exp(-x)")
    assert result
    assert result.proved or "Algebra did not confirm it" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("prior", "claim", "hint"),
    [
        (NORMAL.jeffreys(), "1/sigma", "Jeffreys prior of σ with μ known"),
        (NORMAL.jeffreys().transform("v = sigma^2"), "1/v", "Jeffreys prior of v with μ known"),
        (NORMAL.jeffreys(), "sigma^(-3/2)", "if its σ stood for σ²"),
        (NORMAL.fix("mu").jeffreys(), "1/sigma^2", "density of σ², written in terms of σ"),
    ],
)
def test_the_usual_mistakes_get_a_hint(prior, claim, hint):
    assert hint in " ".join(str(prior.check(claim)).split())


def test_an_unrelated_claim_gets_no_hint():
    assert NORMAL.jeffreys().check("1/(1 + sigma)").hints == ()
