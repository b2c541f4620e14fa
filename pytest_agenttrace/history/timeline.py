"""One test through all the runs that ran it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.history.choosing import RunFile
from pytest_agenttrace.history.comparison import CaseChange, Comparer, cases_of
from pytest_agenttrace.history.index.opening import open_index
from pytest_agenttrace.history.run import NOT_RUN

_MOST_LISTED = 10
_LIFETIMES = """
    SELECT test_id, min(epoch(started)), max(epoch(started))
    FROM tests JOIN runs USING (run_id) GROUP BY ALL ORDER BY ALL
"""


@dataclass(frozen=True)
class Sighting:
    """`behaviour` is equal for runs in which the test made the same calls."""

    file: RunFile
    outcome: str
    live: bool
    behaviour: str | None


@dataclass(frozen=True)
class Timeline:
    """`sightings` are oldest first."""

    test: str
    sightings: list[Sighting]

    def stretches(self) -> list[list[Sighting]]:
        """Runs in a row with the same outcome and calls."""
        alike = groupby(self.sightings, lambda one: (one.outcome, one.behaviour))
        return [list(stretch) for _, stretch in alike]

    def change(self, before: Sighting, after: Sighting) -> CaseChange:
        old, new = (cases_of([side.file.read()])[self.test] for side in (before, after))
        return Comparer().compare(old, new)


def timeline(runs: Sequence[RunFile], name: str) -> Timeline:
    with open_index(runs) as database:
        known = database.execute(_LIFETIMES).fetchall()
        test = _test_named(name, {test: (first, last) for test, first, last in known})
        query = "SELECT run_id, outcome, live, behaviour FROM tests WHERE test_id = ?"
        rows = {row[0]: row[1:] for row in database.execute(query, [test]).fetchall()}
    seen = (Sighting(file, *rows[file.info.id]) for file in runs if file.info.id in rows)
    return Timeline(test, [one for one in seen if one.outcome != NOT_RUN])


def _test_named(name: str, tests: dict[str, tuple[float, float]]) -> str:
    """By its whole id, else by the end of it, else by any part. With its first and last run."""
    path, colons, rest = name.strip().partition("::")
    typed = path.replace("\\", "/").removeprefix("./") + colons + rest if colons else path
    matches = (
        [test for test in tests if test in (name, typed)]
        or [test for test in tests if test.endswith((f"::{typed}", f"/{typed}"))]
        or [test for test in tests if typed.casefold() in test.casefold()]
    )
    if not matches:
        names = list(tests) if colons else [test.rpartition("::")[2] for test in tests]
        raise UsageError(f"No run holds a test named {name!r}.{did_you_mean(typed, names)}")
    # A moved test leaves its old id in the history, and that should not make its name ambiguous.
    *others, newest = sorted(matches, key=tests.__getitem__)
    same_test = newest.partition("::")[2]
    if any(
        other.partition("::")[2] != same_test or tests[other][1] >= tests[newest][0]
        for other in others
    ):
        listed = "".join(f"\n  {test!r}" for test in matches[:_MOST_LISTED])
        raise UsageError(f"{name!r} could mean {len(matches):,} tests, such as:{listed}")
    return newest
