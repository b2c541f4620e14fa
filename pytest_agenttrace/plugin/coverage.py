"""`--agenttrace-cov`, and the notes that let any run be measured later."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from pytest_agenttrace.plugin.attempt import ending_attempt
from pytest_agenttrace.plugin.history import HISTORY
from pytest_agenttrace.plugin.options import option_group
from pytest_agenttrace.plugin.suite import SUITE, Suite
from pytest_agenttrace.settings import argument_type

if TYPE_CHECKING:
    from pytest_agenttrace.coverage.measure import Coverage


def pytest_addoption(parser: pytest.Parser) -> None:
    group = option_group(parser)
    group.addoption(
        "--agenttrace-cov",
        action="store_true",
        help="Print what the passing tests never see each tool do.",
    )
    group.addoption(
        "--agenttrace-cov-fail-under",
        type=argument_type(_percent),
        metavar="PERCENT",
        help="Also fail if fewer tool paths are covered. Each tool has two: success and error.",
    )


def _percent(text: str) -> float:
    from pytest_agenttrace.coverage.measure import parse_percent

    return parse_percent(text)


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    suite, option = config.stash[SUITE], config.option
    wanted = option.agenttrace_cov or option.agenttrace_cov_fail_under is not None
    if wanted and not suite.is_worker and not option.collectonly:
        config.pluginmanager.register(CoverageSummary(suite), "agenttrace-CoverageSummary")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if (attempt := ending_attempt(item, call)) is None:
        return
    asserted: set[str] = set()
    watched: set[str] = set()
    for run in attempt.runs:
        asserted |= run.log.tools
        watched.update(run.recorder.tools.watched_names)
        # The next test to share this capture must not get the credit.
        run.log.tools.clear()
    attempt.extras["coverage"] = {"asserted": sorted(asserted), "watched": sorted(watched)}


class CoverageSummary:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._coverage: Coverage | None = None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        from pytest_agenttrace.history.coverage import coverage_of

        run = session.config.stash[HISTORY].run()
        self._coverage = coverage_of([run], self._suite.settings.cov_exclude)
        least = session.config.option.agenttrace_cov_fail_under
        if least and (shortfall := self._coverage.shortfall(least)):
            self._suite.fail_run(session, shortfall)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        from pytest_agenttrace.coverage.text import coverage_lines

        if self._coverage:
            terminalreporter.write_sep("=", "agenttrace coverage")
            for line in coverage_lines(self._coverage, self._suite.screen.width):
                terminalreporter.write_line(line)
