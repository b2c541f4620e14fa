"""Answers one test's requests from its recordings, or lets them through and records them."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn, Protocol

from pytest_agenttrace import files
from pytest_agenttrace.errors import BudgetSpent, FileError, RunStopped
from pytest_agenttrace.replay.budget import LiveBudget
from pytest_agenttrace.replay.cassette import Cassette
from pytest_agenttrace.replay.conversations import Conversations, json_object, other_body
from pytest_agenttrace.replay.exchange import (
    Exchange,
    Reply,
    Request,
    Target,
)
from pytest_agenttrace.replay.format.writer import cassette_text
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.passing import passing_through
from pytest_agenttrace.replay.repeats import Repeats
from pytest_agenttrace.replay.secrets import Echoes
from pytest_agenttrace.replay.sources import Source, Sources
from pytest_agenttrace.replay.storable import is_storable
from pytest_agenttrace.replay.values import parse, spell
from pytest_agenttrace.settings import Mode, Settings
from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.trace.records import ModelRecord

_MOST_STOPS = 20


class Observer(Protocol):
    @property
    def guards_replies(self) -> bool: ...

    def model_call_started(self, request: ModelRequest) -> ModelRecord: ...

    def model_call_ended(
        self, record: ModelRecord, reply: ModelReply, *, replayed: bool
    ) -> None: ...


@dataclass
class Counts:
    """`structural`, `pending` and `borrowed` each count a part of `replayed`."""

    replayed: int = 0
    structural: int = 0
    pending: int = 0
    borrowed: int = 0
    sent: int = 0


@dataclass(eq=False)
class Call:
    """One request of the test. `exchange` is set once it has a reply worth storing."""

    request: Request
    digest: str
    repeat: int = 0
    source: Source | None = None
    exchange: Exchange | None = None
    record: ModelRecord | None = None


class Player:
    def __init__(
        self,
        cassette: Cassette,
        *,
        mode: Mode,
        settings: Settings,
        observer: Observer,
        max_model_calls: int,
        budget: LiveBudget | None = None,
        shared: Path | None = None,
    ) -> None:
        self.settings = settings
        self.observer = observer
        self.stops: list[BaseException] = []
        self.counts = Counts()
        self._cassette = cassette
        self._writes = mode in {"auto", "record"}
        self._sends = mode != "replay"
        self._max_model_calls = max_model_calls
        self._spent = 0
        self._budget = budget
        self._keys = Keys(settings)
        self._sources = Sources(cassette, mode, self._keys, shared)
        self._conversations = Conversations()
        self._echoes = Echoes()
        self._calls: list[Call] = []
        self._repeats = Repeats(self._keys)
        self._lock = threading.RLock()

    @property
    def borrowed_from(self) -> list[Cassette]:
        """The most used first. A renamed test's is its old cassette, which `seems_orphaned`."""
        return [replace(self._cassette, path=path, shared=False) for path in self._sources.lenders]

    def recorded(self, kind: str) -> list[dict[str, Any]]:
        """The requests that `ask` could replay in this mode."""
        with self._lock, self._noting_stops():
            return [request.body() for request in self._sources.replayable(kind)]

    def begin(
        self,
        target: Target,
        raw: bytes,
        accepts: Callable[[Any], bool] = lambda body: True,
        *,
        live: bool = False,
    ) -> Reply | Call | None:
        """The recorded reply, or the call to `finish` once sent, or None for a stranger's body."""
        __tracebackhide__ = True
        digest = target.digest(raw)
        with self._lock, self._noting_stops():
            found = self._sources.identical(digest)
            if found and not found[1].key_before_redaction:
                call = Call(found[1].request, digest)
                self._conversations.note(call.request)
                self._repeats.add(call.request)
            else:
                body = json_object(raw)
                if not accepts(body):
                    return None
                fields = other_body(raw) if body is None else body
                request = self._conversations.read(target, fields)
                call = Call(request, digest, self._repeats.next_for(request))
                found = found or self._sources.find(request, digest, call.repeat)
            reply = self._replay(call, *found) if found else None
            if reply is None:
                self._allow(call, live)
            self._calls.append(call)
            if sent := call.request.as_round():
                call.record = self.observer.model_call_started(sent)
            if reply and call.record:
                read = reply.read_as(target) or ModelReply()
                self.observer.model_call_ended(call.record, read, replayed=True)
            return reply or call

    def finish(self, call: Call, reply: Reply, broken: str | None = None) -> None:
        """`broken` says why the reply stopped arriving, if it did."""
        __tracebackhide__ = True
        read = reply.read_as(call.request.target)
        # A model's stream says itself when it is whole, even if the connection then breaks.
        whole = not broken or (read is not None and read.error is None)
        with self._lock, self._noting_stops():
            if whole and is_storable(reply, read):
                self._keep(call, reply)
            else:
                self._repeats.give_back(call.request, call.repeat)
            if call.record and read:
                read = read if whole else replace(read, error=broken)
                self.observer.model_call_ended(call.record, read, replayed=False)

    def fail(self, call: Call, error: BaseException) -> None:
        """No reply came."""
        self.finish(call, Reply(0, {}, b""), describe(error))

    def stop(self, reason: str) -> NoReturn:
        __tracebackhide__ = True
        with self._noting_stops():
            raise RunStopped(reason)

    def ask(
        self,
        kind: str,
        request: dict[str, Any],
        send: Callable[[], dict[str, Any]],
        *,
        live: bool = False,
    ) -> dict[str, Any]:
        """An exchange that is not HTTP and is not traced. What `send` raises is not stored.

        With `live`, one that is not recorded is sent even under `replay`.
        """
        __tracebackhide__ = True
        call = self.begin(Target(kind, ""), spell(request), live=live)
        if isinstance(call, Reply):
            return dict(parse(call.body))
        assert call is not None
        try:
            with passing_through():
                answer = send()
        except BaseException as error:
            self.fail(call, error)
            raise
        self.finish(call, Reply(200, {}, spell(answer)))
        return answer

    def save(self, *, passed: bool) -> None:
        """Commits a passing run. A failing run's replies were held as they arrived."""
        with self._lock:
            if passed and self._writes and not self.stops and self._calls and not self._is_stored():
                self._cassette.commit(self._exchanges(), complete=self._is_complete())

    def export(self, path: Path) -> None:
        with self._lock:
            text = cassette_text(self._exchanges(), self._keys, complete=self._is_complete())
        files.write_whole(path, text)

    def _replay(self, call: Call, source: Source, recorded: Exchange) -> Reply:
        if source is Source.HELD:
            # Otherwise each rerun of a runaway agent would buy it that many calls more.
            self._count_towards_limit(call.request)
            self.counts.pending += 1
        self.counts.replayed += 1
        self.counts.borrowed += source is Source.BORROWED
        if recorded.digest != call.digest and self.settings.key == "structural":
            self.counts.structural += 1
        if recorded.key_before_redaction:
            self._echoes.compare(recorded.request.body(), call.request.body())
        call.source = source
        call.exchange = Exchange(call.request, call.digest, recorded.reply)
        return self._echoes.restore(recorded.reply)

    def _allow(self, call: Call, live: bool) -> None:
        __tracebackhide__ = True
        if not (self._sends or live):
            raise self._sources.miss(call.request, call.repeat)
        if self.stops:
            # The test has failed. An agent that swallowed the stop gets nothing more to spend.
            raise self.stops[0].with_traceback(None)
        if self._count_towards_limit(call.request) and self._budget:
            self._budget.spend()
        self.counts.sent += 1

    def _count_towards_limit(self, request: Request) -> bool:
        __tracebackhide__ = True
        if not request.target.costs_money:
            return False
        if self._spent >= self._max_model_calls:
            raise BudgetSpent(
                f"The agent was stopped after {self._max_model_calls} model calls. If it needs "
                "more, raise max_model_calls in the agenttrace marker or the settings."
            )
        self._spent += 1
        return True

    def _keep(self, call: Call, reply: Reply) -> None:
        call.exchange = Exchange(call.request, call.digest, reply)
        self._keys.hear(call.exchange)
        # A refusal is free to get again, and may be the very reason that the test fails.
        if self._writes and reply.status < 400:
            try:
                self._sources.held.add(call.exchange, call.repeat, self._keys)
            except FileError as error:
                self._note(error)

    def _exchanges(self) -> list[Exchange]:
        return [call.exchange for call in self._calls if call.exchange]

    def _is_complete(self) -> bool:
        return not self._repeats.unanswered

    def _is_stored(self) -> bool:
        own = self._sources.own
        if any(call.source is not Source.OWN for call in self._calls):
            return False
        if len(own.played) < len(own.exchanges) and not self._cassette.shared:
            return False
        # A pattern that was added since must take its text out of the file.
        text = (self._sources.content or b"").decode() if self.settings.redact else ""
        return not any(pattern.search(text) for pattern in self.settings.redact)

    @contextlib.contextmanager
    def _noting_stops(self) -> Iterator[None]:
        __tracebackhide__ = True
        try:
            yield
        except RunStopped as stop:
            self._note(stop)
            raise
        except FileError as error:
            # An SDK would retry an Exception, and then call it a connection error.
            self._note(error)
            raise RunStopped(str(error)) from None

    def _note(self, stop: BaseException) -> None:
        if len(self.stops) < _MOST_STOPS and str(stop) not in map(str, self.stops):
            self.stops.append(stop)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
