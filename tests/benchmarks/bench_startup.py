"""Whole commands against `python -c "import sympy"`: the median wall time of interleaved runs.

Both sides run from compiled bytecode, as an installed package does.
"""

import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

RUNS = 11
JEFFSYM = [sys.executable, "-m", "jeffsym"]
COMMANDS = {
    "import sympy": [sys.executable, "-c", "import sympy"],
    "--help": [*JEFFSYM, "--help"],
    "derive binomial": [*JEFFSYM, "derive", "y ~ Binomial(n, p)", "--params", "p"],
    "derive normal": [*JEFFSYM, "derive", "x ~ Normal(mu, sigma)", "--params", "mu", "sigma"],
    "derive gamma": [*JEFFSYM, "derive", "x ~ Gamma(shape=a, rate=b)", "--params", "a", "b"],
}


def seconds(command: list[str]) -> float:
    start = perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return perf_counter() - start


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = cache
        _, *runs = [[seconds(command) for command in COMMANDS.values()] for _ in range(RUNS + 1)]
    medians = [median(times) for times in zip(*runs, strict=True)]
    for name, time in zip(COMMANDS, medians, strict=True):
        print(f"{name:18} {time:6.3f} s  {time / medians[0]:5.2f} × import sympy")
