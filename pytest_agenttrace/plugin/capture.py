"""`capture()`: a run with a cassette of its own, which many tests can assert on."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.plugin.attempt import Attempt, name_in_file
from pytest_agenttrace.plugin.fixture_runs import FixtureRuns, WideFixture, running
from pytest_agenttrace.plugin.traced_run import TracedRun
from pytest_agenttrace.recording.tools import AgentTools


class CaptureView(TraceView):
    """The captured run. `tools` is what the `agent_tools` fixture is to a test."""

    def __init__(self, run: TracedRun) -> None:
        super().__init__(run.trace, baseline=run.baseline, log=run.log)
        self.tools: AgentTools = run.recorder.tools


class SharedCapture:
    """The first worker to get here records; the others wait, then replay what it got."""

    def __init__(self, attempt: Attempt, file: str, name: str) -> None:
        digest = hashlib.sha256(repr((file, name)).encode()).hexdigest()[:16]
        self._export = attempt.suite.scratch / f"{digest}.json"
        self._lock = FileLock(self._export.with_suffix(".lock"), thread_local=False)
        self._lock.acquire()
        self.run = attempt.start_run(file, name, export=self._export)

    def share(self) -> None:
        """Also called when the fixture yields inside the block, so that no worker waits on it."""
        try:
            if self.run.mode != "replay":
                with self._lock:
                    self.run.player.export(self._export)
        finally:
            self._lock.release(force=True)


@contextmanager
def capture(name: str) -> Iterator[CaptureView]:
    """Trace and replay what runs inside the block, in a fixture of any scope or in a test.

    The cassette is saved if every selected test that uses it passes.
    """
    __tracebackhide__ = True
    if not isinstance(name, str) or not name.strip():
        raise UsageError(f'capture() needs a name, as in capture("refund"), not {name!r}.')
    attempt = running[-1].lifecycle.attempt if running else None
    if attempt is None:
        raise UsageError(
            "capture() works only inside a fixture or a test, with the plugin enabled. "
            "To read a stored run, use load_trace()."
        )
    fixtures = running[-1]
    shared = None
    if fixtures.setting_up:
        shared = _shared_capture(fixtures, fixtures.setting_up[-1], attempt, name)
        run = shared.run
    else:
        run = _test_capture(attempt, name)
    attempt.runs.append(run)
    try:
        yield CaptureView(run)
    finally:
        run.stop()
        if shared:
            shared.share()


def _shared_capture(
    fixtures: FixtureRuns, fixture: WideFixture, attempt: Attempt, name: str
) -> SharedCapture:
    __tracebackhide__ = True
    place = fixture.place(attempt, f"capture.{name}")
    owner = fixtures.capture_owners.setdefault(place, fixture.definition)
    if owner is not fixture.definition or any(c.run.name == place[1] for c in fixture.captures):
        raise _name_taken(name)
    fixture.captures.append(SharedCapture(attempt, *place))
    return fixture.captures[-1]


def _test_capture(attempt: Attempt, name: str) -> TracedRun:
    __tracebackhide__ = True
    full_name = f"capture.{name}.{name_in_file(attempt.item)}"
    if any(run.name == full_name for run in attempt.runs):
        raise _name_taken(name)
    run = attempt.start_run(attempt.suite.file_name(attempt.item.path), full_name)
    for outer in attempt.own_runs:
        if (stubs := outer.recorder.tools.stubs).in_force:
            run.recorder.tools.stubs.inherited |= stubs
    return run


def _name_taken(name: str) -> UsageError:
    return UsageError(f"Two captures here are named {name!r}. Each needs a name of its own.")
