"""Counts a test's trials as they end, and groups those that made the same calls."""

from collections.abc import Sequence
from itertools import groupby
from math import comb

from pytest_agenttrace.diff.arguments import Arguments
from pytest_agenttrace.diff.keys import Keys
from pytest_agenttrace.history.trials.plan import Plan, Verdict
from pytest_agenttrace.history.trials.summary import Trajectory, Trials
from pytest_agenttrace.trace.drawing import printable, show_call
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.outline import Outliner

_K = 3
_MOST_CALLS = 12
_CALL_WIDTH = 72


class Tally:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.passed = self.ran = 0
        self._outliner, self._keys = Outliner(), Keys(Arguments("values", ()))
        self._trajectories: dict[tuple[int | None, ...], Trajectory] = {}

    @property
    def verdict(self) -> Verdict | None:
        return self._plan.verdict(self.passed, self.ran)

    def add(self, traces: Sequence[Trace], *, passed: bool) -> Trajectory:
        key = tuple(self._keys.read(self._outliner.outline(trace)) for trace in traces)
        if key not in self._trajectories:
            self._trajectories[key] = Trajectory(_described(traces))
        trajectory = self._trajectories[key]
        trajectory.passed += passed
        trajectory.failed += not passed
        self.passed += passed
        self.ran += 1
        return trajectory

    def summary(self) -> Trials:
        passed, ran, k = self.passed, self.ran, min(_K, self.ran)
        return Trials(
            self.verdict or "stopped",
            passed,
            ran,
            self._plan.most,
            self._plan.pass_rate,
            self._plan.interval(passed, ran) if self.verdict else (0.0, 1.0),
            k,
            pass_at_k=1 - comb(ran - passed, k) / comb(ran, k),
            pass_all_k=comb(passed, k) / comb(ran, k),
            trajectories=sorted(self._trajectories.values(), key=lambda t: -t.passed - t.failed),
        )


def _described(traces: Sequence[Trace]) -> list[str]:
    calls = (call for trace in traces for call in trace.seen_calls)
    steps = []
    for name, group in groupby(calls, key=lambda call: call.name):
        shown = [show_call(call, _CALL_WIDTH) for call in group]
        if len(shown) > 2:
            shown = [f"{shown[0] if len(set(shown)) == 1 else printable(name)} ×{len(shown)}"]
        steps += shown
    return steps if len(steps) <= _MOST_CALLS else [*steps[:_MOST_CALLS], "…"]
