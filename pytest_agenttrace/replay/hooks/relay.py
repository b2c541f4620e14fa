"""Hands a live reply to a synchronous client as it arrives."""

import contextlib
import io
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any

from pytest_agenttrace.replay.hooks.active import CLOSED_EARLY, Live


class Relay:
    def __init__(self, live: Live, chunks: Iterator[bytes], close: Callable[[], None]) -> None:
        self._live = live
        self._chunks = chunks
        self._close = close

    def __iter__(self) -> Iterator[bytes]:
        chunks = iter(self._next, None)
        yield from list(chunks) if self._live.must_be_held_back else chunks

    def close(self) -> None:
        try:
            with contextlib.suppress(Exception):
                while self._live.wants_the_rest():
                    self._next()
        finally:
            self._close()
            self._live.end(CLOSED_EARLY)

    def _next(self) -> bytes | None:
        with self._live.sending():
            return self._live.add(next(self._chunks, None))


class _RelayFile(io.RawIOBase):
    def __init__(self, relay: Relay) -> None:
        self._relay = relay
        self._chunks = filter(None, relay)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        part, self._rest = rest[: len(buffer)], rest[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)

    def close(self) -> None:
        super().close()
        self._relay.close()


def as_file(relay: Relay, status: int) -> IO[bytes]:
    file = io.BufferedReader(_RelayFile(relay))
    if status < 400:
        return file
    # An agent may raise on an error and never read or close it.
    with file:
        return io.BytesIO(file.read())


def body_bytes(body: Any) -> bytes:
    """Reads a request body in any of the forms that `http.client` takes."""
    body = body.read() if hasattr(body, "read") else body or b""
    parts: Iterable[Any] = (
        [body] if isinstance(body, str | bytes | bytearray | memoryview) else body
    )
    return b"".join(part.encode() if isinstance(part, str) else part for part in parts)
