"""The ways in which a run could have gone wrong, each as one small change to its trace."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cache, cached_property, partial
from typing import Any, Literal

from pytest_agenttrace.coverage import wrong_values
from pytest_agenttrace.coverage.edits import Edits, edited, with_args
from pytest_agenttrace.coverage.places import Path, Place, places_in, spelt
from pytest_agenttrace.trace.drawing import printable, show_value
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ModelCall, Node, ToolCall

Kind = Literal["drop", "swap", "repeat", "reorder", "type", "value"]
# What was asked, and how often before. A position would shift when agents run side by side.
Identity = tuple[str, str, int]

REPEATS = 10


@dataclass(frozen=True, eq=False)
class Mutation:
    """`calls` are those it changes, in the trace that it was made for. `argument` is top-level."""

    kind: Kind
    change: str
    calls: tuple[ToolCall, ...]
    identities: tuple[Identity, ...]
    edit: Callable[..., Edits]
    argument: str | None = None

    def apply(self, trace: Trace) -> Trace:
        """Takes another run of the same test. Until that has made the calls, nothing changes."""
        found = {identity: call for call, identity in _identities(trace).items()}
        if not all(identity in found for identity in self.identities):
            return trace
        return edited(trace, self.edit(*(found[identity] for identity in self.identities)))


def mutations_of(trace: Trace) -> list[Mutation]:
    return list(_Mutator(trace).mutations())


class _Mutator:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._identities = _identities(trace)
        self._labels = _labels(trace.seen_calls)
        self._likest = cache(self._find_likest)

    @cached_property
    def _places(self) -> dict[str, dict[Path, Place]]:
        offered = or_else(self._trace.maybe_tools_offered, {})
        return {name: places_in(tool.schema) for name, tool in offered.items()}

    def mutations(self) -> Iterator[Mutation]:
        for call in self._trace.seen_calls:
            yield self._new("drop", "dropped", _drop, call)
            yield self._new("repeat", f"made {REPEATS} times", _repeat, call)
            yield from self._swaps(call)
            yield from self._wrong_arguments(call)
        for first, second in _neighbours(self._trace.roots):
            if self._identities[first][:2] != self._identities[second][:2]:
                how = f"moved after {self._labels[second]}"
                yield self._new("reorder", how, _reorder, first, second)

    def _new(self, kind: Kind, how: str, edit: Callable[..., Edits], *calls: ToolCall) -> Mutation:
        identities = tuple(self._identities[call] for call in calls)
        return Mutation(kind, f"{self._labels[calls[0]]} {how}", calls, identities, edit)

    def _swaps(self, call: ToolCall) -> Iterator[Mutation]:
        """For the tool most easily mistaken for it, with arguments that fit that tool."""
        args = or_else(call.maybe_args, None) or {}
        if name := self._likest(call.name, frozenset(args)):
            edit = partial(_swap, name, _fitted(args, self._places[name]))
            yield self._new("swap", f"swapped for {printable(name)}", edit, call)

    def _find_likest(self, tool: str, arguments: frozenset[str]) -> str | None:
        def likeness(name: str) -> tuple[int, float]:
            misfits = _fitted(dict.fromkeys(arguments), self._places[name]).keys() ^ arguments
            return -len(misfits), SequenceMatcher(None, name, tool).ratio()

        return max(sorted(self._places.keys() - {tool}), key=likeness, default=None)

    def _wrong_arguments(self, call: ToolCall) -> Iterator[Mutation]:
        places = self._places.get(call.name, {})
        for path, value in wrong_values.leaves(or_else(call.maybe_args, None)):
            wrong: list[tuple[Kind, Any]] = [("type", wrong_values.other_type(value))]
            others = wrong_values.other_values(value, places.get(path, Place()))
            wrong += [("value", other) for other in others]
            for kind, other in wrong:
                before, after = show_value(value, 24), show_value(other, 24)
                how = f"with {printable(spelt(path))}={before} → {after}"
                mutation = self._new(kind, how, partial(_set_argument, path, other), call)
                yield replace(mutation, argument=path[0])


def _drop(call: ToolCall) -> Edits:
    return {call: ()}


def _repeat(call: ToolCall) -> Edits:
    return {call: [call, *(replace(call, children=()) for _ in range(REPEATS - 1))]}


def _swap(name: str, args: dict[str, Any], call: ToolCall) -> Edits:
    other = replace(call, name=name)
    return {call: [with_args(other, args) if isinstance(call.maybe_args, dict) else other]}


def _reorder(first: ToolCall, second: ToolCall) -> Edits:
    def in_place_of(call: ToolCall, other: ToolCall) -> list[ToolCall]:
        return [replace(other, maybe_round=call.maybe_round, started=call.started)]

    return {first: in_place_of(first, second), second: in_place_of(second, first)}


def _set_argument(path: Path, value: Any, call: ToolCall) -> Edits:
    return {call: [with_args(call, wrong_values.with_leaf(call.maybe_args, path, value))]}


def _fitted(args: dict[str, Any], places: dict[Path, Place]) -> dict[str, Any]:
    return {
        str(name): args[name] if name in args else wrong_values.sample(place)
        for (name, *deeper), place in places.items()
        if not deeper and (name in args or not place.optional)
    }


def _identities(trace: Trace) -> dict[ToolCall, Identity]:
    seen: Counter[tuple[str, str]] = Counter()
    identities = {}
    for call in trace.seen_calls:
        asked = call.name, json_text(or_else(call.maybe_args, None))
        identities[call] = (*asked, seen[asked])
        seen[asked] += 1
    return identities


def _labels(calls: Sequence[ToolCall]) -> dict[ToolCall, str]:
    """Such as `get_invoice #2`, where the tool was called more than once."""
    totals = Counter(call.name for call in calls)
    seen: Counter[str] = Counter()
    labels = {}
    for call in calls:
        seen[call.name] += 1
        labels[call] = printable(call.name) + f" #{seen[call.name]}" * (totals[call.name] > 1)
    return labels


def _neighbours(nodes: Sequence[Node]) -> Iterator[tuple[ToolCall, ToolCall]]:
    """Calls of one agent in successive rounds of a turn. No others have an order to get wrong."""
    last: dict[Hashable, ToolCall] = {}
    for node in nodes:
        lane = node.conversation if isinstance(node, ModelCall) else None
        if isinstance(node, ModelCall) and node.user_input is not None:
            last.pop(lane, None)
        asked = node.children if isinstance(node, ModelCall) else [node]
        if calls := [call for call in asked if isinstance(call, ToolCall)]:
            if lane in last:
                yield last[lane], calls[0]
            last[lane] = calls[-1]
        for inner in asked:
            yield from _neighbours(inner.children)
