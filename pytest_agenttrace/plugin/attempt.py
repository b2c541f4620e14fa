"""One attempt at one test, from set-up to teardown. A rerun is a new attempt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from pytest_agenttrace.plugin.credentials import placeholder_credentials
from pytest_agenttrace.plugin.marker import Marker, read_marker
from pytest_agenttrace.plugin.result import Outcome, Result
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.settings import Mode

if TYPE_CHECKING:
    from pytest_agenttrace.plugin.traced_run import TracedRun

TRACING_FIXTURES = frozenset({"agent_trace", "agent_tools", "agent_judge"})
_WORST_LAST: tuple[Outcome, ...] = ("passed", "xfailed", "skipped", "failed")


def asks_for_trace(item: pytest.Item) -> bool:
    uses_fixture = not TRACING_FIXTURES.isdisjoint(getattr(item, "fixturenames", ()))
    return uses_fixture or item.get_closest_marker("agenttrace") is not None


def name_in_file(node: pytest.Item | pytest.Collector) -> str:
    """Such as `TestRefunds.test_partial[eur]`. A node id would carry xdist's `@group`."""
    chain = node.listchain()
    files = [index for index, link in enumerate(chain) if isinstance(link, pytest.File)]
    return ".".join(link.name for link in chain[files[-1] + 1 if files else -1 :])


class Attempt:
    """`runs` are all that the test can assert on: its own, its captures and its fixtures'."""

    def __init__(self, item: pytest.Item, suite: Suite) -> None:
        self.item = item
        self.suite = suite
        self.outcome: Outcome = "passed"
        self.own: TracedRun | None = None
        self.runs: list[TracedRun] = []
        self.miss: str | None = None
        self.extras: dict[str, Any] = {}
        self.sections: list[Callable[[], str]] = []
        # A report that is made meanwhile is a subtest's.
        self.in_body = False
        self._raised: set[str] = set()
        self._cleanup: ExitStack | None = None

    @cached_property
    def counts(self) -> Counter[str]:
        """Made on first use, as every test has an attempt and most are not traced."""
        return Counter()

    @cached_property
    def marker(self) -> Marker:
        __tracebackhide__ = True
        return read_marker(self.item)

    @property
    def mode(self) -> Mode:
        return self.suite.mode(self.marker.mode)

    def begin(self) -> TracedRun:
        """The test's own run, started on first use."""
        __tracebackhide__ = True
        if self.own is None:
            if self.marker.mode == "live" and self.mode == "replay":
                reason = "marked live, and the agenttrace mode is replay"
                raise pytest.skip.Exception(reason, _use_item_location=True)
            file, name = self.suite.file_name(self.item.path), name_in_file(self.item)
            self.own = self.start_run(file, name, named_cassette=self.marker.cassette)
            self.runs.insert(0, self.own)
        return self.own

    def start_run(self, file: str, name: str, **options: Any) -> TracedRun:
        if self.mode == "replay":
            self._cleanup = self._cleanup or ExitStack()
            self._cleanup.enter_context(placeholder_credentials())
        limit = self.marker.max_model_calls
        run = self.new_run(self.suite, file, name, mode=self.mode, max_model_calls=limit, **options)
        run.start()
        return run

    def new_run(self, suite: Suite, file: str, name: str, **options: Any) -> TracedRun:
        """Subclasses that repeat a test for a purpose of their own make their own kind of run."""
        from pytest_agenttrace.plugin.traced_run import TracedRun

        return TracedRun(suite, file, name, **options)

    @property
    def own_runs(self) -> list[TracedRun]:
        """All but the captures of wider fixtures, which outlive the test."""
        return [run for run in self.runs if not run.export]

    @property
    def runs_with_activity(self) -> list[TracedRun]:
        """A test that only reads a capture has an empty run of its own, which says nothing."""
        return [run for run in self.runs if run.trace().roots] or self.runs[:1]

    def faults(self) -> list[BaseException]:
        return [fault for run in self.runs for fault in run.faults()]

    def new_fault(self) -> BaseException | None:
        """The first fault that has not yet failed a phase of this test."""
        fresh = [fault for fault in self.faults() if str(fault) not in self._raised]
        self._raised.update(map(str, fresh))
        return fresh[0] if fresh else None

    def note(self, report: pytest.TestReport) -> None:
        if report.outcome == "passed":
            return
        expected = report.skipped and hasattr(report, "wasxfail")
        outcome: Outcome = "xfailed" if expected else report.outcome
        if not (outcome == "skipped" and self.in_body):
            self.outcome = max(self.outcome, outcome, key=_WORST_LAST.index)

    def release(self) -> None:
        for run in self.own_runs:
            run.stop()
        if self._cleanup:
            self._cleanup.close()

    def save(self) -> None:
        for run in self.own_runs:
            run.save(self.outcome)

    def result(self) -> Result:
        for run in self.runs:
            self.counts += run.take_counts()
        runs = [run.result(self.outcome) for run in self.runs if run.export or run.trace().roots]
        result = Result(self.outcome, self.mode, runs, self.counts, self.miss, extras=self.extras)
        if self.outcome != "failed" and self.suite.config.option.agenttrace_show:
            from pytest_agenttrace.trace.drawing import draw

            width = self.suite.screen.width
            result.drawing = "\n".join(draw(run.trace(), width) for run in self.runs_with_activity)
        return result


ATTEMPT = pytest.StashKey[Attempt]()


def ending_attempt(item: pytest.Item, call: pytest.CallInfo[None]) -> Attempt | None:
    """The attempt, if it is traced and `call` is its teardown."""
    attempt = item.stash.get(ATTEMPT, None) if call.when == "teardown" else None
    return attempt if attempt and attempt.runs else None
