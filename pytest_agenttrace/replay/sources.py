"""Where a test's recorded replies come from, in the order that they win."""

import contextlib
import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

from pytest_agenttrace import files
from pytest_agenttrace.replay.cassette import Cassette
from pytest_agenttrace.replay.exchange import JUDGE, Exchange, Request, model_api
from pytest_agenttrace.replay.format.reader import read_cassette
from pytest_agenttrace.replay.held import Held
from pytest_agenttrace.replay.matching import Keys, Playlist
from pytest_agenttrace.replay.miss import RequestMiss
from pytest_agenttrace.settings import Mode
from pytest_agenttrace.trace.messages import ModelRequest
from pytest_agenttrace.wire.values import without

# We write `format` first.
_SORTED = re.compile(rb'\s*\{\s*"exchanges"')


class Source(Enum):
    SHARED = auto()  # The same run, as another worker made it.
    HELD = auto()
    OWN = auto()
    BORROWED = auto()


class Sources:
    """Reads no file until a request needs it."""

    def __init__(self, cassette: Cassette, mode: Mode, keys: Keys, shared: Path | None) -> None:
        self._cassette = cassette
        self._mode = mode
        self._keys = keys
        self._shared_path = shared
        self._lenders: dict[Path, Playlist] = {}
        self._loans: Counter[Path] = Counter()
        self._searched = False

    @cached_property
    def content(self) -> bytes | None:
        return None if self._mode == "live" else self._cassette.content()

    @cached_property
    def own(self) -> Playlist:
        if self.content is None or self._mode == "record":
            return Playlist([], self._keys)
        return Playlist(read_cassette(self._cassette.path, self.content), self._keys)

    @cached_property
    def held(self) -> Held:
        return Held(self._cassette.root, self._cassette.path, self.content)

    @property
    def lenders(self) -> list[Path]:
        """The cassettes that replies were borrowed from, the most used first."""
        return [path for path, _ in self._loans.most_common()]

    def identical(self, digest: str) -> tuple[Source, Exchange] | None:
        """The quick way, for a request that is byte for byte the recorded one."""
        if self._shared.exchanges:
            exchange = self._shared.play_identical(digest)
            return (Source.SHARED, exchange) if exchange else None
        exchange = None if self._held_by_key else self.own.play_identical(digest)
        return (Source.OWN, exchange) if exchange else None

    def find(self, request: Request, digest: str, repeat: int) -> tuple[Source, Exchange] | None:
        """`repeat` is how often the test has made this request already."""
        # Played even if outranked, or it would answer the next repeat as well.
        own = self.own.play(request, digest)
        if shared := self._shared.play(request, digest):
            return Source.SHARED, shared
        if self._held_by_key:
            for key in self._spellings(request, with_secrets=True):
                if held := self._held_by_key.get((key, repeat)):
                    return Source.HELD, held
        if own:
            return Source.OWN, own
        # Under `replay`, a test that has a cassette answers to that alone.
        if self._mode == "auto" or (self._mode == "replay" and self.content is None):
            borrowed = self._borrow(request, repeat)
            return (Source.BORROWED, borrowed) if borrowed else None
        return None

    def replayable(self, api: str) -> list[Request]:
        exchanges = [*self._shared.exchanges, *self._held_by_key.values(), *self.own.exchanges]
        for lender in self.lenders:
            exchanges += self._lenders[lender].exchanges
        return [each.request for each in dict.fromkeys(exchanges) if each.request.target.api == api]

    def miss(self, request: Request, repeat: int, number: int) -> RequestMiss:
        lender = next(iter(self.lenders), None)
        own = self._lenders[lender] if lender else self.own
        kind = _kind(request)
        alike = [exchange for exchange in own.exchanges if _kind(exchange.request) == kind]
        return RequestMiss(
            path=lender or self._cassette.path,
            root=self._cassette.root,
            number=number,
            api=request.target.api,
            endpoint=request.target.endpoint,
            request=_described(request),
            recorded=[_described(each.request) for each in alike],
            unplayed=[n for n, each in enumerate(alike) if each not in own.played],
            recorded_requests=[each.request for each in alike],
            times_recorded=len(own.matches(request)),
            times_asked=repeat + 1,
            cassette_exists=self.content is not None or lender is not None,
            keys_were_sorted=bool(_SORTED.match(self.content or b"")),
            body=request.body(),
            key=self._cassette.settings.key,
        )

    @cached_property
    def _shared(self) -> Playlist:
        path = self._shared_path
        exchanges = read_cassette(path, files.read_bytes(path)) if path and path.exists() else []
        return Playlist(exchanges, self._keys)

    @cached_property
    def _held_by_key(self) -> dict[tuple[str, int], Exchange]:
        entries = self.held.read() if self._mode == "auto" else []
        keys_of = self._keys.of_exchange
        return {(key, repeat): each for repeat, each in entries for key in keys_of(each)}

    def _spellings(self, request: Request, *, with_secrets: bool) -> list[str]:
        key = self._keys.of(request)
        return [key, self._keys.as_stored(request)] if with_secrets else [key]

    def _borrow(self, request: Request, repeat: int) -> Exchange | None:
        library = self._cassette.library
        if not self._searched:
            self._searched = True
            library.refresh()
        for path in self._candidates(request):
            if path not in self._lenders:
                self._lenders[path] = Playlist(library.read(path), self._keys)
            with contextlib.suppress(IndexError):
                exchange = self._lenders[path].matches(request)[repeat]
                if 200 <= exchange.reply.status < 400 or library.is_orphan(path):
                    self._lenders[path].played.add(exchange)
                    self._loans[path] += 1
                    return exchange
        return None

    def _candidates(self, request: Request) -> Iterator[Path]:
        # A conversation goes on best where it began.
        yield from list(self._loans)
        library = self._cassette.library
        for key in self._spellings(request, with_secrets=library.has_secrets):
            yield from library.holders(key, self._cassette.path)


def _kind(request: Request) -> bool | str:
    """All rounds are alike, because a switch to another provider is a difference worth showing."""
    api = model_api(request.target.api)
    return bool(api and api.is_round) or request.target.api


def _described(request: Request) -> ModelRequest:
    if sent := request.as_round():
        return sent
    if api := model_api(request.target.api):
        return api.read_request(request.target.endpoint, request.body())
    if request.target.api == JUDGE:
        # Both texts are long, and a system prompt is compared line by line.
        texts = (str(request.fields.get(name, "")) for name in ("system", "prompt"))
        rest = without(request.fields, "system", "prompt", "model")
        return ModelRequest(request.fields.get("model"), "\n\n".join(texts), parameters=rest)
    return ModelRequest(parameters={"endpoint": request.target.endpoint} | request.body())
