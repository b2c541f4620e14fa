"""What the run file needs from the process that collects and runs the tests."""

from __future__ import annotations

import json
import sys
from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pytest

from pytest_agenttrace.plugin.attempt import ATTEMPT, asks_for_trace
from pytest_agenttrace.plugin.suite import Suite

if TYPE_CHECKING:
    from pytest_agenttrace.plugin.traced_run import TracedRun

_FROM_WORKER = "agenttrace_history"


def shard_of(config: pytest.Config) -> tuple[int, int] | None:
    if not config.pluginmanager.has_plugin("pytestsplitplugin"):
        return None
    return config.option.group, config.option.splits


class Notes:
    """A worker hands its notes to the controller's when it ends."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._collected: list[pytest.Item] = []
        self.before_sharding: list[pytest.Item] = []
        self.selected: list[str] = []
        self.deselected: list[str] = []
        self.other_shards: list[str] = []
        self.traced = False
        self.paid_calls: list[list[Any]] = []
        self.unmetered_calls = 0
        self._metered: WeakKeyDictionary[TracedRun, tuple[int, int]] = WeakKeyDictionary()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        self._collected = list(items)
        return (yield)

    def pytest_deselected(self, items: Sequence[pytest.Item]) -> None:
        self.deselected += [item.nodeid for item in items]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.selected = [item.nodeid for item in session.items]
        # A plugin may drop tests and not say so.
        known = {*self.selected, *self.deselected}
        self.deselected += [item.nodeid for item in self._collected if item.nodeid not in known]
        self.traced = any(map(asks_for_trace, session.items))
        if shard_of(session.config):
            # The gate needs a file from each shard, even from one that got no traced test.
            uses_capture = "pytest_agenttrace.plugin.capture" in sys.modules
            self.traced |= uses_capture or any(map(asks_for_trace, self.before_sharding))
            elsewhere = {item.nodeid for item in self.before_sharding}.difference(self.selected)
            self.other_shards = sorted(elsewhere)
            self.deselected = [test for test in self.deselected if test not in elsewhere]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Also called for trials and reruns, whose results are never reported."""
        attempt = item.stash.get(ATTEMPT, None)
        if call.when != "teardown" or attempt is None or not attempt.runs:
            return
        from pytest_agenttrace.history.setups import paid_calls, refusals, setups_of

        self.unmetered_calls += attempt.counts["sent"]
        setups = attempt.extras["setups"] = {}
        for run in attempt.runs:
            try:
                trace = run.trace()
            except Exception:  # The test's own report meets this too, and fails with it.
                continue
            setups[run.name] = setups_of(trace, self._suite.settings)
            sent = run.player.counts.sent
            sent -= refusals(run.recorder.records()) if sent else 0
            paid = [] if run.mode == "replay" else paid_calls(trace, self._suite.settings)
            sent_before, paid_before = self._metered.get(run, (0, 0))
            self._metered[run] = sent, len(paid)
            self.paid_calls += paid[paid_before:]
            self.unmetered_calls += max(sent - sent_before - len(paid[paid_before:]), 0)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._suite.is_worker:
            names = ("deselected", "other_shards", "traced", "paid_calls", "unmetered_calls")
            notes = json.dumps([getattr(self, name) for name in names])
            session.config.workeroutput[_FROM_WORKER] = notes  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.selected = list(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if notes := getattr(node, "workeroutput", {}).pop(_FROM_WORKER, None):
            self.deselected, self.other_shards, self.traced, paid, unmetered = json.loads(notes)
            self.paid_calls += paid
            self.unmetered_calls += unmetered


NOTES = pytest.StashKey[Notes]()
