"""Each fact that a real run's spans hold comes out right, and each other one is never guessed."""

import json
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace.dialects.otlp import read_records
from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.build import build_trace, split_runs, unheard_model_calls
from pytest_agenttrace.trace.form import to_json
from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.passes.fingerprints import Fingerprints
from pytest_agenttrace.trace.passes.rounds import find_rounds
from pytest_agenttrace.trace.records import ModelRecord, ToolRecord
from pytest_agenttrace.trace.values import as_text, parse_container
from tests.dialects.recorded import EXPECTED, FILES, recorded_file


def as_reported(result):
    return result if result is None or isinstance(result, list | dict) else str(result)


# fact: (what a call says, what the logs say)
OF_EACH_CALL = {
    "tools": (lambda call: call.name, lambda call: call["name"]),
    "args": (lambda call: call.args, lambda call: call["args"]),
    "results": (lambda call: call.result, lambda call: as_reported(call["result"])),
    "errors": (lambda call: call.error is not None, lambda call: call["error"]),
    "rounds": (lambda call: call.round, lambda call: call["round"]),
    "agents": (lambda call: call.agent, lambda call: call["agent"]),
}
OF_THE_RUN = {
    "model_calls": (lambda trace: len(trace.model_calls), lambda truth: truth["model_calls"]),
    "tokens": (
        lambda trace: (trace.usage.input_tokens, trace.usage.output_tokens),
        lambda truth: (truth["input_tokens"], truth["output_tokens"]),
    ),
    "output": (lambda trace: trace.output, lambda truth: truth["output"]),
    "offered": (lambda trace: set(trace.tools_offered), lambda truth: set(truth["offered"])),
}
QUESTION = "How many records does one batch process?"


@pytest.fixture
def records(tmp_path):
    return lambda name: read_records(recorded_file(name, tmp_path))


@pytest.mark.parametrize("name", EXPECTED)
def test_facts_of_the_run_are_right_or_missing(name, records):
    trace, truth = build_trace(records(name)), EXPECTED[name]
    for fact, (read, expect) in OF_THE_RUN.items():
        if truth["recoverable"][fact]:
            assert read(trace) == expect(truth), fact
        else:
            with pytest.raises(MissingEvidence):
                read(trace)
    if truth["recoverable"]["agents"]:
        assert trace.agents[0].name == "analyst"
    if truth["recoverable"]["tools"]:
        assert trace.handoffs == [tuple(pair) for pair in truth.get("handoffs", [])]


@pytest.mark.parametrize("name", EXPECTED)
def test_facts_of_each_call_are_right_or_missing(name, records):
    trace, truth = build_trace(records(name)), EXPECTED[name]
    if not truth["recoverable"]["tools"]:
        with pytest.raises(MissingEvidence):
            _ = trace.calls
        return
    for fact, (read, expect) in OF_EACH_CALL.items():
        pairs = list(zip(trace.calls, truth["tools"], strict=True))
        if fact == "results" and not truth["recoverable"]["errors"]:
            # Nothing marks a failure there, so its result is whatever the model was sent.
            pairs = [(call, logged) for call, logged in pairs if not logged["error"]]
        if truth["recoverable"][fact]:
            assert [read(call) for call, _ in pairs] == [expect(log) for _, log in pairs], fact
        else:
            with pytest.raises(MissingEvidence):
                [read(call) for call, _ in pairs]


@pytest.mark.parametrize(
    "name", [name for name in EXPECTED if EXPECTED[name]["recoverable"]["output"]]
)
def test_a_run_is_one_turn_with_its_outcome(name, records):
    trace, scenario = build_trace(records(name)), name.rpartition(".")[2]
    if EXPECTED[name]["output"]:
        assert trace.outcome == "answer"
    elif scenario == "edge" or name == "openai.openinference.crash":
        assert trace.outcome == "unfinished"
    else:
        assert trace.outcome == "error"
    if name != "langchain.openinference.truncated":
        assert [turn.input for turn in trace.turns] == [trace.input] == [QUESTION]


@pytest.mark.parametrize(
    "name", [name for name in EXPECTED if not re.match(r"openai\..*nocontent", name)]
)
def test_several_trace_ids_join_into_one_run(name, records):
    (run,) = split_runs(records(name))
    assert len(build_trace(run).seen_calls) == len(build_trace(records(name)).seen_calls)


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith("delegate")])
def test_each_agent_has_its_own_calls_and_tokens(name, records):
    trace = build_trace(records(name))
    analyst, researcher = trace.agent("analyst"), trace.agent("researcher")
    assert [(agent.name, agent.depth) for agent in trace.agents] == [
        ("analyst", 0),
        ("researcher", 1),
    ]
    assert trace.calls[0].children[0].name == "researcher"
    assert (analyst.tool_names, analyst.usage.input_tokens) == (
        ["ask_researcher", "calculate"],
        1000,
    )
    assert (researcher.tool_names, researcher.usage.input_tokens) == (["search_docs"], 500)
    assert researcher.input == "Find the throughput."
    assert researcher.output == "170000 per second for 5400 seconds"


@pytest.mark.parametrize(
    ("name", "fact", "line"),
    [
        ("pydantic-ai.native.nocontent", "output", "include_content=True"),
        ("langchain.openinference.nocontent", "output", "OPENINFERENCE_HIDE_OUTPUTS"),
        ("langchain.traceloop.nocontent", "output", "TRACELOOP_TRACE_CONTENT=true"),
        ("langchain.official.nocontent", "tools_offered", "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("google-adk.native.nocontent", "output", "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("openai.official.nocontent", "calls", "CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("openai-agents.official.nomodel", "usage", "genai.openai import OpenAIInstrumentor"),
        ("openai-agents.openinference.main", "tools_offered", "OpenAIInstrumentor"),
        ("openai-agents.openinference.truncated", "usage", "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT"),
        ("langchain.official.edge", "calls", "left out a call that it could not read"),
        ("openai.official.main", "agents", "invoke_agent"),
    ],
)
def test_a_missing_fact_says_how_to_switch_it_on(name, fact, line, records):
    with pytest.raises(MissingEvidence, match=line):
        getattr(build_trace(records(name)), fact)


@pytest.mark.parametrize("parented", [True, False])
@pytest.mark.parametrize(
    "name", [name for name in EXPECTED if re.search("main|nocontent|double|mcp|truncated", name)]
)
def test_wire_and_watch_add_to_the_spans_and_double_nothing(name, parented, records):
    spans, truth = records(name), EXPECTED["pydantic-ai.native.main"]
    exchanges = records("openai.official.main")
    rounds = find_rounds(Ancestry(spans), Fingerprints())
    heard = [
        inside(round_.layers[0], wire, parented)
        for round_, wire in zip(rounds, exchanges, strict=True)
    ]
    watched = [
        inside(span, ToolRecord(id=f"w{span.id}", name=span.name, received_args={}), parented)
        for span in spans
        if isinstance(span, ToolRecord) and not span.transport and span.name != "final_answer"
    ]
    trace = build_trace(spans + heard + watched)

    assert [(call.name, call.args, call.round) for call in trace.calls] == [
        (call["name"], call["args"], call["round"]) for call in truth["tools"]
    ]
    assert (len(trace.model_calls), trace.usage.total_tokens) == (4, 1100)
    assert not watched or all(call.received_args == {} for call in trace.calls)
    assert unheard_model_calls(spans + heard) == []
    assert len(unheard_model_calls(spans + heard[1:])) == 1


def inside(span, record, parented):
    kind = {"from_wire": True} if isinstance(record, ModelRecord) else {"watched": True}
    place = {"id": f"in {span.id}", "trace_id": None, "parent_id": span.id if parented else None}
    return replace(
        record, **kind, **place, start=span.start + 1, end=max(span.start + 1, span.end - 1)
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(list(FILES)), st.randoms(use_true_random=True))
def test_spans_in_any_order_and_repeated_give_the_same_trace(tmp_path_factory, name, random):
    folder = tmp_path_factory.mktemp("shuffled")
    lines = [
        json.dumps(
            {"resourceSpans": [{"scopeSpans": [{"scope": group["scope"], "spans": [span]}]}]}
        )
        for resource in json.loads(FILES[name])["resourceSpans"]
        for group in resource["scopeSpans"]
        for span in group["spans"]
    ]
    lines += random.choices(lines, k=5)
    random.shuffle(lines)
    (folder / "lines.jsonl").write_text("\n".join(lines))

    shuffled = build_trace(read_records(folder / "lines.jsonl"))
    assert to_json(shuffled) == to_json(build_trace(read_records(recorded_file(name, folder))))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.sampled_from(list(FILES)), st.randoms(use_true_random=True))
def test_an_attribute_of_any_shape_is_no_crash(tmp_path_factory, name, random):
    odd = [None, 7, "", "text", [], {}, [None], [[]], {"type": []}, [{"type": "text"}], True]

    def spoil(value):
        if random.random() < 0.04:
            return random.choice(odd)
        if isinstance(value, dict):
            return {key: spoil(item) for key, item in value.items()}
        return [spoil(item) for item in value] if isinstance(value, list) else value

    def spoil_attribute(fields):
        if isinstance(text := fields.get("stringValue"), str):
            value = spoil(parse_container(text))
            return {"intValue": 7} if value == 7 else {"stringValue": as_text(value)}
        return fields

    path = tmp_path_factory.mktemp("spoilt") / "spans.json"
    path.write_text(json.dumps(json.loads(FILES[name], object_hook=spoil_attribute)))
    for run in split_runs(read_records(path)):
        assert str(build_trace(run))


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith("handoff")])
def test_a_handoff_is_seen_with_content_capture_off(name, tmp_path):
    content = re.compile(r"(in|out)put[._](messages|value)|tool\.call\.(arguments|result)")

    def hide(fields):
        return {} if content.search(fields.get("key", "")) else fields

    path = tmp_path / "hidden.json"
    path.write_text(json.dumps(json.loads(FILES[name], object_hook=hide)))
    trace = build_trace(read_records(path))

    assert trace.handoffs == [("analyst", "specialist")]
    assert trace.tool_names == ["get_date", "calculate"]
