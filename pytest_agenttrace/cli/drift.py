"""`agenttrace drift`: behaviour that has shifted over live runs."""

import argparse
import json
from dataclasses import asdict

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.history.choosing import add_runs_argument, choose_runs
from pytest_agenttrace.history.drift import Drift, Shift, find_drift
from pytest_agenttrace.history.drift.steps import FEWEST_RUNS
from pytest_agenttrace.trace.drawing.text import counted, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser)
    parser.add_argument("--branch", help="only the runs of this branch")
    parser.add_argument("--last", type=int, metavar="N", help="only the last N live runs")
    parser.add_argument("--format", type=str.lower, choices=("text", "json"), default="text")
    parser.add_argument("--exit-code", action="store_true", help="exit with 1 if there is drift")


def run(args: argparse.Namespace) -> int:
    if args.last is not None and args.last < FEWEST_RUNS:
        raise UsageError(f"--last must be {FEWEST_RUNS} or more.")
    runs = choose_runs(args.runs)
    drift = find_drift(runs, branch=args.branch, last=args.last)
    lines = _lines(drift)
    if drift.runs < FEWEST_RUNS:
        where = f" on the branch {args.branch!r}" if args.branch else ""
        too_few = (
            f"Drift needs at least {FEWEST_RUNS} live runs, and found {drift.runs}{where} among "
            f"{counted(len(runs), 'run')}. Replays do not count: use --agenttrace-mode=live."
        )
        if args.exit_code:  # A check with no evidence must not pass.
            raise UsageError(too_few)
        lines = [too_few]
    if args.format == "json":
        shifts = [{"summary": shift.sentence, **asdict(shift)} for shift in drift.shifts]
        print(json.dumps({"runs": drift.runs, "shifts": shifts}, indent=2))
    else:
        print("\n".join(map(printable, lines)))
    return int(args.exit_code and bool(drift.shifts))


def _lines(drift: Drift) -> list[str]:
    found = counted(len(drift.shifts), "shift") if drift.shifts else "No drift found"
    lines = [f"{found} in {counted(drift.runs, 'live run')}."]
    return lines + [line for shift in drift.shifts for line in _shift_lines(shift)]


def _shift_lines(shift: Shift) -> list[str]:
    return [
        "",
        shift.sentence,
        f"  First run:    {shift.first.label}",
        f"  New in it:    {', '.join(shift.alongside) or 'same model, prompt, tools and commit'}",
        f"  Evidence:     {counted(shift.tests, 'test')}, {counted(shift.runs, 'run')} since",
        *(f"  {'' if n else 'Moved most:':14}{test}" for n, test in enumerate(shift.examples)),
        f"  See:          agenttrace diff {shift.previous.id[:8]} {shift.first.id[:8]}",
    ]
