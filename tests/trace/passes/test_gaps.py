import pytest

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.messages import AskedCall, Message, ModelReply, ToolReply
from pytest_agenttrace.trace.records import (
    AgentRecord,
    ModelRecord,
    Record,
    Stack,
    ToolRecord,
    UnreadRecord,
)


def blind_round(run, finish, *, traces_tools):
    fields = {
        "calls_recorded": False,
        "text_recorded": False,
        "stack": Stack(traces_tools=traces_tools),
    }
    run.add(ModelRecord, reply=ModelReply(finish_reason=finish), **fields)


def assert_calls_unknown(run, reason):
    with pytest.raises(MissingEvidence, match=reason):
        _ = run.trace().calls


@pytest.mark.parametrize(
    "fact",
    ["calls", "model_calls", "usage", "input", "output", "outcome", "turns", "tools_offered"],
)
def test_an_empty_trace_holds_no_fact(run, fact):
    with pytest.raises(MissingEvidence, match="The trace is empty"):
        getattr(run.trace(), fact)


def test_spans_of_no_known_kind_prove_nothing(run):
    run.add(Record)
    assert_calls_unknown(run, "known format")


def test_a_span_that_may_be_a_tool_spoils_a_plain_answer(run):
    run.chat("Hi").says("Done.")
    run.add(UnreadRecord, name="tool.delete")
    assert_calls_unknown(run, "'tool.delete' may be a tool call")


def test_such_a_span_is_harmless_around_the_run_or_during_a_known_call(run):
    with run.span(UnreadRecord, name="test_tool_choice"):
        chat = run.chat("Hi").asks("delete")
        run.add(UnreadRecord, name="tool.delete")
        chat.gets("ok").says("Done.")

    assert run.trace().tool_names == ["delete"]


def test_a_finish_reason_alone_does_not_show_that_no_tool_ran(run):
    blind_round(run, "stop", traces_tools=False)
    assert_calls_unknown(run, "Round 1 may have asked")


def test_no_tool_span_does_show_it_in_a_stack_that_writes_them(run):
    blind_round(run, "stop", traces_tools=True)
    assert run.trace().calls == []


@pytest.mark.parametrize("finish", ["tool_calls", "stop"])
def test_a_hidden_call_that_was_rejected_leaves_a_gap(run, finish):
    blind_round(run, finish, traces_tools=True)
    blind_round(run, "tool_calls", traces_tools=True)
    run.add(ToolRecord, name="a")
    assert_calls_unknown(run, "Round 1 may have asked")


def test_a_reply_that_only_the_agent_could_read_leaves_a_gap(run):
    chat = run.chat("Hi").fails("The reply is not JSON.")
    chat.unsent = [
        Message("assistant", calls=(AskedCall("c", "delete", "{}"),)),
        Message("tool", results=(ToolReply("c", "ok"),)),
    ]
    chat.says("Done.")
    assert_calls_unknown(run, "The reply is not JSON")


def test_a_remote_agent_keeps_its_calls_to_itself(run):
    run.chat("Hi").says("Done.")
    run.add(AgentRecord, name="billing", remote=True)
    assert_calls_unknown(run, "'billing' ran in another service")


def test_a_call_with_no_span_did_not_fail_where_the_application_runs_its_own_tools(run):
    stack = Stack(traces_tools=True)
    run.chat("Hi").asks("search", stack=stack).gets("ok").says("Done.", stack=stack)

    with pytest.raises(MissingEvidence, match="whether search failed"):
        _ = run.trace().calls[0].error


@pytest.mark.parametrize(
    ("finish", "outcome", "reason"),
    [
        ("queued", "unfinished", "background"),
        ("in_progress", "unfinished", "background"),
        ("MALFORMED_FUNCTION_CALL", "error", "dropped"),
        ("FinishReason.TOO_MANY_TOOL_CALLS", "error", "dropped"),
    ],
)
def test_an_empty_reply_may_stand_for_calls(run, finish, outcome, reason):
    run.chat("Hi").reply(ModelReply(finish_reason=finish))

    assert run.trace().outcome == outcome
    assert_calls_unknown(run, reason)


def test_a_span_that_ended_with_no_reply_is_no_answer(run):
    blind_round(run, None, traces_tools=True)

    assert_calls_unknown(run, "Round 1 got no reply")
    with pytest.raises(MissingEvidence):
        _ = run.trace().outcome
