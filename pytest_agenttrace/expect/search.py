"""Finds the calls that match a pattern, and reaches a verdict where some facts are absent."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any

from pytest_agenttrace.errors import MissingEvidence, UsageError
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.groups import call_patterns
from pytest_agenttrace.expect.values import SCALARS, Path, leaves
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.model import Trace

BASE_STEPS = 1_000_000
STEPS_PER_CALL = 200
# Up to this many candidates, trying each is quicker than building an index.
FEW = 8


class TooMuchWork(UsageError):
    """An assertion would take too long to decide."""


class Search:
    """One reading of a trace: absent facts go against the assertion or, if `hopeful`, for it.

    `doubt` marks a question whose "yes" goes against the agent.
    """

    def __init__(self, trace: Trace, *, hopeful: bool = False) -> None:
        self.trace = trace
        self.calls = trace.seen_calls
        self.hopeful = hopeful
        self.missing: Missing | None = None
        self._steps_left = BASE_STEPS + STEPS_PER_CALL * len(self.calls)
        self._indexes: dict[Hashable, dict[Hashable, list[int]]] = {}

    def assume(self, missing: Missing, *, doubt: bool = False) -> bool:
        """This reading's answer to a question that the trace leaves open."""
        self.missing = self.missing or missing
        return self.hopeful != doubt

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooMuchWork(
                f"These patterns can fit {len(self.calls):,} calls in too many ways to decide in "
                f"{BASE_STEPS + STEPS_PER_CALL * len(self.calls):,} steps. Nest fewer groups in "
                "any_order(), give the patterns plain values, or split the assertion."
            )

    def fits(self, pattern: Pattern, index: int, doubt: bool = False) -> bool:
        """Whether that call matches the pattern, or any call pattern inside it."""
        if type(pattern) is not CallPattern:
            return any(self.fits(each, index, doubt) for each in call_patterns(pattern))
        call = self.calls[index]
        if doubt and pattern.args:
            fit = pattern.fit(call, True, self._defaults.get(call.name, {}))
        else:
            fit = pattern.fit(call, doubt)
        return self.assume(fit, doubt=doubt) if isinstance(fit, Missing) else fit

    def find(self, pattern: Pattern, doubt: bool = False) -> Sequence[int]:
        """The places of all the calls that `fits` accepts, in order."""
        if type(pattern) is not CallPattern:
            found = (self.find(each, doubt) for each in call_patterns(pattern))
            return sorted(set().union(*found))
        places = self.by_name.get(pattern.name, [])
        if pattern.is_bare:
            self.spend(len(places))
            return places
        if len(places) > FEW and not doubt:
            places = self._with_same_values(pattern, places)
        self.spend(len(places))
        return [index for index in places if self.fits(pattern, index, doubt)]

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for index, call in enumerate(self.calls):
            places[call.name].append(index)
        return dict(places)

    def is_unasked(self, index: int) -> bool:
        """Whether the agent's own code ran a watched function that no reply has a call for."""
        call = self.calls[index]
        watched = not isinstance(call.maybe_received_args, Missing)
        return watched and isinstance(call.maybe_round, Missing) and self._shows_replies

    @cached_property
    def _shows_replies(self) -> bool:
        return not any(isinstance(each.maybe_text, Missing) for each in self.trace.seen_model_calls)

    @cached_property
    def _defaults(self) -> dict[str, dict[str, Any]]:
        """The value that each tool takes for an argument that was left out."""
        tools = or_else(self.trace.maybe_tools_offered, {})
        return {
            name: {
                key: field["default"]
                for key, field in schema_fields(tool.schema).items()
                if isinstance(field, dict) and field.get("default") is not None
            }
            for name, tool in tools.items()
        }

    def _with_same_values(self, pattern: CallPattern, places: list[int]) -> list[int]:
        """Narrows by the pattern's plain values, so that n patterns do not each try n calls."""
        plain = {path: leaf for path, leaf in leaves(pattern.args) if type(leaf) in SCALARS}
        paths = tuple(plain)
        index = self._indexes.get((pattern.name, paths))
        if index is None:
            self.spend(len(places))
            index = self._indexes[pattern.name, paths] = {}
            for place in places:
                args = self.calls[place].maybe_args
                values = None if isinstance(args, Missing) else tuple([_at(args, p) for p in paths])
                index.setdefault(values, []).append(place)
        same = index.get(tuple(plain.values()), [])
        if unknown := index.get(None):
            # Calls with no recorded arguments match every such pattern, or none.
            absent = self.calls[unknown[0]].maybe_args
            if not plain or (isinstance(absent, Missing) and self.assume(absent)):
                return sorted(same + unknown)
        return same


def _at(value: Any, path: Path) -> Hashable:
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return ...
    return value if type(value) in SCALARS else ...


def schema_fields(schema: Any) -> dict[str, Any]:
    fields = (schema or {}).get("properties")
    return fields if isinstance(fields, dict) else {}


def decide(trace: Trace, fault: Callable[[Search], str | None]) -> None:
    """Raises unless `fault` finds nothing wrong even with every absent fact against the agent."""
    __tracebackhide__ = True
    search = Search(trace)
    message = fault(search)
    if message is None:
        return
    if search.missing is not None:
        try:
            message = fault(Search(trace, hopeful=True))
        except TooMuchWork:
            message = None
        if message is None:
            raise MissingEvidence(search.missing.reason)
    raise AssertionError(message)
