"""The tool coverage of stored runs."""

from collections.abc import Collection, Iterable

from pytest_agenttrace.coverage.measure import Coverage, TracedTest, measure
from pytest_agenttrace.history.comparison import cases_of
from pytest_agenttrace.history.run import Run
from pytest_agenttrace.trace.model import Trace


def coverage_of(runs: Iterable[Run], exclude: Collection[str] = ()) -> Coverage:
    """Takes shards, or runs oldest first: of a test that ran twice, the later result counts."""
    traces: dict[tuple[str, str, str], Trace] = {}
    tests = []
    for case in cases_of(runs).values():
        test, keys = case.test, []
        for stored in case.traces:
            # Shards that share a capture each hold a copy of it.
            keys.append(key := ("" if stored.shared else test.id, stored.file, stored.name))
            if key not in traces:
                traces[key] = stored.read()
        if keys:
            noted = test.extras.get("coverage", {})
            names = noted.get("asserted", ()), noted.get("watched", ())
            tests.append(TracedTest(test.outcome == "passed", [traces[k] for k in keys], *names))
    return measure(tests, exclude)
