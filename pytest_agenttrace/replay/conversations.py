"""Parses one test's requests so that what they repeat is held once."""

from collections import deque
from typing import Any

from pytest_agenttrace.replay.exchange import Request, Target, conversation_field
from pytest_agenttrace.replay.media import LARGE, hash_media
from pytest_agenttrace.replay.values import digest, parse, spell

# A point in a conversation: the first request that reached it, and how many items lie before it.
_Point = tuple[Request, int]


class Conversations:
    def __init__(self) -> None:
        self._values: dict[bytes, Any] = {}
        self._next: dict[tuple[_Point | str, int], _Point] = {}
        self._unparsed: deque[Request] = deque(maxlen=8)

    def note(self, request: Request) -> None:
        """A request that replayed without being parsed. The next one may continue it."""
        self._unparsed.append(request)

    def read(self, target: Target, body: dict[str, Any]) -> Request:
        while self._unparsed:
            noted = self._unparsed.popleft()
            self._enter(noted, [self._shared(item) for item in noted.conversation()])
        talk = conversation_field(target.api)
        fields = {
            name: [self._shared(item) for item in value]
            if name == talk and isinstance(value, list)
            else self._shared(value)
            for name, value in body.items()
        }
        request = Request(target, fields)
        if (talk := request.talk) and (point := self._enter(request, fields[talk])):
            request.earlier, request.kept = point
            fields[talk] = fields[talk][request.kept :]
        return request

    def _shared(self, value: Any) -> Any:
        text = spell(value)
        if len(text) > LARGE and text not in self._values:
            hash_media(value)
            # Media is looked up under its long spelling the next time, and its short one here.
            self._values[text] = self._values.setdefault(spell(value), value)
        return self._values.setdefault(text, value)

    def _enter(self, request: Request, items: list[Any]) -> _Point | None:
        """Adds a conversation, and returns the furthest point that an earlier one reached."""
        known = None
        point: _Point | str = request.target.api
        for count, item in enumerate(items, 1):
            point = self._next.setdefault((point, id(item)), (request, count))
            if point[0] is not request:
                known = point
        return known


def json_object(raw: bytes) -> dict[str, Any] | None:
    try:
        body = parse(raw)
    except ValueError:
        return None
    return body if isinstance(body, dict) and "".join(body).isprintable() else None


def other_body(raw: bytes) -> dict[str, Any]:
    """Stands for a request body that is not a JSON object."""
    try:
        return {"$text": raw.decode()} if raw else {}
    except UnicodeDecodeError:
        return {"$sha256": digest(raw)}
