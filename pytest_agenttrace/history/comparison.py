"""What changed between two runs of a suite, as data. Either side may be several shards."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pytest_agenttrace.diff.align import TraceDiff, compare
from pytest_agenttrace.diff.setups import Difference, Setups
from pytest_agenttrace.history.run import FAILING, NOT_RUN, Run, StoredTest, StoredTrace
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.messages import ModelRequest
from pytest_agenttrace.trace.model import Trace


@dataclass(eq=False)
class Case:
    """A test in the run that it comes from."""

    run: Run
    test: StoredTest

    @property
    def traces(self) -> list[StoredTrace]:
        return self.run.traces_of(self.test)

    @property
    def ran(self) -> bool:
        return self.test.outcome not in (NOT_RUN, "skipped")


@dataclass(eq=False)
class TraceChange:
    """One object for a capture, however many tests share it.

    `setup` holds the differences in model, system prompt, tools and parameters.
    """

    name: str
    diff: TraceDiff
    setup: list[Difference]


@dataclass(eq=False)
class CaseChange:
    """A test that ran on both sides. `traces` has all its traces, changed or not."""

    before: Case
    after: Case
    traces: list[TraceChange]

    @property
    def id(self) -> str:
        return self.after.test.id

    @property
    def renamed(self) -> bool:
        return self.before.test.id != self.id

    @property
    def broke(self) -> bool:
        return self.after.test.outcome in FAILING and self.before.test.outcome not in FAILING

    @property
    def fixed(self) -> bool:
        return self.after.test.outcome == "passed" and self.before.test.outcome != "passed"

    @property
    def calls_changed(self) -> bool:
        return any(trace.diff.calls_changed for trace in self.traces)

    @property
    def partly_recorded(self) -> bool:
        return any(trace.diff.gap for trace in self.traces)


@dataclass
class Comparison:
    """`added` ran only in the later run, and `removed` only in the earlier one."""

    both: list[CaseChange] = field(default_factory=list)
    added: list[Case] = field(default_factory=list)
    removed: list[Case] = field(default_factory=list)

    @cached_property
    def changed(self) -> list[CaseChange]:
        """Tests with another outcome or other calls: the broken first, the fixed last."""
        changed = [
            case
            for case in self.both
            if case.calls_changed or case.before.test.outcome != case.after.test.outcome
        ]
        return sorted(changed, key=lambda case: (not case.broke, case.fixed, case.id))

    @property
    def renames(self) -> list[str]:
        return [f"{case.before.test.id} → {case.id}" for case in self.both if case.renamed]

    @property
    def in_doubt(self) -> list[str]:
        """Tests whose calls seem the same, but were not all recorded."""
        return [case.id for case in self.both if not case.calls_changed and case.partly_recorded]

    def only(self, text: str) -> "Comparison":
        """The tests whose id holds the text, in any letter case."""
        part = text.casefold()
        return Comparison(
            [case for case in self.both if part in case.id.casefold()],
            [case for case in self.added if part in case.test.id.casefold()],
            [case for case in self.removed if part in case.test.id.casefold()],
        )

    def tally(self) -> dict[str, int]:
        """Calls gained or lost for each tool, the largest gain first.

        A test that missed its cassette was cut short, and did not choose to leave calls out.
        """
        whole = [case for case in self.changed if not case.after.test.miss]
        counts: Counter[str] = Counter()
        for trace in dict.fromkeys(trace for case in whole for trace in case.traces):
            counts.update(trace.diff.tally())
        return {name: change for name, change in counts.most_common() if change}

    def setup_changes(self) -> list[tuple[Difference, int]]:
        """Each distinct difference in setup with the number of tests that have it, most first."""
        found: dict[str, Difference] = {}
        counts: Counter[str] = Counter()
        for case in self.both:
            own = {_spelt(one): one for trace in case.traces for one in trace.setup}
            found |= own
            counts.update(own.keys())
        return [(found[key], count) for key, count in counts.most_common()]


def _spelt(difference: Difference) -> str:
    return json_text([difference.subject, difference.before, difference.after])


def cases_of(runs: Iterable[Run]) -> dict[str, Case]:
    """Each test that ran, from the last of the runs that ran it."""
    cases = (Case(run, test) for run in runs for test in run.tests)
    return {case.test.id: case for case in cases if case.ran}


def compare_runs(before: Iterable[Run], after: Iterable[Run]) -> Comparison:
    olds, news = cases_of(before), cases_of(after)
    comparer = Comparer()
    comparison = Comparison()
    former_ids = _former_ids(olds, news)
    for name, new in news.items():
        if old := olds.pop(former_ids.get(name, name), None):
            comparison.both.append(comparer.compare(old, new))
        else:
            comparison.added.append(new)
    comparison.removed = list(olds.values())
    return comparison


def _former_ids(olds: Mapping[str, Case], news: Mapping[str, Case]) -> dict[str, str]:
    """A test was renamed if it alone went, and one alone came, that asked the same."""
    gone, come = _by_question(olds, news), _by_question(news, olds)
    left_out = {
        name
        for run in {id(case.run): case.run for case in news.values()}.values()
        for name in (*run.deselected, *run.other_shards, *(test.id for test in run.tests))
    }
    return {
        names[0]: gone[asked][0]
        for asked, names in come.items()
        if len(names) == len(gone[asked]) == 1 and gone[asked][0] not in left_out
    }


def _by_question(cases: Mapping[str, Case], other: Mapping[str, Case]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, case in cases.items():
        asked = [trace.form.get("input") for trace in case.traces]
        if name not in other and any(asked):
            names[json_text(asked)].append(name)
    return names


class Comparer:
    def __init__(self) -> None:
        self._setups = Setups(Settings())
        self._changes: dict[tuple[int, int], TraceChange] = {}

    def compare(self, before: Case, after: Case) -> CaseChange:
        """Traces pair by name, and the rest in order. One with no partner meets an empty run."""
        olds = {trace.name: trace for trace in before.traces}
        pairs = [(olds.pop(new.name, None), new) for new in after.traces]
        spare = iter(olds.values())
        traces = [self._change(before, after, old or next(spare, None), new) for old, new in pairs]
        traces += [self._change(before, after, old, None) for old in spare]
        return CaseChange(before, after, traces)

    def _change(
        self, before: Case, after: Case, old: StoredTrace | None, new: StoredTrace | None
    ) -> TraceChange:
        key = id(old), id(new)
        if key not in self._changes:
            diff = compare(old.read() if old else Trace(), new.read() if new else Trace())
            sent = _requests(before, old, diff.before), _requests(after, new, diff.after)
            pairs = zip(*sent, strict=False)
            setup = [found for pair in pairs for found in self._setups.differences(*pair)]
            name = next(side.name for side in (new, old) if side)
            self._changes[key] = TraceChange(name, diff, setup)
        return self._changes[key]


def _requests(case: Case, stored: StoredTrace | None, trace: Trace) -> list[ModelRequest]:
    """The file keeps one list of tools for a whole trace, so it goes with the first setup."""
    tools = tuple(or_else(trace.maybe_tools_offered, {}).values())
    return [
        ModelRequest(one.model, case.run.prompts[one.prompt], () if n else tools, one.parameters)
        for n, one in enumerate(stored.setups if stored else ())
    ]
