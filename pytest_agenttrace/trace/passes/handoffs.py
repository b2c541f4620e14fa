"""Tell the calls that steer a framework from the calls that do work.

A request on the wire does not say which framework sent it, so their tools are known by name here.
A name alone never makes a handoff: a bank's `transfer_to_savings` has to stay a call.
"""

import re
from collections import defaultdict
from itertools import pairwise

from pytest_agenttrace.trace.messages import ModelRequest, Tool
from pytest_agenttrace.trace.passes.drafts import Agent, Call, Draft, Round, agent_around
from pytest_agenttrace.trace.values import first, parse_container

# pydantic-ai, smolagents and Google ADK take the final answer through these.
_OUTPUT_TOOL = re.compile(r"final_result(_[A-Z]\w*|_(str|int|float|bool|list|dict)|_\d+)?")
_OUTPUT_TOOLS = {"final_answer", "set_model_response"}
TRANSFERS = ("transfer_to_", "transfer_back_to_")

Handoff = tuple[str | None, str]


def is_output_tool(name: str) -> bool:
    return name in _OUTPUT_TOOLS or bool(_OUTPUT_TOOL.fullmatch(name))


def is_declared_handoff(tool: Tool) -> bool:
    """Whether its definition is the one that openai-agents or Google ADK writes."""
    if tool.name == "transfer_to_agent":
        return "agent_name" in ((tool.schema or {}).get("properties") or ())
    return tool.name.startswith(TRANSFERS) and tool.description.startswith("Handoff to the ")


def find_handoffs(rounds: list[Round], calls: list[Call], agents: list[Agent]) -> list[Handoff]:
    """`(from, to)` in order; `from` is None where no span names the agent."""
    last_runs = {_plain(agent.name): agent for agent in agents}
    found: list[tuple[int, Agent | None, str]] = []
    for call in calls:
        if is_output_tool(call.name) or _was_taken_as_output(call):
            call.role = "output"
        elif target := _target(call, last_runs):
            call.role = "handoff"
            giver = agent_around(call)
            found.append((call.start, giver, target))
            if asker := call.round or (giver.rounds[-1] if giver and giver.rounds else None):
                _hand_over(asker, rounds)
    # With no model output, both the reply's call and the framework's span may stand alone.
    found = list({(giver or start, to): (start, giver, to) for start, giver, to in found}.values())
    _lift_receivers(agents, {(giver, to) for _, giver, to in found})
    givers = {giver for _, giver, _ in found}
    for giver, receiver in _successions(agents):
        if giver not in givers:
            found.append((giver.rounds[-1].start, giver, receiver.name))
            _hand_over(giver.rounds[-1], rounds)
    _hide_unread_transfers(calls, {giver for _, giver, _ in found})
    found.sort(key=lambda handoff: handoff[0])
    return [(giver.name if giver else None, receiver) for _, giver, receiver in found]


def _was_taken_as_output(call: Call) -> bool:
    agent = agent_around(call)
    if agent is None or agent.record.output_call is None or call.layers:
        return False
    return call.id == agent.record.output_call and call.round in agent.rounds[-1:]


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name).lower()


def _target(call: Call, last_runs: dict[str, Agent]) -> str | None:
    if declared := first(layer.handoff_to for layer in call.layers):
        return declared
    # openai-agents answers a handoff of any name in this way.
    result = call.result or ""
    told = parse_container(result) if result.startswith('{"assistant"') else None
    is_transfer = call.name.startswith(TRANSFERS)
    if isinstance(told, dict) and list(told) == ["assistant"]:
        receiver = str(told["assistant"])
        return receiver if is_transfer or _plain(receiver) in last_runs else None
    if not is_transfer or any(layer.error for layer in call.layers):
        return None
    if call.name == "transfer_to_agent" and isinstance((call.args or {}).get("agent_name"), str):
        return str((call.args or {})["agent_name"])
    named = call.name.partition("_to_")[2]
    after = call.round.next if call.round else None
    caller_went_on = after is not None and agent_around(after) is agent_around(call)
    if (run := last_runs.get(_plain(named))) and run.start >= call.start and not caller_went_on:
        return run.name
    if call.round and after and not call.args and _changed_agent(call.round.request, after.request):
        return named
    return None


def _changed_agent(before: ModelRequest | None, after: ModelRequest | None) -> bool:
    return bool(before and after and before.system != after.system and before.tools != after.tools)


def _hand_over(asker: Round, rounds: list[Round]) -> None:
    """The receiver may get the conversation retold in a user's message. That is no new turn."""
    asker.hands_off = True
    if asker.next is None:
        for following in rounds[asker.number : asker.number + 1]:
            if asker.end <= following.start:
                asker.next, following.previous = following, asker


def _lift_receivers(agents: list[Agent], handoffs: set[tuple[Agent | None, str]]) -> None:
    """Some frameworks open the receiver's span inside the giver's. They are peers."""
    for agent in agents:
        inside = agent.parent
        if isinstance(inside, Call) and inside.role == "handoff":
            inside = agent_around(inside)
        if isinstance(inside, Agent) and (inside, agent.name) in handoffs:
            agent.parent = inside.parent


def _successions(agents: list[Agent]) -> list[tuple[Agent, Agent]]:
    """An agent that stopped at a tool call, and the peer that took over in the same trace."""
    peers: dict[tuple[Draft | None, str | None], list[Agent]] = defaultdict(list)
    for agent in agents:
        peers[agent.parent, agent.record.trace_id].append(agent)
    return [
        (giver, receiver)
        for group in peers.values()
        for giver, receiver in pairwise(group)
        if giver.name != receiver.name and giver.end <= receiver.start and not giver.record.error
        if giver.rounds and giver.rounds[-1].awaits_tools
    ]


def _hide_unread_transfers(calls: list[Call], givers: set[Agent | None]) -> None:
    """With content capture off, Google ADK's transfer does not say who takes over."""
    for call in calls:
        unread = call.name == "transfer_to_agent" and call.raw_args is None
        if unread and agent_around(call) in givers:
            call.role = "handoff"
