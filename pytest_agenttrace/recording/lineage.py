"""Finds the parent of whatever starts now: the current span, or the watched call inside it.

A watched call is never made OpenTelemetry's current span, or the user's own exporters would see
children of a parent that they never receive.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.trace.records import Record


@dataclass(frozen=True, slots=True)
class _Running:
    call: Record
    span_id: str | None


_running: ContextVar[_Running | None] = ContextVar("agenttrace_running", default=None)


def current_span(context: Any = None) -> Any:
    """None while the process has not loaded OpenTelemetry, as no span can exist then."""
    get_current_span = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    return get_current_span(context) if get_current_span else None


def parent_id(span: Any) -> str | None:
    span_id = _span_id(span)
    running = _running.get()
    if running is not None and running.span_id == span_id and running.call.end is None:
        return running.call.id
    return span_id


def trace_id(span: Any) -> str | None:
    context = identity(span)
    return f"{context.trace_id:032x}" if context else None


def identity(span: Any) -> Any:
    """A stand-in span keeps its identity in `context`, and hides it from `get_span_context`."""
    if span is None:
        return None
    context = getattr(span, "context", None)
    if not hasattr(context, "is_valid"):
        context = span.get_span_context()
    return context if getattr(context, "is_valid", False) else None


@contextmanager
def inside(call: Record) -> Iterator[None]:
    token = _running.set(_Running(call, _span_id(current_span())))
    try:
        yield
    finally:
        _running.reset(token)


def _span_id(span: Any) -> str | None:
    context = identity(span)
    return f"{context.span_id:016x}" if context else None
