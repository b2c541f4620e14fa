"""Puts the candidate into each request, and answers from the replies that were paid for."""

from collections.abc import Callable
from typing import Any

from filelock import FileLock

from pytest_agenttrace.optimize.replies import reply_name
from pytest_agenttrace.optimize.rewriting import add_hint
from pytest_agenttrace.plugin.optimize.stage import Stage
from pytest_agenttrace.replay.calls import Call
from pytest_agenttrace.replay.cassette import Cassette
from pytest_agenttrace.replay.conversations import json_object
from pytest_agenttrace.replay.exchange import Exchange, Reply, Request, Target, model_api
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.player import Observer, Player
from pytest_agenttrace.replay.sources import Source, Sources
from pytest_agenttrace.replay.values import spell
from pytest_agenttrace.settings import Mode
from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.trace.records import ModelRecord


class RolloutPlayer(Player):
    def __init__(
        self, stage: Stage, cassette: Cassette, mode: Mode, observer: Observer, limit: int
    ) -> None:
        self._stage = stage
        self._unhinted = _Unhinted(observer)
        super().__init__(
            cassette,
            mode=mode,
            settings=stage.replies.settings,
            observer=self._unhinted,
            max_model_calls=limit,
            budget=stage.budget(stage.job.ceiling),
        )
        self._sources = self._paid = _PaidFor(stage, cassette, self._keys)

    @property
    def lacks_a_reply(self) -> bool:
        """A request met an outage or a rate limit, and no later try of it got through."""
        return not self._repeats.answered

    def begin(
        self,
        target: Target,
        raw: bytes,
        retarget: Callable[[Any], Target | None] | None = None,
        *,
        live: bool = False,
    ) -> Reply | Call | None:
        __tracebackhide__ = True
        with self._lock:
            changed = self._changed(target, raw, retarget)
            try:
                call = super().begin(target, changed or raw, retarget, live=live)
            except BaseException:
                self._paid.release_all()
                raise
            finally:
                self._unhinted.request = None
                self.counts.pending = 0  # Reports would say that a failing run had left them.
        if isinstance(call, Call):
            call.replacement = changed
        return call

    def finish(self, call: Call, reply: Reply, broken: str | None = None) -> None:
        __tracebackhide__ = True
        try:
            super().finish(call, reply, broken)
        finally:
            self._paid.release(call.request, call.repeat)

    def save(self, *, passed: bool) -> None:
        self._paid.release_all()

    def _keep(self, call: Call, reply: Reply) -> None:
        call.exchange = Exchange(call.request, call.digest, reply)
        self._keys.hear(call.exchange)
        self._paid.keep(call.exchange, call.repeat)

    def _changed(
        self, target: Target, raw: bytes, retarget: Callable[[Any], Target | None] | None
    ) -> bytes | None:
        body = json_object(raw)
        meant = retarget(body) if retarget else target
        api = model_api(meant.api) if meant else None
        if not (body and meant and api and api.is_round):
            return None
        stage, before = self._stage, spell(body)
        stage.note_use()
        reached = stage.rewriter.put_in(stage.job.prompts, body, api.conversation_field)
        request = api.read_request(meant.endpoint, body)
        for name in reached:
            tools = {*stage.rollout.reached.get(name, ()), *(tool.name for tool in request.tools)}
            stage.rollout.reached[name] = sorted(tools)
        if reached and stage.rollout.temperature == 0:
            stage.rollout.temperature = _temperature(body)
        if stage.job.coach and api.conversation_field:
            self._unhinted.request = request
            add_hint(stage.job.coach, request, body, api.conversation_field)
        after = spell(body)
        return None if after == before else after


class _Unhinted:
    """Keeps a coach's hint out of the trace, where it would read as part of a tool's result."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self.request: ModelRequest | None = None

    @property
    def guards_replies(self) -> bool:
        return self._observer.guards_replies

    def model_call_started(self, request: ModelRequest) -> ModelRecord:
        return self._observer.model_call_started(self.request or request)

    def model_call_ended(self, record: ModelRecord, reply: ModelReply, *, replayed: bool) -> None:
        self._observer.model_call_ended(record, reply, replayed=replayed)


class _PaidFor(Sources):
    """The optimizer's replies, then the test's own cassette. Both by exact key."""

    def __init__(self, stage: Stage, cassette: Cassette, keys: Keys) -> None:
        super().__init__(cassette, "live" if stage.replies.asks_again else "replay", keys, None)
        self._stage, self._replies = stage, stage.replies
        self._asking: dict[str, FileLock] = {}

    def identical(self, digest: str) -> None:
        return None

    def find(self, request: Request, digest: str, repeat: int) -> tuple[Source, Exchange] | None:
        name = reply_name(self._keys, request, repeat)
        found = self._replies.find(name, request, repeat)
        if found is None and (own := self.own.matches(request)[repeat:]):
            found = own[0]
            if self._replies.mode != "replay":
                self._replies.keep(name, found)
        if found is None and self._replies.mode != "replay" and not self._asking:
            # Another worker may be paying for this very request. Waiting while we hold
            # one ourselves could deadlock.
            lock = FileLock(self._stage.suite.scratch / f"{name}.lock", thread_local=False)
            lock.acquire()
            self._asking[name] = lock
            if found := self._replies.find(name, request, repeat):
                self.release(request, repeat)
        if found is None:
            return None
        self._stage.rollout.replies.append(name)
        # As held replies do, these count toward the test's limit, so a runaway agent ends alike.
        return Source.HELD, found

    def replayable(self, api: str) -> list[Request]:
        return self._replies.recorded_requests(api) + super().replayable(api)

    def keep(self, exchange: Exchange, repeat: int) -> None:
        name = reply_name(self._keys, exchange.request, repeat)
        self._replies.keep(name, exchange)
        self._stage.rollout.replies.append(name)

    def release(self, request: Request, repeat: int) -> None:
        if lock := self._asking.pop(reply_name(self._keys, request, repeat), None):
            lock.release()

    def release_all(self) -> None:
        while self._asking:
            self._asking.popitem()[1].release()


def _temperature(body: dict[str, Any]) -> float | None:
    """None if it is left to the provider, whose default is above 0."""
    for holder in (body, *body.values()):
        if isinstance(holder, dict) and isinstance(holder.get("temperature"), int | float):
            return float(holder["temperature"])
    return None
