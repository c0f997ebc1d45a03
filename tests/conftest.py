import os
import shutil

import pytest


@pytest.fixture
def overfull_lines():
    """Compiles a LaTeX document, and gives what pdflatex says of lines that are too long."""
    if shutil.which("pdflatex") is None and os.environ.get("CI") != "true":
        pytest.skip("pdflatex is not installed; on Debian it is in texlive-latex-recommended")
    from jeffsym.report.files import typeset

    return lambda source: [line for line in typeset(source)[1].splitlines() if "Overfull" in line]
