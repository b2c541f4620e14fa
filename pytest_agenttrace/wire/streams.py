"""The framings of streamed replies: server-sent events, JSON lines and AWS event streams."""

import json
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

AWS_EVENT_STREAM = "application/vnd.amazon.eventstream"

_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder()
_LENGTHS = struct.Struct(">II")
_CHECKSUM_SIZE = 4
_PRELUDE_SIZE = _LENGTHS.size + _CHECKSUM_SIZE
_STRING_HEADER = 7


class AwsEvent(NamedTuple):
    headers: dict[str, str]
    payload: bytes


def sse_data(text: str) -> Iterator[str]:
    """The data of each server-sent event."""
    data: list[str] = []
    # Not str.splitlines, which also splits at characters that JSON text may hold, such as U+2028.
    for line in (*text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), ""):
        if line.startswith("data:"):
            data.append(line[5:].removeprefix(" "))
        elif not line and data:
            yield "\n".join(data)
            data = []


def json_documents(text: str) -> Iterator[Any]:
    """One JSON document, or one after another. Raises ValueError on reaching a broken one."""
    position = 0
    while start := _NOT_SPACE.search(text, position):
        document, position = _DECODER.raw_decode(text, start.start())
        yield document


def split_aws_events(body: bytes) -> Iterator[AwsEvent]:
    """Raises ValueError on reaching an event that is cut off or damaged."""
    start = 0
    while start < len(body):
        if len(body) - start < _PRELUDE_SIZE:
            raise ValueError("the event stream is cut off")
        size, headers_size = _LENGTHS.unpack_from(body, start)
        frame = body[start : start + size]
        if size < _PRELUDE_SIZE + _CHECKSUM_SIZE or frame != _checked(frame[:-_CHECKSUM_SIZE]):
            raise ValueError("the event stream is cut off or damaged")
        content = frame[_PRELUDE_SIZE:-_CHECKSUM_SIZE]
        yield AwsEvent(dict(_aws_headers(content[:headers_size])), content[headers_size:])
        start += size


def join_aws_events(events: Iterable[AwsEvent]) -> bytes:
    frames = []
    for headers, payload in events:
        block = b"".join(
            _sized(name, 1) + bytes([_STRING_HEADER]) + _sized(value, 2)
            for name, value in headers.items()
        )
        size = _PRELUDE_SIZE + len(block) + len(payload) + _CHECKSUM_SIZE
        frames.append(_checked(_checked(_LENGTHS.pack(size, len(block))) + block + payload))
    return b"".join(frames)


def _aws_headers(block: bytes) -> Iterator[tuple[str, str]]:
    start = 0
    while start < len(block):
        kind = start + 1 + block[start]
        if block[kind : kind + 1] != bytes([_STRING_HEADER]):
            raise ValueError("an event has a header that is not text")
        value = kind + 3
        end = value + int.from_bytes(block[kind + 1 : value])
        yield block[start + 1 : kind].decode(), block[value:end].decode()
        start = end


def _sized(text: str, width: int) -> bytes:
    content = text.encode()
    return len(content).to_bytes(width) + content


def _checked(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(_CHECKSUM_SIZE)
