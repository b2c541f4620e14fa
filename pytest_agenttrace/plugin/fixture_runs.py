"""Runs that belong to a fixture of wider scope than one test."""

from __future__ import annotations

import inspect
from collections.abc import Generator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_agenttrace.plugin.attempt import Attempt, name_in_file
from pytest_agenttrace.plugin.faults import fail_fixture, is_fault
from pytest_agenttrace.plugin.lifecycle import Lifecycle

if TYPE_CHECKING:
    from pytest_agenttrace.plugin.capture import SharedCapture

# A stack, because pytester runs one pytest inside another.
running: list[FixtureRuns] = []


@dataclass
class WideFixture:
    definition: pytest.FixtureDef[Any]
    request: pytest.FixtureRequest
    captures: list[SharedCapture] = field(default_factory=list)

    def place(self, attempt: Attempt, name: str) -> tuple[str, str]:
        """The file and name of a cassette, the same whichever test sets the fixture up."""
        root, node = attempt.suite.config.rootpath, self.request.node
        if self.request.scope in ("module", "class"):
            path = node.path
            name = f"{name}.{inner}" if (inner := name_in_file(node)) else name
        else:
            path = Path(inspect.getfile(self.definition.func))
            if not path.is_relative_to(root) or "site-packages" in path.parts:
                path = root / "conftest.py"
        ids = "-".join(self._parameter_ids(attempt.item))
        return attempt.suite.file_name(path), f"{name}[{ids}]" if ids else name

    def _parameter_ids(self, item: Any) -> list[str]:
        if not hasattr(item, "callspec"):
            return []
        needed = [self.definition.argname]
        for name in needed:
            for definition in item._fixtureinfo.name2fixturedefs.get(name, ()):
                needed += [other for other in definition.argnames if other not in needed]
        values, indices = item.callspec.params, item.callspec.indices
        return [
            str(values[name] if isinstance(values[name], str | int | float) else indices[name])
            for name in needed
            if name in values
        ]


class FixtureRuns:
    """Keeps a wide fixture's model calls out of the test that happens to set it up."""

    def __init__(self, lifecycle: Lifecycle) -> None:
        self.lifecycle = lifecycle
        self.setting_up: list[WideFixture] = []
        self.capture_owners: dict[tuple[str, str], object] = {}
        self._with_captures: list[WideFixture] = []

    def pytest_sessionstart(self) -> None:
        running.append(self)

    def pytest_unconfigure(self) -> None:
        if self in running:
            running.remove(self)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(
        self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest
    ) -> Generator[None, object, object]:
        __tracebackhide__ = True
        attempt = self.lifecycle.attempt
        try:
            if request.scope == "function" or attempt is None:
                return (yield)
            return (yield from self._set_up(WideFixture(fixturedef, request), attempt))
        except BaseException as error:
            # Otherwise a rerun gets the value of a fixture that swallowed a miss, and a miss
            # that it let through leaves it half set up for every later test.
            if is_fault(error):
                fail_fixture(fixturedef, request, error)
            raise

    def _set_up(self, fixture: WideFixture, attempt: Attempt) -> Generator[None, object, object]:
        __tracebackhide__ = True
        self.setting_up.append(fixture)
        run = attempt.own and attempt.start_run(
            *fixture.place(attempt, f"fixture.{fixture.definition.argname}")
        )
        succeeded = False
        try:
            value = yield
            if run and (faults := run.faults()):
                raise faults[0]
            succeeded = True
            return value
        finally:
            self.setting_up.pop()
            if fixture.captures:
                self._with_captures.append(fixture)
            for capture in fixture.captures:
                capture.share()
            if run and attempt.own:
                run.stop()
                attempt.own.start()
                if counts := run.take_counts():
                    attempt.counts += counts
                    run.player.save(passed=succeeded)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        __tracebackhide__ = True
        try:
            yield
        finally:
            if attempt := self._with_captures and self.lifecycle.attempt:
                self._lend_captures(attempt)

    # The body may fetch a fixture too.
    pytest_runtest_call = pytest_runtest_setup

    def _lend_captures(self, attempt: Attempt) -> None:
        # Unlike the item, its request knows what `getfixturevalue` has fetched.
        used = getattr(getattr(attempt.item, "_request", None), "fixturenames", ())
        for fixture in self._with_captures:
            if fixture.definition.argname in used:
                attempt.runs += [c.run for c in fixture.captures if c.run not in attempt.runs]

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if self._with_captures:
            self._with_captures = [f for f in self._with_captures if f.definition is not fixturedef]
