"""The OpenTelemetry conventions for generative AI, with the names that earlier versions used."""

from pytest_agenttrace.dialects import genai_events
from pytest_agenttrace.dialects.content import read_contents, read_tools
from pytest_agenttrace.dialects.exchange import Exchange, last_said
from pytest_agenttrace.dialects.span import Span, as_list, text_or_none
from pytest_agenttrace.trace.records import AgentRecord, Record, Stack, ToolRecord
from pytest_agenttrace.trace.values import first

_CAPTURE = "Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY before instrumenting."
STACK = Stack(content=_CAPTURE, tools_offered=_CAPTURE)

_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion", "text.completion", "completion")
_OTHER_OPERATIONS = ("embed", "retriev", "create_agent", "invoke_workflow", "execute_task")


def read(span: Span) -> Record | None:
    span = genai_events.with_details(span)
    operation = span.text("gen_ai.operation.name") or _implied_operation(span)
    record: Record
    if operation == "execute_tool":
        record = tool(span)
    elif operation == "invoke_agent":
        record = agent(span)
    elif operation.startswith(_MODEL_OPERATIONS):
        record = exchange(span).record(span)
    elif operation.startswith(_OTHER_OPERATIONS):
        record = Record(**span.common())
    else:
        return None
    record.agent = span.text("gen_ai.agent.name")
    return record


def _implied_operation(span: Span) -> str:
    if span.get("gen_ai.tool.name"):
        return "execute_tool"
    if not span.get("gen_ai.request.model", "gen_ai.response.model"):
        return ""
    if "embed" in f"{span.name} {span.get('gen_ai.request.model')}".lower():
        return "embeddings"
    return "invoke_agent" if span.name.startswith("invoke_agent") else "chat"


def exchange(span: Span) -> Exchange:
    system = span.json("gen_ai.system_instructions")
    sent = read_contents(span.json("gen_ai.input.messages"), "user")
    replied = read_contents(span.json("gen_ai.output.messages"), "assistant")
    if (span.count("gen_ai.request.choice.count") or 1) > 1:
        replied = replied[:1]
    finish = span.json("gen_ai.response.finish_reasons", "gen_ai.response.finish_reason")
    found = Exchange(
        sent=sent or genai_events.sent(span),
        replied=replied or genai_events.replied(span),
        tools=read_tools(span.get("gen_ai.tool.definitions")),
        model=span.text("gen_ai.request.model"),
        reply_model=span.text("gen_ai.response.model"),
        reply_id=span.text("gen_ai.response.id"),
        previous_response_id=span.text("gen_ai.request.previous_response.id"),
        finish_reason=finish if isinstance(finish, str) else text_or_none(first(as_list(finish))),
        input_tokens=span.count("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
        output_tokens=span.count("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        cached_tokens=span.count(
            "gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens"
        ),
    )
    if prompt := span.json("gen_ai.prompt"):
        found.fill_from_request(prompt)
    if completion := span.json("gen_ai.completion"):
        found.fill_from_reply(completion)
    if system and found.sent and found.sent[0].role != "system":
        found.sent[:0] = read_contents([{"parts": system}], "system")
    return found


def tool(span: Span) -> ToolRecord:
    record = ToolRecord(
        **span.common(),
        name=span.text("gen_ai.tool.name") or span.name.removeprefix("execute_tool").strip(),
        call_id=span.text("gen_ai.tool.call.id") or None,
        raw_args=span.text("gen_ai.tool.call.arguments"),
        result=span.text("gen_ai.tool.call.result"),
    )
    if record.error and record.result and record.error in (span.get("error.type"), "Error"):
        record.error = f"{record.error}: {record.result}"
    return record


def agent(span: Span) -> AgentRecord:
    titled = span.name.partition("invoke_agent ")[2]
    if titled == span.get("gen_ai.request.model"):
        titled = ""
    return AgentRecord(
        **span.common(),
        name=span.text("gen_ai.agent.name") or titled or span.text("gen_ai.agent.id"),
        input=last_said(read_contents(span.json("gen_ai.input.messages"), "user"), "user"),
        output=last_said(
            read_contents(span.json("gen_ai.output.messages"), "assistant"), "assistant"
        ),
        tools=read_tools(span.get("gen_ai.tool.definitions")),
        remote=span.kind == "CLIENT",
    )
