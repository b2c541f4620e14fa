"""Traceloop's OpenLLMetry: its own kinds of span, and its older numbered attributes."""

from collections.abc import Mapping
from typing import Any

from pytest_agenttrace.dialects import genai
from pytest_agenttrace.dialects.content import read_contents, read_tools
from pytest_agenttrace.dialects.span import Span, as_dict, decoded, pick, unflatten
from pytest_agenttrace.trace.records import Record, Stack, ToolRecord
from pytest_agenttrace.trace.values import as_text

_SHOW = "Set TRACELOOP_TRACE_CONTENT=true."
STACK = Stack(content=_SHOW, tools_offered=_SHOW)


def read(span: Span) -> Record | None:
    kind = span.get("traceloop.span.kind")
    request_type = span.get("llm.request.type")
    numbered = span.get("gen_ai.prompt.0.role", "gen_ai.completion.0.role")
    if kind == "tool":
        return _tool(span)
    if kind == "agent":
        record = genai.agent(span)
        record.name = record.name or span.text("traceloop.entity.name")
        return record
    if request_type in ("embedding", "rerank"):
        return Record(**span.common())
    if request_type or numbered:
        return _model(span)
    if kind or span.get("traceloop.workflow.name"):
        return genai.read(span) or Record(**span.common())
    return None


def _model(span: Span) -> Record:
    found = genai.exchange(span)
    if not span.dropped:
        found.sent = found.sent or read_contents(_messages(span, "gen_ai.prompt"), "user")
        replied = [
            message
            for message in _messages(span, "gen_ai.completion")
            if message["role"] != "thinking"
            if pick(message, "content", "function_call") is not None or message["tool_calls"]
        ]
        found.replied = found.replied or read_contents(replied, "assistant")
        found.tools = found.tools or read_tools(span.listed("llm.request.functions") or None)
    found.finish_reason = found.finish_reason or span.text("gen_ai.completion.0.finish_reason")
    return found.record(span)


def _messages(span: Span, prefix: str) -> list[dict[str, Any]]:
    return [_message(fields) for fields in span.listed(prefix)]


def _message(fields: dict[str, Any]) -> dict[str, Any]:
    message = {"role": None, **fields, "tool_calls": unflatten(fields, "tool_calls")}
    blocks = decoded(fields.get("content"))
    if isinstance(blocks, list) and blocks and all("type" in as_dict(each) for each in blocks):
        message["content"] = blocks
    if name := fields.get("function_call.name"):
        message["function_call"] = {
            "name": name,
            "arguments": fields.get("function_call.arguments"),
        }
    return message


def _tool(span: Span) -> ToolRecord:
    record = genai.tool(span)
    record.name = span.text("gen_ai.tool.name", "traceloop.entity.name") or span.name
    given = span.json("traceloop.entity.input", "gen_ai.tool.call.arguments")
    record.raw_args = keyword_arguments(given) if _is_wrapped(given) else record.raw_args
    record.result = record.result or unquoted(span.text("traceloop.entity.output"))
    return record


def _is_wrapped(given: Any) -> bool:
    return isinstance(given, Mapping) and "kwargs" in given


def keyword_arguments(given: Any) -> str | None:
    """From `{"args": [...], "kwargs": {...}}`. Positional arguments have lost their names."""
    given = as_dict(given)
    named = pick(given, "inputs", "kwargs") if "input_str" not in given else given.get("inputs")
    return as_text(named) if isinstance(named, Mapping) and not given.get("args") else None


def unquoted(text: str | None) -> str | None:
    """A result that was written as JSON even where it is a string."""
    if text and text.startswith('"'):
        value = decoded(f"[{text}]")
        if isinstance(value, list) and len(value) == 1:
            return str(value[0])
    return text
