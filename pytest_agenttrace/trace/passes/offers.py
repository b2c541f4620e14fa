"""The tools that the model was offered."""

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.passes.drafts import Call, Round, agent_around, stack_of
from pytest_agenttrace.trace.passes.handoffs import is_declared_handoff, is_output_tool


def find_offers(
    rounds: list[Round], calls: list[Call]
) -> tuple[dict[str, Tool] | Missing, frozenset[str]]:
    """The tools that do work, and the names of those that only steer the framework."""
    offered: dict[str, Tool] = {}
    unlisted = []
    previous = None
    for round_ in rounds:
        tools = tools_of(round_)
        if tools is None:
            unlisted.append(round_)
        elif tools != previous:
            offered.update({tool.name: tool for tool in tools})
            previous = tools
    control = frozenset(
        [call.name for call in calls if call.role != "tool"]
        + [name for name in offered if is_output_tool(name) or is_declared_handoff(offered[name])]
    ) - {call.name for call in calls if call.role == "tool"}
    # Beside rounds that list their tools, a whole round that lists none was offered none.
    for round_ in unlisted:
        if not offered or round_.reply is None or round_.calls:
            advice = stack_of(round_.layers).tools_offered
            return Missing(f"The tools offered to the model were not recorded. {advice}"), control
    return {name: tool for name, tool in offered.items() if name not in control}, control


def tools_of(round_: Round) -> tuple[Tool, ...] | None:
    for layer in round_.layers:
        if layer.request and layer.tools_recorded:
            return layer.request.tools
    agent = agent_around(round_)
    return agent.record.tools if agent else None
