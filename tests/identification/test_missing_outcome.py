"""The figures of the worked example: 100 people, 60 responses, 18 with the outcome."""

import pytest
import sympy as sp

import jeffsym as js

MU = "pi q + (1 - pi) p0"
R = sp.Rational


def test_the_observed_rates_are_identified_and_the_unseen_one_is_not(missing):
    found = missing.identify()
    assert found.rank == 2
    assert [found.identifies(each) for each in ("pi", "q", "p0", MU)] == [True, True, False, False]
    assert found.flat_directions == ({"p0": 1},)


def test_bounds_as_formulas(missing):
    found = missing.bounds(MU)
    pi, q = missing.symbols["pi"], missing.symbols["q"]
    cells = dict(zip(found.cells, (pi * q, pi * (1 - q), 1 - pi), strict=True))
    assert found.sharp
    assert sp.expand(found.lower.xreplace(cells)) == pi * q
    assert sp.expand(found.upper.xreplace(cells)) == pi * q + 1 - pi
    assert found.steps[-1].displays[0].sides == (pi * q, found.target, pi * q + 1 - pi)


def test_bounds_as_numbers(missing, counts):
    found = missing.bounds(MU, counts)
    assert (found.lower, found.upper, found.sharp) == (R("0.18"), R("0.58"), True)


@pytest.mark.parametrize(
    ("rates", "prior", "mean", "above"),
    [
        ({"pi": 0.6, "q": 0.3}, "p0 ~ Beta(1, 1)", "0.38", R("0.575")),
        ({"pi": 0.6, "q": 0.3}, "p0 ~ Beta(1, 4)", "0.26", R("0.575") ** 4),
        ({"pi": 0.5, "q": 0.2}, "p0 ~ Beta(1, 1)", "0.35", R("0.5")),
    ],
)
def test_the_prior_decides_with_the_rates_fixed(missing, counts, rates, prior, mean, above):
    posterior = missing.fix(rates).posterior(counts, prior)
    assert posterior.mean(MU) == R(mean)
    assert float(posterior.prob(f"{MU} > 0.35")) == pytest.approx(float(above), rel=1e-9)
    assert posterior.updated == {"p0": "none"}


def test_two_states_update_through_dependence(missing, counts):
    model, (a, b) = missing.fix({"pi": 0.6}), ({"q": 0.2, "p0": 0.1}, {"q": 0.4, "p0": 0.9})
    likelihood = model.likelihood(counts)
    assert likelihood.at(b) / likelihood.at(a) == pytest.approx(1.483, abs=5e-4)
    posterior = model.posterior(counts, js.States([(a, "1/2"), (b, "1/2")]))
    assert float(posterior.prob("p0 > 0.5")) == pytest.approx(0.597, abs=5e-4)
    assert posterior.updated == {"q": "likelihood", "p0": "dependence"}


def test_four_states_leave_the_unseen_rate_alone(missing, counts):
    states = [({"q": q, "p0": p0}, "1/4") for q in (0.2, 0.4) for p0 in (0.1, 0.9)]
    posterior = missing.fix({"pi": 0.6}).posterior(counts, js.States(states))
    assert float(posterior.prob("p0 > 0.5")) == pytest.approx(0.5, rel=1e-12)
    assert posterior.updated == {"q": "likelihood", "p0": "none"}


def test_a_prior_is_carried_to_the_population_rate_with_its_range():
    rates = dict.fromkeys(["pi", "q"], "(0, 1)")
    prior = js.Density("4 (1 - p0)^3", params={"p0": "(0, 1)"}, constants=rates)
    moved = prior.transform(f"mu = {MU}")
    pi, q, mu = (moved.measure.region.by_name[name] for name in ("pi", "q", "mu"))
    domain = moved.measure.params[mu]
    assert sp.expand(domain.low) == pi * q
    assert sp.expand(domain.high) == pi * q + 1 - pi
    wanted = 4 * (pi * q + 1 - pi - mu) ** 3 / (1 - pi) ** 4
    assert sp.cancel(moved.constant * moved.kernel / wanted) == 1


def test_the_full_analysis(missing, counts):
    posterior = missing.posterior(counts, "1")
    assert float(posterior.mean(MU)) == pytest.approx(0.384250, abs=5e-7)
    assert float(posterior.prob(f"{MU} > 0.35")) == pytest.approx(0.583585782709, rel=1e-6)
    assert posterior.updated == {"pi": "likelihood", "q": "likelihood", "p0": "none"}
