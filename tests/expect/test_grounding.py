import decimal
import re
from dataclasses import replace

import pytest

from pytest_agenttrace import redaction
from pytest_agenttrace.errors import MissingEvidence
from pytest_agenttrace.expect.grounding.check import check_grounded, ungrounded
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.messages import AskedCall, Message, ModelRequest, ToolReply
from pytest_agenttrace.trace.nodes import ModelCall
from tests.support.prompted import prompted
from tests.support.traces import did, trace_of


def loose(*steps, answer, question="Help me.", **request):
    trace = prompted(trace_of(*steps, answer=answer, question=question), **request)
    return [figure.text for figure in ungrounded(trace)]


def test_arithmetic_done_in_the_models_head_is_named_with_the_unused_tool():
    trace = trace_of(
        did("search_docs", result="850 jobs a second"),
        question="How many in 1,080,000 seconds?",
        answer="850 × 1,080,000 = 918,000,000 jobs.",
        tools=["search_docs", "calculate"],
    )
    with pytest.raises(AssertionError) as failure:
        check_grounded(prompted(trace))
    lines = str(failure.value).splitlines()
    assert lines[0] == "no tool returned and no one supplied: 918,000,000"
    assert lines[-1] == "  offered but never called: calculate"


def test_the_user_the_prompt_and_a_tools_error_are_sources():
    failed = did("get", error="HTTP 503", result=Missing("it raised"))
    answer = "Invoice 42 gave 503; try in 30 days, not 31."
    assert loose(failed, answer=answer, question="Invoice 42?", system="Wait 30 days.") == ["31"]


@pytest.mark.parametrize(
    "result",
    [
        "ok",
        "918000000.0",
        "No results for 918,000,000",
        {"result": 918000000},
        [{"type": "text", "text": "918000000"}],
    ],
)
def test_a_number_is_not_grounded_by_passing_through_a_tool(result):
    step = did("calculate", expression="918000000", result=result)
    assert loose(step, answer="918 million") == ["918 million"]


@pytest.mark.parametrize(
    ("sent", "result", "answer"),
    [
        (1234.567, "1234.57", "1,234.57"),
        (-50, "50", "50"),
        (0.15, "Saved 15%", "15%"),
        (999, {"amount_cents": 99900}, "999"),
        ("2026-03-04", "Booked for March 4", "March 4"),
        (999, [{"id": 1, "value": 999}], "999"),
    ],
)
def test_nor_by_coming_back_in_another_form(sent, result, answer):
    assert loose(did("store", value=sent, result=result), answer=answer) == [answer]


def test_a_result_that_is_only_near_an_argument_is_a_source():
    step = did("calculate", expression="170400 - 400", result="170000")
    assert loose(step, answer="170,000") == []


def test_a_row_that_a_search_found_may_equal_its_argument():
    step = did("search", start="2026-03-01", result=[{"due": "2026-03-01"}])
    assert loose(step, answer="It was due on March 1.") == []


def test_a_sub_agent_cannot_vouch_for_its_own_figure_or_its_callers():
    inner = ModelCall(
        2,
        user_input="Check 555.",
        maybe_text="555, 777 and 850",
        children=(did("search_docs", result="850"),),
    )
    step = replace(did("delegate", task="Check 555.", result="555, 777 and 850"), children=(inner,))
    assert loose(step, answer="555, 777 and 850") == ["555", "777"]


def test_nor_can_a_model_that_ran_inside_one_of_two_parallel_calls():
    trace = trace_of(
        [did("a", task="555", result="777"), did("b", result="850")], answer="555 and 777 of 850"
    )
    asking, answering = trace.roots
    inner = ModelCall(3, user_input="555", maybe_text="777")
    trace = replace(trace, roots=(replace(asking, children=(*asking.children, inner)), answering))
    assert [figure.text for figure in ungrounded(prompted(trace))] == ["555", "777"]


def test_an_earlier_turns_results_count_and_its_answers_do_not():
    earlier = ModelRequest(
        messages=(
            Message("assistant", calls=(AskedCall("a", "get", '{"id": 66}'),)),
            Message("tool", results=(ToolReply("a", "66 owes 120"),)),
            Message("assistant", "It is 999."),
        )
    )
    assert loose(answer="120, not 999 or 66", earlier=earlier) == ["999", "66"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Three invoices are due.", []),
        ("I found **3** overdue invoices.", []),
        ("3 results", []),
        ("There are 3.", []),
        ("Number of invoices: 3", []),
        ("Number of days: 3", ["3"]),
        ("Four invoices are due.", ["Four"]),
        ("They are due in 3 days.", ["3"]),
        ("The $3 invoice.", ["3"]),
    ],
)
def test_counting_a_returned_list_is_grounded(answer, expected):
    assert loose(did("search_invoices", result=[{}, {}, {}]), answer=answer) == expected


@pytest.mark.parametrize("answer", [None, "", " \n"])
def test_a_run_with_no_answer_does_not_pass(answer):
    with pytest.raises(AssertionError, match="the run gave none"):
        check_grounded(trace_of(answer=answer))


def test_an_uncaptured_answer_is_missing_evidence():
    with pytest.raises(MissingEvidence, match="no content"):
        check_grounded(trace_of(maybe_output=Missing("no content")))


def test_an_uncaptured_result_matters_only_if_a_figure_is_left_over():
    steps = did("a", result="12"), did("b", result=Missing("no content"))
    assert loose(*steps, answer="12") == []
    with pytest.raises(MissingEvidence, match="no content"):
        loose(*steps, answer="13")


def test_the_agents_decimal_context_changes_nothing():
    with decimal.localcontext(prec=2, traps=[decimal.Inexact]):
        assert loose(did("a", result="1234"), answer="1,234 or 1,235") == ["1,235"]


def test_a_piece_of_a_secret_is_not_shown():
    redaction.configure([re.compile(r"4111 \d+ \d+ \d+")])
    try:
        with pytest.raises(AssertionError) as failure:
            check_grounded(prompted(trace_of(answer="Card 4111 2222 3333 4444 owes 75.")))
    finally:
        redaction.configure([])
    assert "2222" not in str(failure.value)
    assert "; 75" in str(failure.value)
