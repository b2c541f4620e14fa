"""Arize's OpenInference conventions."""

from collections.abc import Mapping
from typing import Any

from pytest_agenttrace.dialects.content import read_contents, read_tools
from pytest_agenttrace.dialects.exchange import Exchange
from pytest_agenttrace.dialects.span import Span, unflatten
from pytest_agenttrace.dialects.traceloop import keyword_arguments
from pytest_agenttrace.trace.records import AgentRecord, Record, Stack, ToolRecord

_SHOW = (
    "Unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS. For long conversations, "
    "set OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT=10000 too: the SDK keeps only 128 attributes."
)
STACK = Stack(content=_SHOW, tools_offered=_SHOW)


def read(span: Span) -> Record | None:
    kind = (span.text("openinference.span.kind") or "").upper()
    if kind == "LLM":
        return exchange(span).record(span)
    if kind == "TOOL":
        return ToolRecord(
            **span.common(),
            name=span.text("tool.name", "tool_call.function.name") or span.name,
            call_id=span.text("tool.id", "tool_call.id", "gen_ai.tool.call.id"),
            raw_args=_arguments(span),
            result=span.text("output.value"),
        )
    if kind == "AGENT":
        plain = span.get("output.mime_type") != "application/json"
        return AgentRecord(
            **span.common(),
            name=span.text("agent.name", "gen_ai.agent.name") or span.name,
            output=span.text("output.value") if plain else None,
        )
    return None if kind in ("", "UNKNOWN") else Record(**span.common())


def exchange(span: Span) -> Exchange:
    found = Exchange(
        model=span.text("llm.request.model_name"),
        reply_model=span.text("llm.response.model_name", "llm.model_name"),
        finish_reason=span.text("llm.finish_reason"),
        input_tokens=span.count("llm.token_count.prompt"),
        output_tokens=span.count("llm.token_count.completion"),
        cached_tokens=span.count("llm.token_count.prompt_details.cache_read"),
    )
    # A list that takes one attribute for each field may have lost any of them to the SDK's limit.
    if not span.dropped:
        found.sent = read_contents(_messages(span, "llm.input_messages"), "user")
        found.replied = read_contents(_messages(span, "llm.output_messages"), "assistant")
        if not found.replied:
            texts = [choice.get("completion.text") for choice in span.listed("llm.choices")[:1]]
            found.replied = read_contents([text for text in texts if text], "assistant")
        schemas = [each.get("tool.json_schema") for each in span.listed("llm.tools")]
        found.tools = read_tools(schemas) or None
    found.fill_from_request(span.json("llm.invocation_parameters"))
    if not found.sent or found.tools is None:
        found.fill_from_request(span.json("input.value"))
    found.fill_from_reply(span.json("output.value"))
    return found


def _arguments(span: Span) -> str | None:
    """A lone argument is often written without its name, which says too little."""
    given = span.json("tool_call.function.arguments", "input.value")
    if not isinstance(given, Mapping):
        return None
    if "kwargs" in given and given.keys() <= {"args", "kwargs"}:
        return keyword_arguments(given)
    return span.text("tool_call.function.arguments", "input.value")


def _messages(span: Span, prefix: str) -> list[dict[str, Any]]:
    return [_message(fields) for fields in span.listed(prefix)]


def _message(fields: dict[str, Any]) -> dict[str, Any]:
    parts = unflatten(fields, "message.contents")
    texts = [
        {"type": "text", "text": part.get("message_content.text")}
        for part in parts
        if part.get("message_content.type", "text") == "text"
    ]
    calls = unflatten(fields, "message.tool_calls")
    calls = calls or [part for part in parts if "tool_call.function.name" in part]
    message = {
        "role": fields.get("message.role"),
        "name": fields.get("message.name"),
        "content": fields.get("message.content") or texts or fields.get("message.content"),
        "tool_call_id": fields.get("message.tool_call_id"),
        "tool_calls": [
            {
                "id": call.get("tool_call.id"),
                "name": call.get("tool_call.function.name"),
                # An empty object is left out.
                "arguments": call.get("tool_call.function.arguments", "{}"),
            }
            for call in calls
        ],
    }
    if message["tool_call_id"]:
        message["role"] = "tool"
    if name := fields.get("message.function_call_name"):
        arguments = fields.get("message.function_call_arguments_json")
        message["function_call"] = {"name": name, "arguments": arguments}
    return message
