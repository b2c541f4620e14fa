"""One test's recorder: it takes spans, model calls and watched calls, and gives the trace."""

from pytest_agenttrace.recording import journal
from pytest_agenttrace.recording.journal import Journal, muted
from pytest_agenttrace.recording.providers import hook_opentelemetry
from pytest_agenttrace.recording.reading import JournalReader
from pytest_agenttrace.recording.tools import AgentTools
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.messages import ModelReply, ModelRequest
from pytest_agenttrace.trace.records import ModelRecord

__all__ = ["Recorder", "activate", "muted"]


class Recorder:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.journal = Journal()
        self._reader = JournalReader(self.journal, settings.clarification_tools)
        self.records, self.trace = self._reader.records, self._reader.trace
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

    def problems(self) -> list[BaseException]:
        """What fails the test whatever it asserted, and even if the agent swallowed it."""
        self.records()
        found = self.tools.problems()
        return [*self.journal.problems, *found]

    def close(self) -> None:
        self.tools.close()
        self.journal.closed = True
        for seen in list(self.journal.spans):
            seen.record = self._reader.read(seen)


def activate(recorder: Recorder | None) -> None:
    """Send whatever starts from now on, in any thread, to `recorder`."""
    if recorder is not None:
        hook_opentelemetry()
    journal.activate(recorder.journal if recorder else None)
