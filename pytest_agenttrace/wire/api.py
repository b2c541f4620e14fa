"""What every model API tells the rest of the plugin about itself."""

import base64
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.wire.draft import BadReply, Draft, describe_error
from pytest_agenttrace.wire.streams import (
    AWS_EVENT_STREAM,
    json_documents,
    split_aws_events,
    sse_data,
)
from pytest_agenttrace.wire.values import Json, dig, mapping, objects, string, without


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Where a request keeps the parts that a replay key treats specially.

    A path is field names joined by dots. `*` is each item of a list, or the value itself if it
    is not one, `a|b` is either field, and `field=a|b` keeps only objects with such a field.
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
    path, with a group `model` if that names one. `needs` holds the fields (`a|b` for either)
    that tell a request from another service's on such a path.
    """

    name: str
    path: str
    needs: tuple[str, ...] = ()
    conversation_field: str | None = None
    is_round = False
    layout = Layout()

    def accepts(self, endpoint: str, body: Json) -> bool:
        fields = {*body, "model"} if self.model(endpoint, body) else set(body)
        return all(fields.intersection(need.split("|")) for need in self.needs)

    def model(self, endpoint: str, body: Json) -> str | None:
        if named := string(body.get("model")):
            return named
        in_path = re.match(self.path, endpoint)
        return in_path.groupdict().get("model") if in_path else None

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
        for event in _events(content_type, body):
            if problem := self.error_in(event):
                raise BadReply(describe_error(problem))
            self.read_event(event, draft)

    def error_in(self, event: Json) -> Any:
        return event.get("error")

    @abstractmethod
    def read_event(self, event: Json, draft: Draft) -> None:
        """Add a whole reply, or one event of a stream, and mark the draft complete at its end."""


def _events(content_type: str, body: bytes) -> Iterator[Json]:
    """A whole reply is one event. The body decides the framing, as servers mislabel it."""
    if content_type.startswith(AWS_EVENT_STREAM):
        yield from _aws_events(body)
        return
    text = body.decode("utf-8-sig", "replace").lstrip()
    if text.startswith(("{", "[")):
        for document in json_documents(text):
            yield from objects(document if isinstance(document, list) else [document])
        return
    for data in sse_data(text):
        if data.startswith("[DONE]"):
            yield {"type": "[DONE]"}
        elif data:
            yield mapping(json.loads(data))


def _aws_events(body: bytes) -> Iterator[Json]:
    for headers, payload in split_aws_events(body):
        kind = headers.get(":event-type")
        if kind is None:
            problem = headers.get(":exception-type") or headers.get(":error-code")
            raise BadReply(f"{problem}: {headers.get(':error-message') or _error_in(payload)}")
        event = json.loads(payload)
        # InvokeModel wraps the events of the model's own API.
        if kind == "chunk":
            yield mapping(json.loads(base64.b64decode(string(dig(event, "bytes")))))
        else:
            yield {kind: event}


def _error_in(body: bytes) -> str:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return describe_error(body.decode(errors="replace"))
    return describe_error(dig(document, "error") or document)
