"""Starts, checks and saves each traced test."""

from collections.abc import Generator

import pytest

from pytest_agenttrace.plugin.attempt import ATTEMPT, Attempt, asks_for_trace
from pytest_agenttrace.plugin.faults import (
    fail_despite_expected_failure,
    fail_despite_xfail,
    fail_with,
    is_fault,
    raise_new_fault,
    unittest_endings,
)
from pytest_agenttrace.plugin.suite import Suite


class Lifecycle:
    def __init__(self, suite: Suite) -> None:
        self.suite = suite
        self.attempt: Attempt | None = None

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        __tracebackhide__ = True
        if ATTEMPT not in item.stash:
            item.stash[ATTEMPT] = Attempt(item, self.suite)
        self.attempt = item.stash[ATTEMPT]
        # Before any fixture, since one that is listed first may run the agent.
        if asks_for_trace(item):
            self.attempt.begin()

    @pytest.hookimpl(wrapper=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_faults(self, item: pytest.Item) -> Generator[None]:
        """After a clean set-up, a fault waits for the body: the test then fails, not errors."""
        __tracebackhide__ = True
        try:
            yield
        except BaseException as error:
            raise_new_fault(self.attempt, instead_of=error)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        attempt = self.attempt
        fail_despite_expected_failure(item)
        self._note_body(running=True)
        try:
            yield
            if attempt and attempt.runs and not (attempt.faults() or unittest_endings(item)):
                for run in attempt.runs_with_activity:
                    item.ihook.pytest_agenttrace_check(trace=run.view, item=item)
        except BaseException as error:
            raise_new_fault(attempt, instead_of=error)
            raise
        finally:
            self._note_body(running=False)
        raise_new_fault(attempt)

    def _note_body(self, *, running: bool) -> None:
        if self.attempt:
            self.attempt.in_body = running

    # Outermost, to see the outcome once xfail has been applied.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        if call.excinfo is not None and is_fault(call.excinfo.value):
            del unittest_endings(item)[:1]
        report = yield
        if call.excinfo is not None:
            fail_despite_xfail(report, call.excinfo)
        if (attempt := item.stash.get(ATTEMPT, None)) is None:
            return report
        try:
            self._complete(attempt, report)
        except Exception as error:  # Raised from this hook, it would end the whole pytest run.
            fail_with(report, error)
        attempt.note(report)
        if call.when == "teardown":
            self._finish(attempt, report)
        return report

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A subtest's captured output is added only after its report is made."""
        if (attempt := self.attempt) and attempt.in_body and attempt.runs:
            from pytest_agenttrace.plugin.explain import redact_report

            redact_report(report, attempt.item.config)

    def _complete(self, attempt: Attempt, report: pytest.TestReport) -> None:
        if not attempt.runs:
            return
        if report.when == "teardown" and (fault := attempt.new_fault()):
            fail_with(report, fault)
        if report.longrepr is not None or report.sections:
            from pytest_agenttrace.plugin.explain import explain

            explain(report, attempt)

    def _finish(self, attempt: Attempt, report: pytest.TestReport) -> None:
        self.attempt = None
        del attempt.item.stash[ATTEMPT]
        result = None
        try:
            attempt.release()
            if attempt.runs:
                try:
                    result = attempt.result()
                finally:  # Replies were paid for, whatever else went wrong.
                    attempt.save()
        except Exception as error:
            fail_with(report, error)
        if result:
            result.outcome = "failed" if report.failed else result.outcome
            result.attach(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """After Ctrl-C the running test gets no report."""
        if self.attempt:
            self.attempt.outcome = "failed"
            self.attempt.release()
            self.attempt.save()
