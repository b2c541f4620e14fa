"""A request that has no recorded reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.replay.exchange import Request
from pytest_agenttrace.settings import KeyKind
from pytest_agenttrace.trace.drawing.text import times
from pytest_agenttrace.trace.messages import ModelRequest


@dataclass(eq=False, repr=False, kw_only=True)
class RequestMiss(ReplayMiss):
    """`recorded` describes the cassette's requests to the same kind of endpoint, redacted.

    `recorded_requests` has each one's `target` and `body()`, and `unplayed` the positions of
    those that the test had not yet made. `request` and `body` are not redacted.
    """

    path: Path
    api: str
    endpoint: str
    request: ModelRequest
    recorded: Sequence[ModelRequest] = ()
    recorded_requests: Sequence[Request] = ()
    unplayed: Sequence[int] = ()
    root: Path | None = None
    number: int = 1
    times_recorded: int = 0
    times_asked: int = 1
    cassette_exists: bool = True
    keys_were_sorted: bool = False
    body: dict[str, Any] = field(default_factory=dict)
    key: KeyKind = "structural"

    def __str__(self) -> str:
        inside = self.root and self.path.is_relative_to(self.root)
        shown = self.path.relative_to(self.root or "").as_posix() if inside else self.path
        if not self.cassette_exists:
            why = f"{shown} does not exist"
        elif self.times_recorded:
            why = (
                f"{shown} holds it {times(self.times_recorded)}, "
                f"and the test made it {times(self.times_asked)}"
            )
        else:
            why = f"it is not in {shown}"
        return f"Request {self.number} has no recorded reply, and the mode is replay: {why}."

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"
