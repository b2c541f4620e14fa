import asyncio
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.sdk.trace import TracerProvider

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.recording.recorder import activate, muted
from pytest_agenttrace.trace.messages import ModelRequest
from tests.recording.runs import Talk, as_tool, names, tool_records

tracer = TracerProvider(shutdown_on_exit=False).get_tracer("app")


def run_tool(name):
    tracer.start_span(name, attributes=as_tool(name)).end()


def test_spans_of_threads_and_tasks_reach_the_running_test(recorder):
    async def in_task():
        run_tool("in_task")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run_tool, ["in_thread"] * 50))
    asyncio.run(in_task())

    assert recorder.trace().tool_names == ["in_thread"] * 50 + ["in_task"]


def test_a_span_that_ends_late_reaches_neither_test(start):
    first = start()
    late = tracer.start_span("late", attributes=as_tool("late"))
    first.close()
    second = start()
    late.end()

    assert second.records() == []
    assert [record.end for record in first.records()] == [None]


def test_a_span_from_before_the_test_is_not_its_own(start):
    early = tracer.start_span("early", attributes=as_tool("early"))
    recorder = start()
    early.end()

    assert recorder.records() == []


def test_a_span_goes_back_to_the_recorder_that_saw_it_start(start):
    outer = start()
    span = tracer.start_span("slow", attributes=as_tool("slow"))
    outer.trace()
    inner = start()
    span.end()
    activate(outer)

    assert inner.records() == []
    assert outer.trace().calls[0].error is None


def test_a_finished_test_is_not_kept_alive_by_an_open_span():
    from pytest_agenttrace.recording.recorder import Recorder
    from pytest_agenttrace.settings import Settings

    recorder = Recorder(Settings())
    activate(recorder)
    span = tracer.start_span("never ends")
    activate(None)
    recorder.close()
    journal = weakref.ref(recorder.journal)
    del recorder
    gc.collect()

    assert journal() is None
    span.end()


def test_muting_hides_this_threads_spans_only(recorder):
    with muted(), ThreadPoolExecutor(1) as pool:
        run_tool("judge")
        pool.submit(run_tool, "agent").result()

    assert names(recorder) == ["agent"]


def test_the_trace_is_built_again_only_after_a_change(recorder):
    run_tool("one")
    assert recorder.trace() is recorder.trace()
    run_tool("two")
    assert recorder.trace().tool_names == ["one", "two"]


def test_a_reply_in_flight_is_no_evidence(recorder):
    recorder.model_call_started(ModelRequest())

    with pytest.raises(MissingEvidence):
        recorder.trace().calls  # noqa: B018


def test_each_record_hangs_under_what_was_running(recorder):
    def research():
        direct = Talk(recorder).model_answers()
        with tracer.start_as_current_span("inner") as inner:
            return direct, inner, Talk(recorder).model_answers()

    tools = [research]
    recorder.tools.watch(tools)
    with tracer.start_as_current_span("outer") as outer:
        direct, inner, in_span = tools[0]()
        after = Talk(recorder).model_answers()

    outer_id, inner_id = (f"{span.context.span_id:016x}" for span in (outer, inner))
    parents = {record.id: record.parent_id for record in recorder.records()}
    [call] = tool_records(recorder)
    assert parents[call.id] == parents[after.id] == outer_id
    assert parents[direct.id] == parents[inner_id] == call.id
    assert parents[in_span.id] == inner_id
    assert inner.parent == outer.context, "the application's own spans keep their parents"


def test_parallel_async_calls_each_keep_their_own_children(recorder):
    async def research(topic):
        await asyncio.sleep(0)
        return Talk(recorder).model_answers().parent_id

    async def both():
        return await asyncio.gather(tools[0]("a"), tools[0]("b"))

    tools = [research]
    recorder.tools.watch(tools)

    assert asyncio.run(both()) == [call.id for call in tool_records(recorder)]


def test_a_span_that_cannot_be_read_fails_the_test(recorder, monkeypatch):
    monkeypatch.setattr("pytest_agenttrace.dialects.live.from_sdk_span", lambda span: 1 / 0)
    run_tool("issue_refund")

    [problem] = recorder.problems()
    assert "'issue_refund' could not be read" in str(problem)
