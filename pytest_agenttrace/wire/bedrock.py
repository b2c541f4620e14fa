"""Amazon Bedrock's Converse API."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pytest_agenttrace.trace.messages import AskedCall, Message, Tool, ToolReply
from pytest_agenttrace.wire.api import Layout
from pytest_agenttrace.wire.chat import ChatApi, Part, messages_from, tool_from
from pytest_agenttrace.wire.draft import Draft
from pytest_agenttrace.wire.values import (
    Json,
    as_text,
    count,
    dig,
    mapping,
    objects,
    string,
    text_in,
    total,
)


class BedrockConverse(ChatApi):
    name = "bedrock-converse"
    path = "/model/(?P<model>.+)/converse(?:-stream)?"
    needs = ("messages|promptVariables",)
    conversation_field = "messages"
    content_fields = ("system", "toolConfig")
    layout = Layout(
        prompts=("system.*.text",),
        descriptions=("toolConfig.tools.*.toolSpec.description",),
        schemas=("toolConfig.tools.*.toolSpec.inputSchema.json",),
        item_prompts=("role=system.content.*.text",),
        blocks="content",
        call_ids=("toolUse.toolUseId",),
        call_names=("toolUse.name",),
        result_ids=("toolResult.toolUseId",),
        result_values=("toolResult.content.*.text|json",),
    )

    def read_system(self, body: Json) -> str:
        return text_in(body.get("system"), "\n\n")

    def read_parameters(self, body: Json) -> Json:
        choice = dig(body, "toolConfig", "toolChoice")
        return super().read_parameters(body) | ({"toolChoice": choice} if choice else {})

    def read_tools(self, body: Json) -> Iterator[Tool]:
        for tool in objects(dig(body, "toolConfig", "tools")):
            if spec := tool.get("toolSpec") or tool.get("systemTool"):
                yield tool_from(spec, dig(spec, "inputSchema", "json"))

    def read_item(self, item: Json) -> Iterator[Message]:
        return messages_from(item.get("role"), _parts(item.get("content")))

    def error_in(self, event: Json) -> Any:
        return next((event[name] or name for name in event if name.endswith("Exception")), None)

    def read_event(self, event: Json, draft: Draft) -> None:
        if start := mapping(event.get("contentBlockStart")):
            for part in _parts([start.get("start")]):
                draft.add(count(start.get("contentBlockIndex")), part)
        elif change := mapping(event.get("contentBlockDelta")):
            _read_delta(mapping(change.get("delta")), count(change.get("contentBlockIndex")), draft)
        elif "messageStop" in event:
            draft.end(dig(event, "messageStop", "stopReason"))
        elif "stopReason" in event:
            for part in _parts(dig(event, "output", "message", "content")):
                draft.add(None, part)
            draft.end(event["stopReason"])
        if usage := mapping(dig(event.get("metadata", event), "usage")):
            cached, written = usage.get("cacheReadInputTokens"), usage.get("cacheWriteInputTokens")
            draft.input_tokens = total(usage.get("inputTokens"), cached, written)
            draft.output_tokens = count(usage.get("outputTokens"))
            draft.cached_tokens = count(cached) or 0


def _read_delta(delta: Json, position: int | None, draft: Draft) -> None:
    draft.text.append(string(delta.get("text")))
    if "toolUse" in delta:
        draft.continue_call(position, string(dig(delta, "toolUse", "input")))
    if "toolResult" in delta and draft.results:
        result = draft.results[-1]
        content = (result.content or "") + _result_text(delta["toolResult"])
        draft.results[-1] = replace(result, content=content)


def _parts(content: Any) -> list[Part]:
    parts: list[Part] = []
    for block in objects(content):
        if call := mapping(block.get("toolUse")):
            name, args = string(call.get("name")), as_text(call.get("input", {}))
            by_provider = call.get("type") == "server_tool_use"
            parts.append(AskedCall(string(call.get("toolUseId")) or None, name, args, by_provider))
        elif result := mapping(block.get("toolResult")):
            # Only some models take a status, so its absence says nothing.
            failed = result["status"] == "error" if "status" in result else None
            text = _result_text(result.get("content"))
            parts.append(ToolReply(string(result.get("toolUseId")) or None, text, None, failed))
        elif text := _words(block):
            parts.append(text)
    return parts


def _words(block: Json) -> str:
    guarded = dig(block, "guardContent", "text", "text")
    return text_in(block.get("text") or guarded or dig(block, "citationsContent", "content"), "")


def _result_text(content: Any) -> str:
    blocks = objects(content)
    return "\n".join(as_text(block.get("text", block.get("json", block))) for block in blocks)
