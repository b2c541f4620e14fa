"""MCP: one `ClientSession`, or the class for sessions that the agent opens itself."""

from collections.abc import Collection, Iterator
from importlib import import_module
from typing import Any

from pytest_agenttrace.recording.seams import Invocation, Seam
from pytest_agenttrace.recording.values import as_text, class_names, is_a, snapshot


class SessionSeam(Seam):
    def names(self) -> Collection[str]:
        """Empty until the session has listed its server's tools."""
        return tuple(getattr(self.owner, "_tool_output_schemas", ()))

    def read(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        given = dict(zip(("name", "arguments"), args, strict=False), **kwargs)
        return Invocation(given["name"], snapshot(given.get("arguments") or {}))

    def check(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """Only the server knows its functions."""

    def deliver(self, outcome: Any) -> Any:
        """A server reports a tool's exception as a flagged result. Only protocol errors raise."""
        if is_a(outcome, "mcp.MCPError", "mcp.McpError"):
            raise outcome
        result_type = import_module("mcp").types.CallToolResult
        if isinstance(outcome, result_type):
            return outcome
        failed = isinstance(outcome, BaseException)
        text = (str(outcome) or type(outcome).__name__) if failed else as_text(outcome)
        result = {"content": [{"type": "text", "text": text}], "isError": failed}
        if not failed:
            structured = outcome if isinstance(outcome, dict) else {"result": outcome}
            result["structuredContent"] = structured
        return result_type.model_validate(result)

    def report(self, returned: Any) -> tuple[str, str | None]:
        result = returned.model_dump(by_alias=True)
        texts = [block["text"] for block in result.get("content", ()) if "text" in block]
        text = "\n".join(texts) if texts else as_text(result.get("structuredContent") or "")
        return text, (text or "The tool failed.") if result.get("isError") else None


def every_session() -> Seam:
    return SessionSeam(None, import_module("mcp").ClientSession, "call_tool")


def seams(target: Any) -> Iterator[Seam]:
    is_the_class = isinstance(target, type) and "mcp.ClientSession" in class_names(target)
    if is_a(target, "mcp.ClientSession"):
        yield SessionSeam(None, target, "call_tool")
    elif is_the_class or is_a(target, "mcp.Client", "fastmcp.Client"):
        yield every_session()
