"""How each test's agent set its model up, and what the calls that were really sent came to."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pytest

from pytest_agenttrace.plugin.attempt import ending_attempt
from pytest_agenttrace.plugin.suite import Suite, handed_over

if TYPE_CHECKING:
    from pytest_agenttrace.plugin.traced_run import TracedRun


class ModelUse:
    """A worker hands its counts to the controller's when it ends."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self.paid_calls: list[dict[str, Any]] = []
        self.unmetered_calls = 0
        self._metered: WeakKeyDictionary[TracedRun, tuple[int, int]] = WeakKeyDictionary()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        """Also called for trials and reruns, whose results are never reported."""
        if (attempt := ending_attempt(item, call)) is None:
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
            self.paid_calls += map(vars, paid[paid_before:])
            self.unmetered_calls += max(sent - sent_before - len(paid[paid_before:]), 0)

    def pytest_sessionfinish(self) -> None:
        if self._suite.is_worker:
            self._suite.hand_over("model_use", [self.paid_calls, self.unmetered_calls])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        paid, unmetered = handed_over(node, "model_use") or ([], 0)
        self.paid_calls += paid
        self.unmetered_calls += unmetered
