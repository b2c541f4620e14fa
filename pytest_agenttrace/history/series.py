"""One point for each run, for trend plots."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.history.choosing import RunFile
from pytest_agenttrace.history.index.opening import open_index
from pytest_agenttrace.history.run import RunInfo

_TOTALS = """
SELECT run_id, tests, passed, failed, coalesce(count, 0), coalesce(live, 0), tokens, cost, latency
FROM runs LEFT JOIN (
    SELECT run_id, count(*) AS count, count(*) FILTER (live) AS live, avg(tokens) AS tokens,
        avg(cost) AS cost, avg(latency) FILTER (live) AS latency
    FROM traces GROUP BY run_id
) USING (run_id)
"""
_CALLS = "SELECT run_id, name, count(*) FROM tool_calls GROUP BY ALL ORDER BY name"


@dataclass(frozen=True)
class Point:
    """`tokens`, `cost` (dollars) and `latency` (seconds, live only) are means for one trace.

    Each is None where no trace gives it. `calls` counts the whole run's calls of each tool.
    """

    info: RunInfo
    tests: int
    passed: int
    failed: int
    traces: int
    live_traces: int
    tokens: float | None
    cost: float | None
    latency: float | None
    calls: dict[str, int]


def series(runs: Sequence[RunFile]) -> list[Point]:
    """In the order of `runs`."""
    calls: dict[str, dict[str, int]] = defaultdict(dict)
    totals: dict[str, list[Any]]
    with open_index(runs) as database:
        totals = {run: [*row, calls[run]] for run, *row in database.execute(_TOTALS).fetchall()}
        for run, tool, count in database.execute(_CALLS).fetchall():
            calls[run][tool] = count
    infos = [file.info for file in runs if file.info.id in totals]
    return [Point(info, *totals[info.id]) for info in infos]
