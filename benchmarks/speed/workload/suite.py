"""The timed suite. The environment says which tool serves it, and its size and shape."""

import contextlib
import functools
import itertools
import json
import os
from pathlib import Path

import openai
import pytest

from benchmarks.speed.workload.agent import planned_call, run_agent, scripted_reply

TOOL = os.environ["BENCH_TOOL"]
SHAPE = json.loads(os.environ["BENCH_SHAPE"])
EXPECTED = [planned_call(step) for step in range(SHAPE["calls"] - 1)]


@functools.cache
def canned_transport():
    import httpx2

    from tests.support.apis import openai_chat

    replies = [scripted_reply(step, SHAPE["calls"]) for step in range(SHAPE["calls"])]
    if SHAPE["stream"]:
        kind, bodies = "text/event-stream", [b"".join(openai_chat.stream(r, {})) for r in replies]
    else:
        kind, bodies = "application/json", [json.dumps(openai_chat.whole(r, {})) for r in replies]
    turns = itertools.cycle(bodies)
    return httpx2.MockTransport(
        lambda request: httpx2.Response(200, headers={"content-type": kind}, content=next(turns))
    )


def new_client():
    if TOOL == "floor":
        return openai.OpenAI(http_client=openai.DefaultHttpxClient(transport=canned_transport()))
    return openai.OpenAI()


shared_client = functools.cache(new_client)


@functools.cache
def span_exporter():
    from openinference.instrumentation.openai import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    return exporter


def peer_cassette(name):
    if TOOL == "floor":
        return contextlib.nullcontext()
    if TOOL == "cassetter":
        from cassetter import use_cassette

        return use_cassette(f"cassettes/{name}.yaml", match_on=["method", "uri", "json_body"])
    if TOOL == "agentverify":
        from agentverify.cassette.recorder import CassetteMode, LLMCassetteRecorder

        path = Path(f"cassettes/{name}.yaml")
        mode = CassetteMode.REPLAY if path.exists() else CassetteMode.RECORD
        return LLMCassetteRecorder(path, mode=mode, provider="openai")
    import vcr

    if TOOL == "vcrpy-yaml":
        return vcr.use_cassette(f"cassettes/{name}.yaml")
    return vcr.use_cassette(f"cassettes/{name}.json", serializer="json", match_on=["raw_body"])


def ask_agent(case):
    client = new_client() if SHAPE["client_per_test"] else shared_client()
    question = f"Check the records of account {case}."
    return run_agent(client, question, SHAPE["stream"], SHAPE["unchecked"])


pytestmark = pytest.mark.parametrize("case", range(SHAPE["tests"]))

if TOOL == "agenttrace":
    from pytest_agenttrace import call

    def test_agent(agent_trace, case):
        ask_agent(case)
        agent_trace.assert_calls(*(call(name, args) for name, args in EXPECTED))

else:

    def test_agent(case):
        exporter = span_exporter() if TOOL == "vcrpy+openinference" else None
        with peer_cassette(case):
            assert ask_agent(case) == EXPECTED
        if exporter:
            assert len(exporter.get_finished_spans()) == SHAPE["calls"]
            exporter.clear()
