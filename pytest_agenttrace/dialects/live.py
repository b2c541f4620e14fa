"""Spans of this process, as the OpenTelemetry SDK holds them."""

from typing import TYPE_CHECKING

from pytest_agenttrace.dialects.reading import to_record
from pytest_agenttrace.dialects.span import Span
from pytest_agenttrace.trace.records import ModelRecord, Record

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import ReadableSpan


def from_sdk_span(span: "ReadableSpan") -> Record:
    """The span may still be running."""
    context, parent, scope = span.context, span.parent, span.instrumentation_scope
    failed = span.status.status_code.name == "ERROR"
    record = to_record(
        Span(
            id=f"{context.span_id:016x}",
            parent_id=f"{parent.span_id:016x}" if parent else None,
            trace_id=f"{context.trace_id:032x}",
            name=span.name,
            scope=scope.name if scope else "",
            kind=span.kind.name,
            start=span.start_time or 0,
            end=span.end_time,
            status=(span.status.description or "") if failed else None,
            attributes=dict(span.attributes or {}),
            events=[(event.name, event.attributes or {}) for event in span.events],
            dropped=span.dropped_attributes,
        ),
        getattr(getattr(span, "_limits", None), "max_span_attribute_length", None),
    )
    if isinstance(record, ModelRecord):
        record.live = True
    return record
