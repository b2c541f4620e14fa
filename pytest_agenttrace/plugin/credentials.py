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
        self.needed = mode == "replay" and self._cassettes.is_dir()

    def while_importing(self, test_file: Path | None = None) -> AbstractContextManager[None]:
        if self.needed and (test_file is None or self._is_traced(test_file)):
            return placeholder_credentials()
        return nullcontext()

    def _is_traced(self, test_file: Path) -> bool:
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
