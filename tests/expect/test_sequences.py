from dataclasses import replace
from unittest.mock import ANY

import pytest

from pytest_agenttrace import ModelCall, UsageError, any_order, call, one_of, parallel, repeat
from pytest_agenttrace.expect.search import Search
from tests.expect.views import failure, first_line, view_of
from tests.support.traces import did


def test_matching_is_never_greedy():
    trace = view_of(did("f", a=1), did("f", a=2))
    trace.assert_calls(any_order(call("f", a=ANY), call("f", a=1)))
    trace.assert_calls(repeat("f"), call("f", a=2))
    trace.assert_calls(..., "f")


@pytest.mark.parametrize(
    ("steps", "patterns", "line"),
    [
        ("a", (), "expected no tool call, but call 1 is a()"),
        ("", ("a",), "expected a at call 1, but the agent called no tool"),
        ("a", ("a", "a"), "expected a at call 2, but the run ends after call 1"),
        ("aa", ("a",), "expected no call after a, but call 2 is a()"),
        ("ba", ("a", "b"), "expected a at call 1, but call 1 is b()"),
        ("ab", (..., "a"), "expected no call after a, but call 2 is b()"),
        ("bac", (..., "a", ..., "b"), "expected b after call 2, but there is no match"),
        ("ab", (..., "c", ...), "c: expected a call, but the agent called only a, b"),
        ("a", (any_order("a", "b"),), "b: expected a call, but the agent called only a"),
        (
            "ab",
            (any_order("a", "a", ...),),
            "a: expected 2 calls in any_order(), but found 1 left for it",
        ),
        (
            "acb",
            (any_order("a", "b"), ...),
            "expected any_order(a, b) with no other call between, but call 2 is c()",
        ),
        (
            "ab",
            (parallel("a", "b"),),
            "expected parallel(a, b) in one round, but the model asked in rounds 1 and 2",
        ),
        (
            [list("abc")],
            (parallel("a", "b"), ...),
            "expected parallel(a, b) to be all of round 1, but it also has c()",
        ),
        ("c", (one_of("a", "b"),), "expected one_of(a, b) at call 1, but call 1 is c()"),
        (
            "aab",
            (repeat("a", 3), ...),
            "expected a at least 3 times in a row, but after 2 call 3 is b()",
        ),
        (
            "aaaaa",
            (repeat("a", at_most=3), ...),
            "a: expected at most 3 calls, but the agent made 5",
        ),
        (
            "aaaa",
            (..., repeat("a", at_most=3)),
            "a: expected at most 3 calls, but the agent made 4",
        ),
        (
            "abaa",
            (any_order(repeat("a", at_most=2), ...),),
            "a: expected at most 2 calls, but the agent made 3",
        ),
        (
            "aba",
            (repeat("a", at_most=3), ...),
            "expected no such call outside repeat(a, at_most=3), but call 3 is a()",
        ),
        (
            [did("f", a=1), did("f", a=True)],
            (call("f", a=1), call("f", a=1)),
            "f: expected a=1, but call 2 has a=true (bool)",
        ),
    ],
)
def test_a_mismatch_says_where_and_why(steps, patterns, line):
    assert first_line(view_of(*steps, tools=list("abc")).assert_calls, *patterns) == line


@pytest.mark.parametrize(
    ("steps", "patterns"),
    [
        ("", ()),
        ("b", (repeat("a", 0), "b")),
        ("acbc", (any_order("b", "a", ...),)),
        ("aba", (any_order(repeat("a", at_most=2), "b"),)),
        ("abba", (repeat(any_order("a", "b"), 2, 2),)),
        ([list("abc")], (parallel("c", "a", ...),)),
        (["c", list("ab")], (any_order(parallel("b", "a"), "c"),)),
        ([list("ab")], ("a", "b")),
    ],
)
def test_a_sequence_that_fits_holds(steps, patterns):
    view_of(*steps, tools=list("abc")).assert_calls(*patterns)


def test_a_sub_agents_calls_inside_a_round_must_be_accounted_for():
    inner = ModelCall(7, children=(replace(did("search"), maybe_round=7),))
    trace = view_of([replace(did("ask_one"), children=(inner,)), "ask_two"])
    trace.assert_calls(parallel("ask_one", "ask_two", ...))
    failure(trace.assert_calls, parallel("ask_one", "ask_two"))
    failure(trace.assert_calls, parallel("ask_one", "ask_two", "search"))


def test_a_failure_in_a_long_run_shows_only_the_calls_nearby():
    trace = view_of(*[did("get", id=n) for n in range(3_000)])
    message = failure(trace.assert_calls, *[call("get", id=n % 2_000) for n in range(3_000)])
    assert message.startswith("get: expected id=0, but call 2001 has id=2000")
    assert len(message.splitlines()) < 25


def by_id(count):
    return [call("get", id=n) for n in range(count)]


LARGE = {
    "in order": by_id,
    "any order": lambda n: [any_order(*by_id(n)[::-1])],
    "any order, nested values": lambda n: [
        any_order(*[call("get", where={"n": [i]}) for i in range(n)])
    ],
    "any order, by type": lambda n: [any_order(*[call("get", id=int) for _ in range(n)])],
    "any order, loose first": lambda n: [any_order(*["get"] * (n // 2), *by_id(n // 2))],
    "any order, anywhere": lambda n: [..., any_order(*by_id(n)[n // 4 : n // 2]), ...],
    "any order, with others": lambda n: [any_order(*by_id(n)[::3], ...)],
    "gaps between": lambda n: [each for p in by_id(n)[::2] for each in (p, ...)],
    "many groups": lambda n: [any_order("get", "get") for _ in range(n // 2)],
    "many rounds": lambda n: [parallel("get") for _ in range(n)],
    "nested repeats": lambda n: [repeat(repeat(one_of("get", repeat("get"))))],
    "repeated group": lambda n: [repeat(any_order("get", call("get", id=int)))],
}


@pytest.mark.parametrize("patterns", LARGE.values(), ids=LARGE)
def test_work_grows_in_step_with_the_run(patterns, monkeypatch):
    steps = []
    monkeypatch.setattr(Search, "spend", lambda self, count: steps.append(count))
    trace = view_of(*[did("get", id=n, where={"n": [n]}) for n in range(2_000)])
    trace.assert_calls(*patterns(2_000))
    assert sum(steps) < 12 * 2_000


def test_a_pattern_too_tangled_to_decide_is_refused(monkeypatch):
    monkeypatch.setattr("pytest_agenttrace.expect.search.BASE_STEPS", 10_000)
    groups = [any_order("a", "a") for _ in range(40)]
    with pytest.raises(UsageError, match="too many ways to decide"):
        view_of(*"a" * 81).assert_calls(any_order(*groups))


def test_order_allows_other_calls_and_later_repeats():
    view_of(*"xaxbacb").assert_order("a", "b", "c")


@pytest.mark.parametrize(
    ("steps", "line"),
    [
        ("ba", "b: expected only after a, but it came in round 1, before round 2"),
        ("bab", "b: expected only after a, but it came in round 1, before round 2"),
        (
            [["a", "b"]],
            "b: expected only after a, but the model asked for both in round 1, "
            "before it saw a result",
        ),
        ("a", "b: expected a call, but the agent called only a"),
    ],
)
def test_order_fails_on_a_call_that_came_too_early_or_never(steps, line):
    assert first_line(view_of(*steps, tools=["a", "b"]).assert_order, "a", "b") == line


def test_a_doubtful_call_can_break_the_order_but_not_satisfy_it():
    early = view_of(did("pay", n="1"), "check", did("pay", n=1))
    failure(early.assert_order, "check", call("pay", n=1))
    unchecked = view_of(did("check", n="1"), "pay", did("check", n=1))
    failure(unchecked.assert_order, call("check", n=1), "pay")
