"""How often drift cries wolf, and how often it finds a real shift and its first run."""

import contextlib
import tempfile
from pathlib import Path

from benchmarks.history.synthetic import WATCHED, Agent, write_history
from benchmarks.speed.measure import table
from pytest_agenttrace.history.choosing import choose_runs
from pytest_agenttrace.history.drift import find_drift

STEADY_SHAPES = [(5, 100), (10, 30), (30, 1), (30, 10), (90, 3)]  # Runs and tests.
RUNS, TESTS, ONSET = 30, 40, 22
SHIFTS = {
    "A tool is called 50% of the time, not 95%": (Agent(skips=0.5), "use", WATCHED),
    "An argument is a string 50% of the time, not 1%": (
        Agent(quotes=0.5),
        "type",
        f"{WATCHED}(id)",
    ),
    "40% of a tool's calls are retried, not 2%": (Agent(fails=0.4), "retries", WATCHED),
    "Tokens grow by 20%": (Agent(tokens=1.2), "tokens", None),
    "A dearer model": (Agent(model="gpt-4.1-mini"), "cost", None),
    "Latency doubles": (Agent(latency=2), "latency", None),
}


def shifts_in(runs, tests, seed, agent_on=lambda night: Agent()):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_history(Path("runs"), runs, tests, seed, agent_on)
        return find_drift(choose_runs(["runs"])).shifts


def nights_off(name, seed):
    """How far from the true first run the shift was placed, or None if it was missed."""
    changed, measure, subject = SHIFTS[name]
    for shift in shifts_in(RUNS, TESTS, seed, lambda n: changed if n >= ONSET else Agent()):
        if (shift.measure, shift.subject) == (measure, subject):
            return int(shift.first.id[8:], 16) - ONSET
    return None


def simulate(steady=60, shifted=20):
    rows = [
        [f"{runs} × {tests}", sum(bool(shifts_in(runs, tests, n)) for n in range(steady))]
        for runs, tests in STEADY_SHAPES
    ]
    table(["Runs × tests", f"Any alarm, of {steady}"], rows)
    errors = {name: [nights_off(name, seed) for seed in range(shifted)] for name in SHIFTS}
    rows = [[name, shifted - off.count(None), off.count(0)] for name, off in errors.items()]
    table(["Shift", f"Found, of {shifted}", "Exact first run"], rows)
