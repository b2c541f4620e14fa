"""The nodes of a trace tree.

A `maybe_x` field holds a fact or `Missing`; the property `x` gives the fact or raises.
`started` and durations are seconds, `started` from the beginning of the run. Siblings read from a
baseline have no times: those with the same `together` overlapped when it was written.
Properties hand out copies, so a test that changes a value changes no later verdict.
"""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_agenttrace.trace.evidence import Missing, known
from pytest_agenttrace.trace.messages import ModelRequest
from pytest_agenttrace.trace.prices import price
from pytest_agenttrace.trace.values import copy_json

Outcome = Literal["answer", "clarification", "error", "unfinished"]

UNRECORDED = Missing("The trace does not hold this fact.")


@dataclass(frozen=True, slots=True)
class Usage:
    """The tokens of one call to `model`, or the sum of `parts`. Input includes cached tokens."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = field(default=0, compare=False, repr=False)
    model: str | None = field(default=None, compare=False, repr=False)
    parts: "tuple[Usage, ...]" = field(default=(), compare=False, repr=False)

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def cost(self) -> float:
        """US dollars at list prices."""
        if self.parts or not self.total_tokens:
            return sum((part.cost for part in self.parts), 0.0)
        return price(self.model, self.input_tokens, self.output_tokens, self.cached_tokens)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class ToolCall:
    """One attempt to call a tool. Its children are the agents and model calls inside it."""

    name: str
    id: str | None = None
    maybe_args: dict[str, Any] | Missing | None = UNRECORDED
    maybe_raw_args: str | Missing = UNRECORDED
    maybe_received_args: dict[str, Any] | Missing = UNRECORDED
    maybe_result: Any = UNRECORDED
    maybe_error: str | Missing | None = UNRECORDED
    maybe_round: int | Missing = UNRECORDED
    maybe_agent: str | Missing = UNRECORDED
    maybe_duration: float | Missing = UNRECORDED
    started: float | None = None
    run_by_provider: bool = False
    children: "tuple[Node, ...]" = ()
    together: int | None = field(default=None, repr=False)

    @property
    def args(self) -> dict[str, Any] | None:
        """As the model sent them; None if they were not a JSON object."""
        return deepcopy(known(self.maybe_args))

    @property
    def raw_args(self) -> str:
        return known(self.maybe_raw_args)

    @property
    def received_args(self) -> dict[str, Any]:
        """What the watched function was given."""
        return dict(copy_json(known(self.maybe_received_args)))

    @property
    def result(self) -> Any:
        """A JSON object or array parsed, anything else as text; None if the call failed."""
        return deepcopy(known(self.maybe_result))

    @property
    def error(self) -> str | None:
        return known(self.maybe_error)

    @property
    def round(self) -> int:
        return known(self.maybe_round)

    @property
    def agent(self) -> str:
        return known(self.maybe_agent)

    @property
    def duration(self) -> float:
        return known(self.maybe_duration)

    def __repr__(self) -> str:
        from pytest_agenttrace.trace.drawing import show_call

        return f"<ToolCall {show_call(self)}>"


@dataclass(frozen=True, slots=True, eq=False)
class ModelCall:
    """One round. Its children are the tool calls that it asked for.

    `user_input` is the user's message, on the round that opens a turn. `maybe_outcome` and
    `maybe_output` say how a trace ends when it is narrowed so that this round is its last.
    Rounds that carry one another on have the same `conversation`.
    """

    round: int
    model: str | None = None
    user_input: str | None = None
    maybe_text: str | Missing = UNRECORDED
    maybe_usage: Usage | Missing = UNRECORDED
    maybe_agent: str | Missing = UNRECORDED
    error: str | None = None
    replayed: bool = False
    started: float | None = None
    duration: float | None = None
    request: ModelRequest | None = field(default=None, repr=False)
    children: "tuple[Node, ...]" = ()
    together: int | None = field(default=None, repr=False)
    conversation: int = 0
    maybe_outcome: Outcome | Missing = field(default=UNRECORDED, repr=False)
    maybe_output: str | Missing | None = field(default=UNRECORDED, repr=False)

    @property
    def text(self) -> str:
        return known(self.maybe_text)

    @property
    def usage(self) -> Usage:
        return known(self.maybe_usage)

    @property
    def agent(self) -> str:
        return known(self.maybe_agent)


@dataclass(frozen=True, slots=True, eq=False)
class AgentRun:
    """One run of a named agent. `depth` is 0 at the top and 1 for its sub-agents."""

    name: str
    depth: int = 0
    error: str | None = None
    started: float | None = None
    duration: float | None = None
    children: "tuple[Node, ...]" = ()
    together: int | None = field(default=None, repr=False)

    @property
    def sub_agents(self) -> "list[AgentRun]":
        """The runs that this one started itself. Their number is its fan-out."""
        inside = (node for node in walk(self.children) if isinstance(node, AgentRun))
        return [run for run in inside if run.depth == self.depth + 1]


Node = AgentRun | ModelCall | ToolCall


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Every node, each before its children."""
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        if node.children:
            stack += node.children[::-1]
