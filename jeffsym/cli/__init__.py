"""The command line. SymPy is imported only once a command runs, so that --help is instant."""

import faulthandler
import gc
import json
import os
import signal
import sys
from collections.abc import Sequence
from io import TextIOWrapper

from jeffsym.cli.arguments import UsageError, parse
from jeffsym.cli.progress import Progress
from jeffsym.errors import JeffsymError
from jeffsym.timing import budget


def main() -> None:
    """The process around `run`."""
    _die_on_interrupt()
    # Imports make many objects and no garbage, which the collector would scan over and over.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = 1
    sys.stderr.flush()
    # Tearing SymPy down takes longer than a textbook derivation.
    os._exit(status)


def _die_on_interrupt() -> None:
    """The default action ends the process even inside C code, where Python would have to wait."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        # Importing Polars replaces that action, but passes the signal on to any handler it finds.
        faulthandler.register(signal.SIGINT, os.open(os.devnull, os.O_WRONLY), False, chain=True)


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    try:
        options = parse(arguments)
    except UsageError as error:
        _fail("--json" in arguments, "UsageError", str(error))
        return 2
    try:
        with budget(options.budget), Progress(sys.stderr) as progress:
            from jeffsym.cli import commands

            outcome = getattr(commands, options.command)(options, progress.stage)
    except JeffsymError as error:
        return _fail(options.json, type(error).__name__, str(error))
    except Exception as error:
        message = f"internal error ({type(error).__name__}: {error}). Please report this command."
        return _fail(options.json, "InternalError", message)
    if outcome.output:
        print(outcome.output.rstrip("\n"))
    for problem in outcome.problems:
        print(f"jeffsym: {problem}", file=sys.stderr)
    return int(bool(outcome.problems))


def _fail(as_json: bool, kind: str, message: str) -> int:
    if as_json:
        message = json.dumps({"error": kind, "message": message}, ensure_ascii=False)
    print(message if as_json else f"jeffsym: {message}", file=sys.stderr)
    return 1
