"""The file that holds a test's last passing run."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable
from functools import cached_property
from pathlib import Path

import orjson

from pytest_agenttrace.diff.align import TraceDiff, compare
from pytest_agenttrace.diff.arguments import kind_of_failure, shape_of
from pytest_agenttrace.diff.baseline_text import FORMAT, baseline_text
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.files import read_stored, write_whole
from pytest_agenttrace.redaction import redact_json
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.form import from_json, to_baseline_json
from pytest_agenttrace.trace.form.facts import Facts
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.outline import Outliner

_REMEDY = "Restore it, or delete it and run with --agenttrace-update."


class Baseline:
    """The results of `volatile_tools` are not stored.

    Until `path` exists, `inherited` may name the file that the test had under an earlier name.
    """

    def __init__(
        self,
        path: Path,
        *,
        update: bool,
        volatile_tools: Collection[str] = (),
        inherited: Callable[[], Path | None] = lambda: None,
    ) -> None:
        self.path, self.update = path, update
        self.pinned_by_this_run = False
        self._volatile_tools = volatile_tools
        self._inherited = inherited
        self._latest: tuple[Trace, Facts] | None = None

    @property
    def trace(self) -> Trace | None:
        """The last passing run, or the first of several that are approved."""
        return next(iter(self.traces), None)

    @cached_property
    def traces(self) -> list[Trace]:
        try:
            return [from_json(run) for run in self._stored["runs"]]
        except ValueError as error:
            raise FileError(f"{self._source} is not a baseline: {error}. {_REMEDY}") from None

    def nearest(self, trace: Trace) -> Trace | None:
        """The stored run that makes the shortest report."""
        if len(self.traces) < 2:
            return self.trace
        differences = [compare(before, trace) for before in self.traces]
        return min(differences, key=_size).before

    def approved(self) -> list[Trace]:
        """The runs that `assert_unchanged` accepts. Asking pins the baseline."""
        self.pinned_by_this_run = True
        return list(self.traces)

    def is_current(self, trace: Trace) -> bool:
        """A quick check that the file holds this very run. False does not prove a change."""
        return orjson.dumps(self._form(trace)) in map(orjson.dumps, self._stored["runs"])

    def save(self, trace: Trace, *others: Trace, rerecorded: bool = False) -> bool:
        """Keep a passing run, and any `others` that made different calls. True if written.

        With no `others`, a run that is one of several approved ones leaves the rest approved.
        A result that keeps its shape may be a clock's, so it is brought up to date only when the
        file changes anyway, or when the cassette has: that is what `rerecorded` says.
        """
        runs, was_pinned = self._stored["runs"], self._stored["pinned"]
        pinned = was_pinned or self.pinned_by_this_run
        if self.update or not pinned:
            runs = self._brought_up_to_date([trace, *others], rerecorded)
        elif not was_pinned and not self.traces:
            return False  # Only an update may write the first pinned run.
        if runs is self._stored["runs"] and pinned == was_pinned and self._source is self.path:
            return False
        written = write_whole(self.path, baseline_text(pinned, runs).encode())
        self._source, self._stored = self.path, {"pinned": pinned, "runs": runs}
        self.__dict__.pop("traces", None)
        return written

    @cached_property
    def _source(self) -> Path | None:
        path = self.path if self.path.exists() else self._inherited()
        return path if path is self.path or (path and path.exists()) else None

    @cached_property
    def _stored(self) -> Facts:
        if self._source is None:
            return {"pinned": False, "runs": []}
        stored = read_stored(self._source, newest_format=FORMAT)
        runs = stored.get("runs")
        if not (isinstance(runs, list) and runs and isinstance(stored.get("pinned"), bool)):
            raise FileError(
                f"{self._source} is not a baseline: it needs `pinned` and `runs`. {_REMEDY}"
            )
        return stored

    def _form(self, trace: Trace) -> Facts:
        if self._latest is None or self._latest[0] is not trace:
            self._latest = trace, to_baseline_json(trace, self._volatile_tools)
        return self._latest[1]

    def _brought_up_to_date(self, traces: list[Trace], rerecorded: bool) -> list[Facts]:
        stored: list[Facts] = self._stored["runs"]
        if len(traces) == len(stored) == 1 and self.is_current(traces[0]):
            return stored
        old = self.traces
        fresh: list[tuple[Facts, Trace]] = []
        for form in map(self._form, traces):
            trace = from_json(form)
            if all(compare(earlier, trace).calls_changed for _, earlier in fresh):
                fresh.append((form, trace))
        # Runs that are still approved keep their place, whichever trial came first.
        placed = []
        for form, trace in fresh:
            same = (n for n, before in enumerate(old) if not compare(before, trace).calls_changed)
            place = next(same, len(old))
            kept = place < len(old) and _story(old[place], rerecorded) == _story(trace, rerecorded)
            placed.append((place, stored[place] if kept else form))
        if len(traces) == 1 and (place := placed[0][0]) < len(old):
            placed += [pair for pair in enumerate(stored) if pair[0] != place]
        runs = [form for _, form in sorted(placed, key=lambda pair: pair[0])]
        return stored if list(map(id, runs)) == list(map(id, stored)) else runs


def _size(difference: TraceDiff) -> tuple[bool, int]:
    return difference.calls_changed, sum(row.status != "same" for row in difference.rows)


def _story(trace: Trace, with_values: bool) -> Counter[Hashable]:
    """All that the file tells beside the order of the calls."""
    handoffs = trace.maybe_handoffs
    story: Counter[Hashable] = Counter(() if isinstance(handoffs, Missing) else handoffs)
    story[trace.maybe_outcome, trace.calls_gap] += 1
    for entry in Outliner().outline(trace).walk():
        if call := entry.call:
            args, result = json_text(call.maybe_args, sort_keys=True), call.maybe_result
            if with_values:
                story[call.name, args, json_text(result, sort_keys=True), call.maybe_error] += 1
            else:
                story[call.name, args, shape_of(result), kind_of_failure(call)] += 1
                # One that was stored before it was known for a secret must not stay.
                told = [result, call.maybe_error]
                story["secrets"] += json_text(redact_json(told)) != json_text(told)
        elif entry.text:
            story[entry.kind, entry.text] += 1
    return story
