"""What every model API tells the rest of the plugin about itself."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.trace.messages import Message, ModelReply, ModelRequest, Tool
from pytest_agenttrace.wire.draft import BadReply, Draft, describe_error
from pytest_agenttrace.wire.streams import sse_data
from pytest_agenttrace.wire.values import Json, dig, mapping, objects, string, without


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a request keeps the parts that a replay key treats specially.

    A path is field names joined by dots. `*` is each item of a list, or the value itself if it
    is not one, and `field=a|b` keeps only objects with such a field. Paths that find nothing
    are skipped.
    """

    # From the top of the request.
    prompts: tuple[str, ...] = ()
    descriptions: tuple[str, ...] = ()
    schemas: tuple[str, ...] = ()
    unkeyed: tuple[str, ...] = ()
    # From one item of the conversation.
    item_prompts: tuple[str, ...] = ()
    blocks: str | None = None
    # From an item, or from one entry in its `blocks` field.
    call_ids: tuple[str, ...] = ()
    call_names: tuple[str, ...] = ()
    result_ids: tuple[str, ...] = ()
    result_names: tuple[str, ...] = ()
    result_values: tuple[str, ...] = ()


class Api(ABC):
    """An endpoint whose exchanges are replayed.

    Cassettes store `name`, so it never changes. `path` is a pattern for the end of the URL's
    path, and `needs` holds the fields that tell a request from another service's on such a path.
    """

    name: str
    path: str
    needs: tuple[str, ...] = ()
    conversation_field: str | None = None
    is_round = False
    layout = Layout()

    def accepts(self, body: Json) -> bool:
        return all(field in body for field in self.needs)

    def model(self, endpoint: str, body: Json) -> str | None:
        return string(body.get("model")) or None

    def read_request(
        self, endpoint: str, body: Json, earlier: ModelRequest | None = None
    ) -> ModelRequest:
        """With `earlier`, the body's conversation holds only the items added since."""
        return ModelRequest(model=self.model(endpoint, body), parameters=without(body, "model"))

    def read_reply(self, status: int, content_type: str, body: bytes) -> ModelReply:
        """Never raises: what is wrong with a reply is its `error`."""
        draft = Draft()
        if not 200 <= status < 300:
            return draft.finish(f"HTTP {status}: {_error_in(body)}".removesuffix(": "))
        try:
            self.read_body(content_type.lower(), body, draft)
        except BadReply as error:
            return draft.finish(str(error))
        except (ValueError, RecursionError) as error:
            return draft.finish(f"The reply cannot be read: {error}")
        return draft.finish(None if draft.complete else "The reply is incomplete.")

    def read_body(self, content_type: str, body: bytes, draft: Draft) -> None:
        for event in self.events(content_type, body):
            if problem := self.error_in(event):
                raise BadReply(describe_error(problem))
            self.read_event(event, draft)

    def events(self, content_type: str, body: bytes) -> Iterator[Json]:
        """A whole reply is one event. SDKs ignore the content type, so servers get it wrong."""
        text = body.decode("utf-8-sig", "replace")
        if text.lstrip().startswith(("{", "[")):
            whole = json.loads(text)
            yield from objects(whole if isinstance(whole, list) else [whole])
            return
        for data in sse_data(text):
            if data.startswith("[DONE]"):
                yield {"type": "[DONE]"}
            elif data:
                yield mapping(json.loads(data))

    def error_in(self, event: Json) -> Any:
        return event.get("error")

    @abstractmethod
    def read_event(self, event: Json, draft: Draft) -> None:
        """Add a whole reply, or one event of a stream, and mark the draft complete at its end."""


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
        system = self.read_system(body)
        if earlier is None or _is_only_system(earlier):
            opening = next((n for n, m in enumerate(messages) if m.role != "system"), len(messages))
            prompts = [earlier.system if earlier else system, *(m.text for m in messages[:opening])]
            system, messages = "\n\n".join(filter(None, prompts)), messages[opening:]
        else:
            system = system or earlier.system
        return ModelRequest(
            model=self.model(endpoint, body),
            system=system,
            tools=tuple(self.read_tools(body)),
            parameters=without(body, "model", self.conversation_field, *self.content_fields),
            messages=tuple(messages),
            earlier=earlier,
            previous_response_id=string(body.get("previous_response_id")) or None,
        )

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


def _is_only_system(request: ModelRequest) -> bool:
    return request.earlier is None and not request.messages


def _error_in(body: bytes) -> str:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return describe_error(body.decode(errors="replace"))
    return describe_error(dig(document, "error") or document)
