"""Which tests the run took, and which it left out."""

import sys
from collections.abc import Generator, Sequence
from typing import Any

import pytest

from pytest_agenttrace.plugin.attempt import asks_for_trace
from pytest_agenttrace.plugin.suite import Suite, handed_over


def shard_of(config: pytest.Config) -> tuple[int, int] | None:
    if not config.pluginmanager.has_plugin("pytestsplitplugin"):
        return None
    return config.option.group, config.option.splits


class Selection:
    """Under xdist only the workers collect, and they tell the controller when they end."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._collected: list[pytest.Item] = []
        self.before_sharding: list[pytest.Item] = []
        self.selected: list[str] = []
        self.deselected: list[str] = []
        self.other_shards: list[str] = []
        self.traced = False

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

    def pytest_sessionfinish(self) -> None:
        if self._suite.is_worker:
            self._suite.hand_over("selection", [self.deselected, self.other_shards, self.traced])

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        self.selected = list(ids)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if selection := handed_over(node, "selection"):
            self.deselected, self.other_shards, self.traced = selection


SELECTION = pytest.StashKey[Selection]()
