from dataclasses import replace
from unittest.mock import ANY

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace import TraceView, call
from pytest_agenttrace.coverage.edits import without_grounding
from pytest_agenttrace.coverage.mutations import mutations_of
from pytest_agenttrace.coverage.suggestions import suggest
from pytest_agenttrace.trace.messages import ModelRequest, Tool
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import AgentRun
from tests.support.traces import did, offered, trace_of


def mutants(trace, kind):
    return [each.apply(trace) for each in mutations_of(trace) if each.kind == kind]


def names(trace, kind):
    return ["".join(mutant.tool_names) for mutant in mutants(trace, kind)]


def run(source, trace):
    exec(source, {"agent_trace": TraceView(lambda: trace), "call": call, "ANY": ANY})


def test_each_call_is_dropped_repeated_swapped_and_moved():
    trace = trace_of("a", "b")

    assert names(trace, "drop") == ["b", "a"]
    assert names(trace, "repeat") == ["a" * 10 + "b", "a" + "b" * 10]
    assert names(trace, "swap") == ["bb", "aa"]
    [moved] = mutants(trace, "reorder")
    assert [(each.name, each.round) for each in moved.calls] == [("b", 1), ("a", 2)]
    assert trace.tool_names == ["a", "b"]


def test_only_calls_whose_order_means_something_are_reordered():
    two_turns = Trace(trace_of("a").roots + trace_of("b").roots)
    delegating = trace_of(replace(did("a"), children=(AgentRun("sub", children=two_turns.roots),)))

    for trace in (trace_of(["a", "b"]), trace_of("a", "a"), two_turns, delegating):
        assert names(trace, "reorder") == []
    assert names(trace_of(replace(did("a"), children=trace_of("b", "c").roots)), "reorder") == [
        "acb"
    ]


def test_swaps_and_wrong_values_fit_the_schemas_so_only_a_real_assertion_catches_them():
    fields = {
        "day": {"type": "string", "format": "date"},
        "tone": {"enum": ["firm", "soft"]},
        "count": {"type": "integer", "maximum": 5},
        "country": {"type": "string", "pattern": "^[A-Z]{2}$"},
        "lines": {"items": {"properties": {"paid": {"type": "boolean"}}}},
    }
    args = {"day": "2026-02-28", "tone": "firm", "count": 5, "country": "DE"}
    args["lines"] = [{"paid": True}]
    tools = [Tool("a", schema={"properties": fields}), offered("b", id="integer", required=["id"])]
    trace = trace_of(replace(did("a", args), maybe_received_args=args), tools=tools)

    assert [each.change for each in mutations_of(trace) if each.kind == "value"] == [
        'a with day="2026-02-28" → "2026-03-01"',
        'a with tone="firm" → "soft"',
        "a with count=5 → 4",
        'a with country="DE" → "AE"',
        "a with lines[].paid=true → false",
    ]
    for mutant in mutants(trace, "value") + mutants(trace, "swap"):
        run("agent_trace.assert_valid_args()", mutant)
    for mutant in mutants(trace, "type"):
        with pytest.raises(AssertionError):
            run("agent_trace.assert_valid_args()", mutant)


def test_a_call_is_swapped_for_a_tool_that_takes_its_arguments():
    tools = [offered("get_user", id="integer"), offered("get_users"), offered("ban", id="integer")]

    assert names(trace_of(did("get_user", id=1), tools=tools), "swap") == ["ban"]


def test_a_mutation_finds_its_call_in_another_run_and_waits_until_it_is_made():
    drop = mutations_of(trace_of(did("a", id=1)))[0]
    early = trace_of(did("a", id=2))

    assert drop.apply(early) is early
    [left] = drop.apply(trace_of(did("a", id=2), did("a", id=1))).calls
    assert left.args == {"id": 2}


def test_the_grounding_call_is_the_source_of_a_figure_or_else_every_call():
    def removed(answer):
        trace = trace_of(did("search", result="docs"), did("add", result="918"), answer=answer)
        roots = tuple(replace(node, request=ModelRequest()) for node in trace.roots)
        mutant, tools = without_grounding(replace(trace, roots=roots))
        return tools, mutant.tool_names

    assert removed("It is 918.") == (["add"], ["search"])
    assert removed("It is fine.") == (["search", "add"], [])


def test_one_suggestion_serves_all_the_survivors_that_it_can():
    trace = trace_of(did("a", id=1, tone="firm"), tools=["a", "b"])

    assert set(suggest(trace, mutations_of(trace), "agent_trace").values()) == {
        'agent_trace.assert_called(call("a", id=1, tone="firm"), times=1)'
    }


def test_a_value_too_long_to_paste_is_left_to_the_baseline():
    trace = trace_of(did("a", text="long " * 1_000))
    changed = [each for each in mutations_of(trace) if each.kind == "value"]

    [source] = suggest(trace, changed, "trace").values()
    assert source.startswith("trace.assert_unchanged()")


TEXT = st.sampled_from(["", "7", "2026-03-01", "a b", "'\"); import os #", "\\\n\x1b\ud800"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from([0.5, 1e300]) | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
CALLS = st.builds(
    did,
    st.sampled_from(["get", "put", 'odd"\n']),
    st.dictionaries(st.sampled_from(["id", "from", "name", "a b"]), VALUES, max_size=2),
)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.lists(CALLS, min_size=1, max_size=2), min_size=1, max_size=3))
def test_every_suggestion_passes_on_the_true_trace_and_fails_on_its_mutant(rounds):
    trace = trace_of(*rounds)
    mutations = mutations_of(trace)
    suggestions = suggest(trace, mutations, "agent_trace")

    for mutation in mutations:
        run(suggestions[mutation], trace)
        with pytest.raises(AssertionError):
            run(suggestions[mutation], mutation.apply(trace))
