"""The `ai.*` spans of the Vercel AI SDK."""

from dataclasses import replace

from pytest_agenttrace.dialects import genai
from pytest_agenttrace.dialects.content import read_contents, read_tools
from pytest_agenttrace.dialects.span import Span, as_list
from pytest_agenttrace.dialects.traceloop import unquoted
from pytest_agenttrace.trace.records import AgentRecord, Record, Stack, ToolRecord

_SHOW = "Leave recordInputs and recordOutputs on in the call's telemetry settings."
STACK = Stack(
    content=_SHOW,
    tools_offered=_SHOW,
    agent_names="Set functionId in the call's telemetry settings.",
    traces_tools=True,
)
# Its newer integration writes GenAI spans under this scope.
SCOPES = {"gen_ai": STACK}


def read(span: Span) -> Record | None:
    operation = span.text("ai.operationId")
    if operation is None:
        return None
    if operation == "ai.toolCall":
        return ToolRecord(
            **span.common(),
            name=span.text("ai.toolCall.name") or span.name,
            call_id=span.text("ai.toolCall.id"),
            raw_args=span.text("ai.toolCall.args", "ai.toolCall.input"),
            result=unquoted(span.text("ai.toolCall.result", "ai.toolCall.output")),
        )
    if operation.endswith((".doGenerate", ".doStream")):
        return _model(span)
    if operation.startswith(("ai.generate", "ai.stream")):
        return AgentRecord(**span.common(), name=span.text("ai.telemetry.functionId"))
    return Record(**span.common())


def adjust(span: Span, record: Record) -> Record:
    if isinstance(record, ToolRecord):
        return replace(record, result=unquoted(record.result))
    return record


def _model(span: Span) -> Record:
    found = genai.exchange(span)
    found.sent = read_contents(span.json("ai.prompt.messages"), "user")
    text = span.text("ai.response.text", "ai.response.object", "ai.result.text")
    calls = span.json("ai.response.toolCalls", "ai.result.toolCalls")
    if (text is not None or calls) and not isinstance(calls, str):
        found.replied = read_contents(
            [{"content": text, "tool_calls": as_list(calls)}], "assistant"
        )
    found.tools = read_tools(span.get("ai.prompt.tools"))
    found.model = found.model or span.text("ai.model.id")
    found.reply_id = found.reply_id or span.text("ai.response.id")
    found.finish_reason = found.finish_reason or span.text("ai.response.finishReason")
    if found.input_tokens is None:
        found.input_tokens = span.count("ai.usage.inputTokens", "ai.usage.promptTokens")
        found.output_tokens = span.count("ai.usage.outputTokens", "ai.usage.completionTokens")
    found.cached_tokens = span.count("ai.usage.cachedInputTokens")
    return found.record(span)
