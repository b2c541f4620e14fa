"""One more run of a passing test, in which the agent replays truly and the trace may lie."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pytest

from pytest_agenttrace.coverage.mutations import Mutation
from pytest_agenttrace.coverage.survivors import Fate, SecondOpinion
from pytest_agenttrace.plugin.attempt import Attempt
from pytest_agenttrace.plugin.faults import is_fault
from pytest_agenttrace.plugin.rerun import run_last, run_unreported
from pytest_agenttrace.plugin.result import Result
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.plugin.traced_run import TracedRun

_DID_NOT_FAIL = (pytest.skip.Exception, pytest.xfail.Exception)


class _QuietHooks:
    def __init__(self, hooks: object) -> None:
        self._hooks = hooks

    def __getattr__(self, name: str) -> Any:
        is_report = name in ("pytest_runtest_logreport", "pytest_exception_interact")
        return (lambda **_: None) if is_report else getattr(self._hooks, name)


@contextmanager
def nothing_reported(session: pytest.Session) -> Iterator[None]:
    """Even in an unreported run, a subtest reports itself and a failure opens --pdb."""
    hooks_for = session.gethookproxy
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "gethookproxy", lambda path: _QuietHooks(hooks_for(path)))
        yield


class Rerun(Attempt):
    """Set `opinions` to a list to have a live judge's second opinions added to it."""

    def __init__(self, item: pytest.Item, suite: Suite) -> None:
        super().__init__(item, suite)
        self.raised: list[BaseException] = []
        self.opinions: list[SecondOpinion] | None = None
        self.judged = False
        self._altered: TracedRun | None = None

    def passes(self) -> bool:
        return self._is_clean(run_unreported(self))

    def passes_and_ends(self, nextitem: pytest.Item | None) -> bool:
        """The last rerun also tears down the fixtures that the next test does not need."""
        return self._is_clean(run_last(self, nextitem))

    def _is_clean(self, reports: list[pytest.TestReport]) -> bool:
        return not self.raised and all(report.passed for report in reports)

    def fate_of(self, mutation: Mutation, run: TracedRun) -> Fate:
        """`run` is from an earlier rerun. A shared capture outlives that, and others start anew."""
        run.alter, self._altered = lru_cache(maxsize=1)(mutation.apply), run
        try:
            reports = run_unreported(self)
            took_effect = self._altered.trace() is not self._altered.recorder.trace()
        finally:
            run.alter = self._altered.alter = None
        if not took_effect or self._altered not in self.runs or any(map(is_fault, self.raised)):
            return "undecided"
        failed = any(not isinstance(error, _DID_NOT_FAIL) for error in self.raised)
        return "caught" if failed or any(report.failed for report in reports) else "survived"

    def new_run(self, suite: Suite, file: str, name: str, **options: Any) -> TracedRun:
        run = super().new_run(suite, file, name, **options)
        if self._altered and (self._altered.file, self._altered.name) == (file, name):
            run.alter, self._altered = self._altered.alter, run
        return run

    @contextmanager
    def true_trace(self) -> Iterator[None]:
        if (run := self._altered) is None:
            yield
            return
        alter, run.alter = run.alter, None
        try:
            yield
        finally:
            run.alter = alter

    def save(self) -> None:
        """Nothing of a rerun is kept."""

    def result(self) -> Result:
        return Result(self.outcome, self.mode)
