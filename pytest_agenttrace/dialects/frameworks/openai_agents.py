"""The OpenAI Agents SDK, under the OpenInference instrumentor or OpenTelemetry's."""

from dataclasses import replace

from pytest_agenttrace.dialects import genai, openinference
from pytest_agenttrace.dialects.content import result_text
from pytest_agenttrace.dialects.span import Span, decoded, dig
from pytest_agenttrace.trace.records import AgentRecord, Record, ToolRecord


def _add(package: str) -> str:
    return f"Add: from {package} import OpenAIInstrumentor; OpenAIInstrumentor().instrument()"


SCOPES = {
    "openinference.instrumentation.openai_agents": replace(
        openinference.STACK,
        tools_offered=_add("openinference.instrumentation.openai"),
        traces_tools=True,
    ),
    "opentelemetry.instrumentation.genai.openai_agents": replace(
        genai.STACK,
        model_spans=_add("opentelemetry.instrumentation.genai.openai"),
        traces_tools=True,
    ),
}


def adjust(span: Span, record: Record) -> Record:
    if isinstance(record, AgentRecord):
        if not span.get("agent.name", "gen_ai.agent.name", "graph.node.id"):
            return Record(**span.common())  # The workflow around the agents.
        record.remote = False
    elif isinstance(record, ToolRecord):
        if not span.get("tool.name", "gen_ai.tool.name") and span.name.startswith("handoff"):
            record.handoff_to = span.name.partition("handoff to ")[2] or None
            return record if record.handoff_to else Record(**span.common())
        # A tool server's result is left in its content blocks.
        blocks = decoded(record.result)
        if dig(blocks[0] if isinstance(blocks, list) and blocks else blocks, "type") == "text":
            record.result = result_text(blocks)
    return record
