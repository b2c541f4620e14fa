"""Timing of whole processes and of functions."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
# The first would forbid recording, and the second would time the compiler.
UNSET = ("CI", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float
    wall: float
    megabytes: float


def run(folder, *words, env=None):
    """The cost of a command and its children. One that fails was not doing the work."""
    environment = {
        **{name: value for name, value in os.environ.items() if not name.endswith(UNSET)},
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": str(REPOSITORY),
        "LANGSMITH_TRACING": "false",
        **(env or {}),
    }
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        wall = time.perf_counter() - started
        if process.returncode:
            output.seek(0)
            raise RuntimeError(f"{words} failed:\n{output.read().decode()[-4000:]}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def run_pytest(folder, *args, env=None):
    return run(folder, sys.executable, "-m", "pytest", "-q", "-x", *args, env=env)


def best_of(repeats, contenders):
    """Each contender's cheapest run. They take turns, so that a busy spell hits them all."""
    rounds = [{name: once() for name, once in contenders.items()} for _ in range(repeats)]
    return {name: min(costs[name] for costs in rounds) for name in contenders}


def seconds(function, times=1):
    started = time.process_time()
    for _ in range(times):
        function()
    return (time.process_time() - started) / times


def table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print()
