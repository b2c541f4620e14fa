"""`agenttrace gate`: exits with 0 only if the run files show that a commit is fit to deploy."""

import argparse
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pytest_agenttrace.cli.gate.options import add_arguments
from pytest_agenttrace.cli.project import find_project
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.gate.budgets import check_budgets
from pytest_agenttrace.history.gate.completeness import check_selection, check_shards
from pytest_agenttrace.history.gate.finding import Finding, listed
from pytest_agenttrace.history.gate.gather import gather
from pytest_agenttrace.history.gate.origin import check_code, check_kind
from pytest_agenttrace.history.gate.outcomes import check_endings, check_evidence
from pytest_agenttrace.history.git import Checkout, checkout
from pytest_agenttrace.history.run import OUTCOMES, Run
from pytest_agenttrace.report.markdown import markdown
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.drawing.text import clip, counted, printable

__all__ = ["add_arguments", "run"]

_LONGEST_LINE = 300
# GitHub Actions and Azure Pipelines take these in a job's output for commands.
_RUNNER_COMMAND = re.compile(r"(^\s*:(?=:)|#(?=#(?:vso)?\[))")


def run(args: argparse.Namespace) -> int:
    try:
        findings = list(_findings(args))
    except FileError as error:
        findings = [Finding("The runs are missing or cannot be read.", [str(error)])]
    findings = sorted(map(_made_printable, findings), key=lambda finding: not finding.holds)
    held = any(finding.holds for finding in findings)
    headline = f"agenttrace gate: {'the deploy is held' if held else 'passed'}"
    for finding in findings:
        print(f"{'HELD: ' * finding.holds}{finding.sentence}")
        for line in finding.details:
            print(_RUNNER_COMMAND.sub(r"\1\\", f"    {line}").rstrip())
        print()
    print(headline)
    if args.markdown:
        _write(args.markdown, markdown(headline, findings))
    return int(held)


def _findings(args: argparse.Namespace) -> Iterator[Finding]:
    root, settings = find_project(Path.cwd())
    if args.commit:
        code = Checkout(args.commit, None, dirty=False)
    else:
        code = checkout(root, ignoring=settings.cassettes)
    runs = gather(args.runs, code.commit, args.mode)
    infos = [run.info for run in runs]
    yield _overview(runs)
    yield from check_code(infos, code, allow_dirty=args.allow_dirty)
    yield from check_kind(infos, args.mode, args.max_age)
    yield from check_shards(runs)
    yield from check_endings(runs)
    yield from _stories(runs, root, settings)
    yield from check_selection(runs, args.suite or (), allow_partial=args.allow_partial)
    yield from check_evidence(runs, args.max_skipped)
    if args.cov_fail_under:
        yield _coverage(runs, args.cov_fail_under, settings)
    yield from check_budgets(runs, args.max_tokens, args.max_cost, args.max_unknown_calls)


def _overview(runs: Sequence[Run]) -> Finding:
    counts = Counter(test.outcome for run in runs for test in run.tests)
    tests = ", ".join(f"{counts[outcome]:,} {outcome}" for outcome in OUTCOMES if counts[outcome])
    labels = listed([f"{run.info.label}, {run.info.mode} mode" for run in runs])
    return Finding(f"{counted(len(runs), 'run')}: {tests or 'no test'}.", labels, holds=False)


def _stories(runs: Sequence[Run], root: Path, settings: Settings) -> Iterator[Finding]:
    from pytest_agenttrace.cli.gate.stories import Stories

    stories = Stories(root, settings)
    yield from stories.failed(runs)
    yield from stories.changed(runs)


def _coverage(runs: Sequence[Run], least: float, settings: Settings) -> Finding:
    from pytest_agenttrace.coverage.text import coverage_lines, headline
    from pytest_agenttrace.history.coverage import coverage_of

    coverage = coverage_of(runs, settings.cov_exclude)
    if shortfall := coverage.shortfall(least):
        return Finding(shortfall, coverage_lines(coverage))
    return Finding(f"{headline(coverage)}.", holds=False)


def _made_printable(finding: Finding) -> Finding:
    lines = [clip(printable(line), _LONGEST_LINE) for line in finding.details]
    return replace(finding, details=lines)


def _write(path: Path, text: str) -> None:
    """A job summary may hold other commands' text. Anywhere else, an old verdict must go."""
    is_summary = path == Path(os.environ.get("GITHUB_STEP_SUMMARY", ""))
    try:
        with path.open("a" if is_summary else "w", encoding="utf-8") as file:
            file.write("\n" * is_summary + text)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}.") from error
