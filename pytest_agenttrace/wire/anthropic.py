"""Anthropic Messages, from Anthropic itself and through Bedrock and Vertex AI."""

from collections.abc import Iterator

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
    result_text,
    string,
    text_in,
    total,
)


class Anthropic(ChatApi):
    name = "anthropic"
    path = "/v1/messages"
    needs: tuple[str, ...] = ("model", "messages")
    conversation_field = "messages"
    content_fields = ("tools", "system")
    layout = Layout(
        prompts=("system", "system.*.text"),
        descriptions=("tools.*.description",),
        schemas=("tools.*.input_schema", "output_config.format.schema", "output_format.schema"),
        item_prompts=("role=system.content", "role=system.content.*.text"),
        blocks="content",
        call_ids=("id",),
        call_names=("type=tool_use.name",),
        result_ids=("type=tool_result.tool_use_id",),
        result_values=("type=tool_result.content", "type=tool_result.content.*.text"),
    )

    def read_system(self, body: Json) -> str:
        return text_in(body.get("system"), "\n\n")

    def read_tools(self, body: Json) -> Iterator[Tool]:
        return (tool_from(tool, tool.get("input_schema")) for tool in objects(body.get("tools")))

    def read_item(self, item: Json) -> Iterator[Message]:
        content = item.get("content")
        parts = [part for block in objects(content) for part in _parts(block)]
        return messages_from(item.get("role"), [content] if isinstance(content, str) else parts)

    def read_event(self, event: Json, draft: Draft) -> None:
        kind, position = event.get("type"), count(event.get("index"))
        delta = mapping(event.get("delta"))
        if kind == "message_start":
            _read_message(mapping(event.get("message")), draft)
        elif kind == "content_block_start":
            for part in _parts(mapping(event.get("content_block"))):
                draft.add(position, part)
        elif delta.get("type") == "text_delta":
            draft.text.append(string(delta.get("text")))
        elif delta.get("type") == "input_json_delta":
            draft.continue_call(position, string(delta.get("partial_json")))
        elif kind == "message_delta":
            draft.finish_reason = string(delta.get("stop_reason")) or None
            _read_usage(mapping(event.get("usage")), draft)
        elif kind == "message_stop":
            draft.end(None)
        elif isinstance(event.get("content"), list):
            _read_message(event, draft)
            draft.end(event.get("stop_reason"))


class AnthropicOnBedrock(Anthropic):
    name = "anthropic-bedrock"
    path = r"/model/(?P<model>.*anthropic\.[^/]+)/invoke(?:-with-response-stream)?"
    needs = ("messages",)


class AnthropicOnVertex(Anthropic):
    name = "anthropic-vertex"
    path = r"/anthropic/models/(?!count-tokens)(?P<model>[^/]+):(?:r|streamR)awPredict"
    needs = ("messages",)


def _read_message(message: Json, draft: Draft) -> None:
    draft.identify(message.get("id"), message.get("model"))
    for block in objects(message.get("content")):
        for part in _parts(block):
            draft.add(None, part)
    _read_usage(mapping(message.get("usage")), draft)


def _read_usage(usage: Json, draft: Draft) -> None:
    """A stream's later counts are totals, and any that it leaves out still hold."""
    draft.usage.update((name, value) for name, value in usage.items() if value is not None)
    cached = draft.usage.get("cache_read_input_tokens")
    written = draft.usage.get("cache_creation_input_tokens")
    draft.input_tokens = total(draft.usage.get("input_tokens"), cached, written)
    draft.output_tokens = count(draft.usage.get("output_tokens"))
    draft.cached_tokens = count(cached) or 0


def _parts(block: Json) -> Iterator[Part]:
    kind = string(block.get("type"))
    if kind == "text":
        yield string(block.get("text"))
    elif kind.endswith("tool_use"):
        name, args = string(block.get("name")), as_text(block.get("input", {}))
        yield AskedCall(string(block.get("id")) or None, name, args, kind != "tool_use")
    elif kind.endswith("tool_result"):
        content = block.get("content")
        # A server tool reports failure by the type of its result.
        failed = bool(block.get("is_error")) or string(dig(content, "type")).endswith("_error")
        yield ToolReply(
            string(block.get("tool_use_id")) or None, result_text(content), None, failed
        )
