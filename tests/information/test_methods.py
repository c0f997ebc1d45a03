"""Every method that applies to a model gives the same information."""

from random import Random

import pytest

import jeffsym as js
from jeffsym.information import expected
from jeffsym.information.blocks import in_blocks
from jeffsym.information.normalization import normalized
from jeffsym.information.verification import agrees, values_at

FAMILIES = [
    "Gamma(shape={0}, rate={1})",
    "Normal({0}, {1})",
    "Beta({0}, {1})",
    "Poisson({0} + {1})",
    "Binomial(6, {0}/({0} + {1}))",
    "LogNormal({0}, {1})",
]
LINKS = ["t", "1 + t^2", "exp(-t)", "2/(1 + t)", "sqrt(t)", "log(2 + t)"]


def random_model(seed):
    random = Random(seed)
    family = FAMILIES[seed % len(FAMILIES)].format(*(f"({f})" for f in random.sample(LINKS, 2)))
    return js.Model(f"x ~ {family}", params={"t": "positive"})


@pytest.mark.parametrize("seed", range(12))
def test_identities_closed_integrals_and_named_integrals_agree(seed):
    model = normalized(in_blocks(random_model(seed).declared))[0]
    (point,) = model.likelihood.given.test_points(1)
    values = [
        values_at(expected._symmetric(model.algebra, 1, entries), point, 1e-10)[0, 0]
        for _, entries, _ in expected._routes(model, kinked=False, checkable=True)
    ]
    assert len(values) >= 3  # The identities do not settle a curved family.
    assert values == pytest.approx([values[0]] * len(values), rel=1e-8)


@pytest.mark.parametrize("seed", range(6))
def test_the_check_tells_a_matrix_that_is_slightly_off(seed):
    declared = random_model(seed)
    model, matrix = in_blocks(declared.declared), declared.fisher().matrix
    assert agrees(model, matrix, moving=False) is True
    assert agrees(model, matrix * 1001 / 1000, moving=False) is False
