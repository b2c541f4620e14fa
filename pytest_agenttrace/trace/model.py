"""The immutable record of one run."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

from pytest_agenttrace.errors import MissingEvidence, did_you_mean
from pytest_agenttrace.trace.evidence import Missing, known
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.narrowing import own_work, share_handoffs, split_turns, top_rounds
from pytest_agenttrace.trace.nodes import (
    UNRECORDED,
    AgentRun,
    ModelCall,
    Node,
    Outcome,
    ToolCall,
    Usage,
    walk,
)

__all__ = ["Outcome", "Trace"]


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """A `*_gap` says why the tree may lack some of those nodes; None means that it is complete.

    `control_tools` names the handoff and output tools of this run, which `calls` leaves out.
    """

    roots: tuple[Node, ...] = ()
    calls_gap: Missing | None = None
    model_calls_gap: Missing | None = None
    agents_gap: Missing | None = None
    maybe_tools_offered: Mapping[str, Tool] | Missing = UNRECORDED
    maybe_input: str | Missing = UNRECORDED
    maybe_output: str | Missing | None = UNRECORDED
    maybe_outcome: Outcome | Missing = UNRECORDED
    maybe_handoffs: tuple[tuple[str, str], ...] | Missing = ()
    control_tools: frozenset[str] = frozenset()

    @cached_property
    def seen_calls(self) -> tuple[ToolCall, ...]:
        """The calls in the tree. They prove that a call was made, never that one was not."""
        return tuple([node for node in walk(self.roots) if type(node) is ToolCall])

    @cached_property
    def seen_model_calls(self) -> tuple[ModelCall, ...]:
        rounds = (node for node in walk(self.roots) if isinstance(node, ModelCall))
        return tuple(sorted(rounds, key=lambda node: node.round))

    @property
    def calls(self) -> list[ToolCall]:
        """Every tool call attempted, in the order the model asked."""
        known(self.calls_gap)
        return list(self.seen_calls)

    @property
    def tool_names(self) -> list[str]:
        return [call.name for call in self.calls]

    def calls_to(self, name: str) -> list[ToolCall]:
        return [call for call in self.calls if call.name == name]

    @property
    def model_calls(self) -> list[ModelCall]:
        known(self.model_calls_gap)
        return list(self.seen_model_calls)

    @property
    def usage(self) -> Usage:
        parts = tuple(replace(call.usage, model=call.model) for call in self.model_calls)
        return Usage(
            sum(part.input_tokens for part in parts),
            sum(part.output_tokens for part in parts),
            sum(part.cached_tokens for part in parts),
            parts=parts,
        )

    @property
    def tools_offered(self) -> dict[str, Tool]:
        return deepcopy(dict(known(self.maybe_tools_offered)))

    @property
    def input(self) -> str:
        """The user's message that began the run."""
        return known(self.maybe_input)

    @property
    def output(self) -> str | None:
        """The final answer, or None if the run ended without one."""
        return known(self.maybe_output)

    @property
    def outcome(self) -> Outcome:
        outcome: Outcome = known(self.maybe_outcome)
        return outcome

    @property
    def agents(self) -> list[AgentRun]:
        """Each run of an agent, before those of its sub-agents."""
        known(self.agents_gap)
        return [node for node in walk(self.roots) if isinstance(node, AgentRun)]

    @property
    def handoffs(self) -> list[tuple[str, str]]:
        return list(known(self.maybe_handoffs))

    def agent(self, name: str) -> "Trace":
        """What the agent did itself, over all its runs. Its sub-agents' work is left out."""
        __tracebackhide__ = True
        agents = self.agents
        runs = tuple(own_work(run) for run in agents if run.name == name)
        if not runs:
            names = list(dict.fromkeys(run.name for run in agents))
            raise AssertionError(
                f"No agent named {name!r} ran, only {', '.join(map(repr, names))}."
                f"{did_you_mean(name, names)}"
            )
        return self._narrowed(runs, [pair for pair in self._seen_handoffs if pair[0] == name])

    @property
    def turns(self) -> "list[Trace]":
        """One trace for each message from the user."""
        known(self.model_calls_gap)
        known(self.maybe_input)
        turns = split_turns(self.roots)
        if not turns:
            raise MissingEvidence("The trace holds no model call, so it has no turns.")
        shares = share_handoffs(self._seen_handoffs, turns)
        return [self._narrowed(*turn) for turn in zip(turns, shares, strict=True)]

    @property
    def _seen_handoffs(self) -> tuple[tuple[str, str], ...]:
        return () if isinstance(self.maybe_handoffs, Missing) else self.maybe_handoffs

    def _narrowed(self, roots: tuple[Node, ...], handoffs: list[tuple[str, str]]) -> "Trace":
        rounds = top_rounds(roots)
        asked = rounds[0].user_input if rounds else None
        unseen = self.model_calls_gap or UNRECORDED
        return replace(
            self,
            roots=roots,
            maybe_tools_offered=self._offered_in(roots),
            maybe_input=self.maybe_input if asked is None else asked,
            maybe_output=rounds[-1].maybe_output if rounds else unseen,
            maybe_outcome=rounds[-1].maybe_outcome if rounds else unseen,
            maybe_handoffs=tuple(handoffs) if self._seen_handoffs else self.maybe_handoffs,
        )

    def _offered_in(self, roots: tuple[Node, ...]) -> Mapping[str, Tool] | Missing:
        offered = self.maybe_tools_offered
        requests = [node.request for node in walk(roots) if isinstance(node, ModelCall)]
        if isinstance(offered, Missing) or not all(requests):
            return offered
        tools = (tool for request in requests if request for tool in request.tools)
        return {tool.name: tool for tool in tools if tool.name in offered}

    def __str__(self) -> str:
        from pytest_agenttrace.trace.drawing import draw

        return draw(self)

    def __repr__(self) -> str:
        return f"<Trace: {len(self.seen_model_calls)} rounds, {len(self.seen_calls)} tool calls>"
