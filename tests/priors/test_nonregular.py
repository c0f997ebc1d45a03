import numpy as np
import pytest

import jeffsym as js


def model(loglik, support, domain):
    data = support if isinstance(support, dict) else {"x": support}
    return js.Model(loglik, data=data, params={"t": domain})


@pytest.mark.parametrize(
    ("loglik", "support", "domain", "kernel"),
    [
        ("-log(t)", "(0, t)", "positive", "1/t"),
        ("-(x - t)", "(t, oo)", "real", "1"),
        ("0", "(t - 1/2, t + 1/2)", "real", "1"),
        ("-log(2t)", "(-t, t)", "positive", "1/t"),
        ("-log(t)", "(t, 2t)", "positive", "1/t"),
        ("-x - log(1 - exp(-t))", "(0, t)", "positive", "1/(exp(t) - 1)"),
        ("-log(t - 1/t)", "(1/t, t)", "(1, oo)", "(1 + t^2)/(t (t^2 - 1))"),
        ("log(2(t - x)/t^2)", "(0, t)", "positive", "1/t"),
        ("-log(x - t)/2 - (x - t)", "(t, oo)", "real", "1"),
        ("-log(t) - (y + t)", {"x": "(0, t)", "y": "(-t, oo)"}, "positive", "1 + 1/t"),
    ],
)
def test_moving_supports(loglik, support, domain, kernel):
    assert model(loglik, support, domain).reference().check(kernel)


def test_ends_that_move_the_same_way_agree_with_the_definition():
    """The prior is exp E[log posterior at the truth], under any starting prior, for large n."""
    prior, random, n = (
        model("-log(t^2 - t)", "(t, t^2)", "(1, oo)").reference(),
        np.random.default_rng(1),
        1e6,
    )
    first, last = random.exponential(size=(2, 40_000)) / n

    def log_prior(t):
        width = t * t - t
        grid = np.linspace(np.sqrt(t * t - width * last), t + width * first, 60)
        mass = np.trapezoid(np.exp(-n * np.log((grid**2 - grid) / width)), grid, axis=0)
        return -np.log(mass).mean()

    expected = log_prior(1.2) - log_prior(6.0)
    assert prior.log_at({"t": 1.2}) - prior.log_at({"t": 6}) == pytest.approx(expected, abs=0.02)


def test_fisher_points_to_the_reference_prior():
    with pytest.raises(js.NonRegularError, match="reference"):
        model("-log(t)", "(0, t)", "positive").fisher()


def test_what_is_out_of_reach_is_refused():
    jump = "Piecewise((log(3/(2t)), x < t/2), (log(1/(2t)), True))"
    with pytest.raises(js.UndecidedError, match="inside its support"):
        model(jump, "(0, t)", "positive").reference()
    with pytest.raises(js.NonRegularError):
        js.Model("x ~ Uniform(a, b)", params={"a": "real", "b": "(a, oo)"}).reference("a", "b")
