"""A verdict that hangs on an absent fact is neither a pass nor a plain failure."""

import pytest

from pytest_agenttrace import (
    MissingEvidence,
    ToolCall,
    Trace,
    TraceView,
    any_order,
    call,
    parallel,
    repeat,
)
from pytest_agenttrace.trace.evidence import Missing
from tests.expect.views import failure, view_of
from tests.support.traces import did

GAP = Missing("A reply is still streaming.")


def names_only(*names):
    trace = Trace(tuple(map(ToolCall, names)))
    return TraceView(lambda: trace)


@pytest.mark.parametrize(
    "check",
    [
        lambda t: t.assert_called("b"),
        lambda t: t.assert_called("a", times=1),
        lambda t: t.assert_called("a", at_least=2),
        lambda t: t.assert_called("wipe", times=0),
        lambda t: t.assert_not_called("wipe"),
        lambda t: t.assert_only("a"),
        lambda t: t.assert_calls("a"),
        lambda t: t.assert_calls(),
        lambda t: t.assert_order("a", "b"),
        lambda t: t.assert_valid_args(),
        lambda t: t.assert_no_errors(),
        lambda t: t.assert_no_loops(),
        lambda t: t.calls,
        lambda t: t.calls_to("wipe"),
        lambda t: t.tool_names,
    ],
)
def test_a_run_with_calls_out_of_sight_proves_no_absence(check):
    with pytest.raises(MissingEvidence, match="still streaming"):
        check(view_of("a", calls_gap=GAP))


def test_the_calls_in_sight_still_prove_what_they_can():
    trace = view_of(did("a", error="Boom"), calls_gap=GAP)
    trace.assert_called("a")
    failure(trace.assert_not_called, "a")
    failure(trace.assert_called, "a", times=0)
    failure(trace.assert_only, "b")
    failure(trace.assert_no_errors)


@pytest.mark.parametrize(
    "check",
    [
        lambda t: t.assert_called(call("a", x=1)),
        lambda t: t.assert_called(call("a").exactly()),
        lambda t: t.assert_called(call("a").succeeded()),
        lambda t: t.assert_called(call("a").returning(1)),
        lambda t: t.assert_not_called(call("a", x=1)),
        lambda t: t.assert_not_called(call("a").failed()),
        lambda t: t.assert_only(call("a", x=1), "b"),
        lambda t: t.assert_calls(call("a", x=1), ...),
        lambda t: t.assert_calls(any_order(*[call("a", x=n) for n in range(10)], "b")),
        lambda t: t.assert_calls(repeat(call("a", x=1), 0, 1), ...),
        lambda t: t.assert_calls(parallel("a", ...)),
        lambda t: t.assert_order("a", "b"),
        lambda t: t.assert_valid_args(),
        lambda t: t.assert_no_errors(),
        lambda t: t.assert_no_loops(),
    ],
)
def test_a_run_with_names_alone_decides_nothing_else(check):
    with pytest.raises(MissingEvidence):
        check(names_only(*"a" * 10, "b"))


def test_an_absent_fact_that_cannot_matter_changes_no_verdict():
    trace = names_only("a", "b")
    trace.assert_calls("a", "b")
    trace.assert_only(call("a", x=1), "a", "b")
    trace.assert_not_called(call("wipe", x=1))
    trace.assert_called(call("a", x=1), at_least=0, at_most=1)
    trace.assert_no_loops()
    failure(trace.assert_called, call("a", x=1), times=2)
    failure(trace.assert_calls, call("a", x=1), "a")
    failure(trace.assert_order, "b", "a")


def test_one_known_match_outweighs_an_unknown_call():
    trace = view_of(ToolCall("a"), did("a", x=1))
    assert trace.assert_called(call("a", x=1)).args == {"x": 1}
    failure(trace.assert_not_called, call("a", x=1))
    with pytest.raises(MissingEvidence):
        trace.assert_called(call("a", x=1), times=1)
