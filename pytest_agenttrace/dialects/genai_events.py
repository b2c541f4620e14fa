"""GenAI content that travels in events: one for each message, or one for the whole call."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pytest_agenttrace.dialects.content import Content, read_contents
from pytest_agenttrace.dialects.span import Event, Span, as_dict, as_list, decoded, pick

_WITH_ATTRIBUTES = {
    "gen_ai.client.inference.operation.details",
    "gen_ai.content.prompt",
    "gen_ai.content.completion",
}
_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}


def with_details(span: Span) -> Span:
    """The span, with the attributes that its events hold for it."""
    details = {
        key: value
        for name, attributes in span.events
        if name in _WITH_ATTRIBUTES
        for key, value in attributes.items()
    }
    return replace(span, attributes={**details, **span.attributes}) if details else span


def sent(span: Span) -> list[Content]:
    messages = [_message(body, _ROLES[name]) for name, body in _events(span) if name in _ROLES]
    return _read(messages)


def replied(span: Span) -> list[Content]:
    for name, body in _events(span):
        if name == "gen_ai.choice" and not body.get("index"):
            said = decoded(body.get("message"))
            if not isinstance(said, Mapping) or not _is_message(said):
                said = {"content": body.get("message")}
            message = _message({**body, **said}, "assistant")
            # With capture off, some instrumentors keep the tool calls and others drop them.
            if message["content"] is not None or message["tool_calls"]:
                return _read([message])
    return []


def _is_message(said: Mapping[str, Any]) -> bool:
    return not said or any(key in said for key in ("role", "content", "tool_calls"))


def _events(span: Span) -> Iterator[Event]:
    for name, attributes in span.events:
        yield name, as_dict(decoded(attributes.get("gen_ai.event.content"))) or attributes
    # Where an SDK has no events with bodies, the list is written into an attribute.
    for event in map(as_dict, as_list(span.json("events"))):
        yield str(event.get("event.name")), event


def _message(body: Mapping[str, Any], role: str) -> dict[str, Any]:
    content = body.get("content")
    parsed = decoded(content)
    if isinstance(parsed, list) and parsed and all(_is_part(part) for part in parsed):
        content = parsed
    elif isinstance(content, Mapping) and "parts" in content:
        content = content["parts"]
    return {
        "role": role,
        "content": content,
        "tool_call_id": pick(body, "id", "tool_call_id") if role == "tool" else None,
        "tool_calls": decoded(body.get("tool_calls")),
        "finish_reason": body.get("finish_reason"),
    }


def _is_part(part: Any) -> bool:
    keys = as_dict(part).keys()
    return (len(keys) == 1 and keys <= _BLOCKS) or str(as_dict(part).get("type")) in _TYPES


_BLOCKS = {"text", "toolUse", "toolResult", "reasoningContent", "image", "document", "cachePoint"}
_TYPES = {"text", "tool_use", "tool_result", "thinking", "image", "image_url"}


def _read(messages: list[dict[str, Any]]) -> list[Content]:
    contents = read_contents(messages, "user")
    for message, content in zip(messages, contents, strict=True):
        content.text_hidden |= message["content"] is None and not content.calls
    return contents
