"""Real spans of further frameworks, all of one run: two calls, one that raises, then "Done."."""

import pytest

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.trace.build import build_trace, split_runs
from tests.dialects.recorded import recorded_file, unpack

FILES = unpack("other_frameworks.tar.xz")


@pytest.mark.parametrize("name", FILES)
def test_each_gives_the_same_facts(name, tmp_path):
    (run,) = split_runs(read_records(recorded_file(name, tmp_path, FILES)))
    trace = build_trace(run)

    assert [(c.name, c.args, c.result, bool(c.error), c.round) for c in trace.calls] == [
        ("search", {"q": "x", "limit": 2}, {"ids": [1]}, False, 1),
        ("date", {}, "today", False, 1),
        ("invoice", {"id": 7}, None, True, 2),
    ]
    assert (trace.input, trace.output, trace.usage.total_tokens) == ("Hi", "Done.", 330)
    assert sorted(trace.tools_offered) == ["date", "invoice", "search"]
