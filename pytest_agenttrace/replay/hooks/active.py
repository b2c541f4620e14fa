"""What the hooks share: the active player, and the course of a request that it takes on."""

import codecs
import contextlib
import re
import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.errors import describe
from pytest_agenttrace.replay.calls import Call
from pytest_agenttrace.replay.exchange import Reply, Target, model_api
from pytest_agenttrace.replay.passing import is_passing
from pytest_agenttrace.replay.player import Player
from pytest_agenttrace.replay.secrets import learn_credentials
from pytest_agenttrace.wire.routes import Route, route

MAX_REPLY_BYTES = 128 * 2**20
CLOSED_EARLY = "The reply was closed before its end."
_SECONDS_TO_FINISH = 60
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32
# They describe the bytes on the wire, and the agent is handed decoded ones.
_OF_THE_WIRE = frozenset({"content-encoding", "content-length", "transfer-encoding"})

player: Player | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    """A request whose URL is one that the player records."""

    player: Player
    route: Route
    url: str

    def begin(self, body: bytes, headers: Mapping[Any, Any]) -> "Reply | Live | None":
        """None if the body shows that this is no model call after all."""
        __tracebackhide__ = True
        if not body.startswith(b"{"):
            named = _as_text(headers)
            if model_api(self.route.api.name):
                if "content-encoding" in named:
                    body = self._inflated(body, named["content-encoding"])
                body = body.removeprefix(codecs.BOM_UTF8)
            body = _without_boundary(body, named.get("content-type", ""))
        # A traceback can show the key under replay too. Once for each URL keeps replay quick.
        if self.url not in self.player.urls_seen:
            self.player.urls_seen.add(self.url)
            learn_credentials(self.url, _as_text(headers).items())
        outcome = self.player.begin(Target.of(self.route), body, self._target_for)
        if not isinstance(outcome, Call):
            return outcome
        learn_credentials(self.url, _as_text(headers).items())
        return Live(self.player, outcome)

    def _inflated(self, body: bytes, encoding: str) -> bytes:
        """Left as it is, the request would pass for another service's and be sent in any mode."""
        __tracebackhide__ = True
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        with contextlib.suppress(zlib.error):
            body = inflater.decompress(body, MAX_REPLY_BYTES)
        if not inflater.eof:
            self.player.stop(
                f"A model request with the content encoding {encoding!r} cannot be read. "
                f"Send it plain, or as gzip or deflate of at most {MAX_REPLY_BYTES >> 20} MB."
            )
        return body

    def _target_for(self, body: object) -> Target | None:
        found = self.route.for_body(body)
        return Target.of(found) if found else None


def claim(method: str, url: str) -> Claim | None:
    current = player
    if current is None or is_passing.get():
        return None
    found = route(method, url, current.settings)
    return Claim(current, found, url) if found else None


class Live:
    """A request that is being sent. Collects its reply while the agent reads it."""

    def __init__(self, player: Player, call: Call) -> None:
        self._player = player
        self._call = call
        self._status = 0
        self._body = bytearray()
        self._deadline: float | None = None
        self.headers: list[tuple[str, str]] = []
        self.ended = False
        self.replacement = call.replacement

    @property
    def must_be_held_back(self) -> bool:
        """The agent may act on a stream's first part, so a guard must see all of it first."""
        return self._call.record is not None and self._player.observer.guards_replies

    def start(self, status: int, headers: Iterable[tuple[str, str]]) -> None:
        self._status = status
        self.headers = [pair for pair in headers if pair[0].lower() not in _OF_THE_WIRE]

    @contextlib.contextmanager
    def sending(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except BaseException as error:
            self.end(describe(error))
            raise

    def add(self, chunk: bytes | None) -> bytes | None:
        """None is the reply's end."""
        __tracebackhide__ = True
        if chunk is None:
            self.end()
            return None
        self._body += chunk
        if len(self._body) > MAX_REPLY_BYTES:
            self._player.stop(f"A reply is larger than the limit of {MAX_REPLY_BYTES >> 20} MB.")
        return chunk

    def wants_the_rest(self) -> bool:
        """An agent may stop reading a model early, but only a whole reply can be replayed."""
        leaving = sys.exception()
        if self.ended or not isinstance(leaving, Exception | GeneratorExit | None):
            return False
        self._deadline = self._deadline or time.monotonic() + _SECONDS_TO_FINISH
        from_model = model_api(self._call.request.target.api) is not None
        return from_model and time.monotonic() < self._deadline

    def end(self, broken: str | None = None) -> None:
        __tracebackhide__ = True
        if not self.ended:
            self.ended = True
            headers = {name.lower(): value for name, value in self.headers}
            self._player.finish(self._call, Reply(self._status, headers, bytes(self._body)), broken)


def unsized(headers: Mapping[Any, Any]) -> dict[str, str]:
    """A request's headers for another body, whose length the client then works out."""
    return {name: value for name, value in _as_text(headers).items() if name not in _OF_THE_WIRE}


def _as_text(headers: Mapping[Any, Any]) -> dict[str, str]:
    """boto3 and requests allow bytes."""

    def text(part: Any) -> str:
        return part.decode("latin1") if isinstance(part, bytes) else str(part)

    return {text(name).lower(): text(value) for name, value in headers.items()}


def _without_boundary(body: bytes, content_type: str) -> bytes:
    """A multipart boundary is random."""
    boundary = re.search(r'boundary="?([^";]+)', content_type)
    return body.replace(boundary[1].encode(), b"boundary") if boundary else body
