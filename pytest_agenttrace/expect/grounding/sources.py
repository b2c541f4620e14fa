"""What a run was given by its user, its prompt and its tools, less what its models made up."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any

from pytest_agenttrace.expect.grounding.figures import find_figures
from pytest_agenttrace.expect.grounding.supplied import Supplied
from pytest_agenttrace.expect.grounding.values import Amount, Day, Figure, Value
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.messages import Message
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ModelCall, Node, ToolCall, walk

_NO_PROMPT = Missing(
    "The trace does not hold what the model was sent, which may be where a figure came from. "
    "Run the agent under the plugin, or switch on content capture in its instrumentation."
)
_ENCRYPTED = Missing(
    "The provider encrypted a result of its own tool, which may be where a figure came from."
)
_NOTHING = Supplied(())
_IN_CENTS = re.compile(r"(?:^|_)cents$|Cents$")
# Every row of a result repeats its keys, and many of its values.
_figures_of_short_text = lru_cache(maxsize=1024)(find_figures)


@dataclass
class Sources:
    """`counts` maps the length of each returned list to the words that name what it lists.

    `gap` is set when the run may have had a source that the trace does not hold.
    """

    values: set[Value] = field(default_factory=set)
    counts: dict[int, set[str]] = field(default_factory=dict)
    gap: Missing | None = None
    _read: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, trace: Trace) -> "Sources":
        sources = cls(gap=trace.calls_gap)
        if not any(call.request for call in trace.seen_model_calls):
            sources._add_text(or_else(trace.maybe_input, ""))
            sources.gap = sources.gap or _NO_PROMPT
        for tool in or_else(trace.maybe_tools_offered, {}).values():
            sources._add_text(tool.description)
        sources._add_earlier_results(history(trace))
        sources._add_nodes(trace.roots, frozenset())
        return sources

    def _add_nodes(self, nodes: Sequence[Node], handed_down: frozenset[Value]) -> None:
        """`handed_down` is what models wrote in the arguments of the calls around these nodes."""
        for node in nodes:
            if isinstance(node, ToolCall):
                self._add_calls([node], [], handed_down)
            elif isinstance(node, ModelCall):
                self._add_request(node, handed_down)
                calls = [child for child in node.children if isinstance(child, ToolCall)]
                others = [child for child in node.children if not isinstance(child, ToolCall)]
                self._add_calls(calls, others, handed_down)
            else:
                self._add_nodes(node.children, handed_down)

    def _add_calls(
        self, calls: list[ToolCall], inside_any: Sequence[Node], handed_down: frozenset[Value]
    ) -> None:
        """`inside_any` ran inside one of these calls, and the trace cannot tell which."""
        said_in_any = _said(inside_any)
        all_arguments = set(handed_down)
        for call in calls:
            sent = or_else(call.maybe_args, None) or or_else(call.maybe_raw_args, "")
            arguments = handed_down | _values_in(sent)
            all_arguments |= arguments
            self._add_result(call, arguments, said_in_any | _said(call.children))
            self._add_nodes(call.children, arguments)
        self._add_nodes(inside_any, frozenset(all_arguments))

    def _add_request(self, call: ModelCall, written: frozenset[Value]) -> None:
        self._add_text(call.user_input or "", written)
        if call.request:
            self._add_text(call.request.system, written)
            for message in call.request.messages:
                if message.role in ("system", "user"):
                    self._add_text(message.text, written)

    def _add_earlier_results(self, messages: Sequence[Message]) -> None:
        arguments = {call.id: call.raw_args for message in messages for call in message.calls}
        for message in messages:
            if message.role in ("system", "user"):
                self._add_text(message.text)
            for reply in message.results:
                self._add_text(reply.content or "", _values_in(arguments.get(reply.call_id)))

    def _add_text(self, text: str, written: frozenset[Value] = frozenset()) -> None:
        if text not in self._read:
            self.values |= _values_of_field("", text, Supplied(written))
            if not written:
                self._read.add(text)

    def _add_result(
        self, call: ToolCall, arguments: frozenset[Value], said: frozenset[Value]
    ) -> None:
        error = or_else(call.maybe_error, None)
        self._add_text(error or "", arguments)
        if isinstance(call.maybe_result, Missing):
            self.gap = self.gap or (None if error else call.maybe_result)
            return
        inner_replies, echoes = Supplied(said), Supplied(said | arguments)
        sent_as = {key for key, _, _ in _items(or_else(call.maybe_args, None))} - {""}
        for key, item, in_row in _items(call.maybe_result):
            if call.run_by_provider and key.startswith("encrypted_"):
                self.gap = self.gap or _ENCRYPTED
            elif isinstance(item, list):
                names = self.counts.setdefault(len(item), set())
                names.update(re.findall(r"[A-Za-z][a-z]{2,}", f"{call.name} {key}"))
            else:
                # A row that a search found is real, but a row just stored repeats its arguments.
                found = in_row and key not in sent_as
                self.values |= _values_of_field(key, item, inner_replies if found else echoes)


def history(trace: Trace) -> list[Message]:
    """The conversation that the run's first round was sent."""
    first = next(iter(trace.seen_model_calls), None)
    return first.request.conversation() if first and first.request else []


def _said(nodes: Iterable[Node]) -> frozenset[Value]:
    """A sub-agent's reply comes back as a tool's result, yet a model wrote it."""
    rounds = (node for node in walk(nodes) if isinstance(node, ModelCall))
    return _values_in([or_else(node.maybe_text, "") for node in rounds])


def _items(document: Any) -> Iterator[tuple[str, Any, bool]]:
    """Each key and value at any depth, with its key and whether an object in a list holds it."""
    stack: list[tuple[str, Any, bool]] = [("", document, False)]
    while stack:
        key, item, in_row = stack.pop()
        yield key, item, in_row
        if isinstance(item, dict):
            stack += (("", name, in_row) for name in item)
            stack += ((str(name), value, in_row) for name, value in item.items())
        elif isinstance(item, list):
            stack += ((key, value, in_row or _is_row(value)) for value in item)


def _is_row(item: Any) -> bool:
    # MCP wraps plain text results as a list of {"type": "text", ...} blocks.
    return isinstance(item, dict) and item.get("type") != "text"


def _values_in(document: Any) -> frozenset[Value]:
    fields = (_values_of_field(key, item, _NOTHING) for key, item, _ in _items(document))
    return frozenset().union(*fields)


def _values_of_field(key: str, item: Any, written: Supplied) -> set[Value]:
    """Less each figure that only repeats, in any spelling, what a model has `written`."""
    values: set[Value] = set()
    for figure in _figures_of(item):
        readings = [*figure.readings, *figure.parts]
        if _IN_CENTS.search(key):
            readings += [Amount(v.value / 100) for v in readings if isinstance(v, Amount)]
        if not any(written.holds(_as_a_result(value)) for value in readings):
            values.update(Amount(v.value) if isinstance(v, Amount) else v for v in readings)
    return values


def _figures_of(item: Any) -> list[Figure]:
    match item:
        case {"month": int(month)}:
            year, day = (n if isinstance(n := item.get(k), int) else None for k in ("year", "day"))
            return [Figure("", 0, (Day(year, month, day),))]
        case dict() | list():
            return []
    text = str(item)
    return _figures_of_short_text(text) if len(text) <= 80 else find_figures(text)


def _as_a_result(value: Value) -> Value:
    """A tool may drop an argument's decimals, but its trailing zeros are real."""
    if isinstance(value, Amount):
        return Amount(value.value, min(value.slack, Decimal("0.5")))
    return value
