"""Spans written by hand to the conventions' specifications, through the real SDK."""

import json

import pytest
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.trace import StatusCode

from pytest_agenttrace.dialects.live import from_sdk_span
from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.build import build_trace

CHAT = {"gen_ai.operation.name": "chat"}
TOOL = {"gen_ai.operation.name": "execute_tool"}


class Spans(list):
    def __init__(self):
        self.tracer = TracerProvider(shutdown_on_exit=False).get_tracer("app")

    def add(self, name, attributes, events=(), status=StatusCode.UNSET):
        with self.tracer.start_as_current_span(name, attributes=attributes) as span:
            for event in events:
                span.add_event(*event)
            span.set_status(status)
        self.append(span)

    def trace(self):
        return build_trace([from_sdk_span(span) for span in self])


@pytest.fixture
def spans():
    return Spans()


def replying(*parts):
    return {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}])}


ANSWER = CHAT | replying({"type": "text", "content": "Done."})
ASKING = {"id": "c", "type": "function", "function": {"name": "get", "arguments": '{"id": 1}'}}
PART = {"type": "tool_call", "id": "c", "name": "get", "arguments": {"id": 1}}
MODEL_SPANS = {
    "details event": (CHAT, [("gen_ai.client.inference.operation.details", replying(PART))]),
    "choice event": (CHAT, [("gen_ai.choice", {"message": json.dumps({"tool_calls": [ASKING]})})]),
    "event body in an attribute": (
        CHAT,
        [
            (
                "gen_ai.choice",
                {"gen_ai.event.content": json.dumps({"message": {"tool_calls": [ASKING]}})},
            )
        ],
    ),
    "completion event": (
        {"gen_ai.request.model": "gpt-4o"},
        [
            (
                "gen_ai.content.completion",
                {"gen_ai.completion": json.dumps([{"role": "assistant", "tool_calls": [ASKING]}])},
            )
        ],
    ),
    "openinference function call": (
        {
            "openinference.span.kind": "LLM",
            "llm.output_messages.0.message.function_call_name": "get",
            "llm.output_messages.0.message.function_call_arguments_json": '{"id": 1}',
        },
    ),
    "traceloop function call": (
        {
            "llm.request.type": "chat",
            "gen_ai.completion.0.function_call.name": "get",
            "gen_ai.completion.0.function_call.arguments": '{"id": 1}',
        },
    ),
}
TOOL_SPANS = {
    "execute_tool get": TOOL
    | {"gen_ai.tool.call.arguments": '{"id": 1}', "gen_ai.tool.call.result": "ok"},
    "get": {"openinference.span.kind": "TOOL", "input.value": '{"id": 1}', "output.value": "ok"},
    "get.tool": {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "get",
        "traceloop.entity.input": '{"args": [], "kwargs": {"id": 1}}',
        "traceloop.entity.output": '"ok"',
    },
}


@pytest.mark.parametrize("form", MODEL_SPANS)
def test_each_form_of_a_reply_shows_its_call(spans, form):
    spans.add("chat", *MODEL_SPANS[form])

    assert [(call.name, call.args) for call in spans.trace().calls] == [("get", {"id": 1})]


@pytest.mark.parametrize("name", TOOL_SPANS)
def test_each_form_of_a_tool_span_is_a_call(spans, name):
    spans.add(name, TOOL_SPANS[name])
    spans.add(name, TOOL_SPANS[name], status=StatusCode.ERROR)

    calls = spans.trace().calls
    assert [(call.name, call.args, call.result, bool(call.error)) for call in calls] == [
        ("get", {"id": 1}, "ok", False),
        ("get", {"id": 1}, None, True),
    ]


def test_a_server_tool_is_a_call_that_the_provider_ran(spans):
    parts = [
        {"type": "server_tool_call", "id": "s", "name": "web_search", "server_tool_call": {"q": 1}},
        {"type": "server_tool_call_response", "id": "s", "server_tool_call_response": {"n": 2}},
        {"type": "text", "content": "Done."},
    ]
    spans.add("chat", CHAT | replying(*parts))
    (call,) = spans.trace().calls

    assert (call.args, call.result, call.run_by_provider) == ({"q": 1}, {"n": 2}, True)
    assert spans.trace().output == "Done."


def test_embeddings_and_ordinary_spans_are_no_rounds(spans):
    spans.add("embeddings", {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "e"})
    spans.add("embed", {"openinference.span.kind": "EMBEDDING"})
    spans.add("GET /toolbox", {"http.request.method": "GET"})
    spans.add("chat", ANSWER)

    assert (len(spans.trace().model_calls), spans.trace().calls) == (1, [])


@pytest.mark.parametrize(
    ("name", "attributes"),
    [
        ("run_tool", {}),
        ("delete", {"langsmith.span.kind": "TOOL"}),
        ("delete", {"mlflow.spanType": '"TOOL"'}),
        ("delete", {"acme.toolName": "delete"}),
        ("chat", CHAT | replying({"type": "acme_tool_request"})),
        ("chat", CHAT | {"gen_ai.output.messages": replying(PART)["gen_ai.output.messages"][:-9]}),
        ("chat", ANSWER | {"gen_ai.response.finish_reasons": ["tool_calls"]}),
    ],
)
def test_what_cannot_be_read_never_means_that_no_tool_was_called(spans, name, attributes):
    spans.add(name, attributes)
    spans.add("chat", ANSWER)

    with pytest.raises(MissingEvidence):
        _ = spans.trace().calls


def test_a_tool_that_is_still_running_has_not_succeeded(spans):
    spans.append(spans.tracer.start_span("execute_tool get", attributes=TOOL))

    with pytest.raises(MissingEvidence, match="still running"):
        _ = spans.trace().calls[0].error


def test_a_value_cut_at_the_providers_length_limit_is_missing():
    spans = Spans()
    provider = TracerProvider(
        shutdown_on_exit=False, span_limits=SpanLimits(max_attribute_length=20)
    )
    spans.tracer = provider.get_tracer("app")
    spans.add("execute_tool read", {**TOOL, "gen_ai.tool.call.result": "word " * 9})

    with pytest.raises(MissingEvidence, match="cut short"):
        _ = spans.trace().calls[0].result
