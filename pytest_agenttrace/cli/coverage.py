"""`agenttrace coverage`: the tool coverage of stored runs."""

import argparse
import json
import shutil
import sys
from pathlib import Path
from typing import Any

from pytest_agenttrace.cli.project import find_project
from pytest_agenttrace.coverage.measure import Coverage, parse_percent
from pytest_agenttrace.coverage.text import coverage_lines
from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.history.choosing import add_runs_argument, choose_current
from pytest_agenttrace.history.coverage import coverage_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser, default="the runs of the last commit that was run")
    parser.add_argument(
        "--fail-under", metavar="PERCENT", help="exit with 1 if fewer tool paths are covered"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> int:
    try:
        least = 0 if args.fail_under is None else parse_percent(args.fail_under)
    except ValueError as error:
        raise UsageError(f"--fail-under: {error}") from None
    _, settings = find_project(Path.cwd())
    runs = (file.read() for file in choose_current(args.runs))
    coverage = coverage_of(runs, settings.cov_exclude)
    if args.json:
        print(json.dumps(_as_json(coverage), indent=2))
    else:
        print(*coverage_lines(coverage, shutil.get_terminal_size().columns), sep="\n")
    if least and (shortfall := coverage.shortfall(least)):
        print(shortfall, file=sys.stderr)
        return 1
    return 0


def _as_json(coverage: Coverage) -> dict[str, Any]:
    totals = ("percent", "covered_paths", "paths", "never_asserted")
    return {
        **{name: getattr(coverage, name) for name in totals},
        **vars(coverage),
        "tools": [vars(tool) for tool in coverage.tools],
        "transitions": [
            {"from": before, "to": after, "count": count}
            for (before, after), count in coverage.transitions.items()
        ],
    }
