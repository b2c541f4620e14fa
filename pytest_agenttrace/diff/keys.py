"""Numbers that are equal for two parts of a run exactly when they made the same calls."""

from collections.abc import Hashable
from typing import Any

from pytest_agenttrace.diff.arguments import Arguments
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.outline import UNORDERED, Entry


class Keys:
    """Shared by the outlines that are compared. No hash stands in for equality."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self._numbers: dict[Hashable, int] = {}
        self._names: dict[str, str] = {}
        self.args: dict[Entry, Any] = {}
        self.own: dict[Entry, int] = {}  # A call's name and arguments, wherever it stands.
        self.calls: dict[Entry, int] = {}  # Absent for an entry with no call in or under it.

    def number(self, *parts: Hashable) -> int:
        return self._numbers.setdefault(parts, len(self._numbers))

    def text(self, entry: Entry) -> str:
        if entry.text not in self._names:
            self._names[entry.text] = redact(entry.text)
        return self._names[entry.text]

    def read(self, run: Entry) -> int | None:
        """Number the outline's entries, less ignored tools, and return the whole run's number."""
        for entry in reversed(list(run.walk())):
            entry.children = [child for child in entry.children if not self._ignored(child)]
            inner = [self.calls[child] for child in entry.children if child in self.calls]
            if entry.kind in UNORDERED:
                inner.sort()
            if entry.call and not self._ignored(entry):
                self.args[entry] = args = self._arguments.of(entry.call)
                self.own[entry] = self.number(self.text(entry), self._arguments.key(args))
                self.calls[entry] = self.number("call", self.own[entry], entry.turn, *inner)
            elif inner:
                self.calls[entry] = self.number(entry.kind, self.text(entry), *inner)
        return self.calls.get(run)

    def _ignored(self, entry: Entry) -> bool:
        """An ignored tool stays if other calls were made inside it: those still count."""
        return (
            entry.kind == "call"
            and self._arguments.ignores_tool(entry.text)
            and not any(child in self.calls for child in entry.children)
        )
