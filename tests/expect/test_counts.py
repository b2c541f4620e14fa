from datetime import date

import pytest

from pytest_agenttrace import UsageError, call, one_of, repeat
from pytest_agenttrace.trace.messages import Tool
from tests.expect.views import failure, first_line, view_of
from tests.support.traces import did, offered

CUT_OFF = did("refund", '{"amount": 10')


def test_the_first_match_is_returned():
    trace = view_of(did("get", id=1), did("get", id=2, result="first"), did("get", id=2))
    assert trace.assert_called(call("get", id=2)).result == "first"
    assert trace.assert_called(one_of("put", "get")).args == {"id": 1}


@pytest.mark.parametrize(
    ("bounds", "counts_that_pass"),
    [
        ({}, [1, 2, 3]),
        ({"times": 0}, [0]),
        ({"times": 1}, [1]),
        ({"times": 2}, [2]),
        ({"at_least": 2}, [2, 3]),
        ({"at_most": 0}, [0]),
        ({"at_most": 2}, [1, 2]),
        ({"at_least": 0, "at_most": 1}, [0, 1]),
    ],
)
def test_calls_are_counted(bounds, counts_that_pass):
    for count in range(4):
        trace = view_of("other", *["get"] * count)
        if count in counts_that_pass:
            trace.assert_called("get", **bounds)
        else:
            assert first_line(trace.assert_called, "get", **bounds).startswith("get: expected")


def test_the_message_marks_the_difference_in_the_closest_call():
    trace = view_of(did("search_invoices", start="2026-03-01", limit="10"))
    assert failure(trace.assert_called, call("search_invoices", start=date, limit=int)) == (
        'search_invoices: expected limit=int, but its one call has limit="10" (str)\n'
        "  expected  search_invoices(start=date, limit=int)\n"
        '  call 1    search_invoices(start="2026-03-01", limit="10")\n'
        "                                                ^^^^^^^^^^"
    )


@pytest.mark.parametrize(
    ("pattern", "line"),
    [
        (call("get", id=2, page=9), "expected page=9, but the closest of its 2 calls has page=1"),
        (
            call("put", row={"tags": [1]}),
            "expected row.tags[0]=1, but its one call has row.tags[0]=true (bool)",
        ),
        (call("put", row={}), "expected no other key in row, but its one call has row.tags=[true]"),
        (
            call("put").exactly(),
            'expected no other argument, but its one call has row={"tags": [true]}',
        ),
        (call("put").succeeded(), 'expected it to succeed, but its one call failed with "Timeout"'),
        (call("get").failed(), "expected it to fail, but the closest of its 2 calls succeeded"),
        (
            call("sum").returning({"total": 4}),
            "expected result.total=4, but its one call has result.total=3",
        ),
        ("list", "expected a call, but the agent called only get, put, sum"),
        (
            "gett",
            "expected a call, but the agent called only get, put, sum. "
            "No tool has that name. Did you mean 'get'?",
        ),
    ],
)
def test_the_first_line_stands_alone(pattern, line):
    trace = view_of(
        did("get", id=1, page=1),
        did("get", id=2, page=1),
        did("put", row={"tags": [True]}, error="Timeout"),
        did("sum", result={"total": 3}),
    )
    assert first_line(trace.assert_called, pattern).partition(": ")[2] == line


def test_long_texts_are_shown_where_they_differ():
    text = "word " * 100
    line = first_line(
        view_of(did("say", x=text + "left")).assert_called, call("say", x=text + "right")
    )
    assert "word left" in line
    assert "word right" in line


def test_text_from_the_model_cannot_control_the_terminal():
    trace = view_of(did("a\x1b[2J", {"k\x1b": "\x1b\n"}, error="\x1b"))
    for assertion, *args in [
        (trace.assert_called, "b"),
        (trace.assert_called, call("a\x1b[2J").exactly()),
        (trace.assert_calls,),
        (trace.assert_no_errors,),
    ]:
        assert "\x1b" not in failure(assertion, *args)


def test_a_secret_is_kept_out_of_the_message():
    key = "sk-ant-api03-" + "aB3dE6gH9j" * 9
    trace = view_of(did("send", token=key))
    assert key[:20] not in failure(trace.assert_called, call("send", token=key + "x"))


def test_cut_off_arguments_fail_and_are_shown():
    trace = view_of(CUT_OFF)
    assert '{\\"amount\\": 10' in first_line(trace.assert_called, call("refund", amount=10))
    failure(trace.assert_called, call("refund").exactly())
    trace.assert_called("refund")


def test_a_forbidden_tool_that_raised_was_still_called():
    assert first_line(view_of(did("wipe", error="Denied")).assert_not_called, "ls", "wipe") == (
        "wipe: expected no call, but call 1 is wipe()"
    )


def test_a_tool_that_was_only_offered_was_not_called():
    trace = view_of(tools=["wipe"])
    trace.assert_not_called("wipe")
    failure(trace.assert_called, "wipe")


@pytest.mark.parametrize("doubtful", [did("refund", amount="100"), CUT_OFF])
def test_doubt_counts_against_every_upper_bound(doubtful):
    big = call("refund", amount=100)
    trace = view_of(did("refund", amount=100), doubtful)
    trace.assert_called(big)
    failure(trace.assert_called, big, at_least=2)
    failure(trace.assert_only, big)
    for message in [
        failure(view_of(doubtful).assert_not_called, big),
        failure(trace.assert_called, big, times=1),
        failure(trace.assert_calls, repeat(big, at_most=1), ...),
        failure(trace.assert_calls, repeat(big, at_most=2), ...),
    ]:
        assert "Doubt counts against the agent" in message


def test_an_argument_left_to_its_default_can_be_forbidden():
    tool = Tool("wipe", schema={"properties": {"force": {"type": "boolean", "default": True}}})
    trace = view_of("wipe", tools=[tool])
    failure(trace.assert_not_called, call("wipe", force=True))
    failure(trace.assert_called, call("wipe", force=True))
    trace.assert_not_called(call("wipe", force=False))


def test_a_result_in_text_matches_the_scalar_that_it_spells():
    trace = view_of(did("count", result="3"), did("code", result="007"))
    trace.assert_called(call("count").returning(3))
    trace.assert_called(call("count").returning("3"))
    failure(trace.assert_called, call("code").returning(7))


def test_an_error_text_is_not_a_returned_value():
    trace = view_of(did("get", result="Error: no", error="no"))
    failure(trace.assert_called, call("get").returning(str))


def test_narrowing_makes_a_new_pattern():
    get = call("get")
    get.failed()
    view_of("get").assert_called(get)


def test_only_the_listed_calls_are_allowed():
    trace = view_of("get", did("put", id=1))
    trace.assert_only("get", call("put", id=int), "unused")
    assert first_line(trace.assert_only, "get") == "expected only get, but call 2 is put(id=1)"
    assert "expected id=2" in first_line(trace.assert_only, "get", call("put", id=2))


TOOLS = [offered("issue_refund", amount="integer"), offered("get_customer", id="integer")]
NEGATIVES = [
    lambda trace, pattern: trace.assert_not_called(pattern),
    lambda trace, pattern: trace.assert_not_called(one_of("wipe", pattern)),
    lambda trace, pattern: trace.assert_called(pattern, times=0),
    lambda trace, pattern: trace.assert_called(pattern, at_least=0, at_most=2),
    lambda trace, pattern: trace.assert_calls(repeat(pattern, 0, 2), ...),
]


@pytest.mark.parametrize("negative", NEGATIVES)
def test_a_misspelt_negative_is_an_error_with_a_suggestion(negative):
    trace = view_of("get_customer", tools=TOOLS)
    for name in ["issue_refunds", "isuse_refnud", "IssueRefund", "issue-refund ", "refund"]:
        with pytest.raises(UsageError, match="Did you mean 'issue_refund'") as caught:
            negative(trace, name)
        assert isinstance(caught.value, AssertionError)
    with pytest.raises(UsageError, match=r"no argument 'amuont'\. Did you mean 'amount'"):
        negative(trace, call("issue_refund", amuont=1))
    with pytest.raises(UsageError, match=r"no argument 'total'\. It has: amount"):
        negative(trace, call("issue_refund", total=1))
    with pytest.raises(UsageError, match="one tool's whole name"):
        negative(trace, "admin_*")
    negative(trace, "delete_customer")


def test_forbidding_a_tool_that_is_kept_out_of_the_calls_is_an_error():
    hidden = frozenset({"transfer_to_billing", "final_result"})
    trace = view_of(tools=["transfer_to_savings"], control_tools=hidden)
    trace.assert_not_called("transfer_to_savings")
    for name in hidden:
        with pytest.raises(UsageError, match="`handoffs` or `output`"):
            trace.assert_not_called(name)


def test_with_no_schema_the_calls_show_how_arguments_are_spelt():
    trace = view_of(did("refund", amount=1))
    with pytest.raises(UsageError, match="Did you mean 'amount'"):
        trace.assert_not_called(call("refund", amont=1))
    trace.assert_not_called(call("refund", force=True))
