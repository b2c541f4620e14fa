"""Leaves a run file after each pytest run that holds a traced test."""

from __future__ import annotations

import sys
import time
from functools import cached_property
from typing import TYPE_CHECKING

import pytest

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.plugin.history.model_use import ModelUse
from pytest_agenttrace.plugin.history.outcomes import Outcomes
from pytest_agenttrace.plugin.history.selection import SELECTION, Selection
from pytest_agenttrace.plugin.results import RESULTS
from pytest_agenttrace.plugin.suite import SUITE, Suite
from pytest_agenttrace.settings import RUNS_FOLDER

if TYPE_CHECKING:
    from pathlib import Path

    from pytest_agenttrace.history.git import Checkout
    from pytest_agenttrace.history.run import Run, RunInfo

_RUNS_NO_TEST = ("collectonly", "showfixtures", "show_fixtures_per_test", "cacheshow")


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    suite = config.stash[SUITE]
    selection = config.stash[SELECTION] = Selection(suite)
    use = ModelUse(suite)
    plugins: list[object] = [selection, use]
    if not suite.is_worker:
        history = config.stash[HISTORY] = History(suite, selection, use)
        plugins += [history, history.outcomes]
    for plugin in plugins:
        config.pluginmanager.register(plugin, f"agenttrace-{type(plugin).__name__}")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Runs after -k and -m, and before pytest-split, whose hook is registered later."""
    config.stash[SELECTION].before_sharding = list(items)


class History:
    """Set `wanted` to False for a run that says nothing about the suite as it stands."""

    def __init__(self, suite: Suite, selection: Selection, use: ModelUse) -> None:
        self._suite, self._selection, self._use = suite, selection, use
        self._folder = suite.config.rootpath / RUNS_FOLDER
        self._started = time.time()
        self._session: pytest.Session | None = None
        self._unfinished: Path | None = None
        self.outcomes = Outcomes()
        asks_for_no_test = any(suite.config.getoption(name, False) for name in _RUNS_NO_TEST)
        self.wanted = suite.settings.keep_runs > 0 and not asks_for_no_test

    def run(self) -> Run:
        """The run so far, as its file will hold it."""
        from dataclasses import replace

        from pytest_agenttrace.plugin.history.assembly import assemble

        status = int(self._session.exitstatus) if self._session else None
        info = replace(self._info, exit_status=status, duration=time.time() - self._started)
        return assemble(self._suite, info, self.outcomes, self._selection, self._use)

    @cached_property
    def _info(self) -> RunInfo:
        from pytest_agenttrace.plugin.history.assembly import describe

        return describe(self._suite, self._started, self._code)

    @cached_property
    def _code(self) -> Checkout:
        from pytest_agenttrace.history.git import checkout

        return checkout(self._suite.config.rootpath)

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session
        # If this process is killed, the run before it must not pass for the last one.
        if self.wanted and self._folder.is_dir():
            from pytest_agenttrace.history.run import Run

            self._unfinished = self._write(Run(self._info, tests=[]))
        elif self.wanted and (session.config.rootpath / self._suite.settings.cassettes).is_dir():
            _ = self._code  # Asked now, as the run may rewrite a tracked cassette.

    def pytest_unconfigure(self) -> None:
        """Only here is the exit status final."""
        if self._session and self.wanted and self._is_worth_a_file(self._session):
            from pytest_agenttrace.history.expiry import expire

            if self._write(self.run()) is None:
                return
            expire(self._folder, self._suite.settings.keep_runs)
        if self._unfinished:
            self._unfinished.unlink(missing_ok=True)

    def _is_worth_a_file(self, session: pytest.Session) -> bool:
        """A run that broke before its first traced test must not leave an old pass standing."""
        broke = session.exitstatus != pytest.ExitCode.OK and self._unfinished is not None
        return broke or self._selection.traced or bool(self._suite.config.stash[RESULTS].by_test)

    def _write(self, run: Run) -> Path | None:
        from pytest_agenttrace.files import work_folder
        from pytest_agenttrace.history.run_file import write_run

        try:
            work_folder(self._suite.config.rootpath)
            return write_run(self._folder, run)
        except FileError as error:
            print(f"agenttrace: this run is not kept in the history. {error}", file=sys.stderr)
            return None


HISTORY = pytest.StashKey[History]()
