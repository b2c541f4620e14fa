"""The spans that Model Context Protocol clients and servers write for each request."""

from pytest_agenttrace.dialects import genai
from pytest_agenttrace.dialects.content import result_text
from pytest_agenttrace.dialects.span import Span, decoded, dig
from pytest_agenttrace.trace.records import NO_STACK, Record

STACK = NO_STACK


def read(span: Span) -> Record | None:
    method = span.get("mcp.method.name")
    if method is None:
        return None
    name = span.text("gen_ai.tool.name") or span.name.partition("tools/call ")[2]
    if method != "tools/call" or not name:
        return Record(**span.common())
    record = genai.tool(span)
    record.name, record.transport = name, True
    # One library may be both ends of a request.
    record.source = f"{span.scope} {span.kind}"
    if blocks := dig(decoded(record.result), "content"):
        record.result = result_text(blocks)
    return record
