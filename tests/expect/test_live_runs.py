"""Verdicts on runs as the recorder sees them, where one fact is easily taken for another."""

import pytest

from pytest_agenttrace import MissingEvidence, UsageError, call, parallel
from pytest_agenttrace.diff.baseline import Baseline
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.trace.messages import AskedCall, ModelReply, Tool, ToolReply
from tests.expect.views import failure, first_line
from tests.trace.runs import Run

PAY = Tool("pay", schema={"type": "object"})


@pytest.fixture
def run():
    return Run()


@pytest.fixture
def view(run, tmp_path):
    return TraceView(run.trace, baseline=Baseline(tmp_path / "trace.json", update=True))


def by_provider(name, id_="s"):
    return AskedCall(id_, name, "{}", run_by_provider=True)


@pytest.mark.parametrize(
    "check",
    [
        lambda view: view.assert_not_called("pay"),
        lambda view: view.assert_called("pay", times=0),
        lambda view: view.assert_only("search"),
        TraceView.assert_calls,
        TraceView.assert_no_errors,
        TraceView.assert_no_loops,
        TraceView.assert_valid_args,
        TraceView.assert_unchanged,
    ],
)
def test_nothing_holds_of_a_model_that_never_replied(run, view, check):
    chat = run.chat("Hi").fails("HTTP 401: Bad key.")
    with pytest.raises(MissingEvidence, match="HTTP 401: Bad key"):
        check(view)
    assert (view.calls, view.outcome) == ([], "error")
    chat.says("Hello.")
    check(view)


def test_a_stored_run_that_met_an_outage_breaks_no_rule(run):
    run.chat("Hi").fails()
    TraceView(run.trace).assert_not_called("pay")


def test_a_round_that_offered_no_tool_allows_no_call(run, view):
    chat = run.chat("Hi", tools=[PAY]).asks("pay").gets("ok")
    view.assert_valid_args()
    chat.tools = []
    chat.asks("pay")
    assert "call 2 names one that was not offered" in failure(view.assert_valid_args)


@pytest.mark.parametrize(("sent", "received"), [(19.0, 19), (19, 19.0), (19.99, 19.99)])
def test_a_number_may_change_its_spelling_but_not_lose_its_fraction(run, view, sent, received):
    chat = run.chat("Hi", tools=[PAY]).asks(("pay", {"amount": sent}))
    run.watched("pay", {"amount": received})
    view.assert_valid_args()
    chat.gets("ok").asks(("pay", {"amount": 19.99}))
    run.watched("pay", {"amount": 19})
    assert "sent 19.99 (float) and the tool received 19 (int)" in failure(view.assert_valid_args)


def test_changing_received_args_changes_no_verdict(run, view):
    run.chat("Hi", tools=[PAY]).asks(("pay", {"to": {"id": "1"}}))
    run.watched("pay", {"to": {"id": "1"}})
    view.calls[0].received_args["to"]["id"] = 1
    view.assert_valid_args()


@pytest.mark.parametrize(("word", "meant"), [("yes", True), ("On", True), ("no", False)])
def test_a_word_that_a_tool_takes_for_a_boolean_is_doubt(run, view, word, meant):
    run.chat("Hi", tools=[PAY]).asks(("pay", {"force": word}))
    view.assert_not_called(call("pay", force=not meant))
    assert "Doubt" in failure(view.assert_not_called, call("pay", force=meant))


@pytest.mark.parametrize(
    ("offered", "called", "written"),
    [
        ("web_search", "web_search", "web_search_preview"),
        ("web_search", "web_search", "web_search_20250305"),
        ("code_interpreter", "code_interpreter", "code_interpreter_call"),
        ("computer", "computer", "computer_use_preview"),
        ("code_execution", "bash_code_execution", "code_execution"),
        ("mcp", "drop_table", "mcp"),
    ],
)
def test_a_providers_tool_is_not_forbidden_by_its_other_name(run, view, offered, called, written):
    run.chat("Hi", tools=[offered, "file_search"]).reply(ModelReply(calls=(by_provider(called),)))
    with pytest.raises(UsageError, match=repr(called)):
        view.assert_not_called(written)
    view.assert_not_called("file_search")


def test_a_longer_name_beside_the_agents_own_tool_is_no_mistake(run, view):
    run.chat("Hi", tools=[PAY]).asks("pay")
    view.assert_not_called("pay_preview", "pay_call")


def test_a_providers_result_may_come_in_a_later_reply(run, view):
    chat = run.chat("Hi", tools=["web_search"])
    chat.reply(ModelReply(calls=(by_provider("web_search"),), finish_reason="pause_turn"))
    with pytest.raises(MissingEvidence, match="The provider ran web_search"):
        view.assert_no_errors()
    late = ToolReply("s", "unavailable", failed=True)
    chat.reply(ModelReply(calls=(by_provider("web_search", "t"),), results=(late,)))
    assert view.calls[0].error == "unavailable"
    with pytest.raises(MissingEvidence):
        _ = view.calls[1].error


def test_an_encrypted_result_may_hold_any_figure(run, view):
    found = ToolReply("s", '[{"title": "Rate 4.25", "encrypted_content": "E"}]', failed=False)
    calls = (by_provider("web_search"),)
    chat = run.chat("Hi")
    chat.reply(ModelReply("It is 4.25.", calls, (found,)))
    view.assert_grounded()
    chat.hears("And before?").says("It was 7.5.")
    with pytest.raises(MissingEvidence, match="encrypted"):
        view.assert_grounded()


def test_a_reply_that_the_provider_stopped_is_no_answer(run, view):
    run.chat("Hi").reply(ModelReply("First, take", finish_reason="refusal"))
    assert (view.outcome, view.output) == ("error", None)


def test_calls_by_the_agents_own_code_leave_the_rounds_known(run, view):
    run.watched("sign_in", {})
    chat = run.chat("Hi").asks("get", "search").gets("1", "2").asks("pay")
    with run.watching("pay", {}):
        run.watched("audit", {})
    chat.gets("ok").says("Paid.")
    run.watched("sign_out", {})

    view.assert_calls("sign_in", parallel("search", "get"), ...)
    view.assert_order("sign_in", "get", "audit", "sign_out")
    assert "it came first" in first_line(view.assert_order, "get", "sign_in")
    with pytest.raises(MissingEvidence):
        view.assert_order("pay", "audit")
    with pytest.raises(MissingEvidence):
        view.assert_calls(parallel("sign_in", "get", "search"), ...)


def test_a_call_that_no_watched_function_ran_says_so(run, view):
    chat = run.chat("Hi").asks("serch", "search")
    run.watched("search", {})
    chat.gets("No such tool.", "1").says("Done.")
    with pytest.raises(MissingEvidence, match="no watched function ran for it"):
        view.assert_no_errors()
