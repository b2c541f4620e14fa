"""LangChain and LangGraph, under OpenInference, Traceloop or OpenTelemetry's instrumentor."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pytest_agenttrace.dialects import genai, openinference, traceloop
from pytest_agenttrace.dialects.content import result_text
from pytest_agenttrace.dialects.exchange import Exchange
from pytest_agenttrace.dialects.span import (
    Span,
    as_count,
    as_dict,
    as_list,
    decoded,
    dig,
    pick,
    text_or_none,
)
from pytest_agenttrace.trace.records import AgentRecord, ModelRecord, Record, ToolRecord
from pytest_agenttrace.trace.values import first

_TRACELOOP = "opentelemetry.instrumentation.langchain"
_OPENINFERENCE = "openinference.instrumentation.langchain"
SCOPES = {
    scope: replace(stack, agent_names="Name it: create_agent(..., name=...).", traces_tools=True)
    for scope, stack in [
        (_OPENINFERENCE, openinference.STACK),
        (_TRACELOOP, traceloop.STACK),
        ("opentelemetry.instrumentation.genai.langchain", genai.STACK),
    ]
}

# LangGraph hands over and pauses by raising these.
_PAUSES = ("GraphInterrupt", "NodeInterrupt")
_NOT_FAILURES = ("ParentCommand", "Command(", *_PAUSES)


def adjust(span: Span, record: Record) -> Record:
    metadata = _metadata(span)
    agent = text_or_none(metadata.get("lc_agent_name"))
    if isinstance(record, ToolRecord):
        _tool(span, record, metadata)
    elif isinstance(record, ModelRecord):
        record = _model(span, record, metadata)
    elif agent and (span.text("traceloop.entity.name") or span.name) == agent:
        record = AgentRecord(**span.common(), name=agent, output_call=_output_call(span))
    elif span.scope in (_TRACELOOP, _OPENINFERENCE):
        # These two call more spans agents than are: a graph's second span, a node named "agent".
        record = _quoted_reply(span, metadata) or Record(**span.common())
    if record.error and record.error.startswith(_NOT_FAILURES):
        if isinstance(record, ToolRecord) and record.error.startswith(_PAUSES):
            record = Record(**span.common())  # It awaits approval, and has not run.
        record.error = None
    record.agent = agent or record.agent
    record.step = as_count(metadata.get("langgraph_step"))
    return record


def _metadata(span: Span) -> Mapping[str, Any]:
    prefix = "traceloop.association.properties."
    return as_dict(span.json("metadata")) or {
        key.removeprefix(prefix): value
        for key, value in span.attributes.items()
        if key.startswith(prefix)
    }


def _message(value: Any) -> Mapping[str, Any]:
    """A message's fields, from either of the forms that LangChain serialises it in."""
    value = as_dict(value)
    return as_dict(value.get("kwargs") if "lc" in value else value.get("data")) or value


def _output_call(span: Span) -> str | None:
    """`ToolStrategy` names its tool after the schema, and answers the call itself."""
    state = as_dict(span.json("output.value"))
    if state.get("structured_response") is None:
        return None
    last = _message(first(as_list(state.get("messages"))[-1:]))
    is_its_own = str(last.get("content")).startswith("Returning structured response:")
    return text_or_none(last.get("tool_call_id")) if is_its_own else None


def _tool(span: Span, record: ToolRecord, metadata: Mapping[str, Any]) -> None:
    output = decoded(record.result)
    if span.scope == _TRACELOOP and "output" in as_dict(output):
        output = output["output"]
        record.result = text_or_none(output)
    message = _message(output)
    if "tool_call_id" in message:
        record.call_id = text_or_none(message["tool_call_id"])
        output = message.get("content")
        record.result = text_or_none(output)
        if message.get("status") == "error":
            record.error = record.error or result_text(output) or "Error"
    if dig(first(as_list(output)), "type") == "text":
        record.result = result_text(output)
    record.call_id = record.call_id or text_or_none(metadata.get("lc_tool_call_id"))
    if span.scope == _OPENINFERENCE and "input.value" not in span.attributes and not span.dropped:
        record.raw_args = "{}" if span.end is not None else None


def _model(span: Span, record: ModelRecord, metadata: Mapping[str, Any]) -> ModelRecord:
    # Only the raw output has the calls whose arguments are not JSON.
    batch = first(as_list(dig(span.json("output.value"), "generations")))
    if message := _message(dig(first(as_list(batch)), "message")):
        record = _with_reply(openinference.exchange(span), message).record(span)
    provider = metadata.get("ls_provider") or span.get("gen_ai.provider.name")
    record.scripted = "fake" in f"{provider} {span.name}".lower()
    return record


def _with_reply(found: Exchange, message: Mapping[str, Any]) -> Exchange:
    details = as_dict(message.get("response_metadata"))
    found.fill_from_reply({**message, "role": "assistant", "id": details.get("id")})
    found.finish_reason = found.finish_reason or text_or_none(details.get("finish_reason"))
    return found


def _quoted_reply(span: Span, metadata: Mapping[str, Any]) -> ModelRecord | None:
    """A node's output outlasts the attribute limit that empties the model span inside it."""
    if span.name != metadata.get("langgraph_node"):
        return None
    output = span.json("output.value")
    update = as_dict(first(as_list(output)) or output)
    messages = as_list(dig(pick(update, "update") or update, "messages"))
    if len(messages) != 1 or not _message(messages[0]).get("usage_metadata"):
        return None
    record = _with_reply(Exchange(), _message(messages[0])).record(span)
    record.secondhand = True
    return record
