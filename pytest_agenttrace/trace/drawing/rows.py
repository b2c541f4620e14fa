"""The lines of a tree as plain data, for any report to draw."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from pytest_agenttrace.trace.nodes import ToolCall
from pytest_agenttrace.trace.outline import UNSEEN, Entry, Kind

Status = Literal["same", "added", "removed", "changed", "moved"]
Fact = Literal["args", "result", "error", "text"]


@dataclass(frozen=True, slots=True)
class Row:
    """`text` is a name, or the words that were said. Nothing in a row is redacted or escaped yet.

    `changes` holds each fact that differs as (before, after). `status` is "changed" only if the
    arguments or the text do; a result and an error are the tool's doing and not the agent's.
    """

    kind: Kind
    depth: int
    text: str = ""
    call: ToolCall | None = None
    round: int | None = None
    status: Status = "same"
    changes: Mapping[Fact, tuple[Any, Any]] = field(default_factory=dict)
    moved_from: str | None = None
    former_round: int | None = None


def plain_rows(run: Entry) -> list[Row]:
    rows, stack = [], [(0, run)]
    while stack:
        depth, entry = stack.pop()
        if entry.kind not in UNSEEN:
            rows.append(Row(entry.kind, depth, entry.text, entry.call, entry.round))
            depth += 1
        stack += [(depth, child) for child in reversed(entry.children)]
    return rows
