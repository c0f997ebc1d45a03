"""The whole story of a model as a document, and the checks that its file asks for."""

from jeffsym.derivation.story import Story, derive

__all__ = ["Story", "derive"]
