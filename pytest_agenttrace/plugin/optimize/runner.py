"""Runs one test on one candidate, in this process, and scores it."""

from collections.abc import Generator

import msgspec
import pytest

from pytest_agenttrace.errors import FileError, ReplayMiss, UsageError
from pytest_agenttrace.judge.verdict import JudgeError, Verdict
from pytest_agenttrace.optimize.rollout import Job, Rollout, Trouble, default_score
from pytest_agenttrace.plugin.attempt import ATTEMPT
from pytest_agenttrace.plugin.optimize.attempt import CandidateAttempt, CandidateRun
from pytest_agenttrace.plugin.optimize.cases import case_id
from pytest_agenttrace.plugin.optimize.stage import OutOfCalls, Stage
from pytest_agenttrace.plugin.rerun import run_unreported
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.form import to_json

_LONGEST_MESSAGE = 2000


class Runner:
    def __init__(self, session: pytest.Session, stage: Stage) -> None:
        self._session, self._stage = session, stage
        self._items = {case_id(item): item for item in session.items}
        self._reports: list[pytest.TestReport] = []
        self._errors: list[BaseException] = []
        session.config.pluginmanager.register(self, "agenttrace-optimizer-runner")

    def run(self, job: Job) -> Rollout:
        stage, item = self._stage, self._items[job.test]
        last = stage.job
        same = (last.prompts, last.coach) == (job.prompts, job.coach) and not stage.rollout.trouble
        try:
            self._leave_fixtures(None if stage.in_wide_fixture and not same else item)
        except UsageError as error:
            return Rollout(trouble="fatal", message=str(error))
        stage.begin(job)
        self._reports, self._errors = [], []
        attempt = CandidateAttempt(item, stage)
        run_unreported(attempt)
        self._read(attempt, stage.rollout)
        return stage.rollout

    def tear_down(self) -> None:
        self._leave_fixtures(None)

    def _leave_fixtures(self, next_item: pytest.Item | None) -> None:
        self._stage.in_wide_fixture &= next_item is not None
        try:
            self._session._setupstate.teardown_exact(next_item)
        except (Exception, pytest.fail.Exception) as error:
            raise UsageError(redact(f"A fixture's teardown failed: {error!r}")) from None

    # Outermost, to see each report as it ends up. Subtests' reports pass through here too.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        attempt = item.stash.get(ATTEMPT, None)
        is_of_a_subtest = attempt is not None and attempt.in_body
        report = yield
        self._reports += [report] if report.failed or not is_of_a_subtest else []
        self._errors += [call.excinfo.value] if call.excinfo else []
        return report

    def _read(self, attempt: CandidateAttempt, rollout: Rollout) -> None:
        runs = [run for run in attempt.runs if isinstance(run, CandidateRun)]
        unpassed = [report for report in self._reports if not report.passed]
        unpassed.sort(key=lambda report: not report.failed)
        rollout.passed = not unpassed
        rollout.skipped = bool(unpassed) and unpassed[0].skipped
        rollout.message = _message(unpassed[0]) if unpassed else ""
        rollout.expectations = [each for run in runs for each in run.log.expectations]
        held = sum(run.log.passed for run in runs)
        for run in runs:
            run.log.passed = 0  # A capture's log goes on to the next test.
        if trouble := self._trouble(runs):
            rollout.trouble, rollout.message = trouble
            return
        verdicts = msgspec.convert(attempt.extras.get("verdicts", []), list[Verdict])
        rollout.verdict = verdicts[-1] if verdicts else None
        rollout.score = default_score(rollout.passed, held, verdicts)
        if runs and not rollout.skipped:
            shown = attempt.runs_with_activity[0]
            rollout.stored_trace = to_json(shown.trace())
            if not self._stage.job.probe:
                calls = [report for report in self._reports if report.when == "call"]
                report = (unpassed or calls)[0]
                self._ask_for_score(attempt.item, shown.view, report, rollout)

    def _trouble(self, runs: list[CandidateRun]) -> tuple[Trouble, str] | None:
        errors = [*(fault for run in runs for fault in run.faults()), *self._errors]
        if any(isinstance(error, OutOfCalls) for error in errors):
            return "budget", ""
        if any(isinstance(error, ReplayMiss) for error in errors):
            return "fatal", self._stage.replies.miss
        for error in errors:
            if isinstance(error, JudgeError):
                return "outage", redact(str(error))
            if isinstance(error, FileError | UsageError):
                return "fatal", redact(str(error))
        for run in runs:
            if run.player.lacks_a_reply:
                causes = [call.error for call in run.trace().seen_model_calls if call.error]
                cause = causes[-1] if causes else self._stage.rollout.message
                return "outage", f"a request got no reply. {redact(cause)}"
        return None

    def _ask_for_score(
        self, item: pytest.Item, trace: object, report: pytest.TestReport, rollout: Rollout
    ) -> None:
        try:
            score = item.ihook.pytest_agenttrace_score(trace=trace, report=report)
            if score is not None and not (isinstance(score, int | float) and 0 <= score <= 1):
                raise ValueError(f"it returned {score!r}, and a score is a number from 0 to 1")
        except Exception as error:
            rollout.trouble = "fatal"
            rollout.message = redact(f"pytest_agenttrace_score failed: {error!r}")
        else:
            rollout.score = rollout.score if score is None else float(score)


def _message(report: pytest.TestReport) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    text = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longreprtext
    return redact(crash.message if crash else text)[:_LONGEST_MESSAGE]
