import pytest

from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.trace.records import ToolRecord
from tests.trace.runs import shape


def test_parallel_runs_find_their_calls_by_arguments_that_were_converted(run):
    chat = run.chat("Hi").asks(("get", {"id": "1"}), ("get", {"id": "2"}))
    run.watched("get", {"id": 2, "full": False}, error="KeyError: 2")
    run.watched("get", {"id": 1, "full": False}, result="one")
    chat.gets("one", "no").says("Done.")

    assert [
        (c.args["id"], c.received_args["id"], c.result, c.error) for c in run.trace().calls
    ] == [
        ("1", 1, "one", None),
        ("2", 2, None, "KeyError: 2"),
    ]


def test_hundreds_of_equal_calls_keep_their_order(run):
    chat = run.chat("Hi").asks(*["roll"] * 300)
    for number in range(300):
        run.watched("roll", {}, result=str(number))
    chat.gets(*["?"] * 300).says("Done.")

    assert [call.result for call in run.trace().calls] == [str(number) for number in range(300)]


def test_a_run_does_not_go_to_an_earlier_call_that_was_refused(run):
    run.chat("Abandoned").asks("get")
    chat = run.chat("Hi").asks("get").gets("refused").asks("get")
    run.watched("get", {}, result="ran")
    chat.gets("ran").says("Done.")

    assert [call.started is not None for call in run.trace().calls] == [False, False, True]


def test_an_error_needs_more_than_the_text_of_a_result(run):
    run.chat("Hi").asks("a").gets("Error: no").asks("b").gets("no", failed=True).says("Done.")
    unflagged, flagged = run.trace().calls

    assert flagged.error == "no"
    with pytest.raises(MissingEvidence, match=r"agent_tools\.watch"):
        _ = unflagged.error


def test_a_crash_in_a_tool_is_the_outcome(run):
    run.chat("Hi").asks("a")
    run.watched("a", {}, error="TimeoutError: ledger")

    assert (run.trace().outcome, run.trace().output) == ("error", None)


def test_the_agents_own_retries_are_calls_of_that_round(run):
    chat = run.chat("Hi").asks(("pay", {"n": 1}))
    for error in ("Timeout", "Timeout", None):
        run.watched("pay", {"n": 1}, error=error)
    chat.gets("ok").says("Done.")

    assert [(call.round, call.error) for call in run.trace().calls] == [
        (1, "Timeout"),
        (1, "Timeout"),
        (1, None),
    ]


def test_a_call_that_no_model_asked_for_counts_but_has_no_round(run):
    run.watched("prefetch", {"n": 1})
    run.chat("Hi").says("Done.")
    (call,) = run.trace().calls

    assert call.args == {"n": 1}
    with pytest.raises(MissingEvidence, match="No recorded model reply asks"):
        _ = call.round


def test_a_tool_called_by_a_tool_does_not_take_the_models_call(run):
    chat = run.chat("Hi").asks("report", "get")
    with run.watching("report", {}):
        run.watched("get", {}, result="inner")
    run.watched("get", {}, result="asked")
    chat.gets("r", "asked").says("Done.")
    trace = run.trace()

    assert shape(trace.roots) == [{1: [{"report": ["get"]}, "get"]}, 2]
    assert [call.result for call in trace.calls_to("get")] == ["inner", "asked"]


@pytest.mark.parametrize("orphan", [False, True])
def test_span_watch_and_server_request_are_one_call(run, orphan):
    chat = run.chat("Hi").asks("get")
    with (
        run.span(ToolRecord, name="get", source="framework"),
        run.watching("get", {}, orphan=orphan),
    ):
        run.add(ToolRecord, name="get", source="mcp", transport=True, error="no", orphan=orphan)
    chat.gets("no").says("Done.")

    assert [(call.received_args, call.error) for call in run.trace().calls] == [({}, "no")]


@pytest.mark.parametrize(
    "text", ['{"n": ', "[1]", '{"n": NaN}', '{"n":' + "[" * 5000 + "]" * 5000 + "}"], ids=len
)
def test_arguments_that_are_no_json_object_are_kept_as_text(run, text):
    run.chat("Hi").asks(("a", text))
    (call,) = run.trace().calls

    assert (call.args, call.raw_args) == (None, text)


def test_arguments_keep_huge_integers_and_lone_surrogates(run):
    run.chat("Hi").asks(("a", {"n": 2**70 + 1, "s": "\ud800"}), ("b", ""))

    assert [call.args for call in run.trace().calls] == [{"n": 2**70 + 1, "s": "\ud800"}, {}]


def test_two_methods_of_one_tool_are_one_call_and_recursion_is_two(run):
    with run.span(ToolRecord, name="walk", raw_args='{"depth": 2}'):  # noqa: SIM117
        with run.span(ToolRecord, name="walk", raw_args='{"depth": 2}'):
            run.add(ToolRecord, name="walk", raw_args='{"depth": 1}')

    assert [call.args for call in run.trace().calls] == [{"depth": 2}, {"depth": 1}]
