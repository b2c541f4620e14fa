"""The immutable record of one run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pytest_agenttrace.trace.evidence import Missing, known
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.nodes import UNRECORDED, ModelCall, Node, ToolCall, walk

Outcome = Literal["answer", "clarification", "error", "unfinished"]


@dataclass(frozen=True, eq=False)
class Trace:
    """A `*_gap` says why the tree may lack some of those nodes; None means that it is complete."""

    roots: tuple[Node, ...] = ()
    calls_gap: Missing | None = None
    model_calls_gap: Missing | None = None
    agents_gap: Missing | None = None
    maybe_tools_offered: Mapping[str, Tool] | Missing = UNRECORDED
    maybe_input: str | Missing = UNRECORDED
    maybe_output: str | Missing | None = UNRECORDED
    maybe_outcome: Outcome | Missing = UNRECORDED
    maybe_handoffs: tuple[tuple[str, str], ...] | Missing = ()

    @cached_property
    def seen_calls(self) -> tuple[ToolCall, ...]:
        """The calls in the tree. They prove that a call was made, never that one was not."""
        return tuple(node for node in walk(self.roots) if isinstance(node, ToolCall))

    @cached_property
    def seen_model_calls(self) -> tuple[ModelCall, ...]:
        rounds = (node for node in walk(self.roots) if isinstance(node, ModelCall))
        return tuple(sorted(rounds, key=lambda node: node.round))

    @property
    def calls(self) -> list[ToolCall]:
        known(self.calls_gap)
        return list(self.seen_calls)
