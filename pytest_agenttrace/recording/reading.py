"""Reads what a journal holds so far as records, and as a trace."""

from collections.abc import Collection

from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.recording.journal import Journal, SeenSpan
from pytest_agenttrace.trace.build import build_trace
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.records import Record


class JournalReader:
    def __init__(self, journal: Journal, clarification_tools: Collection[str]) -> None:
        self._journal = journal
        self._clarification_tools = clarification_tools
        self._built: tuple[int, Trace] | None = None

    def records(self) -> list[Record]:
        records = [*self._journal.records, *map(self.read, list(self._journal.spans))]
        return sorted(records, key=lambda record: record.start)

    def trace(self) -> Trace:
        version = self._journal.version
        if self._built is None or self._built[0] != version:
            self._built = (
                version,
                build_trace(self.records(), clarification_tools=self._clarification_tools),
            )
        return self._built[1]

    def read(self, seen: SeenSpan) -> Record:
        if seen.record is not None:
            return seen.record
        from pytest_agenttrace.dialects.live import from_sdk_span

        ended = seen.span.end_time is not None
        try:
            record = from_sdk_span(seen.span)
        except Exception as error:
            # The span may have been a tool call, so the test cannot pass without it.
            problem = AgentTraceError(f"The span {seen.span.name!r} could not be read: {error!r}")
            problem.__cause__ = error
            self._journal.problems.append(problem)
            record, ended = Record(id=f"unread-{id(seen)}"), True
        record.parent_id = seen.parent_id
        if ended:
            seen.record = record
        return record
