"""`agenttrace history TEST`: when a test last passed, and what changed then."""

import argparse
from collections import Counter
from collections.abc import Iterator

from pytest_agenttrace.cli.changes import case_lines, line, screen_width, show
from pytest_agenttrace.history.choosing import add_runs_argument, choose_runs
from pytest_agenttrace.history.timeline import Sighting, Timeline, timeline
from pytest_agenttrace.report.sent import difference_lines
from pytest_agenttrace.trace.drawing.text import counted
from pytest_agenttrace.trace.drawing.tree import Line

_MOST_STRETCHES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("test", metavar="TEST", help="a test's id, or a part that only it has")
    add_runs_argument(parser)
    parser.add_argument("--all", action="store_true", help="list all of the test's past")


def run(args: argparse.Namespace) -> int:
    past = timeline(choose_runs(args.runs), args.test)
    most = None if args.all else _MOST_STRETCHES
    show([line(past.test, "title"), *_story(past), *_listing(past, most)])
    return 0


def _story(past: Timeline) -> Iterator[Line]:
    ran = [one for one in past.sightings if one.outcome != "skipped"]
    if not ran:
        yield line("It has never run: each of these runs skipped it or stopped before it.")
        return
    passes = [one for one in ran if one.outcome == "passed"]
    live = [one for one in ran if one.live]
    if not passes:
        yield line(f"It has not passed in any of {counted(len(ran), 'run')}.")
    elif ran[-1] is not passes[-1]:
        yield from _breakage(past, passes[-1], ran, "Last passed")
    elif live and live[-1].outcome != "passed":
        # The cassette holds an older reply, so a replay cannot show that it is mended.
        yield line(f"It passes in replay, in {passes[-1].file.info.label}, but not live.")
        if live_passes := [one for one in live if one.outcome == "passed"]:
            yield from _breakage(past, live_passes[-1], live, "Last passed live")
        else:
            yield from _change(past, passes[-1], live[-1])
    else:
        yield line(f"Last passed in {passes[-1].file.info.label}, the latest to run it.")
        yield from _last_change(past, passes)


def _breakage(past: Timeline, passed: Sighting, runs: list[Sighting], words: str) -> Iterator[Line]:
    since = runs[runs.index(passed) + 1 :]
    first, info = since[0], since[0].file.info
    yield line(f"{words} in {passed.file.info.label}.")
    more = f", and has not passed in {counted(len(since) - 1, 'run')} since" * (len(since) > 1)
    verb = "had an error" if first.outcome == "error" else first.outcome
    yield line(f"Then it {verb} in {info.label}{more}.")
    yield from _change(past, passed, first)


def _last_change(past: Timeline, passes: list[Sighting]) -> Iterator[Line]:
    others = [n for n, one in enumerate(passes) if one.behaviour != passes[-1].behaviour]
    if others:
        before, after = passes[others[-1] : others[-1] + 2]
        yield line(f"Its calls last changed in {after.file.info.label}.")
        yield from _change(past, before, after)


def _change(past: Timeline, before: Sighting, after: Sighting) -> Iterator[Line]:
    case, width = past.change(before, after), screen_width()
    yield from (line(), *case_lines(case, width))
    for trace in case.traces:
        for difference in trace.setup:
            yield from (line(), *difference_lines("Changed then", [difference], width))
    old, new = before.file.info.commit, after.file.info.commit
    if old and new and old != new:
        yield from (line(), line(f"Commits between: git log {old[:10]}..{new[:10]}"))


def _listing(past: Timeline, most: int | None) -> Iterator[Line]:
    stretches = past.stretches()[::-1]
    if stretches:
        outcomes = Counter(one.outcome for one in past.sightings).most_common()
        totals = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes)
        yield from (line(), line(f"{counted(len(past.sightings), 'run')}: {totals}"))
        yield from (line(), line("Outcome  Calls    Runs  Live  Since", "title"))
    numbers: dict[str, int] = {}
    for one in past.sightings:
        if one.behaviour:
            numbers.setdefault(one.behaviour, len(numbers) + 1)
    for stretch in stretches[:most]:
        first, live = stretch[0], sum(one.live for one in stretch)
        calls = f"#{numbers[first.behaviour]}" if first.behaviour else "-"
        counts = f"{len(stretch):>6,}{live:>6,}"
        yield line(f"{first.outcome:9}{calls:7}{counts}  {first.file.info.label}")
    if most and (rest := sum(map(len, stretches[most:]))):
        yield line(f"and {counted(rest, 'earlier run')} (--all lists them)", "quiet")
