"""Also the contract with OpenTelemetry: each private name that is hooked is used by a test here."""

import asyncio
import subprocess
import sys

import pytest
from opentelemetry import propagate, trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider, sampling
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.util._once import Once

from tests.recording.runs import as_tool, names, tool_records


@pytest.fixture(autouse=True)
def no_global_provider(monkeypatch):
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", None)
    monkeypatch.setattr(trace, "_TRACER_PROVIDER_SET_ONCE", Once())


def application(**options):
    provider, exporter = TracerProvider(shutdown_on_exit=False, **options), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


def run(tracer):
    with tracer.start_as_current_span("outer", attributes=as_tool("outer")):
        inner = tracer.start_span("inner")
        if inner.is_recording():
            inner.set_attributes(as_tool("inner"))
        inner.end()


def assert_heard(recorder):
    outer, inner = tool_records(recorder)
    assert (outer.name, inner.name) == ("outer", "inner")
    assert inner.parent_id == outer.id != inner.id
    assert inner.trace_id == outer.trace_id
    assert outer.end is not None


@pytest.mark.parametrize("made_global", [True, False])
@pytest.mark.parametrize("made_first", [True, False])
def test_a_provider_is_heard_and_still_exports(start, made_global, made_first):
    recorder = None if made_first else start()
    provider, exporter = application()
    if made_global:
        trace.set_tracer_provider(provider)
    tracer = trace.get_tracer("app") if made_global else provider.get_tracer("app")
    recorder = recorder or start()
    run(tracer)

    assert_heard(recorder)
    assert [span.name for span in exporter.get_finished_spans()] == ["inner", "outer"]


def test_with_no_provider_spans_are_heard_and_the_global_stays_free(recorder):
    tracer = trace.get_tracer("app")
    run(tracer)
    assert_heard(recorder)
    assert tracer.start_span("any").instrumentation_scope.name == "app"

    provider, exporter = application()
    trace.set_tracer_provider(provider)
    run(tracer)

    assert trace.get_tracer_provider() is provider
    assert len(exporter.get_finished_spans()) == 2
    assert names(recorder) == ["outer", "inner"] * 2


def test_between_tests_an_unset_provider_records_nothing(recorder):
    recorder.close()
    with trace.get_tracer("app").start_as_current_span("idle") as span:
        assert not span.is_recording()


@pytest.mark.parametrize("sampler", [sampling.ALWAYS_OFF, sampling.ParentBasedTraceIdRatio(0)])
def test_a_sampler_hides_spans_from_the_application_only(recorder, sampler):
    started = []

    class Spy(SpanProcessor):
        def on_start(self, span, parent_context=None):
            started.append(span)

    provider, exporter = application(sampler=sampler)
    provider.add_span_processor(Spy())
    run(provider.get_tracer("app"))

    assert_heard(recorder)
    assert (started, exporter.get_finished_spans()) == ([], ())
    assert provider.get_tracer("app").start_span("any").instrumentation_scope.name == "app"


def test_a_disabled_sdk_hides_spans_from_the_application_only(start, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", " TRUE")
    provider, exporter = application()
    tracer = provider.get_tracer("app")
    recorder = start()
    run(tracer)

    assert_heard(recorder)
    assert exporter.get_finished_spans() == ()


def test_a_no_op_tracer_that_was_chosen_stays_silent(recorder):
    run(trace.NoOpTracer())

    assert recorder.records() == []


def test_a_stand_in_parent_changes_neither_exports_nor_headers(recorder):
    provider, exporter = application()
    headers = {}
    with trace.get_tracer("library").start_as_current_span("outer", attributes=as_tool("outer")):
        propagate.inject(headers)
        provider.get_tracer("app").start_span("inner", attributes=as_tool("inner")).end()

    [exported] = exporter.get_finished_spans()
    outer, inner = tool_records(recorder)
    assert (exported.parent, headers) == (None, {})
    assert inner.parent_id == outer.id


def test_a_decorator_applied_before_the_test_spans_an_async_function(start):
    @trace.get_tracer("app").start_as_current_span("pay", attributes=as_tool("pay"))
    async def pay():
        await asyncio.sleep(0)
        raise TimeoutError("ledger")

    recorder = start()
    with pytest.raises(TimeoutError):
        asyncio.run(pay())

    assert "ledger" in recorder.trace().calls[0].error


def test_opentelemetry_is_loaded_by_the_agent_or_not_at_all():
    script = f"""
import sys
from pytest_agenttrace.recording.recorder import Recorder, activate
from pytest_agenttrace.settings import Settings

activate(recorder := Recorder(Settings()))
tools = {{"pay": lambda: "paid"}}
recorder.tools.watch(tools)
tools["pay"]()
assert recorder.trace().tool_names == ["pay"]
assert "opentelemetry" not in sys.modules

from opentelemetry import trace
trace.get_tracer("app").start_span("late", attributes={as_tool("late")}).end()
assert recorder.trace().tool_names == ["pay", "late"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
