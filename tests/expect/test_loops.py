from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_agenttrace import MissingEvidence
from pytest_agenttrace.trace.nodes import UNRECORDED
from tests.expect.views import failure, first_line, view_of
from tests.support.traces import did


def test_a_failed_tool_is_named_with_its_error():
    view_of("a").assert_no_errors()
    assert first_line(view_of("a", did("b", error="Timeout")).assert_no_errors) == (
        'b: expected no errors, but call 2 failed with "Timeout"'
    )
    failure(view_of(did("b", error="")).assert_no_errors)


@pytest.mark.parametrize(
    ("steps", "what"),
    [
        ("aaaa", "the same call ran 4 times in a row"),
        ([did("a", x=1, y=2), did("a", y=2, x=1.0)] * 2, "the same call ran 4 times in a row"),
        ([did("a", "{")] * 5, "the same call ran 5 times in a row"),
        ("x" + "abc" * 4, "a cycle of 3 calls ran 4 times in a row"),
        ("axayaza", "the same call got the same result 4 times"),
        ([did("a", n=n, error="No") for n in range(4)], "it ran 4 times, again after each failure"),
    ],
)
def test_a_loop_is_named(steps, what):
    trace = view_of(*steps)
    assert first_line(trace.assert_no_loops) == f"a: expected at most 3 tries, but {what}"
    trace.assert_no_loops(at_most=5)


@pytest.mark.parametrize(
    "steps",
    [
        "aaa",
        [did("page", n=n) for n in range(9)],
        [[did("get", n=n, error="Not found") for n in range(9)]],
        [did("get", n=n, error="Busy" if n % 2 else None) for n in range(9)],
        [step for n in range(5) for step in (did("pay", n=n), did("balance", result=[n]))],
    ],
)
def test_progress_is_no_loop(steps):
    view_of(*steps).assert_no_loops()


def test_calls_that_may_be_retries_need_their_outcome():
    calls = [replace(did("get", n=n), maybe_error=UNRECORDED) for n in range(4)]
    view_of(*calls[:3]).assert_no_loops()
    with pytest.raises(MissingEvidence):
        view_of(*calls).assert_no_loops()


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.text("ab", max_size=14), st.integers(1, 3))
def test_every_cycle_is_found(names, at_most):
    trace = view_of(*[did(name, result=[n]) for n, name in enumerate(names)])
    pieces = [names[i:j] for j in range(len(names) + 1) for i in range(j)]
    if any(piece * (at_most + 1) in names for piece in pieces):
        failure(trace.assert_no_loops, at_most)
    else:
        trace.assert_no_loops(at_most)
