"""The in-memory exporter. Each span goes to the test that was running when it started."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary, ref

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from pytest_agenttrace.recording import lineage
from pytest_agenttrace.recording.journal import Journal, SeenSpan


class InMemoryExporter(SpanExporter):
    def __init__(self) -> None:
        # Weak both ways: a journal holds its spans, and must not outlive its test for them.
        self._journals: WeakKeyDictionary[ReadableSpan, ref[Journal]] = WeakKeyDictionary()

    def bind(self, span: ReadableSpan, parent: Any, journal: Journal) -> None:
        """The journal has the span from its start, so a crashed run still shows it."""
        self._journals[span] = ref(journal)
        journal.spans.append(SeenSpan(span, lineage.parent_id(parent)))
        journal.changed()

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        for span in spans:
            bound = self._journals.pop(span, None)
            journal = bound() if bound else None
            if journal is not None and not journal.closed:
                journal.changed()
        return SpanExportResult.SUCCESS


EXPORTER = InMemoryExporter()
