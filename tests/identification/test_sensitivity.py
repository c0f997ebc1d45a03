import pickle
from math import log

import pytest

import jeffsym as js

MU = "pi q + (1 - pi) p0"


@pytest.fixture(scope="module")
def table(missing, counts):
    priors = {"uniform": "1", "low": "(1 - p0)^3", "bad": "1/p0"}
    return missing.fix({"pi": 0.6, "q": 0.3}).sensitivity(MU, counts, priors)


def floats(*values):
    return [float(value) for value in values]


def test_priors_stand_beside_the_bounds(table):
    assert floats(table.rows["uniform"].mean, table.rows["low"].mean) == [0.38, 0.26]
    assert floats(table.bounds.lower, table.bounds.upper) == [0.18, 0.58]
    limit = table.rows["uniform"].limit
    wanted = [0.38, 0.4 / 12**0.5, 0.19, 0.57]
    assert floats(limit.mean, limit.sd, *limit.interval) == pytest.approx(wanted, rel=1e-3)


def test_an_improper_posterior_is_a_note(table):
    assert table.rows["bad"].mean is None
    assert "bad: The posterior is improper" in str(table)


def test_the_table_pickles_plots_and_typesets(table, overfull_lines):
    assert str(pickle.loads(pickle.dumps(table))) == str(table)
    (axes,) = table.plot().axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["uniform", "low"]
    assert not overfull_lines(table.latex(standalone=True))


def test_the_limit_weighs_the_prior_by_the_thickness_of_the_set(occupancy):
    """On s p = 0.3, a flat prior leaves s a density proportional to 1/s."""
    limit = occupancy.sensitivity("s", {"c0": 30, "c1": 70}, ["1"]).rows["1"].limit
    wanted = [0.7 / -log(0.3), 0.3**0.975, 0.3**0.025]
    assert floats(limit.mean, *limit.interval) == pytest.approx(wanted, rel=1e-3)


def test_in_the_limit_only_the_nearest_state_survives(missing, counts):
    states = js.States([({"q": 0.2, "p0": 0.1}, "9/10"), ({"q": 0.4, "p0": 0.9}, "1/10")])
    row = missing.fix({"pi": 0.6}).sensitivity("p0", counts, {"two": states}).rows["two"]
    assert row.mean < 0.5
    assert floats(row.limit.mean, row.limit.sd) == pytest.approx([0.9, 0], abs=1e-4)


def test_empty_bounds_are_reported(imperfect):
    found = imperfect.fix({"se": 0.9, "sp": 0.95}).sensitivity("t", {"pos": 3, "neg": 97}, ["1"])
    assert found.bounds is None
    assert "pos >= 0.05" in found.no_bounds
    assert float(found.rows["1"].mean) == pytest.approx(0.0181000724496, rel=1e-6)


def test_priors_must_be_several(missing, counts):
    with pytest.raises(js.ModelError, match="list of priors"):
        missing.sensitivity(MU, counts, "1")
