"""What the APIs that hold a conversation have in common."""

import itertools
import operator
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.trace.messages import AskedCall, Message, ModelRequest, Tool, ToolReply
from pytest_agenttrace.wire.api import Api
from pytest_agenttrace.wire.values import Json, dig, string, without

# What one block of a message's content is.
Part = str | AskedCall | ToolReply


@dataclass(frozen=True, slots=True, eq=False)
class _ChatRequest(ModelRequest):
    # The system messages that open the conversation, which a later request does not read again.
    listed_system: tuple[str, ...] = ()
    # What `tools` was read from. A test's requests share the values that they repeat.
    offered: tuple[Any, ...] = ()


class ChatApi(Api):
    """An endpoint whose exchanges are also the rounds of a trace."""

    conversation_field: str
    is_round = True
    # Top-level fields that are not parameters, besides the model and the conversation.
    content_fields: tuple[str, ...] = ("tools",)

    def read_request(
        self, endpoint: str, body: Json, earlier: ModelRequest | None = None
    ) -> ModelRequest:
        items = body.get(self.conversation_field)
        messages = [
            message
            for item in (items if isinstance(items, list) else [items])
            if item is not None
            for message in self.read_item(item if isinstance(item, dict) else _said(item))
        ]
        listed = earlier.listed_system if isinstance(earlier, _ChatRequest) else ()
        if earlier is None or (earlier.earlier is None and not earlier.messages):
            opening = [m.text for m in itertools.takewhile(lambda m: m.role == "system", messages)]
            listed, messages = (*listed, *opening), messages[len(opening) :]
        offered = tuple(map(body.get, self.content_fields))
        if isinstance(earlier, _ChatRequest) and all(map(operator.is_, offered, earlier.offered)):
            tools = earlier.tools
        else:
            tools = tuple(self.read_tools(body))
        return _ChatRequest(
            model=self.model(endpoint, body),
            system="\n\n".join(filter(None, (self.read_system(body), *listed))),
            listed_system=listed,
            offered=offered,
            tools=tools,
            parameters=self.read_parameters(body),
            messages=tuple(messages),
            earlier=earlier,
            previous_response_id=string(body.get("previous_response_id")) or None,
        )

    def read_parameters(self, body: Json) -> Json:
        return without(body, "model", self.conversation_field, *self.content_fields)

    def read_system(self, body: Json) -> str:
        """A system prompt that stands outside the conversation."""
        return ""

    @abstractmethod
    def read_tools(self, body: Json) -> Iterator[Tool]: ...

    @abstractmethod
    def read_item(self, item: Json) -> Iterator[Message]: ...


def tool_from(spec: Any, schema: Any) -> Tool:
    """A provider's own tool may have a type and no name."""
    name = string(dig(spec, "name")) or string(dig(spec, "type"))
    return Tool(
        name, string(dig(spec, "description")), schema if isinstance(schema, dict) else None
    )


def _said(text: Any) -> Json:
    return {"role": "user", "content": text}


def messages_from(role: Any, parts: list[Part]) -> Iterator[Message]:
    """Some APIs send tool results in a user's message, but they are not the user's words."""
    texts = [part for part in parts if isinstance(part, str)]
    calls = tuple(part for part in parts if isinstance(part, AskedCall))
    results = tuple(part for part in parts if isinstance(part, ToolReply))
    if role in ("assistant", "model"):
        yield Message("assistant", "".join(texts), calls)
    if results:
        yield Message("tool", results=results)
    if role not in ("assistant", "model") and (texts or not results):
        yield Message("system" if role in ("system", "developer") else "user", "\n".join(texts))
