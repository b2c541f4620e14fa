"""Gathers the traced tests' results in the process that reports on the run."""

import pytest

from pytest_agenttrace.plugin.result import Result, result_of


class Results:
    def __init__(self) -> None:
        self.by_test: dict[str, Result] = {}
        self.attempts: list[Result] = []
        self.worker_crashed = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := result_of(report):
            self.by_test[report.nodeid] = result
            self.attempts.append(result)
        # xdist's report for a test whose worker died belongs to no phase.
        self.worker_crashed |= report.when not in ("setup", "call", "teardown")


RESULTS = pytest.StashKey[Results]()
