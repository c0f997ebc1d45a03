from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "docs" / "tutorial.ipynb"


@pytest.mark.targets
def test_the_tutorial_runs_and_its_results_typeset():
    import nbclient
    import nbformat

    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.NotebookClient(notebook, timeout=300, kernel_name="python3").execute()
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())
    ]
    assert all(data.keys() & {"text/markdown", "text/latex", "image/png"} for data in shown)
    assert any(r"\frac{1}{\sqrt{p (1 - p)}}" in data.get("text/markdown", "") for data in shown)
    assert sum("image/png" in data for data in shown) == 4
