"""Hugging Face's smolagents, under the OpenInference instrumentor."""

from dataclasses import replace

from pytest_agenttrace.dialects import openinference
from pytest_agenttrace.dialects.span import Span, dig, text_or_none
from pytest_agenttrace.dialects.traceloop import keyword_arguments
from pytest_agenttrace.trace.records import AgentRecord, Record, ToolRecord

SCOPES = {
    "openinference.instrumentation.smolagents": replace(openinference.STACK, traces_tools=True)
}


def adjust(span: Span, record: Record) -> Record:
    if isinstance(record, AgentRecord):
        record.name = span.text("agent.name") or span.name.removesuffix(".run")
        record.input = text_or_none(dig(span.json("input.value"), "task"))
    elif isinstance(record, ToolRecord):
        record.raw_args = keyword_arguments(span.json("input.value"))
    return record
