"""smolagents: a `Tool`, or an agent with those that it manages."""

from collections.abc import Iterator
from typing import Any

from pytest_agenttrace.recording.seams import Invocation, Seam
from pytest_agenttrace.recording.values import is_a


class ToolSeam(Seam):
    def read(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Invocation:
        """`@tool` declares a `self` that it never passes, so positions follow `inputs`."""
        by_position = dict(zip(self.owner.inputs, args, strict=False))
        return super().read((), by_position | kwargs)


def seams(target: Any) -> Iterator[Seam]:
    if is_a(target, "smolagents.Tool"):
        yield ToolSeam(target.name, target, "forward")
    elif is_a(target, "smolagents.MultiStepAgent"):
        tools = [tool for name, tool in target.tools.items() if name != "final_answer"]
        for member in (*tools, *target.managed_agents.values()):
            yield from seams(member)
