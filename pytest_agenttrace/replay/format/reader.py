"""Turns a file's entries back into exchanges, without spelling out what they share."""

import re
from pathlib import Path
from typing import Any, TypeVar

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.files import MAX_STORED_BYTES, parse_stored
from pytest_agenttrace.replay.exchange import Exchange, Request, Target, conversation_field
from pytest_agenttrace.replay.format import FORMAT
from pytest_agenttrace.replay.format.replies import load_reply
from pytest_agenttrace.replay.values import is_portable, parse

T = TypeVar("T")

MAX_REPEATED_ITEMS = 10_000_000
# An item that a conversation carries on with costs no memory, only time when it is keyed.
MAX_CONTINUED_ITEMS = 100_000_000
MAX_DEPTH = 500
MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError)
_ITEMS = re.compile(r"\$items ([1-9]\d{0,8})-(\d{1,9}) of (\d{1,9})")
_SAME = re.compile(r"\$same as (\d{1,9})")


class Reader:
    """Reads one file. A bad entry raises one of `MALFORMED`."""

    def __init__(self) -> None:
        self.exchanges: list[Exchange] = []
        self._repeated = self._continued = 0
        self._room = MAX_STORED_BYTES

    def add(self, entry: Any) -> Exchange:
        if _member(entry, "number", int) != len(self.exchanges) + 1:
            raise ValueError(f"it is numbered {entry['number']}")
        request = Request(Target(_member(entry, "api", str), _member(entry, "endpoint", str)), {})
        talk = conversation_field(request.target.api)
        for name, value in _shallow(_member(entry, "request", dict)).items():
            if isinstance(value, list):
                value = self._list(name, self._continue(request, value) if name == talk else value)
            elif isinstance(value, str):
                same = _SAME.fullmatch(value)
                value = self._whole(same[1], name) if same else _literal(value)
            request.fields[name] = value
        reply = load_reply(_member(entry, "reply", dict), room=self._room)
        self._room -= len(reply.body)
        key = _member(entry, "key", str) if "key" in entry else None
        self.exchanges.append(Exchange(request, _member(entry, "digest", str), reply, key))
        return self.exchanges[-1]

    def _continue(self, request: Request, items: list[Any]) -> list[Any]:
        """Links a conversation to the earlier one that it opens with. Returns the rest."""
        opening = items and isinstance(items[0], str) and _ITEMS.fullmatch(items[0])
        if not opening or opening[1] != "1":
            return items
        earlier, kept = self._request(opening[3]), int(opening[2])
        if earlier.target.api != request.target.api or not 0 < kept <= earlier.length:
            return items
        self._continued += kept
        if self._continued > MAX_CONTINUED_ITEMS:
            raise ValueError(f"its requests hold more than {MAX_CONTINUED_ITEMS:,} messages")
        request.earlier, request.kept = earlier, kept
        return items[1:]

    def _list(self, name: str, stored: list[Any]) -> list[Any]:
        items = []
        for item in stored:
            if not isinstance(item, str):
                items.append(item)
            elif run := _ITEMS.fullmatch(item):
                items += self._run(self._request(run[3]), name, int(run[1]) - 1, int(run[2]))
            else:
                items.append(_literal(item))
        return items

    def _run(self, source: Request, name: str, start: int, stop: int) -> list[Any]:
        self._repeated += max(stop - start, 0)
        if self._repeated > MAX_REPEATED_ITEMS:
            raise ValueError(f"it repeats more than {MAX_REPEATED_ITEMS:,} items")
        if name == source.talk:
            items = source.conversation(start, stop)
        else:
            items = _member(source.fields, name, list)[start:stop]
        if not items or len(items) != stop - start:
            raise ValueError(f"it refers to {name} that the file does not hold")
        return items

    def _whole(self, number: str, name: str) -> Any:
        source = self._request(number)
        if name == source.talk:
            return self._run(source, name, 0, source.length)
        return source.fields[name]

    def _request(self, number: str) -> Request:
        if not 1 <= int(number) <= len(self.exchanges):
            raise ValueError(f"it refers to exchange {number}, which does not come before it")
        return self.exchanges[int(number) - 1].request


def read_cassette(path: Path, content: bytes) -> list[Exchange]:
    entries = parse_stored(path, content, newest_format=FORMAT).get("exchanges")
    if not isinstance(entries, list):
        raise FileError(f"{path} has no list of `exchanges`, so it is not a cassette.")
    reader = Reader()
    try:
        for entry in entries:
            reader.add(entry)
    except MALFORMED as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise FileError(
            f"{path} is damaged in exchange {len(reader.exchanges) + 1}: {problem}. "
            "Restore the file, or record it again with --agenttrace-mode=record."
        ) from None
    return reader.exchanges


def _member(holder: Any, name: str, kind: type[T]) -> T:
    value = holder.get(name) if isinstance(holder, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"`{name}` is missing or of the wrong type")
    return value


def _shallow(value: T) -> T:
    """What orjson can write is well within the limit, and that is quick to ask."""
    level: list[Any] = [] if is_portable(value) else [value]
    for _ in range(MAX_DEPTH):
        holders = [each for each in level if isinstance(each, dict | list)]
        if not holders:
            return value
        level = [x for each in holders for x in (each.values() if isinstance(each, dict) else each)]
    raise ValueError(f"its request is nested more than {MAX_DEPTH} levels deep")


def _literal(text: str) -> Any:
    if text.startswith("$json "):
        return _shallow(parse(text.removeprefix("$json ")))
    if text.startswith("$") and not text.startswith("$$"):
        raise ValueError(f"{text[:40]!r} is not a reference")
    return text.removeprefix("$")
