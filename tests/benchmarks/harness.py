"""What the benchmarks share: timing in a fresh fork, SymPy and Maxima as peers, and ratios.

A benchmark is a script beside this file. It times each case with `isolated` (or `maxima`), keeps
the cases that both sides got right, and prints `compare`. Times are seconds of CPU, but for
Maxima's, which are by the wall clock: run on an idle machine.
"""

import multiprocessing
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import geometric_mean, median
from typing import Any

import sympy as sp
from sympy.printing.str import StrPrinter

from jeffsym.calculus.functions import Phi
from jeffsym.calculus.region import Region


@dataclass(frozen=True)
class Timing:
    """What a call returned and how long it took; or why there is no answer."""

    value: Any = None
    seconds: float = float("nan")
    failure: str = ""


def isolated(
    work: Callable[[], Any], limit: float = 10, judge: Callable[[Any], Any] = lambda value: value
) -> Timing:
    """Time `work` in a fork, so that no case fills a cache for another.

    `judge` runs on the result in the same fork, off the clock. What it returns must pickle.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def run() -> None:
        try:
            start = time.process_time()
            value = work()
            seconds = time.process_time() - start
            sender.send(Timing(judge(value), seconds))
        except Exception as error:
            sender.send(Timing(failure=f"{type(error).__name__}: {error}"[:200]))

    child = context.Process(target=run)
    child.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(limit) else Timing(failure=f"over {limit:g} s")
    except EOFError:
        return Timing(failure="the process died")
    finally:
        child.kill()
        child.join()


def sympy_total(expr: sp.Expr, over: Region) -> sp.Expr:
    """SymPy's own integral or sum over a region."""
    expr = expr.replace(Phi, lambda z: Phi(z).rewrite(sp.erf))
    for symbol, domain in reversed(list(over.items())):
        total = sp.summation if domain.integer else sp.integrate
        expr = total(expr, (symbol, domain.low, domain.high))
    return expr


_MAXIMA_NAMES = {
    "Abs": "abs",
    "sign": "signum",
    "Min": "min",
    "Max": "max",
    "loggamma": "log_gamma",
    "besseli": "bessel_i",
    "besselk": "bessel_k",
    "uppergamma": "gamma_incomplete",
    "expint": "expintegral_e",
    "Ei": "expintegral_ei",
}
_MAXIMA_CONSTANTS = {sp.pi: "%pi", sp.E: "%e", sp.EulerGamma: "%gamma", sp.I: "%i", sp.oo: "inf"}


class _Maxima(StrPrinter):
    def _print(self, expr: Any, **settings: Any) -> str:
        if isinstance(expr, sp.Symbol):
            return f"s_{expr.name}"
        if isinstance(expr, sp.Atom) and expr in _MAXIMA_CONSTANTS:
            return _MAXIMA_CONSTANTS[expr]
        if expr == -sp.oo:
            return "minf"
        if isinstance(expr, Phi):
            return f"({self._print(expr.rewrite(sp.erf))})"
        if isinstance(expr, sp.polygamma):
            return f"psi[{expr.args[0]}]({self._print(expr.args[1])})"
        if type(expr).__name__ in _MAXIMA_NAMES:
            return f"{_MAXIMA_NAMES[type(expr).__name__]}({self.stringify(expr.args, ', ')})"
        return super()._print(expr, **settings)


def maxima_text(expr: sp.Expr) -> str:
    return _Maxima().doprint(expr)


def maxima_total(text: str, over: Region) -> str:
    """Maxima's integral or sum, over a region, of an expression in its own notation."""
    for symbol, domain in reversed(list(over.items())):
        limits = ", ".join(map(maxima_text, (symbol, domain.low, domain.high)))
        form = "simplify_sum(sum({}, {}))" if domain.integer else "integrate({}, {})"
        text = form.format(text, limits)
    return text


def _assumptions(given: Region) -> Iterable[str]:
    for symbol, domain in given.items():
        name = maxima_text(symbol)
        yield f"declare({name}, {'integer' if domain.integer else 'noninteger'})$"
        for end, closed, sign in zip((domain.low, domain.high), domain.closed, "><", strict=True):
            if not end.is_infinite:
                yield f"assume({name} {sign}{'=' * closed} {maxima_text(end)})$"


def maxima(text: str, given: Region, limit: float = 10) -> Timing:
    """Evaluate `text` in Maxima, timed by its own clock and without its start-up.

    Its questions are answered "positive" and "not an integer". The value is a SymPy expression
    (or a list of them) in the symbols of `given`, and is oo for an integral it calls divergent.
    """
    if not shutil.which("maxima"):
        return Timing(failure="Maxima is not installed")
    script = [
        "display2d: false$ linel: 1000000$ load(simplify_sum)$",
        *_assumptions(given),
        ":lisp (defun retrieve (question &rest more) (declare (ignore more))"
        " (if (search \"nteger\" (princ-to-string question)) '$no '$pos))",
        # Maxima's usual clock ticks only every 10 ms.
        ":lisp (defun $clock () (si::gettimeofday))",
        f"start: clock()$ answer: errcatch({text})$",
        'print("ANSWER", clock() - start, string(answer))$',
    ]
    try:
        output = subprocess.run(
            ["maxima", "--very-quiet"],
            input="\n".join(script),
            capture_output=True,
            text=True,
            timeout=limit,
        ).stdout
    except subprocess.TimeoutExpired:
        return Timing(failure=f"over {limit:g} s")
    found = re.search(r"ANSWER (\S+) \[(.*)\]", output, re.DOTALL)
    if found and "divergent" in output:
        return Timing(sp.oo, float(found[1]))
    if not found or not found[2] or "'" in found[2] or "%f[" in found[2]:
        return Timing(failure="no closed form")
    return Timing(_from_maxima(found[2], given), float(found[1]))


def _from_maxima(text: str, given: Region) -> Any:
    names = {theirs: getattr(sp, ours) for ours, theirs in _MAXIMA_NAMES.items()}
    names |= {theirs.replace("%", "c_"): ours for ours, theirs in _MAXIMA_CONSTANTS.items()}
    names |= {maxima_text(symbol): symbol for symbol in given} | {"minf": -sp.oo}
    text = re.sub(r"psi\[(\d+)\]\(", r"polygamma(\1, ", text).replace("%", "c_")
    return sp.sympify(re.sub(r"li\[(\d+)\]\(", r"polylog(\1, ", text), locals=names)


def compare(peer: str, ours: Mapping[str, float], theirs: Mapping[str, float], total: int) -> float:
    """Print and return how many times faster jeffsym is, on the cases that both got right."""
    ratios = [max(theirs[name], 1e-6) / ours[name] for name in ours if name in theirs]
    print(f"{peer}: {len(theirs)} of {total} right; jeffsym: {len(ours)} of {total} right")
    if not ratios:
        return float("nan")
    print(
        f"  on the {len(ratios)} in common, jeffsym is {geometric_mean(ratios):.1f} times "
        f"as fast by geometric mean (median {median(ratios):.1f}, least {min(ratios):.2f})"
    )
    return geometric_mean(ratios)


def race(
    cases: list[dict[str, Any]], run: Callable[[Any], Mapping[str, Timing]]
) -> dict[str, float]:
    """Print each case's times, then the ratios. A right answer has a true value.

    Only the cases whose id contains the command's argument are run. Gives jeffsym's times.
    """
    cases = [case for case in cases if "".join(sys.argv[1:]) in case["id"]]
    right: dict[str, dict[str, float]] = {"jeffsym": {}, "SymPy": {}, "Maxima": {}}
    print(f"{'milliseconds':48}", *(f"{name:>9}" for name in right))
    for case in cases:
        for name, timing in run(case).items():
            if timing.value:
                right[name][case["id"]] = timing.seconds
        times = (seconds.get(case["id"]) for seconds in right.values())
        cells = ("-" if seconds is None else f"{1000 * seconds:.1f}" for seconds in times)
        print(f"{case['id']:48}", *(f"{cell:>9}" for cell in cells), flush=True)
    for peer in ("SymPy", "Maxima"):
        compare(peer, right["jeffsym"], right[peer], len(cases))
    return right["jeffsym"]
