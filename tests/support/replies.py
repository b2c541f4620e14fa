"""What a scripted model says, in no API's format."""

import json
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Reply:
    """`calls` holds (name, arguments) pairs; arguments given as text are sent as they are."""

    text: str = ""
    calls: tuple = ()
    input_tokens: int = 10
    output_tokens: int = 5
    cached_tokens: int = 0
    events_sent: int | None = None
    gate: object = None

    def cut_after(self, events):
        """A stream that ends cleanly, but before its last events."""
        return replace(self, events_sent=events)

    def held_until(self, gate):
        """A stream whose second half waits for the `threading.Event`."""
        return replace(self, gate=gate)


@dataclass(frozen=True)
class Raw:
    body: bytes
    status: int = 200
    content_type: str = "application/json"
    headers: dict = field(default_factory=dict)


def say(text, **tokens):
    return Reply(text, **tokens)


def ask(*calls, text="", **tokens):
    """Each call is a tool's name or a (name, arguments) pair."""
    pairs = tuple((call, {}) if isinstance(call, str) else tuple(call) for call in calls)
    return Reply(text, pairs, **tokens)


def raw(body, *, status=200, content_type="application/json", headers=None):
    """Bytes or text as they are; anything else as JSON."""
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else json.dumps(body)).encode()
    return Raw(body, status, content_type, headers or {})


def http_error(status, message="The scripted model failed."):
    error = {"error": {"message": message, "type": "scripted", "code": status}, "message": message}
    return raw(error, status=status, headers={"retry-after-ms": "1"})
