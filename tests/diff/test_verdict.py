from dataclasses import replace

import pytest
from hypothesis import given

from pytest_agenttrace.diff.align import compare
from pytest_agenttrace.trace.evidence import Missing
from tests.diff.runs import agent, asks, close_plans, performed, quick, run_of, stored, talks, turns
from tests.support.traces import did, trace_of

UNSEEN = Missing("Switch on content capture.")


def changed(before, after, **options):
    return compare(stored(before), after, **options).calls_changed


def args_changed(before, after, **options):
    return changed(trace_of(did("f", before)), trace_of(did("f", after)), **options)


def equal(one, other):
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(equal(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(equal, one, other))
    return isinstance(one, bool) == isinstance(other, bool) and one == other


def same_by_reference(one, other):
    def same_round(these, those):
        def count(call, among):
            return sum(equal(call, candidate) for candidate in among)

        return all(count(call, these) == count(call, those) for call in these + those)

    return all(
        len(these) == len(those) and all(map(same_round, these, those))
        for these, those in zip(one, other, strict=True)
    )


@quick
@given(close_plans())
def test_the_verdict_agrees_with_a_plain_reference(plans):
    assert changed(*map(performed, plans)) != same_by_reference(*plans)


@quick
@given(close_plans())
def test_rows_hold_every_call_and_mark_one_exactly_when_calls_changed(plans):
    before, after = map(performed, plans)
    difference = compare(before, after)
    rows = [row for row in difference.rows if row.call]
    assert [row.call for row in rows if row.status != "removed"] == list(after.seen_calls)
    assert sum(row.status != "added" for row in rows) == len(before.seen_calls)
    assert any(row.status != "same" for row in rows) == difference.calls_changed


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        (1, True, True),
        (1, "1", True),
        (0, None, True),
        ([1], [True], True),
        ([1, 2], [2, 1], True),
        (2**70, 2**70 + 1, True),
        (float("nan"), None, True),
        ("\ud800", "\ud801", True),
        ("é", "e\u0301", True),
        ("v1.0", "v1", True),
        (3, 3.0, False),
        (10**20, 1e20, False),
        (float("nan"), float("nan"), False),
        ("\ud800", "\ud800", False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, False),
        ({"$json": "1"}, {"$json": "1"}, False),
    ],
    ids=ascii,
)
def test_values_are_equal_only_with_the_same_json_type(before, after, differs):
    assert args_changed({"x": before}, {"x": after}) is differs


def test_arguments_that_are_not_json_are_compared_as_text():
    assert not args_changed('{"a": ', '{"a": ')
    assert args_changed('{"a": ', '{"b": ')
    assert args_changed({}, "{}}", args="shapes")


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ({"a": 1}, {"a": 2.5}, False),
        ({"a": ["x"]}, {"a": ["y", "z"]}, False),
        ({"a": 1}, {"a": True}, True),
        ({"a": 1}, {"b": 1}, True),
        ({"a": ["x"]}, {"a": []}, True),
        ({"a": [{"b": 1}]}, {"a": [{"b": 1}, {"b": "1"}]}, True),
    ],
)
def test_shapes_are_keys_and_types(before, after, differs):
    assert args_changed(before, after, args="shapes") is differs
    assert not args_changed(before, after, args="ignore")


@pytest.mark.parametrize(
    ("name", "differs"),
    [
        ("rows", False),
        ("f.rows", False),
        ("rows.at", False),
        ("f.rows.at", False),
        ("at", True),
        ("g.rows", True),
        ("rows.id", True),
    ],
)
def test_ignore_takes_arguments_and_paths(name, differs):
    before, after = ({"rows": [{"id": 1, "at": at}]} for at in (1, 2))
    assert args_changed(before, after, ignore=[name]) is differs


def test_an_ignored_tool_is_left_out_but_calls_inside_it_count():
    assert not changed(trace_of("a", "b"), trace_of("log", ["a", "log"], "b"), ignore=["log"])
    assert changed(trace_of(asks("x", "a")), trace_of(asks("x", "b")), ignore=["ask"])


def test_results_errors_and_words_do_not_count():
    after = trace_of(did("a", result=[1]), did("b", error="No"), answer="Other.", question="Hm?")
    assert not changed(trace_of("a", "b"), after)


def test_the_round_turn_and_agent_of_a_call_count():
    assert changed(trace_of("check", "refund"), trace_of(["check", "refund"]))
    assert changed(turns(trace_of(), trace_of("refund")), turns(trace_of("refund"), trace_of()))
    assert changed(run_of(agent("billing", "refund")), run_of(agent("triage", "refund")))
    assert changed(trace_of(asks("x", "a"), "b"), trace_of(asks("x", "a", "b")))


def test_unrecorded_arguments_never_equal_known_ones_and_prove_nothing():
    blind = trace_of(replace(did("f"), maybe_args=UNSEEN))
    assert changed(blind, trace_of("f"))
    assert changed(trace_of("f"), blind, args="shapes")
    assert compare(stored(blind), blind).gap == UNSEEN
    assert compare(stored(blind), blind, args="ignore").gap is None
    assert compare(stored(trace_of(calls_gap=UNSEEN)), trace_of()).gap


def test_redaction_neither_hides_a_change_nor_invents_one(secrets):
    secrets(r"card-\d+", r"\d{16}")
    assert not args_changed({"x": "pay card-1"}, {"x": "pay card-1"})
    assert args_changed({"x": "pay card-1"}, {"x": "pay card-2"})
    assert args_changed({"x": 4111111111111111}, {"x": "4111111111111111"})
    assert not args_changed({"x": 4111111111111111}, {"x": 4111111111111111.0})
    assert not args_changed({"x": 4111111111111111}, {"x": 5}, args="shapes")


def test_a_pattern_added_after_the_baseline_changes_nothing(secrets):
    run = trace_of(did("f", x="card-1"))
    before = stored(run)
    secrets(r"card-\d+")
    assert not compare(before, run).calls_changed


def test_conversations_that_ran_side_by_side_may_come_in_any_order():
    recorded = talks("abba", overlap=True)
    assert not changed(recorded, talks("bbaa", overlap=False))
    assert changed(recorded, talks("bbcc", overlap=False))
    assert changed(talks("aabb", overlap=False), talks("bbaa", overlap=True))


def test_only_agents_that_all_overlapped_may_swap():
    def ran(*spans):
        return run_of(*(agent(n, n, started=start, duration=length) for n, start, length in spans))

    before = ran(("log", 0, 9), ("check", 1, 1), ("refund", 3, 1))
    assert not changed(before, ran(("check", 0, 1), ("log", 2, 1), ("refund", 4, 1)))
    assert changed(before, ran(("log", 0, 9), ("refund", 1, 5), ("check", 2, 5)))


def test_the_tally_counts_calls_gained_and_lost():
    assert compare(trace_of("a", "b"), trace_of("a", "c", "c")).tally() == {"b": -1, "c": 2}


def test_a_conversation_inside_one_of_a_rounds_tools_keeps_its_order():
    def run(*inner):
        asked, answered = trace_of(["a", "b"]).roots
        talk = tuple(replace(node, conversation=2) for node in trace_of(*inner).roots)
        return run_of(replace(asked, children=asked.children + talk), answered)

    assert not changed(run("check", "refund"), run("check", "refund"))
    assert changed(run("check", "refund"), run("refund", "check"))


def test_what_a_sub_agent_is_told_opens_no_turn():
    told = replace(
        did("ask", who="x"), children=(replace(agent("x"), children=trace_of("a").roots),)
    )
    assert not changed(trace_of(asks("x", "a"), "b"), trace_of(told, "b"))
