"""Google's Agent Development Kit."""

from dataclasses import replace

from pytest_agenttrace.dialects import genai, openinference
from pytest_agenttrace.dialects.span import Span, as_dict, decoded
from pytest_agenttrace.trace.records import Record, ToolRecord
from pytest_agenttrace.trace.values import as_text

_OPENINFERENCE = "openinference.instrumentation.google_adk"
SCOPES = {
    "gcp.vertex.agent": replace(genai.STACK, traces_tools=True),
    _OPENINFERENCE: replace(openinference.STACK, traces_tools=True),
}


def adjust(span: Span, record: Record) -> Record:
    if isinstance(record, ToolRecord):
        return Record(**span.common()) if record.name == "(merged tools)" else _tool(span, record)
    if span.name == "call_llm":
        read = openinference.exchange if span.scope == _OPENINFERENCE else genai.exchange
        found = read(span)
        found.fill_from_request(span.json("gcp.vertex.agent.llm_request"))
        found.fill_from_reply(span.json("gcp.vertex.agent.llm_response"))
        return found.record(span)
    return record


def _tool(span: Span, record: ToolRecord) -> ToolRecord:
    # Its own, older attributes are both "{}" when content capture is off.
    response = span.text("gcp.vertex.agent.tool_response")
    if response not in (None, "{}"):
        record.raw_args = record.raw_args or span.text("gcp.vertex.agent.tool_call_args")
        record.result = record.result or response
    wrapped = as_dict(decoded(record.result))
    if span.scope == _OPENINFERENCE and {"name", "response"} <= wrapped.keys():
        record.result = as_text(wrapped["response"])
        wrapped = as_dict(wrapped["response"])
    if list(wrapped) == ["result"]:
        record.result = as_text(wrapped["result"])
    return record
