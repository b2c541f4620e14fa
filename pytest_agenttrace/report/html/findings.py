"""The tests that changed or failed, in groups of those that changed alike."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pytest_agenttrace.diff.align import TraceDiff, compare
from pytest_agenttrace.diff.arguments import same_value
from pytest_agenttrace.diff.values import ABSENT
from pytest_agenttrace.history.comparison import Case, Comparison
from pytest_agenttrace.history.failures import without_values
from pytest_agenttrace.history.run import FAILING, StoredTest, StoredTrace
from pytest_agenttrace.report.changes import type_change
from pytest_agenttrace.report.failure import reached_rows, stopped_short
from pytest_agenttrace.report.html.panel import Shown
from pytest_agenttrace.report.tally import tally_text
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.drawing.text import clip, printable
from pytest_agenttrace.trace.drawing.values import show_key
from pytest_agenttrace.trace.model import Trace

BaselineOf = Callable[[StoredTrace, Trace], Trace | None]


@dataclass(frozen=True)
class Finding:
    """`was` is the earlier run's outcome. Without one, the traces meet their baselines."""

    test: StoredTest
    traces: list[Shown]
    changes: tuple[str, ...]
    was: str | None = None

    @property
    def failed(self) -> bool:
        return self.test.outcome in FAILING

    @property
    def changed(self) -> bool:
        return bool(self.changes) or self.was not in (None, self.test.outcome)

    @property
    def reason(self) -> str:
        message = self.test.message if self.failed else None
        return clip(printable((message or "").strip().partition("\n")[0]), 300)


def findings(comparison: Comparison, baseline_of: BaselineOf) -> Iterator[Finding]:
    for case in comparison.both:
        was, test = case.before.test.outcome, case.after.test
        if case.calls_changed or was != test.outcome or was in FAILING:
            traces = [Shown(one.name, one.diff.after, one.diff) for one in case.traces]
            changes = (words for one in case.traces for words in _changes(one.diff))
            yield Finding(test, traces, tuple(dict.fromkeys(changes)), was)
    for new in comparison.added:
        if new.test.outcome in FAILING or any(one.changed is not None for one in new.traces):
            yield _against_baselines(new, baseline_of)


def grouped(found: list[Finding]) -> list[list[Finding]]:
    """Failures first, and among them the largest group."""
    groups = defaultdict(list)
    for one in found:
        alike = frozenset(one.changes) or without_values(one.reason)
        groups[one.was, one.test.outcome, alike].append(one)
    ordered = (sorted(group, key=lambda one: one.test.id) for group in groups.values())
    return sorted(ordered, key=lambda group: (not group[0].failed, -len(group), group[0].test.id))


def _against_baselines(case: Case, baseline_of: BaselineOf) -> Finding:
    traces, changes = [], list[str]()
    for stored in case.traces:
        trace = stored.read()
        before = baseline_of(stored, trace)
        diff = compare(before, trace) if before else None
        if diff and diff.calls_changed:
            changes += _changes(diff)
        elif stored.changed is not None:  # The test passed, and its run became the baseline.
            changes.append(tally_text(stored.changed) or "other arguments or order")
            diff = None
        traces.append(Shown(stored.name, trace, diff))
    return Finding(case.test, traces, tuple(dict.fromkeys(changes)))


def _changes(diff: TraceDiff) -> list[str]:
    if not diff.calls_changed:
        return []
    words = [f"{printable(row.text)} {how}" for row in reached_rows(diff) if (how := _how(row))]
    stopped = stopped_short(diff.after)
    return words or ["the run stopped short" if stopped else "same calls, other rounds or agents"]


def _how(row: Row) -> str:
    if row.call is None or row.status == "same":
        return ""
    if row.status != "changed":
        return row.status
    before, after = row.changes["args"]
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return "has other arguments"
    words = []
    for key in sorted(after | before):
        old, new = before.get(key, ABSENT), after.get(key, ABSENT)
        if old is ABSENT or new is ABSENT:
            words.append(f"{show_key(key)} {'added' if old is ABSENT else 'dropped'}")
        elif not same_value(old, new):
            words.append(f"{show_key(key)} {type_change(old, new) or 'changed'}")
    return clip(f"({', '.join(words)})", 120)
