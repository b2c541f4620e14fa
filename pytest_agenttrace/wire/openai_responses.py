"""The OpenAI Responses API."""

import re
from collections.abc import Iterator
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
    result_text,
    string,
    text_in,
)

_RESULTS = "type=function_call_output|custom_tool_call_output"
_RUN_BY_THE_AGENT = {"function", "custom_tool", "computer", "local_shell", "shell", "apply_patch"}
_ARGUMENT_DELTAS = (
    "response.function_call_arguments.delta",
    "response.custom_tool_call_input.delta",
)
# The tool `web_search_preview` makes items of the type `web_search_call`.
_TOOL_VERSION = re.compile(r"(_use)?(_preview)?(_\d{4}_\d\d_\d\d)?$")


class OpenAIResponses(ChatApi):
    name = "openai-responses"
    path = "/responses"
    needs = ("model|prompt", "input|prompt|previous_response_id|conversation|instructions")
    conversation_field = "input"
    content_fields = ("tools", "instructions", "previous_response_id")
    layout = Layout(
        prompts=("instructions",),
        descriptions=("tools.*.description", "tools.*.tools.*.description"),
        schemas=("tools.*.parameters", "tools.*.tools.*.parameters", "text.format.schema"),
        unkeyed=("prompt_cache_key",),
        item_prompts=("role=system|developer.content", "role=system|developer.content.*.text"),
        call_ids=("call_id",),
        call_names=("name",),
        result_ids=(f"{_RESULTS}.call_id",),
        result_names=("name",),
        result_values=(f"{_RESULTS}.output", f"{_RESULTS}.output.*.text"),
    )

    def read_system(self, body: Json) -> str:
        return text_in(body.get("instructions"))

    def read_tools(self, body: Json) -> Iterator[Tool]:
        for entry in objects(body.get("tools")):
            for tool in objects(entry.get("tools")) or [entry]:
                name = tool.get("name") or _TOOL_VERSION.sub("", string(tool.get("type")))
                yield tool_from({**tool, "name": name}, tool.get("parameters"))

    def read_item(self, item: Json) -> Iterator[Message]:
        if "content" in item and "role" in item:
            yield from messages_from(item["role"], [text_in(item["content"])])
        elif parts := list(_parts(item)):
            role = "tool" if isinstance(parts[0], ToolReply) else "assistant"
            yield from messages_from(role, parts)

    def error_in(self, event: Json) -> Any:
        response = mapping(event.get("response", event))
        if event.get("type") == "error" or response.get("status") in ("failed", "cancelled"):
            return response.get("error") or response.get("message") or "The response failed."
        return response.get("error")

    def read_event(self, event: Json, draft: Draft) -> None:
        kind, position = event.get("type"), count(event.get("output_index"))
        if kind in ("response.output_text.delta", "response.refusal.delta"):
            draft.text.append(string(event.get("delta")))
        elif kind in ("response.output_item.added", "response.output_item.done"):
            _read_streamed_item(mapping(event.get("item")), position, draft)
        elif kind in _ARGUMENT_DELTAS and position in draft.open_calls:
            draft.continue_call(position, string(event.get("delta")))
        elif kind in ("response.completed", "response.incomplete", "response.done"):
            _read_response(mapping(event.get("response")), draft)
        elif "response" in event:
            draft.identify(dig(event, "response", "id"), dig(event, "response", "model"))
        elif kind is None and isinstance(event.get("output"), list):
            _read_response(event, draft)


def _read_streamed_item(item: Json, position: int | None, draft: Draft) -> None:
    for part in _parts(item):
        begun = draft.open_calls.get(position)
        if isinstance(part, AskedCall) and begun and begun.id == part.id:
            begun.whole_args, begun.pieces = part.raw_args or "", []
        elif not isinstance(part, str):
            draft.add(position, part)


def _read_response(response: Json, draft: Draft) -> None:
    draft.identify(response.get("id"), response.get("model"))
    # A stream's last event repeats the output, except on servers that store nothing.
    if output := objects(response.get("output")):
        draft.text, draft.calls, draft.results = [], [], []
        for item in output:
            # Commentary is what the model says between calls, and is no part of its answer.
            if item.get("phase") != "commentary" or item is output[-1]:
                for part in _parts(item):
                    draft.add(None, part)
    usage = mapping(response.get("usage"))
    draft.input_tokens = count(usage.get("input_tokens"))
    draft.output_tokens = count(usage.get("output_tokens"))
    draft.cached_tokens = count(dig(usage, "input_tokens_details", "cached_tokens")) or 0
    draft.end(dig(response, "incomplete_details", "reason") or response.get("status"))


def _parts(item: Json) -> Iterator[Part]:
    kind = string(item.get("type"))
    call_id = string(item.get("call_id") or item.get("id")) or None
    if kind == "message":
        yield text_in(item.get("content"), "")
    elif kind.endswith("_output"):
        # A function's output has a status too, but that says only whether it was written out.
        failed = item.get("status") == "failed" or None
        yield ToolReply(call_id, result_text(_outcome(item)), failed=failed)
    elif kind.endswith("_call") or kind in ("mcp_approval_request", "program"):
        tool = kind.removesuffix("_call")
        by_provider = _is_run_by_provider(tool, item)
        # An approved call was counted when the model asked for it.
        approved = string(item.get("approval_request_id"))
        if not approved:
            yield AskedCall(call_id, string(item.get("name")) or tool, _args(item), by_provider)
        failed = item.get("status") == "failed" or bool(item.get("error"))
        ended = failed or item.get("status") == "completed" or item.get("output") is not None
        if by_provider and ended and "call_id" not in item:
            outcome = item.get("error") or _outcome(item)
            content = None if outcome is None else as_text(outcome)
            yield ToolReply(approved or call_id, content, failed=failed)


def _is_run_by_provider(tool: str, item: Json) -> bool:
    if string(dig(item, "environment", "type")).startswith("container"):
        return True
    return tool not in _RUN_BY_THE_AGENT and item.get("execution") != "client"


def _args(item: Json) -> str:
    for field in ("arguments", "input"):
        if item.get(field) is not None:
            return as_text(item[field])
    details = {field: item[field] for field in ("queries", "code", "actions") if item.get(field)}
    return as_text(mapping(item.get("action") or item.get("operation")) or details)


def _outcome(item: Json) -> Any:
    # An image is too large to be a trace's result.
    if item.get("type") in ("image_generation_call", "computer_call_output"):
        return "image"
    fields = ("output", "outputs", "result", "results", "tools")
    return next((item[field] for field in fields if item.get(field) is not None), None)
