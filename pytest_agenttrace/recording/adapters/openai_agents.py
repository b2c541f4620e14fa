"""openai-agents: a `FunctionTool`, an MCP server, or an `Agent` with those that it reaches."""

import json
from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.recording.adapters import mcp
from pytest_agenttrace.recording.seams import Invocation, Seam
from pytest_agenttrace.recording.values import is_a


class InvokerSeam(Seam):
    """A hand-made tool, whose function takes the context and the arguments as JSON."""

    def read(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        context, text = (*args, *kwargs.values())
        try:
            arguments = dict(json.loads(text or "{}"))
        except (ValueError, TypeError, RecursionError):
            arguments = {}
        return Invocation(str(self.name), arguments, getattr(context, "tool_call_id", None))


def seams(target: Any) -> Iterator[Seam]:
    pending, seen = [target], set()
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if is_a(item, "agents.FunctionTool"):
            yield _of_tool(item)
            pending.append(getattr(item, "_agent_instance", None))
        elif is_a(item, "agents.AgentBase"):
            pending += [*item.tools, *item.mcp_servers, *item.handoffs]
        elif is_a(item, "agents.Handoff") and getattr(item, "_agent_ref", None):
            pending.append(item._agent_ref())
        elif is_a(item, "agents.MCPServer"):
            yield mcp.every_session()


def _of_tool(tool: Any) -> Seam:
    """Get beneath the SDK's error handler, which turns an exception into a result."""
    invoker = tool.on_invoke_tool
    inner = getattr(invoker, "_invoke_tool_impl", None)
    if inner is None:
        return InvokerSeam(tool.name, tool, "on_invoke_tool")
    cells = dict(zip(inner.__code__.co_freevars, inner.__closure__ or (), strict=True))
    if "the_func" in cells:
        return Seam(tool.name, cells["the_func"], "cell_contents")
    return InvokerSeam(tool.name, invoker, "_invoke_tool_impl")
