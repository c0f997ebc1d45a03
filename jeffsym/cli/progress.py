"""A line on the terminal that says what is being worked on, once the work has grown long."""

from threading import Event, Thread
from time import monotonic
from typing import Self, TextIO

_QUIET_SECONDS = 1.5
_TICK_SECONDS = 0.25
_CLEAR = "\r\x1b[K"


class Progress:
    def __init__(self, stream: TextIO) -> None:
        self._stream, self._stage, self._done = stream, "Reading the model", Event()
        self._thread = Thread(target=self._show, daemon=True)

    def stage(self, title: str) -> None:
        self._stage = "".join(filter(str.isprintable, title))[:50]

    def __enter__(self) -> Self:
        if self._stream.isatty():
            self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._thread.is_alive():
            self._thread.join()

    def _show(self) -> None:
        start, wait = monotonic(), _QUIET_SECONDS
        while not self._done.wait(wait):
            wait = _TICK_SECONDS
            line = f"{_CLEAR}{self._stage} … {monotonic() - start:.0f} s"
            print(line, end="", file=self._stream, flush=True)
        print(_CLEAR * (wait == _TICK_SECONDS), end="", file=self._stream, flush=True)
