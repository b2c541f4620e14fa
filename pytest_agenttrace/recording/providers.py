"""Hears the spans of every tracer, whichever provider made it and whenever.

Tracers are hooked by class, so no provider is changed and the set-once global stays free for the
application. Nothing here imports OpenTelemetry before the application has.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any

from wrapt import register_post_import_hook

from pytest_agenttrace.recording import lineage
from pytest_agenttrace.recording.journal import listening

_START_OPTIONS = (
    "name",
    "context",
    "kind",
    "attributes",
    "links",
    "start_time",
    "record_exception",
    "set_status_on_exception",
)


@cache
def hook_opentelemetry() -> None:
    register_post_import_hook(_hook_api, "opentelemetry.trace")
    register_post_import_hook(_hook_sdk, "opentelemetry.sdk.trace")


def _hook_sdk(sdk: Any) -> None:
    sdk.Tracer.start_span = _heard(sdk.Tracer.start_span)
    end = sdk.Span.end

    @wraps(end)
    def end_and_export(span: Any, *args: Any, **kwargs: Any) -> None:
        from pytest_agenttrace.recording.exporter import EXPORTER

        try:
            end(span, *args, **kwargs)
        finally:
            EXPORTER.export([span])

    sdk.Span.end = end_and_export


def _hook_api(api: Any) -> None:
    """A no-op tracer is heard when it stands for a provider that is unset or disabled.

    One that the application chose is left alone: that is how frameworks switch tracing off.
    """
    resolve = api.ProxyTracer._tracer.fget

    def resolve_and_mark(proxy: Any) -> Any:
        tracer = resolve(proxy)
        if tracer is proxy._noop_tracer:
            tracer._agenttrace_scope_name = proxy._instrumenting_module_name
        return tracer

    api.ProxyTracer._tracer = property(resolve_and_mark)
    start = api.NoOpTracer.start_span
    start_current = api.NoOpTracer.start_as_current_span
    start_heard = _heard(start)

    def start_span(tracer: Any, *args: Any, **kwargs: Any) -> Any:
        return (start_heard if _wanted(tracer) else start)(tracer, *args, **kwargs)

    def start_as_current_span(tracer: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
        enter = heard_as_current if _wanted(tracer) else start_current
        with enter(tracer, *args, **kwargs) as span:
            yield span

    # Older releases do not route the second method through the first.
    @contextmanager
    def heard_as_current(tracer: Any, *args: Any, **kwargs: Any) -> Iterator[Any]:
        options = dict(zip((*_START_OPTIONS, "end_on_exit"), args, strict=False), **kwargs)
        end_on_exit = options.pop("end_on_exit", True)
        on_error = {name: options.get(name, True) for name in _START_OPTIONS[-2:]}
        with api.use_span(start_heard(tracer, **options), end_on_exit, **on_error) as span:
            yield span

    api.NoOpTracer.start_span = start_span
    # The API's own context manager, which can also decorate an async function.
    api.NoOpTracer.start_as_current_span = api._agnosticcontextmanager(start_as_current_span)


def _wanted(no_op_tracer: Any) -> bool:
    return listening() is not None and (
        hasattr(no_op_tracer, "_agenttrace_scope_name")
        or os.environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true"
    )


def _heard(start_span: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(start_span)
    def start_and_bind(tracer: Any, *args: Any, **kwargs: Any) -> Any:
        journal = listening()
        span = start_span(tracer, *args, **kwargs)
        if journal is None:
            return span
        from pytest_agenttrace.recording.exporter import EXPORTER
        from pytest_agenttrace.recording.stand_ins import StandIn

        options = dict(zip(_START_OPTIONS, args, strict=False), **kwargs)
        parent = lineage.current_span(options.get("context"))
        if not span.is_recording():
            span = StandIn(span, parent, _scope(tracer), options)
        EXPORTER.bind(span, parent, journal)
        return span

    return start_and_bind


def _scope(tracer: Any) -> Any:
    from opentelemetry.sdk.util.instrumentation import InstrumentationScope

    return getattr(tracer, "_instrumentation_scope", None) or InstrumentationScope(
        getattr(tracer, "_agenttrace_scope_name", "")
    )
