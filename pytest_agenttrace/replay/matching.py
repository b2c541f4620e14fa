"""Finds the recorded exchange that answers a request."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pytest_agenttrace.redaction import redact, redact_json
from pytest_agenttrace.replay.exchange import Exchange, Request, Target, model_api
from pytest_agenttrace.replay.keys import Keyer
from pytest_agenttrace.replay.values import spell
from pytest_agenttrace.settings import Settings


class Keys:
    """Works out keys under today's settings, once for each request."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keyer = Keyer(settings)
        self._known: dict[Request, str] = {}
        self._call_names: dict[str, str] = {}
        self._redacted: dict[int, tuple[Any, Any]] = {}

    def of(self, request: Request) -> str:
        if request not in self._known:
            self._known[request] = self.of_body(request.target, request.body())
        return self._known[request]

    def of_body(self, target: Target, body: dict[str, Any]) -> str:
        if api := model_api(target.api):
            return self._keyer.key(api, target.endpoint, body, self._call_names)
        return target.digest(spell(body))

    def of_exchange(self, exchange: Exchange) -> set[str]:
        self.hear(exchange)
        key = self.of(exchange.request)
        return {key, exchange.key_before_redaction or key}

    def as_stored(self, request: Request) -> str:
        """The key that the request would have in a file. Placeholders keep secrets apart."""
        body = {
            name: [self._without_secrets(item) for item in value]
            if name == request.talk
            else self._without_secrets(value)
            for name, value in request.body().items()
        }
        return self.of_body(Target(request.target.api, redact(request.target.endpoint)), body)

    def hear(self, exchange: Exchange, renamed: Mapping[str, str] | None = None) -> None:
        """When the provider keeps the conversation, only a reply says which tool a result is of."""
        volatile = self._settings.volatile_tools
        if volatile and (reply := exchange.reply.read_as(exchange.request.target)):
            ids = renamed or {}
            self._call_names |= {ids.get(c.id, c.id): c.name for c in reply.calls if c.id}

    def _without_secrets(self, value: Any) -> Any:
        if id(value) not in self._redacted:
            self._redacted[id(value)] = value, redact_json(value)
        return self._redacted[id(value)][1]


class Playlist:
    """The exchanges of one file. Each plays once, in order among those for the same request."""

    def __init__(self, exchanges: Sequence[Exchange], keys: Keys) -> None:
        self.exchanges = exchanges
        self.played: set[Exchange] = set()
        self._keys = keys
        self._redacted = any(exchange.key_before_redaction for exchange in exchanges)
        self._by_digest: dict[str, deque[Exchange]] = defaultdict(deque)
        self._by_key: dict[str, list[Exchange]] | None = None
        for exchange in exchanges:
            self._by_digest[exchange.digest].append(exchange)

    def play_identical(self, digest: str) -> Exchange | None:
        waiting = self._by_digest.get(digest)
        while waiting and waiting[0] in self.played:
            waiting.popleft()
        return self._play(waiting or ())

    def play(self, request: Request, digest: str) -> Exchange | None:
        return self.play_identical(digest) or self._play(self.matches(request))

    def matches(self, request: Request) -> list[Exchange]:
        if not self.exchanges:
            return []
        if self._by_key is None:
            self._by_key = defaultdict(list)
            for exchange in self.exchanges:
                for key in self._keys.of_exchange(exchange):
                    self._by_key[key].append(exchange)
        found = self._by_key.get(self._keys.of(request))
        if not found and self._redacted:
            found = self._by_key.get(self._keys.as_stored(request))
        return found or []

    def _play(self, candidates: Iterable[Exchange]) -> Exchange | None:
        exchange = next((each for each in candidates if each not in self.played), None)
        if exchange:
            self.played.add(exchange)
        return exchange
