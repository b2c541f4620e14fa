"""The parts of a stored trace that the tables hold, checked in one pass.

Building a `Trace` from each would make indexing several times slower.
"""

from typing import Annotated, Any, Literal

import orjson
from msgspec import UNSET, Meta, Struct, UnsetType

Count = Annotated[int, Meta(ge=0, lt=2**31)]
Seconds = Annotated[float, Meta(gt=-1e12, lt=1e12)]
Text = str | dict[str, str] | None  # Text that strict JSON cannot hold is stored in a wrapper.


class Step(Struct, gc=False):
    kind: Literal["agent", "round", "call"]
    depth: Count
    name: Text = None
    agent: Text = None
    round: Count | None = None
    args: dict[str, Any] | None = None
    raw_args: Text = None
    result: Any = None
    error: Text | UnsetType = UNSET
    model: Text = None
    usage: tuple[int, int, int] | None = None
    replayed: bool = False
    duration: Seconds | None = None

    @property
    def failed(self) -> bool | None:
        """For a tool call, None where the trace does not show it."""
        return None if self.error is UNSET else self.error is not None


class Form(Struct, gc=False):
    steps: list[Step]
    input: Text = None
    output: Text = None
    outcome: str | None = None
    incomplete: list[str] = []


class Verdict(Struct, gc=False):
    subject: str
    model: str
    reasoning: str
    score: Count | None = None
    passed: bool | None = None


def text(stored: Text | UnsetType) -> str | None:
    if stored is UNSET:
        return None
    return orjson.dumps(stored).decode() if isinstance(stored, dict) else stored
