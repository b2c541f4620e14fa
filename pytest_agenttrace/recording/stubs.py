"""What stands in for each tool, and which tools must never really run."""

import re
import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.errors import SideEffectBlocked

REAL: Any = object()


@dataclass
class Stub:
    """Errors come first, then results. The last result repeats; with none, the tool runs."""

    errors: Sequence[Any] = ()
    failures_left: float = 0
    results: Sequence[Any] = ()
    optional: bool = False
    reached: int = 0
    unwatched_before: int = 0
    _next_result: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def answer_with(self, results: Sequence[Any]) -> None:
        self.results, self._next_result = results, 0
        if self.failures_left == float("inf"):
            self.failures_left = 0

    @property
    def answers(self) -> bool:
        return bool(self.failures_left or self.results)

    def next_outcome(self) -> Any:
        with self._lock:
            self.reached += 1
            if self.failures_left:
                self.failures_left -= 1
                error, *later = self.errors
                self.errors = later or [error]
                return error
            if not self.results:
                return REAL
            self._next_result += 1
            return self.results[min(self._next_result, len(self.results)) - 1]


class Stubs(dict[str, Stub]):
    def __init__(
        self, side_effect_tools: Collection[str], note: Callable[[BaseException], None]
    ) -> None:
        self._guarded = {fold(name) for name in side_effect_tools}
        self._note = note
        # Those of the test or capture that this capture lies in.
        self.inherited: dict[str, Stub] = {}
        self.in_force = True

    def find(self, name: str) -> Stub | None:
        return (self.get(name) or self.inherited.get(name)) if self.in_force else None

    def has_side_effects(self, name: str) -> bool:
        return bool(self._guarded) and fold(name) in self._guarded

    def permit(self, name: str) -> None:
        """Stop the run if a call to `name` would reach a tool with side effects."""
        if self.has_side_effects(name) and not ((stub := self.find(name)) and stub.answers):
            self._block(name)

    def next_outcome(self, name: str) -> Any:
        stub = self.find(name)
        outcome = stub.next_outcome() if stub else REAL
        if outcome is REAL and self.has_side_effects(name):
            self._block(name)
        return outcome

    def _block(self, name: str) -> None:
        lack = "its failures are used up" if self.find(name) else "the test has not stubbed it"
        stop = SideEffectBlocked(
            f"The agent asked for {name!r}, one of agenttrace_side_effect_tools, and {lack}. "
            "The run was stopped before the tool ran. If the call is right, watch the tool and "
            f"add agent_tools.stub({name!r}, result)."
        )
        self._note(stop)
        raise stop


def fold(name: str) -> str:
    """`issueRefund`, `Issue-Refund` and `issue_refund` are one name to a safety setting."""
    return re.sub(r"[\W_]", "", name).casefold()
