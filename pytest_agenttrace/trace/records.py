"""The builder's input: one neutral record per span, wire exchange or watched call."""

from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.trace.messages import ModelReply, ModelRequest


@dataclass(slots=True, kw_only=True, eq=False)
class Record:
    """A span of no special kind. Times are nanoseconds; `end` is None while it runs."""

    id: str
    parent_id: str | None = None
    trace_id: str | None = None
    start: int = 0
    end: int | None = None
    error: str | None = None


@dataclass(slots=True, kw_only=True, eq=False)
class AgentRecord(Record):
    name: str | None = None


@dataclass(slots=True, kw_only=True, eq=False)
class ModelRecord(Record):
    request: ModelRequest | None = None
    reply: ModelReply | None = None
    from_wire: bool = False
    replayed: bool = False


@dataclass(slots=True, kw_only=True, eq=False)
class ToolRecord(Record):
    """`raw_args` and `result` are text, or None where they were not captured."""

    name: str
    call_id: str | None = None
    raw_args: str | None = None
    result: str | None = None
    watched: bool = False
    received_args: dict[str, Any] | None = None
