"""The mutable forms of the nodes, which the passes fill in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_agenttrace.trace.finish_reasons import ASKED_FOR_TOOLS, plain
from pytest_agenttrace.trace.messages import AskedCall, ModelReply, ModelRequest, ToolReply
from pytest_agenttrace.trace.records import (
    NO_STACK,
    AgentRecord,
    ModelRecord,
    Record,
    Stack,
    ToolRecord,
)
from pytest_agenttrace.trace.values import first


def end_of(record: Record) -> float:
    return math.inf if record.end is None else record.end


def stack_of(records: Iterable[Record]) -> Stack:
    return next((record.stack for record in records if record.stack is not NO_STACK), NO_STACK)


@dataclass(slots=True, eq=False, kw_only=True)
class Draft:
    """`scope` is the agent's or tool's span around it; `parent` is its place in the tree."""

    start: int
    end: float
    scope: Record | None = None
    parent: "Draft | None" = field(default=None, repr=False)


@dataclass(slots=True, eq=False, kw_only=True)
class Agent(Draft):
    record: AgentRecord
    name: str
    rounds: "list[Round]" = field(default_factory=list, repr=False)


@dataclass(slots=True, eq=False, kw_only=True)
class Round(Draft):
    """One model call. `layers` are its records, the most trustworthy first.

    `reply` is None where no layer shows which tools it asked for. `next` is the round that carried
    its conversation on, and `user_text` is what the user had said since `previous`.
    `unexplained` names the calls that its request quotes and no round asked for, since the round
    that it `resumes` or else at its end.
    """

    layers: list[ModelRecord]
    number: int = 0
    conversation: int = 0
    request: ModelRequest | None = None
    reply: ModelReply | None = None
    error: str | None = None
    calls: "list[Call]" = field(default_factory=list, repr=False)
    previous: "Round | None" = field(default=None, repr=False)
    next: "Round | None" = field(default=None, repr=False)
    resumes: "Round | None" = field(default=None, repr=False)
    unexplained: tuple[str, ...] = ()
    user_text: str | None = None
    got_unexplained_results: bool = False
    followed_by_tool: bool = False
    hands_off: bool = False

    @property
    def in_flight(self) -> bool:
        nearest = self.layers[0]
        over = nearest.end is not None or self.error or (nearest.from_wire and nearest.reply)
        return not over

    @property
    def text(self) -> str | None:
        return first(each.reply.text for each in self.layers if each.reply and each.text_recorded)

    @property
    def finish_reason(self) -> str:
        return plain(first(each.reply.finish_reason for each in self.layers if each.reply))

    @property
    def shows_no_reply(self) -> bool:
        """A span that a cancellation or a replay miss ends has no error status."""
        if self.reply or self.error or self.hands_off or any(each.cut for each in self.layers):
            return False
        replies = (layer.reply for layer in self.layers if layer.reply)
        return not any(reply.id or reply.finish_reason or reply.output_tokens for reply in replies)

    @property
    def awaits_tools(self) -> bool:
        """Whether the agent has more to do before the user speaks again."""
        if not self.calls:
            asked = self.followed_by_tool or self.finish_reason in ASKED_FOR_TOOLS
            return self.reply is None and asked
        if any(call.role == "output" for call in self.calls):
            return False
        return not all(call.run_by_provider for call in self.calls)


@dataclass(slots=True, eq=False, kw_only=True)
class Call(Draft):
    """One tool call: what the model `asked`, the `layers` that saw it run, what it was `told`.

    `start` and `end` bound the time in which it can have run.
    """

    name: str
    args: dict[str, Any] | None
    asked: AskedCall | None = None
    round: Round | None = field(default=None, repr=False)
    layers: list[ToolRecord] = field(default_factory=list)
    told: ToolReply | None = None
    role: Literal["tool", "handoff", "output"] = "tool"
    asks_user: bool = False

    @property
    def id(self) -> str | None:
        return (self.asked and self.asked.id) or first(layer.call_id for layer in self.layers)

    @property
    def run_by_provider(self) -> bool:
        return self.asked is not None and self.asked.run_by_provider

    @property
    def raw_args(self) -> str | None:
        if self.asked and self.asked.raw_args is not None:
            return self.asked.raw_args
        return first(layer.raw_args for layer in self.layers)

    @property
    def result(self) -> str | None:
        """Nearest the function first, because frameworks wrap and reformat what they send back."""
        returned = first(layer.result for layer in self.layers)
        return self.told.content if returned is None and self.told else returned


def agent_around(draft: Draft) -> Agent | None:
    """The agent that a round, or the round of a call, belongs to directly."""
    parent = draft.parent.parent if isinstance(draft.parent, Round) else draft.parent
    return parent if isinstance(parent, Agent) else None


def traces_tools(round_: Round) -> bool:
    """Whether a framework ran the round that writes a span for every tool that it runs."""
    agent = agent_around(round_)
    records = (*round_.layers, *([agent.record] if agent else ()))
    return any(record.stack.traces_tools for record in records)
