"""What the agent did in the tests that failed or changed, against the checkout's baselines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.comparison import Case
from pytest_agenttrace.history.failures import nearest_baseline, without_values
from pytest_agenttrace.history.gate.finding import Finding, listed
from pytest_agenttrace.history.gate.outcomes import failures
from pytest_agenttrace.history.run import Run, StoredTrace
from pytest_agenttrace.history.trials.summary import Trials
from pytest_agenttrace.report.failure import failure_report
from pytest_agenttrace.report.tally import net_change
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.drawing.text import counted

_WIDTH = 100
_MOST_FAILURES = 10
_MOST_CHANGES = 3
_MOST_MESSAGE_LINES = 8


class Stories:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._root, self._settings = root, settings

    def failed(self, runs: Sequence[Run]) -> Iterator[Finding]:
        """One story for each reason. The rarest come first, so a flood hides no other failure."""
        by_reason = defaultdict(list)
        for case in failures(runs):
            by_reason[case.test.miss or without_values(_reason(case))].append(case)
        groups = sorted(by_reason.values(), key=len)
        for first, *rest in groups[:_MOST_FAILURES]:
            details = self._failure(first)
            if others := {case.test.id for case in rest} - {first.test.id}:
                details += ["", "Also:", *(f"  {name}" for name in listed(others))]
            alike = " alike" * bool(others)
            yield Finding(f"{counted(len(others) + 1, 'test')} failed{alike}.", details)
        if untold := {c.test.id: _reason(c) for group in groups[_MOST_FAILURES:] for c in group}:
            details = listed([f"{test}: {reason}" for test, reason in untold.items()])
            yield Finding(f"{counted(len(untold), 'more test')} failed.", details)

    def changed(self, runs: Sequence[Run]) -> Iterator[Finding]:
        changes = {
            (test.id, trace.name): trace
            for run in runs
            for test in run.tests
            for trace in run.traces_of(test)
            if test.outcome == "passed" and trace.changed is not None
        }
        if not changes:
            return
        # By cassette, so that a capture counts once however many tests share it.
        traces = list({(trace.file, trace.name): trace for trace in changes.values()}.values())
        tests = {test for test, _ in changes}
        details = [net_change(trace.changed for trace in traces), *listed(tests)]
        for trace in traces[:_MOST_CHANGES]:
            if trace.mode in ("replay", "live"):  # Other modes have replaced the baseline by now.
                details += ["", trace.name, *self._against_baseline(trace)]
        yield Finding(f"{counted(len(tests), 'passing test')} changed.", details, holds=False)

    def _failure(self, case: Case) -> list[str]:
        test = case.test
        lines = [f"{test.id} ({test.outcome}, {case.run.info.mode} mode)"]
        verdict = trials.lines() if (trials := Trials.among(test.extras)) else []
        said = [*(test.message or "").split("\n")[:_MOST_MESSAGE_LINES], test.miss]
        lines += (f"  {line}" for line in dict.fromkeys([*verdict, *said]) if line)
        for trace in case.traces:
            lines += ["", *[trace.name] * (len(case.traces) > 1), *self._against_baseline(trace)]
        return lines

    def _against_baseline(self, stored: StoredTrace) -> list[str]:
        try:
            trace = stored.read()
            baseline = nearest_baseline(self._root, self._settings, stored, trace)
        except FileError as error:
            return [str(error)]
        return failure_report(trace, baseline, [], width=_WIDTH, colour=False).split("\n")


def _reason(case: Case) -> str:
    """A failure that trials explain starts with their verdict, which many causes share."""
    lines = (case.test.message or "").strip().split("\n")
    return " ".join(lines[: 2 if "trials" in case.test.extras else 1])
