import json
from dataclasses import replace

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.form import from_json, to_json
from pytest_agenttrace.trace.json_text import json_text
from tests.diff.conftest import secrets  # noqa: F401
from tests.diff.runs import asks, quick, values
from tests.support.traces import did, offered, trace_of


def through_a_file(trace):
    return from_json(orjson.loads(orjson.dumps({"tests": [to_json(trace)]}))["tests"][0])


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def test_a_trace_comes_back_whole():
    call = replace(did("get", id=7, result={"a": [1]}), id="c1", maybe_duration=0.5, started=1.0)
    tools = [offered("get", id="integer")]
    trace = trace_of([call, did("cut", '{"a', error="Bad")], asks("x", "a"), tools=tools)
    again = through_a_file(trace)
    assert to_json(again) == to_json(trace)
    assert (again.usage, again.tools_offered) == (trace.usage, trace.tools_offered)
    get, cut = again.calls[:2]
    assert (get.id, get.duration, get.result, get.raw_args) == ("c1", 0.5, {"a": [1]}, '{"id": 7}')
    assert (cut.args, cut.raw_args, cut.error) == (None, '{"a', "Bad")


def test_missing_facts_stay_missing_with_their_reason():
    blind = replace(did("f"), maybe_error=Missing("Watch the tool."))
    again = through_a_file(trace_of(blind, calls_gap=Missing("Still streaming.")))
    with pytest.raises(MissingEvidence, match="Still streaming"):
        _ = again.calls
    with pytest.raises(MissingEvidence, match="Watch the tool"):
        _ = again.seen_calls[0].error


@pytest.mark.parametrize(
    "value",
    [2**70, float("nan"), float("-inf"), "\ud800", {"\udc00": 1}, {"$json": "1"}, nested(300)],
    ids=["huge", "nan", "infinite", "surrogate", "in a key", "our wrapper", "deep"],
)
def test_values_that_strict_json_lacks_survive(value):
    call = through_a_file(trace_of(did("f", x=value, result=value))).seen_calls[0]
    assert json.dumps([call.maybe_args["x"], call.maybe_result]) == json.dumps([value, value])


def test_a_value_too_deep_to_read_back_becomes_missing():
    call = through_a_file(trace_of(did("f", result=nested(100_000)))).seen_calls[0]
    assert isinstance(call.maybe_result, Missing)


def test_text_written_without_recursion_is_the_same_json():
    value = {"b": [1, {"c": None}, []], "a": nested(5_000)}
    assert json_text(value, sort_keys=True) == (
        f'{{"a": {"[" * 5_001}{"]" * 5_001}, "b": [1, {{"c": null}}, []]}}'
    )


def test_patterns_redact_what_was_said_and_not_the_form(secrets):  # noqa: F811
    secrets(r"^card-\d$", "call|round|answer|depth")
    trace = trace_of(did("f", x="card-1", result=["card-2"]), question="card-3")
    assert "card-" not in json.dumps(to_json(trace))
    assert through_a_file(trace).outcome == "answer"


@quick
@given(st.data(), values)
def test_damaged_data_is_read_or_refused_with_a_value_error(data, junk):
    form = to_json(trace_of(asks("x", "a")))
    record = data.draw(st.sampled_from([form, *form["steps"]]))
    record[data.draw(st.sampled_from(sorted(record)))] = junk
    try:
        trace = from_json(form)
    except ValueError:
        return
    assert str(from_json(to_json(trace))) == str(trace)
