"""Writing files so that a failure leaves what was there."""

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from jeffsym.errors import ExportError

_TEX_SECONDS = 120


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    target = Path(os.path.realpath(path))
    data = content.encode() if isinstance(content, str) else content
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".jeffsym-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. Choose another place."
        raise ExportError(message) from error


def typeset(source: str) -> tuple[bytes, str]:
    """The PDF that pdflatex makes of a standalone document, and its log."""
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=batchmode", "page"]
    with TemporaryDirectory() as folder:
        Path(folder, "page.tex").write_text(source, encoding="utf-8")
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_TEX_SECONDS)
            log = Path(folder, "page.log").read_text(errors="replace")
        except (OSError, subprocess.TimeoutExpired) as error:
            raise ExportError(
                f"A PDF needs pdflatex, which did not run ({error}). Install TeX, or save as .tex."
            ) from error
        if done.returncode:
            reason = next((line for line in log.splitlines() if line.startswith("!")), "")
            raise ExportError(f"pdflatex failed: {reason[2:]} Save as .tex to see the source.")
        return Path(folder, "page.pdf").read_bytes(), log
