"""Searches each measure for a step, and checks each step before it is reported."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection

from pytest_agenttrace.history.choosing import RunFile
from pytest_agenttrace.history.drift.measures import MEASURES, Measure
from pytest_agenttrace.history.drift.shift import Shift
from pytest_agenttrace.history.drift.shuffles import Tally, chance_by_shuffling
from pytest_agenttrace.history.drift.steps import Step, steps_in
from pytest_agenttrace.history.index.opening import open_index
from pytest_agenttrace.history.index.tables import ARGUMENT_TYPES
from pytest_agenttrace.history.run import RunInfo

FALSE_ALARMS = 0.05  # The most chance that a search of steady runs reports anything at all.
_MOST_EXAMPLES = 3

_LIVE_RUNS = """
SELECT run_id, run FROM internal.files WHERE run IN (SELECT run FROM internal.live_traces)
"""
# A run's score is how far its tests lie from their own means, so tests may come and go.
_SCORES = """
WITH seen AS MATERIALIZED (
    SELECT key, test, period, ln(value + {offset}) AS score FROM ({values}) JOIN periods USING (run)
), usual AS (
    SELECT key, test, avg(score) AS mean FROM seen GROUP BY ALL HAVING min(score) < max(score)
)
SELECT key, list(period ORDER BY period), list(score ORDER BY period) FROM (
    SELECT key, period, round(avg(score - mean), 9) AS score
    FROM seen JOIN usual USING (key, test) GROUP BY ALL
) GROUP BY key ORDER BY key
"""
_EVIDENCE = """
WITH seen AS MATERIALIZED (
    SELECT test, run, period, value, {sign} * ln(value + {offset}) AS score,
        period >= {onset} AS later, period BETWEEN {first} AND {last} AS former
    FROM ({values}) JOIN periods USING (run) WHERE key = {key}
), usual AS (
    SELECT test, avg(score) + 1e-9 AS mean FROM seen WHERE later OR former GROUP BY test
)
SELECT test, count(*) FILTER (later OR former), count(*) FILTER (later),
    count(*) FILTER ((later OR former) AND score > mean), count(*) FILTER (later AND score > mean),
    avg(value) FILTER (former) AS was, avg(value) FILTER (period >= {present}) AS now,
    min(period) FILTER (later), arg_min(run, period) FILTER (later),
    arg_max(run, period) FILTER (NOT later)
FROM seen JOIN usual USING (test) GROUP BY test HAVING was IS NOT NULL AND now IS NOT NULL
ORDER BY {sign} * (was - now), test
"""
_ALONGSIDE = """
SELECT bool_or(a.model <> b.model), bool_or(a.prompt <> b.prompt), bool_or(a.toolset <> b.toolset)
FROM traces AS a JOIN traces AS b USING (test_id, name) WHERE a.run_id = ? AND b.run_id = ?
"""


@dataclass(frozen=True)
class Drift:
    """`runs` counts the live runs that were searched, with a run's shards as one."""

    runs: int
    shifts: list[Shift]


class _Evidence(NamedTuple):
    test: int
    runs: int
    later_runs: int
    marked: int
    later_marked: int
    was: float
    now: float
    first_period: int
    first_run: int
    previous_run: int


def find_drift(
    runs: Sequence[RunFile], *, branch: str | None = None, last: int | None = None
) -> Drift:
    with open_index(runs) as database:
        infos = [file.info for file in runs if branch in (None, file.info.branch)]
        return search(database, infos, last)


def search(database: DuckDBPyConnection, runs: Sequence[RunInfo], last: int | None = None) -> Drift:
    """`runs` are oldest first."""
    keys = dict(database.execute(_LIVE_RUNS).fetchall())
    periods = _periods([info for info in runs if info.id in keys])[-last if last else 0 :]
    numbers = {keys[info.id]: n for n, period in enumerate(periods) for info in period}
    database.execute(
        f"CREATE OR REPLACE TEMP TABLE periods AS SELECT unnest('{[*numbers]}'::BIGINT[]) AS run, "
        f"unnest('{[*numbers.values()]}'::INTEGER[]) AS period"
    )
    series = [
        (measure, key, places, scores)
        for measure in MEASURES
        for key, places, scores in database.execute(_SCORES.format(**vars(measure))).fetchall()
    ]
    # Bonferroni: every split of every series gets an equal part of the allowance.
    chance = FALSE_ALARMS / max(sum(len(scores) for *_, scores in series), 1)
    checker = _Checker(database, {keys[info.id]: info for info in runs if info.id in keys}, chance)
    shifts = [
        shift
        for measure, key, places, scores in series
        for step in steps_in(scores, chance, falls_too=measure.falls_too, jumpy=measure.jumpy)
        if (shift := checker.check(measure, key, places, step))
    ]
    return Drift(len(periods), sorted(shifts, key=lambda s: s.first.started, reverse=True))


def _periods(runs: Sequence[RunInfo]) -> list[list[RunInfo]]:
    """Shards that follow one another ran on the same night, and are one piece of evidence."""
    periods: list[list[RunInfo]] = []
    for info in runs:
        if periods and all(_is_other_shard(info, earlier) for earlier in periods[-1]):
            periods[-1].append(info)
        else:
            periods.append([info])
    return periods


def _is_other_shard(one: RunInfo, other: RunInfo) -> bool:
    if not (one.shard and other.shard and one.commit == other.commit):
        return False
    return one.shard[0] != other.shard[0] and one.shard[1] == other.shard[1]


@dataclass
class _Checker:
    database: DuckDBPyConnection
    infos: dict[int, RunInfo]
    chance: float

    def check(self, measure: Measure, key: int, periods: list[int], step: Step) -> Shift | None:
        query = _EVIDENCE.format(
            **vars(measure),
            key=key,
            sign=1 if step.rose else -1,
            first=periods[step.former[0]],
            last=periods[step.former[-1]],
            onset=periods[step.onset],
            present=periods[step.present],
        )
        tests = [_Evidence(*row) for row in self.database.execute(query).fetchall()]
        if not tests:
            return None
        before, after = fmean(test.was for test in tests), fmean(test.now for test in tests)
        low, high = (before, after) if step.rose else (after, before)
        if high < low * measure.least_ratio or high - low <= measure.least_gap:
            return None
        if chance_by_shuffling([Tally(*test[1:5]) for test in tests]) > self.chance:
            return None
        moved = [test for test in tests if (test.now - test.was) * (after - before) > 0]
        earliest = min(moved, key=lambda test: test.first_period)
        first, previous = self.infos[earliest.first_run], self.infos[earliest.previous_run]
        return Shift(
            measure.name,
            *self._subject(measure, key),
            before=before,
            after=after,
            tests=len(tests),
            runs=len(periods) - step.onset,
            first=first,
            previous=previous,
            examples=self._test_ids(moved[:_MOST_EXAMPLES]),
            alongside=self._alongside(previous, first),
        )

    def _subject(self, measure: Measure, key: int) -> tuple[str | None, str | None]:
        kind = None
        if measure.name == "type":
            key, bit = divmod(key, len(ARGUMENT_TYPES))
            kind = ARGUMENT_TYPES[bit]
        if not key:
            return None, None
        return self._row(f"SELECT name FROM internal.names WHERE key = {key} LIMIT 1")[0], kind

    def _test_ids(self, tests: list[_Evidence]) -> list[str]:
        query = "SELECT test_id FROM internal.live_traces WHERE test = {} AND run = {}"
        ids = (self._row(query.format(test.test, test.first_run))[0] for test in tests)
        return list(dict.fromkeys(filter(None, ids)))

    def _alongside(self, previous: RunInfo, first: RunInfo) -> list[str]:
        differs = *self._row(_ALONGSIDE, previous.id, first.id), previous.commit != first.commit
        parts = "model", "system prompt", "tools", "commit"
        return [part for part, is_new in zip(parts, differs, strict=True) if is_new]

    def _row(self, query: str, *values: str) -> tuple[Any, ...]:
        return self.database.execute(query, values).fetchall()[0]
