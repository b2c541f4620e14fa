"""Strands: a function decorated with `@tool`, or an `Agent`."""

from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.recording.adapters import mcp
from pytest_agenttrace.recording.seams import Seam
from pytest_agenttrace.recording.values import as_text, is_a


class ToolSeam(Seam):
    def report(self, returned: Any) -> tuple[str, str | None]:
        """A tool may return a whole result, with a status, in place of a value."""
        if not (isinstance(returned, dict) and {"status", "content"} <= returned.keys()):
            return super().report(returned)
        text = as_text(returned["content"])
        return text, text if returned["status"] == "error" else None


def seams(target: Any) -> Iterator[Seam]:
    if is_a(target, "strands.DecoratedFunctionTool"):
        offered = set(target.tool_spec["inputSchema"]["json"].get("properties", ()))
        yield ToolSeam(target.tool_name, target, "_tool_func", offered=offered)
    elif is_a(target, "strands.MCPAgentTool"):
        yield mcp.every_session()
    elif is_a(target, "strands.Agent"):
        for tool in target.tool_registry.registry.values():
            yield from seams(tool)
