"""Gathers the traced tests' results in the process that reports on the run."""

import pytest

from pytest_agenttrace.plugin.result import Result, result_of


class Results:
    def __init__(self) -> None:
        self.by_test: dict[str, Result] = {}
        self.attempts: list[Result] = []
        self.worker_crashed = False
        self._toolsets: dict[bytes, object] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if result := result_of(report):
            self._share_tools(result)
            self.by_test[report.nodeid] = result
            self.attempts.append(result)
        # xdist's report for a test whose worker died belongs to no phase.
        self.worker_crashed |= report.when not in ("setup", "call", "teardown")

    def _share_tools(self, result: Result) -> None:
        """Most tests are offered the same tools, which are most of what a trace weighs."""
        import orjson

        for run in result.runs:
            if tools := run.trace.get("tools"):
                run.trace["tools"] = self._toolsets.setdefault(orjson.dumps(tools), tools)


RESULTS = pytest.StashKey[Results]()
