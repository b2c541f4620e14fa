"""Saves each shared capture once every worker has reported on its tests."""

from collections import defaultdict
from pathlib import Path

import pytest

from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.plugin.result import Outcome, RunResult
from pytest_agenttrace.plugin.results import Results
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.settings import WRITING_MODES


class SharedCaptures:
    def __init__(self, suite: Suite, results: Results) -> None:
        self._suite = suite
        self._results = results

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        uses: dict[str, list[tuple[Outcome, RunResult]]] = defaultdict(list)
        for result in self._results.by_test.values():
            for run in result.runs:
                if run.export:
                    uses[run.export].append((result.outcome, run))
        cut_short = (
            exitstatus not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
            or bool(session.shouldfail or session.shouldstop)
            or self._results.worker_crashed
        )
        for export, used in uses.items():
            try:
                self._save(export, used, cut_short)
            except AgentTraceError as error:
                self._suite.fail_run(session, error)

    def _save(self, export: str, used: list[tuple[Outcome, RunResult]], cut_short: bool) -> None:
        from pytest_agenttrace.trace.form import from_json

        outcomes = {outcome for outcome, _ in used} - {"skipped"}
        passed = bool(outcomes) and "failed" not in outcomes and not cut_short
        run = used[-1][1]
        cassette = self._suite.store.cassette(run.file, run.name)
        if run.mode in WRITING_MODES:
            cassette.adopt(self._suite.scratch / export, passed=passed)
        if passed and "passed" in outcomes:
            old = next((Path(run.old_baseline) for _, run in used if run.old_baseline), None)
            baseline = self._suite.baseline(cassette, lambda: old)
            if any(run.pinned for _, run in used):
                baseline.approved()
            new = any(run.rerecorded for _, run in used)
            self._suite.save_baseline(baseline, from_json(run.trace), run.mode, rerecorded=new)
