"""`agenttrace diff A B`: behaviour between two runs or commits."""

import argparse
from collections.abc import Iterator, Sequence

from pytest_agenttrace.cli.changes import case_lines, line, screen_width, show
from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.history.choosing import Chooser, RunFile, current
from pytest_agenttrace.history.comparison import CaseChange, Comparison, compare_runs
from pytest_agenttrace.history.run import RunInfo
from pytest_agenttrace.report.sent import difference_lines
from pytest_agenttrace.report.tally import tally_text
from pytest_agenttrace.trace.drawing.text import counted
from pytest_agenttrace.trace.drawing.tree import Line

_MOST_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    meaning = "a run file, a folder of them, a run id, a commit, or last~N"
    parser.add_argument("before", metavar="A", nargs="?", help=f"{meaning} (default: last~1)")
    parser.add_argument("after", metavar="B", nargs="?", help="the same (default: last)")
    parser.add_argument("-k", metavar="TEXT", default="", help="only tests with this in their id")
    parser.add_argument("--all", action="store_true", help=f"show more than {_MOST_SHOWN} of each")
    parser.add_argument("--exit-code", action="store_true", help="exit with 1 if anything changed")


def run(args: argparse.Namespace) -> int:
    chooser = Chooser()
    if args.before is None and len(chooser.choose([])) < 2:
        raise UsageError("Only one run is kept, so there is nothing to compare it with.")
    before = _side(chooser, "last~1" if args.before is None else args.before)
    after = _side(chooser, "last" if args.after is None else args.after)
    comparison = compare_runs(map(RunFile.read, before), map(RunFile.read, after)).only(args.k)
    if not (comparison.both or comparison.added or comparison.removed):
        raise UsageError(f"No test{f' with {args.k!r} in its id' * bool(args.k)} ran in either.")
    sides = [("A", file) for file in before] + [("B", file) for file in after]
    heading = [line(f"{side}  {_described(file.info)}") for side, file in sides]
    show([*heading, line(), *_lines(comparison, None if args.all else _MOST_SHOWN)])
    return int(
        args.exit_code and bool(comparison.changed or comparison.added or comparison.removed)
    )


def _side(chooser: Chooser, word: str) -> list[RunFile]:
    """Runs with uncommitted edits stand for a commit only if it has no others."""
    runs = chooser.choose([word])
    of_commit = [file for file in runs if file.info.commit == runs[-1].info.commit]
    return current([file for file in of_commit if not file.info.dirty] or of_commit)


def _described(info: RunInfo) -> str:
    broke = f", ended early with exit code {info.exit_status}" * (info.exit_status not in (0, 1))
    return f"{info.label}, {info.mode} mode{broke}"


def _lines(comparison: Comparison, most: int | None) -> Iterator[Line]:
    width = screen_width()
    yield line(_headline(comparison), "title")
    if tally := comparison.tally():
        yield line(f"Calls: {tally_text(tally)}")
    setups = comparison.setup_changes()
    for difference, tests in setups[:most]:
        yield line()
        yield from difference_lines(f"In {counted(tests, 'test')}", [difference], width)
    yield from _rest(setups, most, "other change")
    for case in comparison.changed[:most]:
        yield from (line(), line(f"{case.id}: {_outcomes(case)}", "title"))
        yield from case_lines(case, width)
    yield from _rest(comparison.changed, most, "other changed test")
    lists = {
        "Only in B": [f"{case.test.id} ({case.test.outcome})" for case in comparison.added],
        "Only in A": [case.test.id for case in comparison.removed],
        "Renamed": comparison.renames,
        "Not all calls were recorded, so a change may not show": comparison.in_doubt,
    }
    for title, names in lists.items():
        if names:
            yield from (line(), line(f"{title}: {counted(len(names), 'test')}", "title"))
            yield from (line(f"  {name}") for name in names[:most])
            yield from _rest(names, most, "other")


def _headline(comparison: Comparison) -> str:
    changed, both = comparison.changed, counted(len(comparison.both), "test")
    if not comparison.both:
        return "No test ran in both."
    if not changed:
        return f"No change in the outcomes or calls of {both}."
    still = [c for c in changed if c.before.test.outcome == c.after.test.outcome == "passed"]
    counts = {
        "broke": sum(case.broke for case in changed),
        "fixed": sum(case.fixed for case in changed),
        "still passing": len(still),
    }
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f"{len(changed):,} of {both} changed{f': {kinds}' * bool(kinds)}."


def _outcomes(case: CaseChange) -> str:
    before, after = case.before.test.outcome, case.after.test.outcome
    return f"{after} in both" if before == after else f"{before} → {after}"


def _rest(entries: Sequence[object], most: int | None, noun: str) -> Iterator[Line]:
    if most is not None and len(entries) > most:
        yield line(f"  and {counted(len(entries) - most, noun)} (--all shows them)", "quiet")
