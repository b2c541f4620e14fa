"""Messages and tool definitions, in the shapes that spans quote them.

The GenAI conventions have a shape of their own, but many spans hold a provider's or a framework's
unchanged and do not say which. So one reader goes by the keys that it finds.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import Any, Literal

from pytest_agenttrace.dialects.span import (
    HIDDEN,
    as_dict,
    as_list,
    decoded,
    dig,
    pick,
    text_or_none,
)
from pytest_agenttrace.trace.messages import AskedCall, Message, Tool, ToolReply
from pytest_agenttrace.trace.values import as_text

Role = Literal["system", "user", "assistant", "tool"]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "aimessagechunk", "model", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response"), "tool"),
}
_TEXTS = {"text", "input_text", "output_text", "refusal"}
_CALLS = {"tool_call", "tool-call", "tool_use", "function_call", "custom_tool_call"}
_RESULTS = {"tool_call_response", "tool-result", "tool_result"}
_CALL_IDS = ("call_id", "tool_call_id", "toolCallId", "toolUseId", "tool_use_id", "id")


@dataclass(slots=True)
class Content:
    """One message being read. `text_hidden`: it has text that was not captured."""

    role: Role
    texts: list[str] = field(default_factory=list)
    calls: list[AskedCall] = field(default_factory=list)
    results: list[ToolReply] = field(default_factory=list)
    text_hidden: bool = False
    calls_unread: bool = False
    finish_reason: str | None = None

    def message(self) -> Message:
        return Message(self.role, "".join(self.texts), tuple(self.calls), tuple(self.results))

    def add_text(self, value: Any) -> None:
        if (text := text_or_none(value)) is None:
            self.text_hidden = True
        else:
            self.texts.append(text)

    def add_call(self, call: Any, *, by_provider: bool = False) -> None:
        call = as_dict(call)
        inner = as_dict(pick(call, "function", "custom")) or call
        kind = str(call.get("type")).removesuffix("_call") if by_provider else None
        if not (name := pick(inner, "name", "toolName") or kind):
            self.calls_unread = True
            return
        args = pick(inner, "arguments", "input", "args", "server_tool_call", "action")
        by_provider = by_provider or bool(pick(call, "builtin", "providerExecuted"))
        self.calls.append(AskedCall(_call_id(call), str(name), text_or_none(args), by_provider))

    def add_result(self, result: Mapping[str, Any]) -> None:
        value = pick(result, "response", "result", "output", "content", "server_tool_call_response")
        failed = {"error": True, "success": False}.get(str(result.get("status")))
        if isinstance(result.get("is_error"), bool):
            failed = result["is_error"]
        if result.get("type") == "tool-result" and dig(value, "type"):
            failed, value = str(value["type"]).startswith("error"), value.get("value")
        name = text_or_none(pick(result, "name", "toolName"))
        self.results.append(ToolReply(_call_id(result), result_text(value), name, failed))

    def add_part(self, part: Any) -> None:
        if not isinstance(part, Mapping):
            self.add_text(part)
        elif isinstance(kind := part.get("type"), str):
            self._add_typed(kind, part)
        elif call := pick(part, "toolUse", "function_call", "functionCall"):
            self.add_call(call)
        elif result := pick(part, "toolResult", "function_response", "functionResponse"):
            self.add_result(as_dict(result))
        elif part.get("text") is not None and not part.get("thought"):
            self.add_text(part["text"])

    def _add_typed(self, kind: str, part: Mapping[str, Any]) -> None:
        if kind in _TEXTS:
            self.add_text(pick(part, "content", "text", "refusal"))
        elif kind in _RESULTS or kind.endswith(("_call_output", "_call_response", "_tool_result")):
            self.add_result(part)
        elif kind in _CALLS:
            self.add_call(part)
        elif kind.endswith(("_call", "_tool_use")):
            client_side = kind.startswith(("computer", "local_shell", "shell", "apply", "invalid"))
            named = {"name": kind.removesuffix("_call"), **part}
            self.add_call(named, by_provider=not client_side)
        elif ("tool" in kind or "call" in kind) and kind != "mcp_list_tools":
            self.calls_unread = True


def read_contents(items: Any, role: Role) -> list[Content]:
    """`role` is that of a message which does not give its own."""
    return [_read_content(item, role) for item in as_list(items)]


def _read_content(item: Any, role: Role) -> Content:
    if not isinstance(item, Mapping):
        item = {"content": item}
    kind = str(item.get("type") or "")
    content = Content(_ROLES.get(str(item.get("role") or kind).lower(), role))
    content.finish_reason = text_or_none(item.get("finish_reason")) or None
    if "role" not in item and kind and kind != "message" and kind.lower() not in _ROLES:
        # The Responses API lists calls and their outputs beside the messages.
        content.add_part(item)
        content.role = "tool" if content.results else "assistant"
        return content
    body = pick(item, "parts", "content")
    if content.role == "tool" and (_call_id(item, own=True) or item.get("role") == "function"):
        content.add_result(item)
        return content
    for part in [body] if isinstance(body, str | Mapping) else as_list(body):
        content.add_part(part)
    in_parts = {call.id for call in content.calls}
    for call in (*as_list(item.get("tool_calls")), *as_list(item.get("invalid_tool_calls"))):
        if _call_id(as_dict(call)) not in in_parts:
            content.add_call(call)
    if item.get("function_call"):
        content.add_call(item["function_call"])
    return content


def _call_id(item: Mapping[str, Any], *, own: bool = False) -> str | None:
    """`own` leaves out a bare `id`, which on a message is the message's."""
    return text_or_none(pick(item, *(_CALL_IDS[:-1] if own else _CALL_IDS))) or None


def result_text(value: Any) -> str | None:
    """A tool's result without the content blocks that carried it. Several become a list."""
    blocks = [value] if dig(value, "type") == "text" else as_list(value)
    if blocks and all(_is_block(block) for block in blocks):
        inner = [pick(block, "text", "json") for block in blocks]
        value = inner[0] if len(inner) == 1 else [decoded(each) for each in inner]
    return text_or_none(value)


def _is_block(block: Any) -> bool:
    keys = list(as_dict(block))
    return keys in (["text"], ["json"]) or ("text" in keys and block.get("type") == "text")


def read_tools(definitions: Any) -> tuple[Tool, ...] | None:
    if isinstance(definitions, str):
        return _read_tools_once(definitions)
    if not isinstance(definitions, list | tuple) or HIDDEN in definitions:
        return None
    tools = (_read_text(one) if isinstance(one, str) else _read_tool(one) for one in definitions)
    return tuple(chain.from_iterable(tools))


@lru_cache(maxsize=1024)
def _read_text(definition: str) -> tuple[Tool, ...]:
    return _read_tool(decoded(definition))


@lru_cache(maxsize=32)
def _read_tools_once(text: str) -> tuple[Tool, ...] | None:
    """Every round repeats the same text."""
    definitions = decoded(text)
    return None if isinstance(definitions, str) else read_tools(definitions)


def _read_tool(definition: Any) -> tuple[Tool, ...]:
    if isinstance(definition, str):
        return (Tool(definition),)
    definition = as_dict(definition)
    if declared := pick(definition, "function_declarations", "functionDeclarations"):
        return read_tools(declared) or ()
    inner = as_dict(pick(definition, "function", "custom", "toolSpec")) or definition
    if not (name := pick(inner, "name") or pick(definition, "type")):
        return ()
    schema = decoded(
        pick(inner, "parameters", "input_schema", "inputSchema", "parameters_json_schema")
    )
    schema = as_dict(dig(schema, "json")) or as_dict(schema)
    return (Tool(as_text(name), as_text(inner.get("description") or ""), schema or None),)
