"""Freeze the drafts into nodes."""

import math
from collections import defaultdict
from dataclasses import replace

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, Node, Usage
from pytest_agenttrace.trace.passes.calls import tool_call
from pytest_agenttrace.trace.passes.drafts import Agent, Call, Draft, Round, agent_around
from pytest_agenttrace.trace.passes.endings import IN_FLIGHT, ending, no_reply, text_of
from pytest_agenttrace.trace.passes.nesting import turns_of
from pytest_agenttrace.trace.passes.offers import tools_of
from pytest_agenttrace.trace.passes.rounds import came_to_nothing
from pytest_agenttrace.trace.values import first


class Tree:
    def __init__(
        self, rounds: list[Round], calls: list[Call], agents: list[Agent], no_agent: Missing
    ) -> None:
        self._no_agent = no_agent
        self._spans = any(layer.stack.traces_tools for call in calls for layer in call.layers)
        self._watched = any(layer.watched for call in calls for layer in call.layers)
        self._turn_start: dict[Draft, Round] = {}
        self._last_call: dict[Round, Call | None] = {}
        for turn in turns_of(rounds):
            last = None
            for round_ in turn:
                previous = round_.previous
                round_.conversation = previous.conversation if previous else round_.number
                last = next((call for call in round_.calls[::-1] if call.role == "tool"), last)
                self._turn_start[round_], self._last_call[round_] = turn[0], last
        asked = [call for round_ in rounds for call in round_.calls]
        unasked = [call for call in calls if call.round is None]
        self._drafts: list[Draft] = [*agents, *rounds, *asked, *unasked]
        self._origin = min((draft.start for draft in self._drafts), default=0)

    def roots(self) -> tuple[Node, ...]:
        children = self._children()
        # Parents first, each with its agent's name and the depth of the next agent down.
        order: list[tuple[Draft, str | Missing, int]] = [
            (draft, self._no_agent, 0) for draft in children[None]
        ]
        for draft, agent, depth in order:
            inner = (draft.name, depth + 1) if isinstance(draft, Agent) else (agent, depth)
            order += [(child, *inner) for child in children.get(draft, ())]
        nodes: dict[Draft, tuple[Node, ...]] = {}
        for draft, agent, depth in reversed(order):
            below = tuple(node for child in children.get(draft, ()) for node in nodes.pop(child))
            nodes[draft] = self._freeze(draft, below, agent, depth)
        return tuple(node for draft in children[None] for node in nodes[draft])

    def _children(self) -> dict[Draft | None, list[Draft]]:
        _cut_cycles(self._drafts)
        children: dict[Draft | None, list[Draft]] = defaultdict(list)
        for draft in self._drafts:
            children[draft.parent].append(draft)
        for parent, siblings in children.items():
            if isinstance(parent, Round):
                siblings.sort(key=lambda draft: not isinstance(draft, Call))
            else:
                self._sort_by_turn(siblings)
        return children

    def _sort_by_turn(self, siblings: list[Draft]) -> None:
        """Conversations that ran at once stay whole, so that timing cannot shuffle their calls."""
        siblings.sort(key=lambda draft: draft.start)
        turn, began = {}, 0
        for draft in siblings:
            round_ = draft.rounds[0] if isinstance(draft, Agent) and draft.rounds else draft
            opener = self._turn_start.get(round_)
            began = turn[draft] = opener.number if opener else began
        siblings.sort(key=turn.__getitem__)

    def _freeze(
        self, draft: Draft, below: tuple[Node, ...], agent: str | Missing, depth: int
    ) -> tuple[Node, ...]:
        if isinstance(draft, Round):
            return (self._model_call(draft, below, agent),)
        if isinstance(draft, Agent):
            return (AgentRun(draft.name, depth, draft.record.error, *self._timing(draft), below),)
        if isinstance(draft, Call) and draft.role == "tool":
            spans, watched = self._spans, self._watched
            return (tool_call(draft, below, agent, self._origin, spans=spans, watched=watched),)
        return below

    def _model_call(
        self, round_: Round, below: tuple[Node, ...], agent: str | Missing
    ) -> ModelCall:
        layers, request = round_.layers, round_.request
        model = first(layer.reply.model for layer in layers if layer.reply)
        model = first(layer.request.model for layer in layers if layer.request) or model
        tools = tools_of(round_)
        if request and tools is not None and tools is not request.tools:
            request = replace(request, tools=tools)
        outcome, output = ending(round_, self._last_call[round_])
        started, duration = self._timing(round_)
        return ModelCall(
            round_.number,
            model,
            user_input=_user_input(round_) if self._turn_start[round_] is round_ else None,
            maybe_text=text_of(round_),
            maybe_usage=_usage(round_, model),
            maybe_agent=agent,
            error=round_.error,
            replayed=layers[0].replayed,
            started=started,
            duration=duration,
            request=request,
            children=below,
            conversation=round_.conversation,
            maybe_outcome=outcome,
            maybe_output=output,
        )

    def _timing(self, draft: Draft) -> tuple[float, float | None]:
        duration = (draft.end - draft.start) / 1e9 if draft.end < math.inf else None
        return (draft.start - self._origin) / 1e9, duration


def _cut_cycles(drafts: list[Draft]) -> None:
    """Spans and ids can contradict each other. No call may drop out of the tree for that."""
    reached_from: dict[Draft, Draft] = {}
    for origin in drafts:
        draft: Draft | None = origin
        while draft is not None and draft not in reached_from:
            reached_from[draft] = origin
            if draft.parent is not None and reached_from.get(draft.parent) is origin:
                draft.parent = None
            draft = draft.parent


def _user_input(round_: Round) -> str | None:
    agent = agent_around(round_)
    if agent and agent.rounds[0] is round_:
        return agent.record.input or round_.user_text
    # One run of a framework's agent is one turn: what it sends as the user later is its own.
    return None if agent and agent.record.stack.traces_tools else round_.user_text


def _usage(round_: Round, model: str | None) -> Usage | Missing:
    for reply in (layer.reply for layer in round_.layers if layer.reply):
        if reply.input_tokens is not None and reply.output_tokens is not None:
            return Usage(reply.input_tokens, reply.output_tokens, reply.cached_tokens, model)
    if round_.in_flight:
        return IN_FLIGHT
    if came_to_nothing(round_.layers[0]) and not round_.text:
        return Usage(0, 0)
    if round_.shows_no_reply and round_.layers[0].live:
        return no_reply(round_)
    advice = 'A streamed OpenAI call needs stream_options={"include_usage": True}.'
    if round_.reply is None:
        advice = f"{round_.layers[0].stack.content} {advice}"
    return Missing(f"Round {round_.number} has no token counts. {advice}")
