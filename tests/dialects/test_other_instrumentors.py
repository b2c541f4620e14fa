"""Real spans of other SDKs and of older releases, all of one run: two calls, then "Done."."""

import pytest

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.build import build_trace, split_runs
from tests.dialects.recorded import recorded_file, unpack

FILES = unpack("other_instrumentors.tar.xz")
HIDING_CALLS = [name for name in FILES if name.endswith(("nocontent", "automatic"))]


@pytest.mark.parametrize("name", [name for name in FILES if name not in HIDING_CALLS])
def test_each_gives_the_same_facts(name, tmp_path):
    (run,) = split_runs(read_records(recorded_file(name, tmp_path, FILES)))
    trace = build_trace(run)

    assert [(call.name, call.args, call.result, call.round) for call in trace.calls] == [
        ("search", {"q": "x"}, ["a"], 1),
        ("date", {}, "today", 1),
    ]
    assert (trace.input, trace.output, trace.usage.total_tokens) == ("Hi", "Done.", 30)
    if "log-events" not in name:
        assert "q" in trace.tools_offered["search"].schema["properties"]


@pytest.mark.parametrize("name", HIDING_CALLS)
def test_hidden_calls_are_not_taken_for_none(name, tmp_path):
    trace = build_trace(read_records(recorded_file(name, tmp_path, FILES)))

    with pytest.raises(MissingEvidence, match="may have asked for tools"):
        _ = trace.calls
