"""One trial: an attempt that saves nothing until the verdict is known."""

from typing import Any

import pytest

from pytest_agenttrace.plugin.attempt import Attempt
from pytest_agenttrace.plugin.faults import fail_with
from pytest_agenttrace.plugin.rerun import leave_wider_fixtures
from pytest_agenttrace.plugin.suite import SUITE, Suite
from pytest_agenttrace.plugin.traced_run import TracedRun
from pytest_agenttrace.settings import Mode


class Trial(Attempt):
    """Only the `first` may replay: under `auto`, it finds out whether the model is needed."""

    def __init__(self, item: pytest.Item, *, first: bool) -> None:
        super().__init__(item, item.config.stash[SUITE])
        self._first = first
        self.reports: list[pytest.TestReport] = []
        self.stops_the_rest = False
        self._subtest_xfailed = False

    @property
    def mode(self) -> Mode:
        mode = super().mode
        return "record" if mode == "auto" and not self._first else mode

    def new_run(self, suite: Suite, file: str, name: str, **options: Any) -> TracedRun:
        run = super().new_run(suite, file, name, **options)
        # Otherwise the next run could replay the one lucky trial of a test that failed.
        run.player.holds_at_once = run.export is not None
        return run

    def note(self, report: pytest.TestReport) -> None:
        super().note(report)
        self._subtest_xfailed |= self.in_body and report.skipped and hasattr(report, "wasxfail")

    def leave(self, nextitem: pytest.Item | None) -> None:
        """Wider fixtures end now. As without trials, their model calls go in this cassette."""
        teardown = self.reports[-1]
        if self.own:
            self.own.start()
        try:
            leave_wider_fixtures(self.item, nextitem, teardown)
        finally:
            self.release()
        if fault := self.new_fault():
            fail_with(teardown, fault)

    def save(self) -> None:
        """Put off until `keep`."""

    def keep(self, passes: list["Trial"]) -> None:
        """Store this trial for the test. An update approves the calls of all the `passes`."""
        for run in self.own_runs:
            approving = run.baseline.update and run.baseline.pinned_by_this_run
            runs = (other for trial in passes if approving for other in trial.own_runs)
            run.save(self.outcome, *(other.trace() for other in runs if other.name == run.name))

    def hold_replies(self) -> None:
        for run in self.own_runs:
            run.player.hold()

    @property
    def reached_the_model(self) -> bool:
        if self.replayed_in_part and not any(run.player.counts.sent for run in self.own_runs):
            return False
        traces = [run.trace() for run in self.own_runs]
        rounds = [call for trace in traces for call in trace.seen_model_calls]
        return any(not call.replayed for call in rounds) or any(
            trace.seen_calls and not trace.seen_model_calls for trace in traces
        )

    @property
    def replayed_in_part(self) -> bool:
        return any(run.player.counts.replayed for run in self.own_runs)

    @property
    def passed(self) -> bool:
        """Whatever an xfail marker made of it."""
        return not self._subtest_xfailed and all(
            report.passed or report.longreprtext.startswith("[XPASS(strict)]")
            for report in self.reports
        )

    @property
    def matches_baseline(self) -> bool:
        return all(run.baseline.is_current(run.trace()) for run in self.own_runs)
