"""One run of an agent, with the recorder, player and baseline that serve it."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from pytest_agenttrace import redaction
from pytest_agenttrace.diff.align import compare
from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.expect.view import AssertionLog, TraceView
from pytest_agenttrace.plugin.result import Outcome, RunResult
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.recording import recorder
from pytest_agenttrace.replay import hooks
from pytest_agenttrace.replay.player import Player
from pytest_agenttrace.settings import WRITING_MODES, Mode
from pytest_agenttrace.trace.build import unheard_model_calls
from pytest_agenttrace.trace.form import to_json
from pytest_agenttrace.trace.model import Trace

# Process-wide, not a ContextVar: threads and event loops outlive the test that made them.
_open_runs: list["TracedRun"] = []


class TracedRun:
    view_type: type[TraceView] = TraceView

    def __init__(
        self,
        suite: Suite,
        file: str,
        name: str,
        *,
        mode: Mode,
        max_model_calls: int | None = None,
        export: Path | None = None,
        named_cassette: str | None = None,
    ) -> None:
        self.suite, self.file, self.name, self.mode, self.export = suite, file, name, mode, export
        settings = suite.settings
        self.cassette = own = suite.store.cassette(file, name)
        if named_cassette:
            self.cassette = suite.store.cassette("", named_cassette, shared=True)
        self.recorder = recorder.Recorder(settings)
        self.player = self.new_player(
            settings.max_model_calls if max_model_calls is None else max_model_calls
        )
        self.baseline = suite.baseline(own, partial(_baseline_under_old_name, self.player))
        self.log = AssertionLog()
        # Set by --agenttrace-mutate, to show the test something else than the agent did.
        self.alter: Callable[[Trace], Trace] | None = None
        self._counted: Counter[str] = Counter()

    def new_player(self, max_model_calls: int) -> Player:
        return Player(
            self.cassette,
            mode=self.mode,
            settings=self.suite.settings,
            observer=self.recorder,
            max_model_calls=max_model_calls,
            budget=self.suite.budget,
            shared=self.export,
        )

    def trace(self) -> Trace:
        trace = self.recorder.trace()
        return self.alter(trace) if self.alter else trace

    @property
    def view(self) -> TraceView:
        """Not kept here: in a cycle, each test's whole run would wait for the garbage collector."""
        return self.view_type(self.trace, baseline=self.baseline, log=self.log)

    def start(self) -> None:
        """Take the process's model calls and spans, until stopped or another run starts."""
        redaction.refresh()
        if self in _open_runs:
            _open_runs.remove(self)
        _open_runs.append(self)
        _activate_innermost()

    def stop(self) -> None:
        if self in _open_runs:
            _open_runs.remove(self)
            _activate_innermost()
            self.recorder.close()

    def faults(self) -> list[BaseException]:
        """Whatever must fail the test even though the agent may have swallowed it."""
        return [*self.player.stops, *self.recorder.problems(), *self._went_round_replay()]

    def _went_round_replay(self) -> list[BaseException]:
        if self.mode != "replay":
            return []
        for record in unheard_model_calls(self.recorder.records()):
            model = (record.request and record.request.model) or "unnamed"
            if not self.suite.settings.is_offline(model):
                return [
                    ReplayMiss(
                        f"A span shows a call to the model {model!r} that did not go through "
                        "replay, so it may have been live. Use an HTTP client for it, name its "
                        "URL in agenttrace_model_urls or, if the model runs in this process, "
                        "name it in agenttrace_offline_models."
                    )
                ]
        return []

    @property
    def _is_new(self) -> bool:
        counts = self.player.counts
        return bool(counts.sent or counts.pending or counts.borrowed)

    def take_counts(self) -> Counter[str]:
        """The calls replayed and sent since this was last asked."""
        before, self._counted = self._counted, Counter(vars(self.player.counts))
        return self._counted - before

    def result(self, outcome: Outcome) -> RunResult:
        trace = self.trace()
        result = RunResult(self.file, self.name, self.mode, to_json(trace))
        result.pinned = self.baseline.pinned_by_this_run
        result.rerecorded = self._is_new
        if self.export:
            result.export = self.export.name
            old = _baseline_under_old_name(self.player)
            result.old_baseline = str(old) if old else None
        if self.export or outcome != "passed" or self.mode not in WRITING_MODES:
            result.lenders = [str(cassette.path) for cassette in self.player.borrowed_from]
        if outcome == "passed" and trace.roots and not self.baseline.is_current(trace):
            before = self.baseline.nearest(trace)
            if before and (difference := compare(before, trace)).calls_changed:
                result.changed = difference.tally()
        return result

    def save(self, outcome: Outcome, *trials: Trace) -> None:
        """`trials` are the runs of the test that the baseline is to approve along with this."""
        trace = self.trace()
        # A test that xfails because the model was out of reach must keep what it has recorded.
        model_failed = any(call.error for call in trace.seen_model_calls[-1:])
        self.player.save(passed=outcome == "passed" or (outcome == "xfailed" and not model_failed))
        if outcome == "passed":
            new = self._is_new
            self.suite.save_baseline(self.baseline, trace, self.mode, *trials, rerecorded=new)


def _baseline_under_old_name(player: Player) -> Path | None:
    lenders = player.borrowed_from
    return lenders[0].baseline_path if lenders and lenders[0].seems_orphaned else None


def _activate_innermost() -> None:
    run = _open_runs[-1] if _open_runs else None
    recorder.activate(run.recorder if run else None)
    hooks.activate(run.player if run else None)
