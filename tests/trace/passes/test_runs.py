import pytest

from pytest_agenttrace.trace.build import build_trace, split_runs
from pytest_agenttrace.trace.records import Record, ToolRecord


def runs_of(run):
    for record in run.records:
        record.trace_id = record.id
    return [build_trace(records) for records in split_runs(run.records)]


@pytest.mark.parametrize("ids", [None, ["call_0"], [None]])
def test_each_conversation_is_a_run_even_where_ids_repeat(run, ids):
    chats = [run.chat(name).asks(name, ids=ids) for name in "ab"]
    for chat in chats:
        chat.gets("ok").says("Done.")

    assert [(t.tool_names, len(t.model_calls)) for t in runs_of(run)] == [(["a"], 2), (["b"], 2)]


def test_a_tool_span_joins_by_its_call_id_and_other_traffic_is_left_out(run):
    run.add(Record)
    run.chat("Hi").asks("a", ids=["c"])
    run.add(ToolRecord, name="a", call_id="c", result="ok")

    assert [trace.calls[0].result for trace in runs_of(run)] == ["ok"]
