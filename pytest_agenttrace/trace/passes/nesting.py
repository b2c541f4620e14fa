"""Find the model calls and agents that ran inside a tool, where no span says so.

Time narrows it down: the whole inner conversation lies between the tool's call and its result.
Content then tells it from another conversation that merely ran meanwhile.
"""

import json
import math
from dataclasses import dataclass

from pytest_agenttrace.trace.passes.drafts import Agent, Call, Draft, Round, agent_around
from pytest_agenttrace.trace.passes.sweep import Sweep


@dataclass(slots=True)
class _Guest:
    """An agent's run, or the rounds from one user message to its answer."""

    drafts: list[Draft]
    rounds: list[Round]
    agent: str | None = None


def nest_in_tools(rounds: list[Round], calls: list[Call], agents: list[Agent]) -> None:
    guests = [_Guest([agent], agent.rounds, agent.name) for agent in agents]
    guests += [_Guest(list(turn), turn) for turn in turns_of(rounds)]
    if len(guests) < 2:
        return
    hosts = [call for call in calls if call.role == "tool" and not call.run_by_provider]
    running = Sweep(sorted(((call, None, *_period(call)) for call in hosts), key=lambda p: p[2]))
    agent_of = {call: agent_around(call) for call in hosts}
    for guest in sorted(guests, key=lambda guest: guest.drafts[0].start):
        opener = guest.drafts[0]
        place = opener.parent
        if isinstance(place, Call) or any(draft.parent is not place for draft in guest.drafts):
            continue
        if isinstance(place, Agent) and place.rounds[:1] == [opener]:
            continue
        around = [
            call
            for call in running.at(opener.start)
            if guest.drafts[-1].end <= _period(call)[1] and call.round not in guest.rounds[:1]
            if place is None or place is agent_of[call]
        ]
        if host := _host(guest, around):
            for draft in guest.drafts:
                draft.parent = host
    for agent in agents:
        agent.rounds = [round_ for round_ in agent.rounds if round_.parent is agent]


def turns_of(rounds: list[Round]) -> list[list[Round]]:
    turn_of: dict[Round, list[Round]] = {}
    turns = []
    for round_ in rounds:
        if round_.previous and goes_on(round_):
            turn_of[round_] = turn_of[round_.previous]
        else:
            turns.append(turn_of.setdefault(round_, []))
        turn_of[round_].append(round_)
    return turns


def goes_on(round_: Round) -> bool:
    """Whether the round continues a turn. Frameworks send tool results as user messages too."""
    previous = round_.previous
    if previous is None or previous.next is not round_:
        return False
    if round_.user_text is None or previous.hands_off:
        return True
    if previous.error:
        return previous.user_text == round_.user_text
    return previous.awaits_tools and not any(call.asks_user for call in previous.calls)


def _period(call: Call) -> tuple[float, float]:
    if call.layers:
        ends = [math.inf if layer.end is None else layer.end for layer in call.layers]
        return min(layer.start for layer in call.layers), max(ends)
    return call.round.end if call.round else call.start, call.end


def _host(guest: _Guest, around: list[Call]) -> Draft | None:
    scores = {call: score for call in around if (score := _evidence(guest, call)) is not None}
    if not scores:
        return None
    most = max(scores.values())
    best, *others = (call for call, score in scores.items() if score == most)
    # Among parallel calls that fit equally well, the round is all that is certain.
    return best.round if best.round and any(each.round is best.round for each in others) else best


def _evidence(guest: _Guest, call: Call) -> int | None:
    """How much ties the guest to the call, or None if too little does."""
    prompt = (guest.rounds[0].user_text or "") if guest.rounds else ""
    answer = (guest.rounds[-1].text or "").strip() if guest.rounds else ""
    values = [value for value in (call.args or {}).values() if value and isinstance(value, str)]
    result = call.result or ""
    answered = bool(answer) and (answer in result or json.dumps(answer)[1:-1] in result)
    prompted = any(value in prompt for value in values)
    if _is_peer(guest, call):
        tied = answered or prompt in values
    else:
        # A call that never returned has no end, so time alone would give it all that follows.
        tied = prompted or _period(call)[1] < math.inf or bool(call.layers)
    return 2 * answered + prompted if tied else None


def _is_peer(guest: _Guest, call: Call) -> bool:
    """Whether the guest looks like another run of the agent that made the call."""
    caller = agent_around(call)
    if guest.agent and caller:
        return guest.agent == caller.name
    ours = guest.rounds[0].request if guest.rounds else None
    theirs = call.round.request if call.round else None
    if ours is None or theirs is None:
        return False
    return ours.tools == theirs.tools and (bool(ours.tools) or ours.system == theirs.system)
