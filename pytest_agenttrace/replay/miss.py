"""A request that has no recorded reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytest_agenttrace.errors import ReplayMiss
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.replay.exchange import Request
from pytest_agenttrace.settings import KeyKind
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
    times_recorded: int = 0
    times_asked: int = 1
    cassette_exists: bool = True
    body: dict[str, Any] = field(default_factory=dict)
    key: KeyKind = "structural"

    def __str__(self) -> str:
        if not self.cassette_exists:
            problem = f"{self.path} does not exist"
        elif self.times_recorded:
            problem = (
                f"{self.path} holds this request {_times(self.times_recorded)}, "
                f"and the test made it {_times(self.times_asked)}"
            )
        else:
            problem = f"{self.path} does not hold this request to {redact(self.endpoint)}"
        return f"{problem}. Run with --agenttrace-mode=auto to record it."

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")
