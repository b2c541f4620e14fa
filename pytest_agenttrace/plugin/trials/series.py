"""Runs a test's trials until they give a verdict, and reports them as one test."""

from collections import Counter
from collections.abc import Generator
from dataclasses import asdict
from typing import Any

import pytest

from pytest_agenttrace.errors import AgentTraceError, MissingEvidence, UsageError
from pytest_agenttrace.history.trials.plan import Plan
from pytest_agenttrace.history.trials.summary import Trajectory, Trials
from pytest_agenttrace.history.trials.tally import Tally
from pytest_agenttrace.plugin.faults import append, fail_with, is_fault
from pytest_agenttrace.plugin.rerun import run_unreported
from pytest_agenttrace.plugin.result import result_of
from pytest_agenttrace.plugin.trials import TIMEOUT
from pytest_agenttrace.plugin.trials.attempt import Trial


class Series:
    """The test is reported by one of its trials: one that passed only if the verdict is a pass."""

    def __init__(self, item: pytest.Item, plan: Plan) -> None:
        self._item = item
        self._tally = Tally(plan)
        self._current = Trial(item, first=True)
        self._mode = self._current.mode
        # One trial for each way that a trajectory has ended. The rest are let go.
        self._examples: dict[tuple[int, str], tuple[Trajectory, Trial]] = {}
        self._counts: Counter[str] = Counter()
        self._seconds: dict[str, float] = {}
        self._ran_once: str | None = None

    def run(self, nextitem: pytest.Item | None) -> None:
        item = self._item
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        item.config.pluginmanager.register(self)
        try:
            shown = self._repeat()
        finally:
            item.config.pluginmanager.unregister(self)
        shown.leave(nextitem)
        if shown.own:
            self._counts += shown.own.take_counts()
        self._report(shown)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    def _repeat(self) -> Trial:
        trial = self._run_current()
        if trial.stops_the_rest or trial.outcome == "skipped":
            return trial
        if not trial.reached_the_model:
            self._settle_for_once(trial)
            return trial
        if not trial.replayed_in_part:
            self._count(trial)
        while self._tally.verdict is None:
            self._current = Trial(self._item, first=False)
            trial = self._run_current()
            if trial.stops_the_rest:
                return trial
            if doubt := _doubt(trial):
                fail_with(trial.reports[-2], doubt)
                return trial
            self._count(trial)
        return self._example()

    def _run_current(self) -> Trial:
        trial = self._current
        self._restart_timeout()
        trial.reports = run_unreported(trial)
        for report in trial.reports:
            self._seconds[report.when] = self._seconds.get(report.when, 0) + report.duration
        if result := result_of(trial.reports[-1]):
            self._counts.update(result.counts)
            trial.stops_the_rest |= bool(trial.faults())
        elif trial.runs:
            trial.stops_the_rest = True  # Its trace could not be read, and its teardown says why.
        return trial

    def _restart_timeout(self) -> None:
        """pytest-timeout's one timer would span all the trials, and end with the first failure."""
        settings = self._item.stash.get(TIMEOUT, None)
        if settings and not settings.func_only:
            hook = self._item.config.hook
            hook.pytest_timeout_cancel_timer(item=self._item)
            hook.pytest_timeout_set_timer(item=self._item, settings=settings)

    def _settle_for_once(self, trial: Trial) -> None:
        self._ran_once = "replayed" if self._counts["replayed"] else "idle"
        asked = trial.marker.trials or trial.marker.pass_rate
        if asked and trial.passed and not trial.replayed_in_part:
            error = UsageError(
                "This test is marked for trials, but called no model that they could repeat. "
                "Run the agent in the test or in a function-scoped fixture, with no cache."
            )
            fail_with(trial.reports[-2], error)

    def _count(self, trial: Trial) -> None:
        traces = [run.trace() for run in trial.own_runs]
        trajectory = self._tally.add(traces, passed=trial.passed)
        ending = "passed" if trial.passed else trial.outcome
        self._examples.setdefault((id(trajectory), ending), (trajectory, trial))

    def _example(self) -> Trial:
        examples = self._examples.values()
        if self._tally.verdict == "pass":
            passes = (pair for pair in examples if pair[1].passed)
            # Keeping to the recorded trajectory leaves the committed files as they are.
            return max(passes, key=lambda pair: (pair[1].matches_baseline, pair[0].passed))[1]
        failures = (pair for pair in examples if not pair[1].passed)
        return max(failures, key=lambda pair: (pair[1].outcome == "failed", pair[0].failed))[1]

    def _report(self, shown: Trial) -> None:
        teardown = shown.reports[-1]
        for report in shown.reports:
            shown.note(report)
        try:
            # A trial that was stopped might pass when replayed, with no trials behind it.
            if shown.outcome != "passed" and (self._tally.verdict or self._ran_once):
                shown.hold_replies()
            shown.keep([trial for _, trial in self._examples.values() if trial.passed])
        except Exception as error:  # Raised from here, it would end the whole pytest run.
            fail_with(teardown, error)
            shown.note(teardown)
        trials = self._tally.summary() if self._tally.ran else None
        if trials and trials.verdict != "pass":
            _explain(shown.reports, trials)
        if result := result_of(teardown):
            result.outcome, result.mode, result.counts = shown.outcome, self._mode, self._counts
            if trials:
                result.extras["trials"] = asdict(trials)
            elif self._ran_once:
                result.extras["ran_once"] = self._ran_once
            result.attach(teardown)
        for report in shown.reports:
            report.duration = self._seconds[report.when]
            self._item.ihook.pytest_runtest_logreport(report=report)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield  # For a unittest case, the exception is only there afterwards.
        if call.excinfo and is_fault(call.excinfo.value):
            self._current.stops_the_rest = True
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A subtest reports itself at once, so no pass rate can make up for its failure."""
        self._current.stops_the_rest |= report.failed


def _doubt(trial: Trial) -> AgentTraceError | None:
    if trial.outcome == "skipped":
        return MissingEvidence("A trial was skipped after others had run, so they have no verdict.")
    if trial.passed and not trial.reached_the_model:
        return MissingEvidence(
            "A trial passed without calling the model. If the agent caches its answers, "
            "clear the cache in a fixture."
        )
    return None


def _explain(reports: list[pytest.TestReport], trials: Trials) -> None:
    lines = trials.lines()
    if trials.verdict == "inconclusive":
        lines.append("These trials show neither that rate nor a lower one. More trials may.")
    if all(report.passed for report in reports):  # A subtest xfailed, in a report of its own.
        reports[-2].outcome, reports[-2].wasxfail = "skipped", trials.headline
    for report in [report for report in reports if report.failed][:1]:
        append(report, "\n".join(lines))
        crash: Any = getattr(report.longrepr, "reprcrash", None)
        if crash and trials.verdict != "stopped":
            crash.message = f"{trials.headline}\n{crash.message}"
