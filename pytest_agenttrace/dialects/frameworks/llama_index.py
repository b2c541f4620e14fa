"""LlamaIndex, under the OpenInference instrumentor."""

from pytest_agenttrace.dialects import openinference
from pytest_agenttrace.dialects.span import Span, as_dict, decoded, text_or_none
from pytest_agenttrace.trace.records import ModelRecord, Record, ToolRecord

SCOPES = {"openinference.instrumentation.llama_index": openinference.STACK}


def adjust(span: Span, record: Record) -> Record:
    # Each method of a model's class gets a model span, even one that only builds the request.
    if isinstance(record, ModelRecord) and "._prepare_" in span.name:
        return Record(**span.common())
    if isinstance(record, ToolRecord) and "raw_output" in (out := as_dict(decoded(record.result))):
        record.result = text_or_none(out["raw_output"])
        if out.get("is_error"):
            record.error = record.error or record.result or "Error"
    return record
