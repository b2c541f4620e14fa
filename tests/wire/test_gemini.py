import json

import jsonschema
import pytest

from pytest_agenttrace.wire.routes import api_named
from tests.wire.reading import calls_of, read_stream, read_whole

API = "gemini"


def chunk(*parts, **fields):
    return {"candidates": [{"content": {"role": "model", "parts": list(parts)}, **fields}]}


def test_thoughts_are_paid_for_but_are_not_the_answer():
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 2, "thoughtsTokenCount": 30}
    parts = {"text": "Hm.", "thought": True}, {"text": "Yes."}
    reply = read_whole(API, {**chunk(*parts, finishReason="STOP"), "usageMetadata": usage})
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Yes.", 9, 32)


def test_a_stream_may_be_one_json_array():
    chunks = [chunk({"text": "Ye"}), chunk({"text": "s."}, finishReason="STOP")]
    assert read_whole(API, chunks).text == "Yes."


def test_a_blocked_prompt_is_a_whole_reply():
    reply = read_whole(API, {"promptFeedback": {"blockReason": "SAFETY"}})
    assert (reply.finish_reason, reply.error) == ("SAFETY", None)


def test_code_execution_and_search_are_the_providers_calls():
    parts = (
        {"executableCode": {"code": "1/0"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_FAILED"}},
    )
    grounding = {"webSearchQueries": ["x"]}
    reply = read_whole(API, chunk(*parts, finishReason="STOP", groundingMetadata=grounding))
    assert calls_of(reply) == [
        ("code_execution", '{"code": "1/0"}'),
        ("google_search", '{"queries": ["x"]}'),
    ]
    assert reply.results[0].failed


def test_arguments_streamed_by_json_path_are_put_together():
    pieces = [
        {"jsonPath": "$.note", "stringValue": "Pa"},
        {"jsonPath": "$.note", "stringValue": "id"},
        {"jsonPath": "$.note", "stringValue": ""},
        {"jsonPath": "$.lines[0].sum", "numberValue": 0},
        {"jsonPath": "$.lines[1].sum", "nullValue": None},
    ]
    reply = read_stream(
        API,
        chunk({"functionCall": {"name": "a", "willContinue": True}}),
        *(chunk({"functionCall": {"partialArgs": [piece]}}) for piece in pieces),
        chunk({"functionCall": {}}, finishReason="STOP"),
    )
    (call,) = reply.calls
    assert json.loads(call.raw_args) == {"note": "Paid", "lines": [{"sum": 0}, {"sum": None}]}


@pytest.mark.parametrize(
    ("args", "fits"),
    [
        ({"line_ids": [1], "due_on": None}, True),
        ({"line_ids": []}, False),
        ({"line_ids": ["1"]}, False),
        ({"line_ids": [3]}, False),
    ],
)
def test_geminis_own_schemas_become_json_schemas(args, fits):
    ids = {"type": "ARRAY", "min_items": "1", "items": {"type": "INTEGER", "enum": ["1", "2"]}}
    properties = {"line_ids": ids, "due_on": {"type": "STRING", "nullable": True}}
    spec = {"name": "a", "parameters": {"type": "OBJECT", "properties": properties}}
    body = {"tools": {"function_declarations": [spec], "googleSearch": {}}}
    request = api_named(API).read_request("/models/flash:generateContent", body)
    assert (request.model, request.tools[1].name) == ("flash", "google_search")
    assert jsonschema.Draft202012Validator(request.tools[0].schema).is_valid(args) is fits
