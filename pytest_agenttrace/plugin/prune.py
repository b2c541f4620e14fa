"""`--agenttrace-prune`: deletes the files of tests that are known to be gone, and no others."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.plugin.attempt import asks_for_trace, name_in_file
from pytest_agenttrace.plugin.results import RESULTS
from pytest_agenttrace.plugin.suite import Suite, handed_over
from pytest_agenttrace.replay.cassette import Cassette
from pytest_agenttrace.replay.names import IMPORTED
from pytest_agenttrace.trace.drawing.text import counted

_NARROWING_OPTIONS = {"lf": "--last-failed", "ignore": "--ignore", "ignore_glob": "--ignore-glob"}
# No collection shows whether these are still in use.
_UNCOLLECTED = ("capture.", "fixture.")


@dataclass
class Collected:
    """Test names by file, deselected ones too. A skipped file may hold tests that we cannot see."""

    tests: dict[str, list[str]] = field(default_factory=dict)
    traced: dict[str, list[str]] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    failed: bool = False


class Prune:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._collected = Collected()

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        file = self._suite.file_name(item.path)
        self._collected.tests.setdefault(file, []).append(name_in_file(item))
        if asks_for_trace(item):
            self._collected.traced.setdefault(file, []).append(name_in_file(item))

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._collected.failed |= report.failed
        file, _, inner = report.nodeid.partition("::")
        if report.skipped:
            self._collected.skipped.append(file)
        elif file.endswith(".py") and not inner:
            self._collected.tests.setdefault(file, [])

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if collected := handed_over(node, "collected"):
            self._collected = Collected(**collected)

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._suite.is_worker:
            self._suite.hand_over("collected", self._collected)
        elif doubt := self._doubt(session, exitstatus):
            self._suite.notices.append(f"Pruned nothing: {doubt}.")
        else:
            self._prune(session)

    def _doubt(self, session: pytest.Session, exitstatus: int) -> str | None:
        finished = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if self._collected.failed:
            return "some tests could not be collected"
        if not self._collected.tests:
            return "no test file was collected"
        if not all(folder.is_dir() for folder in self._folders()):
            return "only some files were collected. Run it on whole folders"
        for name, option in _NARROWING_OPTIONS.items():
            if getattr(session.config.option, name, None):
                return f"{option} hides tests from the collection"
        if session.shouldfail or not (finished or exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED):
            return "the run was cut short"
        return None

    def _folders(self) -> list[Path]:
        config = self._suite.config
        return [(config.invocation_params.dir / arg).resolve() for arg in config.args]

    def _prune(self, session: pytest.Session) -> None:
        deleted: list[Path] = []
        try:
            for cassette in self._orphans():
                deleted += cassette.delete()
        except FileError as error:
            self._suite.fail_run(session, error)
        self._suite.notices += [
            f"Pruned {counted(len(deleted), 'file')}",
            *(f"  {self._suite.file_name(path)}" for path in deleted),
        ]

    def _orphans(self) -> list[Cassette]:
        store = self._suite.store
        tests = self._collected.tests
        owned = {store.cassette(file, name) for file, names in tests.items() for name in names}
        # A moved or renamed test has its files under the old name until it passes and saves.
        awaited = {cassette.name for cassette in owned if not cassette.path.exists()}
        results = self._suite.config.stash[RESULTS].by_test.values()
        lent = {path for result in results for run in result.runs for path in run.lenders}
        unsettled = self._files_with_a_test_yet_to_record()
        return [
            cassette
            for cassette in store.cassettes()
            if cassette not in owned
            and cassette.name not in awaited
            and cassette.test_file not in unsettled
            and str(cassette.path) not in lent
            and self._is_gone(cassette)
        ]

    def _files_with_a_test_yet_to_record(self) -> set[str]:
        """Such a test may be a renamed one, whose recording only a passing run can find."""
        results = self._suite.config.stash[RESULTS].by_test.values()
        passed = (result for result in results if result.outcome in ("passed", "xfailed"))
        settled = {(run.file, run.name) for result in passed for run in result.runs}
        return {
            file
            for file, names in self._collected.traced.items()
            for name in names
            if (file, name) not in settled
            and not self._suite.store.cassette(file, name).path.exists()
        }

    def _is_gone(self, cassette: Cassette) -> bool:
        file = cassette.test_file
        source = (self._suite.config.rootpath / file).resolve()
        # A cassette that a marker names belongs to no one file, and an imported one's is unknown.
        if not file or file.startswith((f"{IMPORTED}/", f"{IMPORTED}.py")):
            return False
        if not any(source.is_relative_to(folder) for folder in self._folders()):
            return False
        seen_whole = file in self._collected.tests and file not in self._collected.skipped
        return not source.exists() or (seen_whole and not cassette.name.startswith(_UNCOLLECTED))
