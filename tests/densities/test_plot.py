import matplotlib
import numpy as np
import pytest
from scipy import stats

import jeffsym as js
from jeffsym.report.plots import Interval, intervals

BINOMIAL = js.Model("y ~ Binomial(n, p)", params=["p"])


def curve(axes, label):
    return next(line for line in axes.lines if line.get_label().startswith(label)).get_data()


def test_a_prior_on_two_scales_keeps_its_poles_from_flattening_it():
    left, right = BINOMIAL.jeffreys().plot(also="eta = logit(p)").axes
    x, y = curve(left, "Jeffreys")
    assert y[100:400] == pytest.approx(stats.beta(0.5, 0.5).pdf(x[100:400]))
    assert left.get_ylim()[1] < 6
    x, y = curve(right, "Jeffreys")
    assert y == pytest.approx(1 / (2 * np.pi * np.cosh(x / 2)))
    assert (left.get_xlabel(), right.get_xlabel()) == ("p", "η")


def test_a_narrow_posterior_fills_its_panel_beside_prior_and_likelihood():
    (axes,) = BINOMIAL.posterior({"y": 612345, "n": 2000000}).plot().axes
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == ["Jeffreys prior", "likelihood (scaled)", "posterior"]
    x, y = curve(axes, "posterior")
    assert np.ptp(x) < 0.004
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.01)


def test_an_improper_density_is_labeled_unnormalized():
    (axes,) = js.Density("1/sigma", {"sigma": "positive"}).plot().axes
    assert "improper, unnormalized" in axes.get_title("left")
    assert axes.get_ylabel() == "unnormalized density"


def test_contours_stay_inside_the_region():
    density = js.Density("a b", {"a": "(0, 1)", "b": "(0, 1 - a)"})
    filled = density.plot().axes[0].collections[0]
    corners = np.concatenate([path.vertices for path in filled.get_paths()])
    assert corners.sum(axis=1).max() == pytest.approx(1, abs=0.02)


def test_a_flat_ridge_shows_in_the_likelihood():
    model = js.Model("y ~ Binomial(20, a b)", params={"a": "(0, 1)", "b": "(0, 1)"})
    axes = model.posterior({"y": 6}, prior="1").plot().axes[1]
    top = axes.collections[0].get_paths()[-1].vertices
    assert axes.get_title("left") == "Likelihood"
    assert top.prod(axis=1) == pytest.approx(0.3, abs=0.06)
    assert np.ptp(top[:, 0]) > 0.6


def test_intervals_stand_against_their_bounds():
    rows = [Interval("$flat$", 0.2, 0.38, 0.57, (0.19, 0.57))]
    (axes,) = intervals(rows, (0.18, 0.58), "μ").axes
    assert (axes.patches[0].get_x(), axes.patches[0].get_width()) == pytest.approx((0.18, 0.4))


def test_plotting_leaves_matplotlib_as_it_was():
    before = dict(dict.items(matplotlib.rcParams))
    figure = js.Density("exp(-x)", {"x": "positive"}).plot()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None
    assert dict(dict.items(matplotlib.rcParams)) == before


@pytest.mark.parametrize(
    ("options", "words"),
    [({}, "needs a value of a"), ({"at": {"a": 1}, "limits": {"x": (2, 1)}}, "gives no ranges")],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(js.ModelError, match=words):
        js.Density("exp(-a x)", {"x": "positive"}, {"a": "positive"}).plot(**options)
