"""Strands Agents, which keeps content in events and in Bedrock's blocks."""

from typing import Any

from pytest_agenttrace.dialects import genai_events
from pytest_agenttrace.dialects.content import read_contents, read_tools, result_text
from pytest_agenttrace.dialects.span import Span, decoded, text_or_none
from pytest_agenttrace.trace.records import AgentRecord, Record, Stack, ToolRecord
from pytest_agenttrace.trace.values import first

SCOPES = {"strands.telemetry.tracer": Stack(traces_tools=True)}


def adjust(span: Span, record: Record) -> Record:
    if isinstance(record, AgentRecord):
        record.tools = record.tools or read_tools(span.get("gen_ai.agent.tools"))
        record.remote = False
    elif isinstance(record, ToolRecord):
        _tool(genai_events.with_details(span), record)
    return record


def _tool(span: Span, record: ToolRecord) -> None:
    # With the latest conventions switched on, the call and its result are written as messages.
    asked = read_contents(span.json("gen_ai.input.messages"), "tool")
    told = read_contents(span.json("gen_ai.output.messages"), "tool")
    record.raw_args = first(
        [
            record.raw_args,
            text_or_none(_event(span, "gen_ai.tool.message", "content")),
            *(call.raw_args for content in asked for call in content.calls),
        ]
    )
    record.result = first(
        [
            result_text(decoded(_event(span, "gen_ai.choice", "message") or record.result)),
            *(result.content for content in told for result in content.results),
        ]
    )
    if span.get("gen_ai.tool.status") == "error":
        record.error = record.error or record.result or "Error"
    record.args_lost = bool(record.error) and record.raw_args == "{}"


def _event(span: Span, name: str, attribute: str) -> Any:
    return first(details.get(attribute) for each, details in span.events if each == name)
