"""pydantic-ai's own GenAI spans, in all versions of its format."""

from dataclasses import replace

from pytest_agenttrace.dialects.content import read_tools
from pytest_agenttrace.dialects.span import Span, decoded, dig
from pytest_agenttrace.trace.records import AgentRecord, ModelRecord, Record, Stack, ToolRecord

_SHOW = "Use Agent.instrument_all(InstrumentationSettings(include_content=True))."
SCOPES = {"pydantic-ai": Stack(content=_SHOW, tools_offered=_SHOW, traces_tools=True)}


def adjust(span: Span, record: Record) -> Record:
    if isinstance(record, ToolRecord):
        return _tool(span, record)
    if isinstance(record, ModelRecord):
        record.scripted = span.get("gen_ai.provider.name", "gen_ai.system") in ("test", "function")
        if record.request and not record.tools_recorded:
            tools = read_tools(dig(span.json("model_request_parameters"), "function_tools"))
            record.request = replace(record.request, tools=tools or ())
            record.tools_recorded = tools is not None
    elif span.get("agent_name") and not isinstance(record, AgentRecord):
        record = AgentRecord(**span.common(), name=span.text("agent_name"))
    if isinstance(record, AgentRecord):
        record.output = span.text("final_result")
    return record


def _tool(span: Span, record: ToolRecord) -> Record:
    if span.get("pydantic_ai.tool.deferral.name"):
        return Record(**span.common())  # It awaits approval, and has not run.
    record.raw_args = record.raw_args or span.text("tool_arguments")
    record.raw_args = dig(decoded(record.raw_args), "INVALID_JSON") or record.raw_args
    if record.result is None:
        record.result = span.text("tool_response")
    return record
