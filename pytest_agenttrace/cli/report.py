"""`agenttrace report`: one HTML page about a run."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pytest_agenttrace import files, redaction
from pytest_agenttrace.cli.project import find_project
from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.history.choosing import (
    Chooser,
    RunFile,
    add_runs_argument,
    current,
    distinct,
)
from pytest_agenttrace.history.coverage import coverage_of
from pytest_agenttrace.history.drift import Drift, find_drift
from pytest_agenttrace.history.drift.steps import FEWEST_RUNS
from pytest_agenttrace.history.failures import nearest_baseline
from pytest_agenttrace.history.run import RunInfo, StoredTrace
from pytest_agenttrace.history.series import series
from pytest_agenttrace.report.html.page import Page
from pytest_agenttrace.trace.model import Trace


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runs_argument(parser, default="the runs of the last commit that was run")
    parser.add_argument(
        "--against",
        metavar="RUN",
        help="the run or commit to compare with (default: the last earlier run that passed)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: .agenttrace/report.html"
    )


def run(args: argparse.Namespace) -> int:
    if args.output and args.output.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--output must name an .html file, not {str(args.output)!r}.")
    root, settings = find_project(Path.cwd())
    redaction.configure(settings.redact)
    chooser = Chooser()
    chosen = chooser.choose(args.runs)
    now = current(chosen)
    against = [] if args.against is None else chooser.choose([args.against])
    known = distinct([*chosen, *against, *chooser.kept])
    past = [file for file in known if file.info.started <= now[-1].info.started]
    earlier = current(against) if against else _last_passing(past, now)
    warnings = [] if args.runs else _unfinished(chooser.kept, now)

    def baseline_of(stored: StoredTrace, trace: Trace) -> Trace | None:
        try:
            return nearest_baseline(root, settings, stored, trace)
        except FileError as error:
            warnings.append(str(error))
            return None

    runs = [file.read() for file in now]
    alike = {file.info.id for file in past if any(_same_kind(file.info, n.info) for n in now)}
    page = Page(
        runs,
        [file.read() for file in earlier],
        baseline_of,
        coverage_of(runs, settings.cov_exclude),
        [point for point in series(known) if point.info.id in alike] if len(alike) > 1 else [],
        _drift(past),
        warnings,
    )
    html = page.html().encode()
    output = args.output or files.work_folder(root) / "report.html"
    files.write_whole(output, html)
    print(output.absolute().as_uri())
    return 0


def _last_passing(past: Sequence[RunFile], now: Sequence[RunFile]) -> list[RunFile]:
    """Failing that, the last. A run of a few other tests would say little about these."""
    left = [
        file
        for file in past
        if file.info.started < now[0].info.started and any(_covers(file.info, n.info) for n in now)
    ]
    last = current(left)
    while standing := current(left):
        if not any(file.info.exit_status for file in standing):
            return standing
        left = [file for file in left if file not in standing]
    return last


def _covers(one: RunInfo, other: RunInfo) -> bool:
    return one.paths in ([], other.paths) and one.filters in ([], other.filters)


def _same_kind(one: RunInfo, other: RunInfo) -> bool:
    """A plot that mixed these would jump about with nothing having changed."""
    both_or_neither_live = (one.mode == "live") == (other.mode == "live")
    return both_or_neither_live and (one.paths, one.filters) == (other.paths, other.filters)


def _drift(past: Sequence[RunFile]) -> Drift | None:
    drift = find_drift(past) if len(past) >= FEWEST_RUNS else None
    return drift if drift and drift.runs >= FEWEST_RUNS else None


def _unfinished(kept: Sequence[RunFile], now: Sequence[RunFile]) -> list[str]:
    return [
        f"A later run has not finished, and is not shown: {file.info.label}."
        for file in kept
        if file.info.exit_status is None and file.info.started > now[-1].info.started
    ]
