import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import jeffsym as js

X = np.array([-1.0, 0.5, 2.0, 3.0, 3.0])
LINE = {"params": {"a": "real", "b": "real"}, "constants": {"x": "real"}}


@pytest.mark.parametrize(
    ("statement", "weight"),
    [
        ("y ~ Normal(a + b x, 2)", lambda eta: np.full_like(eta, 1 / 4)),
        ("y ~ Poisson(exp(a + b x))", np.exp),
        ("y ~ Binomial(3, expit(a + b x))", lambda eta: 3 * expit(eta) * expit(-eta)),
        (
            "y ~ Bernoulli(Phi(a + b x))",
            lambda eta: stats.norm.pdf(eta) ** 2 / (stats.norm.cdf(eta) * stats.norm.sf(eta)),
        ),
    ],
)
def test_regression_gives_xwx(statement, weight):
    model = js.Model(statement, **LINE).design({"x": X})
    rows, ratios = np.column_stack([np.ones_like(X), X]), []
    for a, b in ((0.25, -0.5), (-1.0, 0.75)):
        wanted = rows.T @ (weight(a + b * X)[:, None] * rows)
        assert model.fisher().at({"a": a, "b": b}) == pytest.approx(wanted)
        ratios.append(model.jeffreys().at({"a": a, "b": b}) / np.sqrt(np.linalg.det(wanted)))
    assert ratios[0] == pytest.approx(ratios[1])


def test_the_determinant_is_not_expanded():
    rows = {"x": np.linspace(-2, 2, 500)}
    text = str(js.Model("y ~ Bernoulli(expit(a + b x))", **LINE).design(rows).jeffreys())
    assert "det(XᵀWX)" in text and len(text) < 500


@pytest.mark.parametrize("count", [1, 3, 70])
def test_one_dose_identifies_no_slope(count):
    with pytest.raises(js.NotIdentifiedError):
        js.Model("y ~ Poisson(exp(a + b x))", **LINE).design({"x": [2] * count}).jeffreys()
