"""pydantic-ai: a `Tool`, a toolset or an `Agent`."""

from collections.abc import Callable, Iterator
from typing import Any

from pytest_agenttrace.recording.adapters import mcp
from pytest_agenttrace.recording.seams import Seam
from pytest_agenttrace.recording.values import is_a


def seams(target: Any, shown: Callable[[str], str] = str) -> Iterator[Seam]:
    """`shown` gives the name that the model sees, through the toolsets that rename a tool."""
    if is_a(target, "pydantic_ai.Tool"):
        yield Seam(shown(target.name), target.function_schema, "function")
    elif is_a(target, "pydantic_ai.FunctionToolset"):
        for tool in target.tools.values():
            yield from seams(tool, shown)
    elif is_a(target, "pydantic_ai.AbstractAgent", "pydantic_ai.CombinedToolset"):
        for toolset in target.toolsets:
            yield from seams(toolset, shown)
    elif is_a(target, "pydantic_ai.PrefixedToolset"):
        yield from seams(target.wrapped, lambda name: shown(f"{target.prefix}_{name}"))
    elif is_a(target, "pydantic_ai.RenamedToolset"):
        new_names = {old: new for new, old in target.name_map.items()}
        yield from seams(target.wrapped, lambda name: shown(new_names.get(name, name)))
    elif is_a(target, "pydantic_ai.WrapperToolset"):
        yield from seams(target.wrapped, shown)
    elif is_a(target, "pydantic_ai.MCPToolset", "pydantic_ai.MCPServer") and shown is str:
        yield mcp.every_session()
