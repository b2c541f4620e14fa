"""Answers one test's requests from its recordings, or lets them through and records them."""

import re
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, Protocol

from pytest_agenttrace.errors import FileError, RunStopped, describe
from pytest_agenttrace.replay.budget import Allowance, LiveBudget
from pytest_agenttrace.replay.calls import Call, Calls, Counts
from pytest_agenttrace.replay.cassette import Cassette
from pytest_agenttrace.replay.conversations import Conversations, json_object, other_body
from pytest_agenttrace.replay.exchange import Exchange, Reply, Target
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.passing import passing_through
from pytest_agenttrace.replay.repeats import Repeats
from pytest_agenttrace.replay.secrets import Echoes
from pytest_agenttrace.replay.sources import Source, Sources
from pytest_agenttrace.replay.stops import Stops
from pytest_agenttrace.replay.storable import is_storable
from pytest_agenttrace.replay.values import parse, spell
from pytest_agenttrace.settings import Mode, Settings
from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.trace.records import ModelRecord

_NAMES_A_MODEL = re.compile(rb'\s*\{.*?"model"\s*:', re.DOTALL)


class Observer(Protocol):
    @property
    def guards_replies(self) -> bool: ...

    def model_call_started(self, request: ModelRequest) -> ModelRecord: ...

    def model_call_ended(
        self, record: ModelRecord, reply: ModelReply, *, replayed: bool
    ) -> None: ...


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
        self.stops = Stops()
        self.counts = Counts()
        self.holds_at_once = True
        self.urls_seen: set[str] = set()
        self._cassette = cassette
        self._writes = mode in {"auto", "record"}
        self._sends = mode != "replay"
        self._allowance = Allowance(max_model_calls, budget)
        self._keys = Keys(settings)
        self._sources = Sources(cassette, mode, self._keys, shared)
        self._conversations = Conversations()
        self._echoes = Echoes()
        self._calls = Calls()
        self._repeats = Repeats(self._keys)
        self._lock = threading.RLock()

    @property
    def borrowed_from(self) -> list[Cassette]:
        """The most used first. A renamed test's is its old cassette, which `seems_orphaned`."""
        return [replace(self._cassette, path=path, shared=False) for path in self._sources.lenders]

    def recorded(self, kind: str) -> list[dict[str, Any]]:
        """The requests that `ask` could replay in this mode."""
        with self._lock, self.stops.noting():
            return [request.body() for request in self._sources.replayable(kind)]

    def begin(
        self,
        target: Target,
        raw: bytes,
        retarget: Callable[[Any], Target | None] | None = None,
        *,
        live: bool = False,
    ) -> Reply | Call | None:
        """The recorded reply, or the call to `finish` once sent, or None if it is not ours.

        `target` is what the URL suggests, and `retarget` corrects it from the parsed body.
        """
        __tracebackhide__ = True
        digest = target.digest(raw)
        with self._lock, self.stops.noting():
            found = self._sources.identical(digest)
            if found and not found[1].key_before_redaction:
                call = Call(found[1].request, digest)
                self._conversations.note(call.request)
                self._repeats.add(call.request)
            else:
                body = json_object(raw)
                meant = retarget(body) if retarget else target
                if meant is None:
                    if body is None and not self._sends and _NAMES_A_MODEL.match(raw):
                        raise RunStopped(
                            f"A request to {target.endpoint} names a model, but cannot be read "
                            "as JSON in UTF-8. It cannot be replayed, and was not sent."
                        )
                    return None
                fields = other_body(raw) if body is None else body
                request = self._conversations.read(meant, fields)
                call = Call(request, digest, self._repeats.next_for(request))
                found = found or self._sources.find(request, digest, call.repeat)
            reply = self._replay(call, *found) if found else None
            if reply is None:
                self._allow(call, live)
            self._calls.append(call)
            if sent := call.request.as_round():
                call.record = self.observer.model_call_started(sent)
            if reply and call.record:
                read = reply.read_as(call.request.target) or ModelReply()
                self.observer.model_call_ended(call.record, read, replayed=True)
            return reply or call

    def finish(self, call: Call, reply: Reply, broken: str | None = None) -> None:
        """`broken` says why the reply stopped arriving, if it did."""
        __tracebackhide__ = True
        read = reply.read_as(call.request.target)
        # A model's stream says itself when it is whole, even if the connection then breaks.
        whole = not broken or (read is not None and read.error is None)
        with self._lock, self.stops.noting():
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
        with self.stops.noting():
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
            if passed and self._writes and not self.stops:
                self._calls.commit(self._cassette, self._sources, complete=self._repeats.answered)

    def hold(self) -> None:
        """Keeps the live replies for a rerun, where `holds_at_once` was switched off."""
        with self._lock:
            for call in self._calls:
                self._hold(call)

    def export(self, path: Path) -> None:
        with self._lock:
            self._calls.export(path, self._keys, complete=self._repeats.answered)

    def _replay(self, call: Call, source: Source, recorded: Exchange) -> Reply:
        __tracebackhide__ = True
        if source is Source.HELD:
            # Otherwise each rerun of a runaway agent would buy it that many calls more.
            self._allowance.count(call.request.target)
        structural = recorded.digest != call.digest and self.settings.key == "structural"
        self.counts.add_replayed(source, structural=structural)
        if recorded.key_before_redaction:
            self._echoes.compare(recorded.request.body(), call.request.body())
        call.source = source
        call.exchange = Exchange(call.request, call.digest, recorded.reply)
        return self._echoes.restore(recorded.reply)

    def _allow(self, call: Call, live: bool) -> None:
        __tracebackhide__ = True
        if not (self._sends or live):
            raise self._sources.miss(call.request, call.repeat, len(self._calls) + 1)
        if self.stops:
            # The test has failed. An agent that swallowed the stop gets nothing more to spend.
            raise self.stops[0].with_traceback(None)
        self._allowance.spend(call.request.target)
        self.counts.sent += 1

    def _keep(self, call: Call, reply: Reply) -> None:
        call.exchange = Exchange(call.request, call.digest, reply)
        self._keys.hear(call.exchange)
        if self.holds_at_once:
            self._hold(call)

    def _hold(self, call: Call) -> None:
        # A refusal is free to get again, and may be the very reason that the test fails.
        if self._writes and not call.source and call.exchange and call.exchange.reply.status < 400:
            try:
                self._sources.held.add(call.exchange, call.repeat, self._keys)
            except FileError as error:
                self.stops.note(error)
