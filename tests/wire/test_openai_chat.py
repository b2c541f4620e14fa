import pytest

from pytest_agenttrace.wire.routes import api_named
from tests.wire.reading import calls_of, read_stream, read_whole

API = "openai-chat"
END = {"choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}


def message(**fields):
    return {"choices": [{"message": fields, "finish_reason": "stop"}]}


def piece(name=None, arguments=None, **marks):
    call = {**marks, "function": {"name": name, "arguments": arguments}}
    return {"choices": [{"delta": {"tool_calls": [call]}}]}


TWO_CALLS = {
    "interleaved": [
        piece("a", '{"x"', index=0, id="1"),
        piece("b", "{", index=1, id="2"),
        piece(None, ":1}", index=0),
        piece(None, "}", index=1),
    ],
    "no indexes": [piece("a", '{"x"', id="1"), piece(None, ":1}"), piece("b", "{}", id="2")],
    "index 0 for all": [piece("a", '{"x":1}', index=0, id="1"), piece("b", "{}", index=0, id="2")],
    "no ids or indexes": [piece("a", '{"x":1}'), piece("b", ""), piece(None, "{}")],
    "an id for each piece": [
        piece("a", '{"x"', index=0, id="1"),
        piece("", ":1}", index=0, id="2"),
        piece("b", "{}", index=1, id="3"),
    ],
    "the name in each piece": [
        piece("a", '{"x"', index=0, id="1"),
        piece("a", ":1}", index=0, id="1"),
        piece("a", "", index=0, id="1"),
        piece("b", "{}", index=1, id="2"),
    ],
    "a call with no arguments first": [piece("a", '{"x":1}', index=0), piece("b", {}, index=1)],
}


@pytest.mark.parametrize("pieces", TWO_CALLS.values(), ids=TWO_CALLS)
def test_streamed_calls_are_told_apart_however_a_server_marks_them(pieces):
    assert calls_of(read_stream(API, *pieces, END)) == [("a", '{"x":1}'), ("b", "{}")]


def test_the_same_call_twice_with_no_marks_is_two_calls():
    assert calls_of(read_stream(API, piece("a", "{}"), piece("a", "{}"), END)) == [("a", "{}")] * 2


def test_a_name_may_come_in_pieces():
    pieces = piece("get_", index=0, id="1"), piece("invoice", "{}", index=0)
    assert calls_of(read_stream(API, *pieces, END)) == [("get_invoice", "{}")]


def test_cut_off_arguments_are_kept_as_the_model_wrote_them():
    reply = read_whole(API, message(tool_calls=[{"function": {"name": "a", "arguments": '{"x'}}]))
    assert (calls_of(reply), reply.error) == ([("a", '{"x')], None)


def test_legacy_and_custom_calls_are_calls():
    legacy = {"name": "a", "arguments": "{}"}
    assert calls_of(read_whole(API, message(function_call=legacy))) == [("a", "{}")]
    streamed = {"choices": [{"delta": {"function_call": legacy}}]}
    assert calls_of(read_stream(API, streamed, END)) == [("a", "{}")]
    custom = {"type": "custom", "custom": {"name": "sql", "input": "select 1"}}
    assert calls_of(read_whole(API, message(tool_calls=[custom]))) == [("sql", "select 1")]


def test_a_refusal_is_the_answer():
    reply = read_whole(API, message(content=None, refusal="I cannot."))
    assert (reply.text, reply.error) == ("I cannot.", None)


def test_the_trace_follows_the_first_of_several_choices():
    chunks = [
        {"choices": [{"index": index, "delta": {"content": text}, "finish_reason": reason}]}
        for index, text, reason in [(1, "No", None), (0, "Yes", "stop"), (1, ".", "length")]
    ]
    reply = read_stream(API, *chunks)
    assert (reply.text, reply.finish_reason, reply.error) == ("Yes", "stop", None)
    assert read_stream(API, *chunks[:2]).error == "The reply is incomplete."


@pytest.mark.parametrize(
    "document",
    [
        {"choices": []},
        {"choices": [{"finish_reason": "stop"}]},
        message(tool_calls="get_invoice"),
        {"choices": [{"message": {}, "finish_reason": "error"}]},
        {"choices": [{"message": {}, "error": {"message": "Provider down"}}]},
    ],
)
def test_a_malformed_or_failed_reply_is_an_error(document):
    assert read_whole(API, document).error


def test_an_error_in_a_stream_keeps_what_came_before_it():
    reply = read_stream(API, piece("a", "{"), {"error": {"message": "Overloaded"}})
    assert (calls_of(reply), reply.error) == ([("a", "{")], "Overloaded")


def test_azures_filter_results_are_no_part_of_the_reply():
    filtered = {"id": "", "choices": [], "prompt_filter_results": []}
    checked = {"id": "", "choices": [{"index": 0, "content_filter_results": {}}]}
    reply = read_stream(API, filtered, {"id": "r1", **piece("a", "{}")}, END, checked)
    assert (reply.id, calls_of(reply), reply.error) == ("r1", [("a", "{}")], None)


def test_only_the_opening_system_messages_are_the_prompt():
    roles = ("system", "developer", "user", "system")
    body = {"messages": [{"role": role, "content": f"{role}."} for role in roles]}
    request = api_named(API).read_request("/deployments/billing/chat/completions", body)
    assert (request.model, request.system) == ("billing", "system.\n\ndeveloper.")
    assert [message.role for message in request.messages] == ["user", "system"]
