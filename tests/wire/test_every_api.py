"""What holds for each API that makes rounds."""

import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.wire.routes import APIS
from tests.support.apis import anthropic, bedrock, gemini, ollama, openai_chat, responses
from tests.support.replies import ask
from tests.support.talks import BUILDERS, SCHEMA, Talk, places
from tests.wire.reading import read_stream, read_whole

FORMATS = {
    "openai-chat": openai_chat,
    "openai-responses": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "bedrock-converse": bedrock,
    "ollama-chat": ollama,
}
ARGS = {"note": "line\u2028break \ud83d", "id": 2**70, "nested": [{"a": None}]}
REPLY = ask(("a", ARGS), "b", text="Let me look…", input_tokens=100, output_tokens=7)
REQUEST = {"stream_options": {"include_usage": True}}
WRONG = (None, True, -1, "x", [], [[]], [None, {}], {}, {"x": []})

pytestmark = pytest.mark.parametrize("api", FORMATS)


def read_bytes(api, body):
    return APIS[api].read_reply(200, FORMATS[api].STREAM_TYPE, body)


def with_each_value_wrong(document):
    for *path, last in places(document):
        holder = edited = copy.deepcopy(document)
        for step in path:
            holder = holder[step]
        for holder[last] in WRONG:
            yield edited


def test_a_reply_reads_the_same_whole_or_streamed(api):
    whole = read_whole(api, FORMATS[api].whole(REPLY, REQUEST))
    streamed = read_bytes(api, b"".join(FORMATS[api].stream(REPLY, REQUEST)))
    for reply in (whole, streamed):
        assert [(c.name, json.loads(c.raw_args)) for c in reply.calls] == [("a", ARGS), ("b", {})]
        assert (reply.text, reply.error) == ("Let me look…", None)
        assert (reply.input_tokens, reply.output_tokens) == (100, 7)


def test_a_stream_cut_at_any_byte_is_an_error_or_has_lost_no_call(api):
    body = b"".join(FORMATS[api].stream(ask(("a", {"id": 1})), {}))
    whole = read_bytes(api, body)
    for length in range(0, len(body), 3):
        reply = read_bytes(api, body[:length])
        assert reply.error or (reply.calls, reply.finish_reason) == (
            whole.calls,
            whole.finish_reason,
        )


@pytest.mark.parametrize("status", [200, 400, 429, 503])
def test_an_error_is_read_whatever_its_status(api, status):
    document = {"error": {"message": "Overloaded"}}
    if api == "bedrock-converse":
        document = (
            {"throttlingException": document["error"]} if status == 200 else document["error"]
        )
    assert read_whole(api, document, status).error.endswith("Overloaded")


@pytest.mark.parametrize("body", [b"", b"{}", b"null", b"<html>", b"\xff\xfe", b"[" * 100_000])
def test_a_body_that_is_no_reply_is_an_error(api, body):
    assert APIS[api].read_reply(200, "application/json", body).error


def test_no_wrong_value_in_a_reply_raises(api):
    for document in with_each_value_wrong(FORMATS[api].whole(REPLY, REQUEST)):
        reply = read_whole(api, document)
        assert all(isinstance(call.name, str) for call in reply.calls)


def test_no_wrong_value_in_a_stream_raises(api):
    module, short = FORMATS[api], ask(("a", {"i": 1}), text="Hi")
    if module in (bedrock, ollama):
        events = [module.whole(short, {})]
    else:
        lines = b"".join(module.stream(short, {})).splitlines()
        events = [json.loads(line[6:]) for line in lines if line.startswith(b"data: {")]
    for number, event in enumerate(events):
        for edited in with_each_value_wrong(event):
            assert isinstance(read_stream(api, *events[:number][-2:], edited).text, str)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=40), st.integers(0, 400))
def test_no_damaged_stream_raises(api, noise, place):
    body = b"".join(FORMATS[api].stream(REPLY, REQUEST))
    assert isinstance(read_bytes(api, body[:place] + noise + body[place:]).text, str)


def test_a_request_reads_the_same_in_each_api(api):
    request = APIS[api].read_request("/", BUILDERS[api](Talk()))
    assert (request.system, request.parameters) == ("Be brief.", {"temperature": 0})
    assert request.tools == (Tool("get_invoice", "Find an invoice.", SCHEMA),)
    messages = request.conversation()
    assert [(m.role, m.text) for m in messages if m.text or m.role == "user"] == [
        ("user", "Is it paid?"),
        ("assistant", "Yes."),
    ]
    assert [(call.id, call.raw_args) for m in messages for call in m.calls] == [
        ("a", '{"id": 42}'),
        ("b", '{"id": 42}'),
    ]
    results = [(result.call_id, result.content) for m in messages for result in m.results]
    assert results == [("a", "paid"), ("b", "Acme")]


def test_a_request_reads_the_same_item_by_item(api):
    body, field = BUILDERS[api](Talk()), APIS[api].conversation_field
    request = None
    for item in body[field]:
        request = APIS[api].read_request("/", {**body, field: [item]}, request)
    whole = APIS[api].read_request("/", body)
    assert (request.system, request.conversation()) == (whole.system, whole.conversation())


def test_no_wrong_value_in_a_request_raises(api):
    for body in with_each_value_wrong(BUILDERS[api](Talk())):
        assert isinstance(APIS[api].read_request("/", body).system, str)
