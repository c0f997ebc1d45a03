"""Time budgets. They are cooperative, because signals reach neither threads nor Windows."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from time import monotonic
from typing import TypeVar

from jeffsym.errors import ModelError, OutOfTimeError, UndecidedError

T = TypeVar("T")

DEFAULT_SECONDS = 60.0

_seconds: ContextVar[float] = ContextVar("seconds", default=DEFAULT_SECONDS)
_deadline: ContextVar[float] = ContextVar("deadline", default=inf)


@contextmanager
def budget(seconds: float) -> Iterator[None]:
    """Give each call inside this block `seconds` instead of the default."""
    if not seconds > 0:
        raise ModelError(f"A time budget must be a positive number of seconds, not {seconds}.")
    token = _seconds.set(seconds)
    try:
        yield
    finally:
        _seconds.reset(token)


@contextmanager
def timed(share: float = 1.0) -> Iterator[None]:
    """Run a block or a decorated function within a share of the time that is left.

    Public calls take all of it. A speculative method takes a share, and catches `OutOfTimeError`.
    """
    now = monotonic()
    token = _deadline.set(now + share * min(_seconds.get(), _deadline.get() - now))
    try:
        yield
    finally:
        _deadline.reset(token)


def attempt(work: Callable[[], T]) -> T | None:
    """The result, or None if it is undecided. Running out of time still stops the caller."""
    try:
        return work()
    except OutOfTimeError:
        raise
    except UndecidedError:
        return None


def checkpoint() -> None:
    """Stop here if the time is up. Every open-ended loop calls this."""
    if monotonic() > _deadline.get():
        raise OutOfTimeError(
            f"No answer within the time budget of {_seconds.get():g} s. "
            "Raise it with `with jeffsym.budget(seconds):` or `--budget SECONDS`."
        )
