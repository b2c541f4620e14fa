"""What all the tests of one pytest run share."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_agenttrace.plugin.options import forced_mode, read_settings
from pytest_agenttrace.settings import WORK_FOLDER, WRITING_MODES, Mode

if TYPE_CHECKING:
    from pytest_agenttrace.diff.baseline import Baseline
    from pytest_agenttrace.replay.budget import LiveBudget
    from pytest_agenttrace.replay.cassette import Cassette
    from pytest_agenttrace.replay.store import Store
    from pytest_agenttrace.trace.model import Trace


@dataclass(frozen=True)
class Screen:
    """The terminal that reports are drawn for. Workers have none, so they are told."""

    width: int
    colour: bool


class Suite:
    def __init__(self, config: pytest.Config) -> None:
        self.config = config
        self.settings = read_settings(config)
        self.forced_mode = forced_mode(config.option.agenttrace_mode)
        self.is_worker = hasattr(config, "workerinput")
        self._from_controller = getattr(config, "workerinput", {}).get("agenttrace", {})
        self.run_id: str = self._from_controller.get("run_id") or os.urandom(8).hex()
        self.notices: list[str] = []

    def mode(self, marked: Mode | None = None) -> Mode:
        return self.forced_mode or marked or self.settings.mode

    @cached_property
    def screen(self) -> Screen:
        if self._from_controller:
            return Screen(**self._from_controller["screen"])
        if self.config.pluginmanager.get_plugin("terminalreporter") is None:
            return Screen(80, colour=False)
        terminal = self.config.get_terminal_writer()
        # JUnit XML holds the same text as the terminal, and cannot hold escape codes.
        for_junit = bool(getattr(self.config.option, "xmlpath", None))
        return Screen(terminal.fullwidth, terminal.hasmarkup and not for_junit)

    @cached_property
    def store(self) -> Store:
        from pytest_agenttrace import redaction
        from pytest_agenttrace.replay.store import Store

        redaction.configure(self.settings.redact)
        return Store(self.config.rootpath, self.settings)

    @cached_property
    def budget(self) -> LiveBudget | None:
        from pytest_agenttrace.replay.budget import LiveBudget

        limit = self.settings.max_live_calls
        return None if limit is None else LiveBudget(self.scratch / "live-calls", limit)

    @cached_property
    def scratch(self) -> Path:
        """A folder that the workers share, removed when the run ends."""
        from pytest_agenttrace.files import work_folder

        work_folder(self.config.rootpath)
        self._scratch.mkdir(parents=True, exist_ok=True)
        return self._scratch

    @property
    def _scratch(self) -> Path:
        return self.config.rootpath / WORK_FOLDER / "scratch" / self.run_id

    def baseline(self, cassette: Cassette, inherited: Callable[[], Path | None]) -> Baseline:
        from pytest_agenttrace.diff.baseline import Baseline

        return Baseline(
            cassette.baseline_path,
            update=self.config.option.agenttrace_update,
            volatile_tools=self.settings.volatile_tools,
            inherited=inherited,
        )

    def save_baseline(
        self, baseline: Baseline, trace: Trace, mode: Mode, *trials: Trace, rerecorded: bool
    ) -> None:
        if trace.roots and (baseline.update or mode in WRITING_MODES):
            baseline.save(trace, *trials, rerecorded=rerecorded)

    def fail_run(self, session: pytest.Session, reason: object) -> None:
        """For what goes wrong after the last test."""
        self.notices.append(str(reason))
        if session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def file_name(self, path: Path) -> str:
        """A test file as the cassettes folder knows it."""
        return _relative(path, self.config.rootpath)

    def hand_over(self, name: str, value: object) -> None:
        """From a worker that is ending. As JSON, since xdist cannot send every string."""
        self.config.workeroutput[f"agenttrace_{name}"] = json.dumps(value, default=vars)  # type: ignore[attr-defined]

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["agenttrace"] = {"run_id": self.run_id, "screen": vars(self.screen)}

    def pytest_unconfigure(self) -> None:
        if not self.is_worker and self._scratch.exists():
            import shutil

            shutil.rmtree(self._scratch, ignore_errors=True)


def handed_over(node: Any, name: str) -> Any:
    """None if the worker crashed, or if this was taken before: xdist may report a node twice."""
    return json.loads(getattr(node, "workeroutput", {}).pop(f"agenttrace_{name}", "null"))


@lru_cache(maxsize=64)
def _relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


SUITE = pytest.StashKey[Suite]()
