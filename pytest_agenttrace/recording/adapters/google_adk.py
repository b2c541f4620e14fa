"""Google ADK: a `FunctionTool`, or an agent with its sub-agents."""

from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.recording.adapters import mcp
from pytest_agenttrace.recording.adapters.functions import function_seam, is_function
from pytest_agenttrace.recording.seams import Seam
from pytest_agenttrace.recording.values import is_a


def seams(target: Any) -> Iterator[Seam]:
    if is_a(target, "google.FunctionTool"):
        yield Seam(target.name, target, "func")
    elif is_a(target, "google.AgentTool"):
        yield from seams(target.agent)
    elif is_a(target, "google.McpToolset"):
        yield mcp.every_session()
    elif is_a(target, "google.BaseAgent"):
        for index, tool in enumerate(getattr(target, "tools", ())):
            yield from [function_seam(target.tools, index)] if is_function(tool) else seams(tool)
        for agent in target.sub_agents:
            yield from seams(agent)
