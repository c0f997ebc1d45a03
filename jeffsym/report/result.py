"""The base of every result, and a document of several."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jeffsym.errors import ExportError
from jeffsym.report.latex import as_latex, as_markdown
from jeffsym.report.names import names
from jeffsym.report.page import Section
from jeffsym.report.terminal import WIDTH, as_text
from jeffsym.steps import Step


class Explanation(str):
    """Text that a prompt shows unquoted and a notebook typesets."""

    markdown: Callable[[], str]

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Result:
    """A subclass supplies `steps` and `headline()`. `full=True` adds the finer steps."""

    if TYPE_CHECKING:

        @property
        def steps(self) -> tuple[Step, ...]: ...

    def __init_subclass__(cls) -> None:
        # Without a __repr__ of its own, a dataclass would be given one that lists its fields.
        if "__repr__" not in vars(cls):
            cls.__repr__ = cls.__repr__  # type: ignore[method-assign]

    def headline(self) -> tuple[Step, ...]:
        """The answer in brief."""
        raise NotImplementedError

    def document(self) -> "Document":
        """The steps, and then the answer."""
        answer = tuple(each for each in self.headline() if each not in self.steps)
        return Document("", (Section("", self.steps + answer),), self.headline())

    def __str__(self) -> str:
        return self.brief()

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return as_markdown("", [Section("", self.headline())], full=False)

    def brief(self, width: int = WIDTH) -> str:
        """The headline as text."""
        return as_text("", [Section("", self.headline())], False, width)

    def explain(self, full: bool = False, width: int = WIDTH) -> Explanation:
        """The derivation, for a terminal or a notebook."""
        document = self.document()
        with names(document.names):
            text = Explanation(as_text(document.title, document.sections, full, width))
        text.markdown = partial(document.markdown, full)
        return text

    def latex(self, full: bool = False, standalone: bool = False) -> str:
        """The derivation as a fragment to \\input, which needs amsmath, or as a whole document."""
        document = self.document()
        with names(document.names):
            return as_latex(document.title, document.sections, full, standalone)

    def markdown(self, full: bool = False) -> str:
        document = self.document()
        with names(document.names):
            return as_markdown(document.title, document.sections, full)

    def json(self) -> str:
        """Every step and expression. `jeffsym.report.stored.from_json` reads it back."""
        from jeffsym.report.stored import as_json

        return as_json(self.document())

    def save(
        self, path: str | os.PathLike[str], full: bool = False, standalone: bool = True
    ) -> None:
        """Write .tex, .md, .json, .txt or .pdf. A failure leaves an existing file as it was."""
        from jeffsym.report.files import typeset, write_atomically

        content: str | bytes
        match Path(path).suffix.lower():
            case ".tex":
                content = self.latex(full, standalone)
            case ".md" | ".qmd":
                content = self.markdown(full)
            case ".json":
                content = self.json()
            case ".txt":
                content = self.explain(full) + "\n"
            case ".pdf":
                content = typeset(self.latex(full, standalone=True))[0]
            case _:
                raise ExportError(
                    f"Cannot tell a format from the name {path}. "
                    "End it in .tex, .md, .json, .txt or .pdf."
                )
        write_atomically(path, content)


@dataclass(frozen=True)
class Document(Result):
    """Titled sections of steps. `results` holds the main answers by name, for programs."""

    title: str
    sections: tuple[Section, ...]
    summary: tuple[Step, ...] = ()
    results: Mapping[str, Any] = field(default_factory=dict)
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(each for section in self.sections for each in section.steps)

    def headline(self) -> tuple[Step, ...]:
        return self.summary

    def document(self) -> "Document":
        return self

    def __str__(self) -> str:
        return str(self.explain())

    def brief(self, width: int = WIDTH) -> str:
        with names(self.names):
            return super().brief(width)

    def _repr_markdown_(self) -> str:
        return self.markdown()
