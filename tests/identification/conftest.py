import pytest

import jeffsym as js


@pytest.fixture(scope="session")
def cell_model():
    """Cells c0, c1, ... Parameters that are only named lie in `domain`."""

    def declare(cells, names, domain="(0, 1)", **domains):
        params = dict.fromkeys(names.split(), domain) | domains
        return js.Model(cells={f"c{i}": cell for i, cell in enumerate(cells)}, params=params)

    return declare


@pytest.fixture(scope="session")
def missing():
    cells = {"yes": "pi q", "no": "pi (1 - q)", "unseen": "1 - pi"}
    return js.Model(cells=cells, params=dict.fromkeys(["pi", "q", "p0"], "(0, 1)"))


@pytest.fixture(scope="session")
def counts():
    return {"yes": 18, "no": 42, "unseen": 40}


@pytest.fixture(scope="session")
def imperfect():
    cells = {"pos": "t se + (1 - t)(1 - sp)", "neg": "t (1 - se) + (1 - t) sp"}
    return js.Model(cells=cells, params={"t": "(0, 1)", "se": "(0.8, 1)", "sp": "(0.9, 1)"})


@pytest.fixture(scope="session")
def occupancy(cell_model):
    return cell_model(["s p", "1 - s p"], "s p")
