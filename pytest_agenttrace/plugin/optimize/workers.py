"""Rollouts on xdist's workers, which collect once and then take jobs over a channel of ours."""

from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, Queue
from typing import Any

import msgspec
import pytest

from pytest_agenttrace.errors import AgentTraceError, UsageError
from pytest_agenttrace.optimize.rollout import Case, Job, Rollout, SearchStopped
from pytest_agenttrace.plugin.optimize.cases import find_cases
from pytest_agenttrace.plugin.optimize.runner import Runner
from pytest_agenttrace.plugin.optimize.stage import Stage

_CHANNEL = "agenttrace_rollouts"
_SECONDS_TO_LEAVE = 60


@dataclass
class Greeting:
    cases: list[Case] = field(default_factory=list)
    has_proposer: bool = False
    problem: str | None = None


class Worker:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._greeting = Greeting()

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._greeting.problem = f"{report.nodeid} cannot be collected.\n{report.longreprtext}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        channel, greeting = session.config.workerinput[_CHANNEL], self._greeting  # type: ignore[attr-defined]
        greeting.has_proposer = bool(session.config.hook.pytest_agenttrace_propose.get_hookimpls())
        runner = Runner(session, self._stage)
        try:
            try:
                greeting.cases = find_cases(session.items, self._stage.suite)
            except AgentTraceError as error:
                greeting.problem = str(error)
            channel.send(msgspec.json.encode(greeting))
            while message := channel.receive():
                channel.send(
                    msgspec.json.encode(runner.run(msgspec.json.decode(message, type=Job)))
                )
            runner.tear_down()
        finally:
            channel.close()
        return True


class Pool:
    """The controller's end. Jobs are handed out a little ahead, and come back in order."""

    def __init__(self) -> None:
        self.nodes: dict[Any, Any] = {}
        self._inbox: Queue[tuple[Any, bytes | None]] = Queue()
        # Where each busy worker's rollout is to go. Its caller may no longer want it.
        self._owners: dict[Any, tuple[dict[int, Rollout], int]] = {}

    def add(self, node: Any) -> None:
        channel = node.workerinput[_CHANNEL] = node.gateway.newchannel()
        channel.setcallback(lambda message: self._inbox.put((channel, message)), endmarker=None)
        self.nodes[channel] = node

    def greeting(self) -> Greeting:
        try:
            greetings = [msgspec.json.decode(self._next()[1], type=Greeting) for _ in self.nodes]
        except SearchStopped:
            raise UsageError(
                "A worker ended while collecting. Run without -n to see why."
            ) from None
        if len({frozenset(case.id for case in each.cases) for each in greetings}) > 1:
            raise UsageError("The workers collected different tests, so their ids are not stable.")
        return greetings[0]

    def evaluate(self, jobs: Iterable[Job]) -> Generator[Rollout]:
        waiting = list(jobs)
        done: dict[int, Rollout] = {}
        started = 0
        for wanted in range(len(waiting)):
            while wanted not in done:
                ahead = min(len(waiting), wanted + len(self.nodes))
                for channel in [c for c in self.nodes if c not in self._owners][: ahead - started]:
                    self._owners[channel] = done, started
                    channel.send(msgspec.json.encode(waiting[started]))
                    started += 1
                channel, message = self._next()
                theirs, index = self._owners.pop(channel)
                theirs[index] = msgspec.json.decode(message, type=Rollout)
            yield done.pop(wanted)

    def close(self) -> None:
        """Lets each finish its job, whose replies are paid for, and tear its fixtures down."""
        for channel in self.nodes:
            with suppress(OSError):
                channel.send(None)
        for channel, node in self.nodes.items():
            # xdist's own channel closes when the worker's session has ended.
            with suppress(EOFError, channel.RemoteError, channel.TimeoutError):
                node.channel.waitclose(_SECONDS_TO_LEAVE)

    def _next(self) -> tuple[Any, bytes]:
        while True:
            try:
                channel, message = self._inbox.get(timeout=0.5)
            except Empty:
                if not any(node.channel.isclosed() for node in self.nodes.values()):
                    continue
                message = None
            if message is None:
                raise SearchStopped("fatal", "a worker crashed")
            return channel, message
