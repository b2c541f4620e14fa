"""Stand-in API keys under `replay`, since SDKs refuse to make a client without one."""

import os
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

import pytest

from pytest_agenttrace.settings import Mode, Settings


@contextmanager
def placeholder_credentials() -> Iterator[None]:
    from pytest_agenttrace.replay.credentials import placeholder_keys

    added = placeholder_keys()
    os.environ.update(added)
    try:
        yield
    finally:
        for name, value in added.items():
            if os.environ.get(name) == value:
                del os.environ[name]


class ImportCredentials:
    """Serves clients that are made at import.

    A test file that we do not trace gets no key: it may skip itself when it finds none.
    """

    def __init__(self, root: Path, settings: Settings, mode: Mode) -> None:
        self._root = root
        self._cassettes = root / settings.cassettes
        self.recorded = self._cassettes.is_dir()
        self.needed = mode == "replay" and self.recorded

    def while_importing(self, test_file: Path | None = None) -> AbstractContextManager[None]:
        if self.needed and (test_file is None or self.is_traced(test_file)):
            return placeholder_credentials()
        return nullcontext()

    def is_traced(self, test_file: Path) -> bool:
        recordings = self._cassettes / os.path.relpath(test_file.with_suffix(""), self._root)
        source = test_file.read_bytes()
        return b"agent_trace" in source or b"agenttrace" in source or recordings.is_dir()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        test_file = collector.path if isinstance(collector, pytest.Module) else None
        if isinstance(collector, pytest.Class):
            return (yield)
        with self.while_importing(test_file):
            return (yield)


class MissingKeyNotice:
    """`auto` may send, so it gives no stand-in, and a fresh clone with no key fails in the SDK."""

    def __init__(self, root: Path, credentials: ImportCredentials, notices: list[str]) -> None:
        self._root = root
        self._credentials = credentials
        self._notices = notices

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._look_at(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._look_at(report)

    def _look_at(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if not report.failed:
            return
        file = self._root / report.fspath
        if not file.is_file() or not self._credentials.is_traced(file):
            return
        from pytest_agenttrace.replay.credentials import missing_key

        errors = [line for line in report.longreprtext.splitlines() if line.startswith("E ")]
        if name := missing_key("\n".join(errors)):
            notice = f"{name} is not set. To replay with no key: pytest --agenttrace-mode=replay"
            if notice not in self._notices:
                self._notices.append(notice)
