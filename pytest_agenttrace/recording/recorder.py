"""One test's recorder: it takes spans, model calls and watched calls, and gives the trace."""

from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.recording import journal
from pytest_agenttrace.recording.journal import Journal, SeenSpan, muted
from pytest_agenttrace.recording.providers import hook_opentelemetry
from pytest_agenttrace.recording.tools import AgentTools
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.build import build_trace
from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.records import ModelRecord, Record

__all__ = ["Recorder", "activate", "muted"]


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.journal = Journal()
        self._built: tuple[int, Trace] | None = None
        self.tools = AgentTools(self.journal, self.trace, settings.side_effect_tools)

    def model_call_started(self, request: ModelRequest) -> ModelRecord:
        return self.journal.open(ModelRecord, request=request, from_wire=True)

    def model_call_ended(self, record: ModelRecord, reply: ModelReply, *, replayed: bool) -> None:
        # Finished first, so that a blocked attempt stands in the trace.
        self.journal.finish(record, reply=reply, error=reply.error, replayed=replayed)
        for asked in reply.calls:
            self.tools.stubs.permit(asked.name)

    @property
    def guards_replies(self) -> bool:
        return bool(self._settings.side_effect_tools)

    def records(self) -> list[Record]:
        records = [*self.journal.records, *map(self._read, list(self.journal.spans))]
        return sorted(records, key=lambda record: record.start)

    def trace(self) -> Trace:
        version = self.journal.version
        if self._built is None or self._built[0] != version:
            clarification_tools = self._settings.clarification_tools
            self._built = (
                version,
                build_trace(self.records(), clarification_tools=clarification_tools),
            )
        return self._built[1]

    def problems(self) -> list[BaseException]:
        """What fails the test whatever it asserted, and even if the agent swallowed it."""
        self.records()
        found = self.tools.problems()
        return [*self.journal.problems, *found]

    def close(self) -> None:
        self.tools.close()
        self.journal.closed = True
        for seen in list(self.journal.spans):
            seen.record = self._read(seen)

    def _read(self, seen: SeenSpan) -> Record:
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
            self.journal.problems.append(problem)
            record, ended = Record(id=f"unread-{id(seen)}"), True
        record.parent_id = seen.parent_id
        if ended:
            seen.record = record
        return record


def activate(recorder: Recorder | None) -> None:
    """Send whatever starts from now on, in any thread, to `recorder`."""
    if recorder is not None:
        hook_opentelemetry()
    journal.activate(recorder.journal if recorder else None)
