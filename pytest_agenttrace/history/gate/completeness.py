"""Whether the runs add up to the whole suite."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from pytest_agenttrace.history.gate.finding import Finding, about, listed
from pytest_agenttrace.history.run import Run

# The tests that these leave out are listed as deselected. Other filters keep files from collection.
_LISTING_FILTERS = ("-k ", "-m ", "--deselect ")


def check_shards(runs: Sequence[Run]) -> Iterator[Finding]:
    """Only shards of the same command make up for each other."""
    splits: dict[tuple[int, tuple[str, ...]], list[Run]] = defaultdict(list)
    for run in runs:
        if (info := run.info).shard:
            splits[info.shard[1], (info.mode, *info.paths, *info.filters)].append(run)
    for (count, _), shards in splits.items():
        yield from _check_split(shards, count)


def _check_split(shards: Sequence[Run], count: int) -> Iterator[Finding]:
    times = Counter(run.info.shard[0] for run in shards if run.info.shard)
    found = listed([f"found: {run.info.label}, {run.info.mode} mode" for run in shards])
    if missing := [str(group) for group in range(1, count + 1) if group not in times]:
        which = f"Shard {missing[0]}" if len(missing) == 1 else f"Shards {', '.join(missing)}"
        yield Finding(f"{which} of {count} {'is' if len(missing) == 1 else 'are'} missing.", found)
    elif len(set(times.values())) > 1:
        yield Finding(
            "Some shards ran more often than others, so a second set of them lacks a shard. "
            "If a job was run again, leave out its earlier run file.",
            found,
        )
    elif all(run.info.exit_status is not None for run in shards):
        taken = {test.id for run in shards for test in run.tests}
        yield from about(
            (test for run in shards for test in run.other_shards if test not in taken),
            "Tests that every shard left to another: {}. "
            "All shards need the same tests, order and .test_durations.",
        )


def check_selection(
    runs: Sequence[Run], suite: Sequence[str], *, allow_partial: bool
) -> Iterator[Finding]:
    """`suite` holds the paths that make up the suite. With none, it is what bare `pytest` runs."""
    holds = not allow_partial
    if not all(any(_collected(run, part) for run in runs) for part in suite or ["."]):
        remedy = " Name the suite's paths with --suite, or pass --allow-partial." * holds
        commands = (" ".join(["pytest", *run.info.paths, *run.info.filters]) for run in runs)
        yield from about(commands, f"Only part of the suite was collected.{remedy}", holds=holds)
    selected = {test for run in runs for test in (*(t.id for t in run.tests), *run.other_shards)}
    # Under `--dist loadgroup`, xdist adds `@group` to the ids of the tests that it runs.
    selected |= {test.rpartition("@")[0] for test in selected}
    yield from about(
        (test for run in runs for test in run.deselected if test not in selected),
        "Tests deselected from every run: {}." + " If that is meant, pass --allow-partial." * holds,
        holds=holds,
    )


def _collected(run: Run, part: str) -> bool:
    if not all(each.startswith(_LISTING_FILTERS) for each in run.info.filters):
        return False
    if run.info.paths:
        return any(_within(part, path) for path in run.info.paths)
    # Bare `pytest` keeps to `testpaths`, so it vouches only for a part in which it found a test.
    found = (*(test.id for test in run.tests), *run.deselected, *run.other_shards)
    return part == "." or any(
        part == test or _within(test.partition("::")[0], part) for test in found
    )


def _within(part: str, path: str) -> bool:
    return PurePosixPath(part).is_relative_to(path)
