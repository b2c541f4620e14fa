"""A request, its reply, and the pair of them."""

import functools
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.replay.values import digest
from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.wire.api import Api
from pytest_agenttrace.wire.routes import Route, api_named

PLAIN_HTTP = "http"
JUDGE = "judge"


@functools.lru_cache(maxsize=64)
def model_api(name: str) -> Api | None:
    """None for plain HTTP, the judge's questions, and an API that only a later release knows."""
    try:
        return None if name == PLAIN_HTTP else api_named(name)
    except UsageError:
        return None


def conversation_field(api_name: str) -> str | None:
    api = model_api(api_name)
    return api.conversation_field if api else None


@dataclass(frozen=True, slots=True)
class Target:
    """Where a request goes, less what differs between machines."""

    api: str
    endpoint: str

    @classmethod
    def of(cls, route: Route) -> "Target":
        return cls(route.api.name, route.endpoint)

    @property
    def costs_money(self) -> bool:
        """A provider's upload endpoint is plain HTTP too, but only other hosts keep their name."""
        return self.api != PLAIN_HTTP or self.endpoint.partition(" ")[2].startswith("/")

    def digest(self, body: bytes) -> str:
        return digest(self.api, self.endpoint, body)


@dataclass(slots=True, eq=False)
class Request:
    """Its conversation is the first `kept` items of `earlier`'s, then those in `fields`."""

    target: Target
    fields: dict[str, Any]
    earlier: "Request | None" = field(default=None, repr=False)
    kept: int = 0
    _as_sent: ModelRequest | None = field(default=None, repr=False)

    @property
    def talk(self) -> str | None:
        """The name of the field that holds the conversation, if this request has one."""
        name = conversation_field(self.target.api)
        return name if name and isinstance(self.fields.get(name), list) else None

    @property
    def length(self) -> int:
        talk = self.talk
        return self.kept + len(self.fields[talk]) if talk else 0

    def conversation(self, start: int = 0, stop: int | None = None) -> list[Any]:
        talk, parts = self.talk, []
        stop = self.length if stop is None else stop
        request: Request | None = self
        while talk and request and stop > start:
            if stop > request.kept:
                first = max(start - request.kept, 0)
                parts.append(request.fields[talk][first : stop - request.kept])
                stop = request.kept
            request = request.earlier
        return [item for part in reversed(parts) for item in part]

    def body(self) -> dict[str, Any]:
        talk = self.talk
        return {**self.fields, talk: self.conversation()} if talk and self.kept else self.fields

    def as_round(self) -> ModelRequest | None:
        """The request as a trace shows it. None unless it is a round of a conversation."""
        api = model_api(self.target.api)
        if api is None or not api.is_round:
            return None
        unread = []
        request: Request | None = self
        while request and request._as_sent is None:
            unread.append((request, earlier := request._continued(api)))
            request = earlier
        for request, earlier in reversed(unread):
            talk = request.talk
            added = {talk: request.conversation(earlier.length)} if talk and earlier else {}
            request._as_sent = api.read_request(
                request.target.endpoint,
                request.fields | added if earlier else request.body(),
                earlier._as_sent if earlier else None,
            )
        return self._as_sent

    def _continued(self, api: Api) -> "Request | None":
        """The earlier request, if this one only adds to it and has dropped no system prompt."""
        earlier, talk = self.earlier, self.talk
        if not (earlier and talk and earlier.fields.keys() <= self.fields.keys()):
            return None
        if self.kept == earlier.length:
            return earlier
        if earlier.length > self.length:
            return None
        # Agents move a prompt cache's mark to the last message, which changes nothing it says.
        before, after = (
            api.read_request("", {talk: each.conversation(self.kept, earlier.length)})
            for each in (earlier, self)
        )
        same = not (before.system or after.system) and before.messages == after.messages
        return earlier if same else None


@dataclass(frozen=True, slots=True)
class Reply:
    """`body` is decoded, and header names are in lower case."""

    status: int
    headers: dict[str, str]
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    def read_as(self, target: Target) -> ModelReply | None:
        api = model_api(target.api)
        return api.read_reply(self.status, self.content_type, self.body) if api else None

    @property
    def reason(self) -> str:
        return next((status.phrase for status in HTTPStatus if status == self.status), "")


@dataclass(slots=True, eq=False)
class Exchange:
    """`digest` is of the raw request. `key_before_redaction` marks a request that lost secrets."""

    request: Request
    digest: str
    reply: Reply
    key_before_redaction: str | None = None
