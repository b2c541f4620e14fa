"""What one test has seen so far, and which test is listening."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from pytest_agenttrace import redaction
from pytest_agenttrace.recording import lineage
from pytest_agenttrace.trace.records import Record

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan

R = TypeVar("R", bound=Record)

_ticks = itertools.count(1)
_muted = ContextVar("agenttrace_muted", default=False)


@dataclass(slots=True)
class SeenSpan:
    """A span, where it hangs, and its record once it has ended and been read."""

    span: "ReadableSpan"
    parent_id: str | None
    record: Record | None = None


class Journal:
    """Written from any thread without a lock: each change is one append or assignment."""

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.spans: list[SeenSpan] = []
        self.problems: list[BaseException] = []
        self.version = 0
        self.closed = False

    def open(self, kind: type[R], **fields: Any) -> R:
        """Start a record under whatever is running in this thread or task."""
        current = lineage.current_span()
        record = kind(
            id=f"{next(_ticks):016x}",
            parent_id=lineage.parent_id(current),
            trace_id=lineage.trace_id(current),
            start=time.time_ns(),
            **fields,
        )
        if not self.closed:
            self.records.append(record)
            self.changed()
        return record

    def finish(self, record: Record, **fields: Any) -> None:
        if not self.closed:
            for name, value in fields.items():
                setattr(record, name, value)
            record.end = time.time_ns()
            self.changed()

    def discard(self, record: Record) -> None:
        if not self.closed:
            self.records.remove(record)
            self.changed()

    def changed(self) -> None:
        # A secret that the test sets is gone again by the time its trace is written.
        redaction.refresh()
        self.version = next(_ticks)


# One per process, because a ContextVar is absent in threads and stale in long-lived event loops.
_active: Journal | None = None


def activate(journal: Journal | None) -> None:
    global _active
    _active = journal


def listening() -> Journal | None:
    """The journal that takes whatever starts now."""
    journal = _active
    return None if journal is None or journal.closed or _muted.get() else journal


@contextmanager
def muted() -> Iterator[None]:
    """Spans that this thread or task starts inside are not collected."""
    token = _muted.set(True)
    try:
        yield
    finally:
        _muted.reset(token)
