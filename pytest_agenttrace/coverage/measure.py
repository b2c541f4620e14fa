"""Measures what the passing tests saw of each tool."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import groupby, pairwise, product
from typing import Any

from pytest_agenttrace.coverage.places import Path, places_in, spelt, values_at
from pytest_agenttrace.diff.arguments import comparable
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall


@dataclass(frozen=True)
class TracedTest:
    """A test that did not pass covers nothing, but its tools still need covering."""

    passed: bool
    traces: Sequence[Trace]
    asserted: Collection[str] = ()
    watched: Collection[str] = ()


@dataclass
class ToolCoverage:
    """`unknown` counts calls of which the trace does not say whether they failed.

    `optional` maps each optional argument, and `choices` each `argument=enum value`, to whether
    it was used.
    """

    name: str
    succeeded: int = 0
    failed: int = 0
    unknown: int = 0
    asserted: bool = False
    optional: dict[str, bool] = field(default_factory=dict)
    choices: dict[str, bool] = field(default_factory=dict)

    @property
    def calls(self) -> int:
        return self.succeeded + self.failed + self.unknown

    @property
    def missing_paths(self) -> list[str]:
        counts = {"success": self.succeeded, "error": self.failed}
        return [path for path, count in counts.items() if not count]

    @property
    def unused(self) -> list[str]:
        return [name for name, used in (self.optional | self.choices).items() if not used]


@dataclass
class Coverage:
    """`unlisted` counts the tests whose traces do not say which tools were offered."""

    tools: list[ToolCoverage]
    transitions: dict[tuple[str, str], int]
    never_offered: list[str]
    excluded: list[str]
    passing_tests: int
    unlisted: int

    @property
    def paths(self) -> int:
        return 2 * len(self.tools)

    @property
    def covered_paths(self) -> int:
        return self.paths - sum(len(tool.missing_paths) for tool in self.tools)

    @property
    def percent(self) -> float:
        """Rounded down to a tenth, so that a near miss never reads as the target."""
        return 1000 * self.covered_paths // self.paths / 10 if self.paths else 0.0

    @property
    def never_asserted(self) -> list[str]:
        return [tool.name for tool in self.tools if tool.calls and not tool.asserted]

    def shortfall(self, least: float) -> str | None:
        """Why the coverage is below `least` percent, or None if it is not."""
        if not self.paths:
            return f"Tool coverage must be {least:g}%, but there is no tool to measure."
        if 100 * self.covered_paths >= least * self.paths:
            return None
        return (
            f"Tool coverage is {self.percent:g}% ({self.covered_paths} of {self.paths} paths), "
            f"below the required {least:g}%."
        )


def parse_percent(text: str) -> float:
    found = re.fullmatch(r"(\d+(?:[.,]\d{1,2})?) ?(%?)", text.strip())
    if not found or (percent := float(found[1].replace(",", "."))) > 100:
        raise ValueError(f"{text!r} is not a percentage from 0 to 100.")
    if 0 < percent <= 1 and not found[2]:
        raise ValueError(
            f"{text!r} looks like a share. For {percent:.0%}, write {percent * 100:g}."
        )
    return percent


def measure(tests: Iterable[TracedTest], exclude: Collection[str] = ()) -> Coverage:
    """`exclude` holds names, or patterns such as `debug_*`. A trace counts once, however shared."""
    tests = list(tests)
    passing = [test for test in tests if test.passed]
    schemas = _known_tools(tests)
    excluded = {name for name in schemas if any(fnmatchcase(name, each) for each in exclude)}
    traces = dict.fromkeys(trace for test in passing for trace in test.traces)
    calls = defaultdict(list)
    for trace in traces:
        for call in trace.seen_calls:
            calls[call.name].append(call)
    # Forbidding a tool in one test says nothing of the calls to it in another.
    asserted = {
        call.name
        for test in passing
        for trace in test.traces
        for call in trace.seen_calls
        if call.name in test.asserted
    }
    names = schemas.keys() - excluded
    steps = Counter(pair for trace in traces for pair in _transitions(trace) if {*pair} <= names)
    return Coverage(
        [_tool(name, schemas[name], calls[name], name in asserted) for name in sorted(names)],
        transitions=dict(sorted(steps.items())),
        never_offered=sorted({name for test in tests for name in test.asserted} - schemas.keys()),
        excluded=sorted(excluded),
        passing_tests=len(passing),
        unlisted=sum(any(map(_is_unlisted, test.traces)) for test in tests),
    )


def _is_unlisted(trace: Trace) -> bool:
    return isinstance(trace.maybe_tools_offered, Missing)


def _known_tools(tests: list[TracedTest]) -> dict[str, list[Any]]:
    """Each tool's distinct schemas. A name that the model made up is no tool."""
    schemas: dict[str, list[Any]] = {name: [] for test in tests for name in test.watched}
    for trace in (trace for test in tests for trace in test.traces):
        for tool in or_else(trace.maybe_tools_offered, {}).values():
            if tool.schema not in schemas.setdefault(tool.name, []):
                schemas[tool.name].append(tool.schema)
        if _is_unlisted(trace):
            for call in trace.seen_calls:
                schemas.setdefault(call.name, [])
    return schemas


def _tool(name: str, schemas: list[Any], calls: list[ToolCall], asserted: bool) -> ToolCoverage:
    succeeded = sum(call.maybe_error is None for call in calls)
    failed = sum(isinstance(call.maybe_error, str) for call in calls)
    tool = ToolCoverage(name, succeeded, failed, len(calls) - succeeded - failed, asserted)
    sent: dict[Path, list[Any]] = {}
    # Sorted, so that the order in which workers finished does not show.
    for schema in sorted(schemas, key=json_text):
        for path, place in places_in(schema).items():
            if path not in sent:
                sent[path] = [value for call in calls for value in values_at(call.maybe_args, path)]
            if place.optional:
                tool.optional[spelt(path)] = any(value is not None for value in sent[path])
            used = set(map(_as_json, sent[path])) if place.choices else set()
            for choice in map(_as_json, place.choices):
                tool.choices[f"{spelt(path)}={choice}"] = choice in used
    return tool


def _as_json(value: Any) -> str:
    return json_text(value if isinstance(value, str) else comparable(value), sort_keys=True)


def _transitions(trace: Trace) -> Iterator[tuple[str, str]]:
    """From each tool of a round to each of the next. Calls of one round have no order."""
    rounds = groupby(trace.seen_calls, key=lambda call: or_else(call.maybe_round, call))
    for before, after in pairwise({call.name for call in calls} for _, calls in rounds):
        yield from product(before, after)
