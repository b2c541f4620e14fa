"""An attempt at a test on a candidate. It writes no cassette and no baseline."""

from typing import Any

import pytest

from pytest_agenttrace.plugin.attempt import Attempt
from pytest_agenttrace.plugin.optimize.expectations import NotingLog, NotingView
from pytest_agenttrace.plugin.optimize.player import RolloutPlayer
from pytest_agenttrace.plugin.optimize.stage import Stage
from pytest_agenttrace.plugin.result import Outcome, RunResult
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.plugin.traced_run import TracedRun
from pytest_agenttrace.trace.model import Trace


class CandidateRun(TracedRun):
    player: RolloutPlayer
    log: NotingLog
    view_type = NotingView

    def __init__(self, stage: Stage, file: str, name: str, **options: Any) -> None:
        self._stage = stage
        super().__init__(stage.suite, file, name, **options)
        self.log = NotingLog(lenient=stage.job.probe)

    def new_player(self, max_model_calls: int) -> RolloutPlayer:
        return RolloutPlayer(self._stage, self.cassette, self.mode, self.recorder, max_model_calls)

    def result(self, outcome: Outcome) -> RunResult:
        result = super().result(outcome)
        result.export = None  # Or a shared capture would be saved when the session ends.
        return result

    def save(self, outcome: Outcome, *trials: Trace) -> None:
        self.player.save(passed=False)


class CandidateAttempt(Attempt):
    def __init__(self, item: pytest.Item, stage: Stage) -> None:
        super().__init__(item, stage.suite)
        self._stage = stage

    def new_run(self, suite: Suite, file: str, name: str, **options: Any) -> TracedRun:
        return CandidateRun(self._stage, file, name, **options)
