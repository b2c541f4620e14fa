"""LangChain and LangGraph: a tool, a `ToolNode` or a compiled graph."""

from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.recording.seams import Seam
from pytest_agenttrace.recording.values import is_a


class ToolSeam(Seam):
    def deliver(self, outcome: Any) -> Any:
        result = super().deliver(outcome)
        return (result, None) if self._has_artifact and not isinstance(result, tuple) else result

    def report(self, returned: Any) -> tuple[str, str | None]:
        if self._has_artifact and isinstance(returned, tuple) and returned:
            returned = returned[0]
        if not is_a(returned, "langchain_core.ToolMessage"):
            return super().report(returned)
        text, _ = super().report(returned.content)
        return text, text if returned.status == "error" else None

    @property
    def _has_artifact(self) -> bool:
        return bool(self.owner.response_format == "content_and_artifact")


def seams(target: Any) -> Iterator[Seam]:
    if is_a(target, "langchain_core.BaseTool"):
        # The plain `Tool` passes its one input by position, under a name of its own.
        offered = None if is_a(target, "langchain_core.Tool") else set(target.args)
        for key in _function_keys(target):
            yield ToolSeam(target.name, target, key, offered=offered)
    elif is_a(target, "langgraph.ToolNode"):
        for tool in target.tools_by_name.values():
            yield from seams(tool)
    elif is_a(target, "langgraph.Pregel"):
        for node in target.nodes.values():
            yield from seams(node.bound)


def _function_keys(tool: Any) -> list[str]:
    if is_a(tool, "langchain_core.StructuredTool", "langchain_core.Tool"):
        return [key for key in ("func", "coroutine") if getattr(tool, key)]
    # The inherited `_arun` only runs `_run` in a thread.
    return ["_run"] if tool._arun.__qualname__ == "BaseTool._arun" else ["_run", "_arun"]
