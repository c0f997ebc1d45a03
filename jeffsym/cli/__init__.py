"""The command line. SymPy is imported only once a command runs, so that --help is instant."""

import gc
import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from io import TextIOWrapper

from jeffsym.cli.arguments import parser
from jeffsym.cli.progress import Progress
from jeffsym.errors import JeffsymError
from jeffsym.timing import budget


def main() -> None:
    """The process around `run`."""
    # The default action ends the process even inside C code, where Python would have to wait.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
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


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit status."""
    options = parser().parse_args(arguments)
    try:
        with budget(options.budget), Progress(sys.stderr) as progress:
            from jeffsym.cli import commands

            outcome = getattr(commands, options.command)(options, progress.stage)
    except JeffsymError as error:
        return _fail(options, type(error).__name__, str(error))
    except Exception as error:
        message = f"internal error ({type(error).__name__}: {error}). Please report this command."
        return _fail(options, "InternalError", message)
    if outcome.output:
        print(outcome.output.rstrip("\n"))
    for problem in outcome.problems:
        print(f"jeffsym: {problem}", file=sys.stderr)
    return int(bool(outcome.problems))


def _fail(options: Namespace, kind: str, message: str) -> int:
    if options.json:
        message = json.dumps({"error": kind, "message": message}, ensure_ascii=False)
    print(message if options.json else f"jeffsym: {message}", file=sys.stderr)
    return 1
