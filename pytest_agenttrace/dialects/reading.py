"""From a span to a record: read its convention, then allow for the framework that wrote it."""

import re
from collections.abc import Callable
from dataclasses import replace

from pytest_agenttrace.dialects import genai, mcp, openinference, shortened, traceloop, vercel
from pytest_agenttrace.dialects.frameworks import (
    google_adk,
    langchain,
    llama_index,
    openai_agents,
    pydantic_ai,
    smolagents,
    strands,
)
from pytest_agenttrace.dialects.span import Span
from pytest_agenttrace.trace.records import Record, Stack, UnreadRecord

# The others borrow GenAI's attributes, so it comes last.
_CONVENTIONS: list[tuple[Callable[[Span], Record | None], Stack]] = [
    (module.read, module.STACK) for module in (mcp, openinference, vercel, traceloop, genai)
]
_FRAMEWORKS: dict[str, tuple[Callable[[Span, Record], Record], Stack]] = {
    scope: (module.adjust, stack)
    for module in (
        google_adk,
        langchain,
        llama_index,
        openai_agents,
        pydantic_ai,
        smolagents,
        strands,
        vercel,
    )
    for scope, stack in module.SCOPES.items()
}
_SPEAKS_OF_A_TOOL = re.compile(
    r"(?<![a-zA-Z])(?i:tool|function.?call)(?![a-z])|[a-z]Tool(?![a-z])|(?i:toolcall|toolname)"
)


def to_record(span: Span, length_limit: int | None = None) -> Record:
    span = shortened.without_cut_values(span, length_limit)
    record = _by_convention(span)
    if framework := _FRAMEWORKS.get(span.scope):
        adjust, stack = framework
        record = adjust(span, record or Record(**span.common()))
        record.stack = stack
    if record and span.shortened:
        advice = shortened.ADVICE
        record.stack = replace(record.stack, content=advice, tools_offered=advice)
    return record or _unknown(span)


def _by_convention(span: Span) -> Record | None:
    for read, stack in _CONVENTIONS:
        if record := read(span):
            record.stack = stack
            return record
    return None


def _unknown(span: Span) -> Record:
    kinds = (
        str(value)
        for key, value in span.attributes.items()
        if key.lower().endswith(("type", "kind"))
    )
    if _SPEAKS_OF_A_TOOL.search(" ".join([span.name, *span.attributes, *kinds])):
        return UnreadRecord(**span.common(), name=span.name)
    return Record(**span.common())
