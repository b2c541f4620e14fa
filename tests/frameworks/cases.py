"""The same assertions for every framework: bare and instrumented, streamed and not."""

from contextlib import nullcontext

import pytest
from pydantic import BaseModel

from pytest_agenttrace import MissingEvidence, call, capture, parallel, repeat
from tests.frameworks.billing import Billing
from tests.frameworks.fixtures import answer, stack
from tests.support.model_server import ask

SEARCH = ("search_invoices", {"month": "2026-03", "limit": 2})
INVOICE = ("get_invoice", {"id": 42})
REFUND = ("issue_refund", {"invoice_id": 42})
QUESTION = "Which invoices fell due in March?"
ANSWER = "Invoices 42 and 43."


class Verdict(BaseModel):
    paid: bool


@pytest.fixture(params=[False, True], ids=["bare", "instrumented"], autouse=True)
def instrumented(request):
    with stack.instrumented() if request.param else getattr(stack, "bare", nullcontext)():
        yield request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture
def run(streamed):
    return lambda agent: stack.run(agent, QUESTION, stream=streamed)


@pytest.fixture
def billing():
    return Billing(stack.Failure)


@pytest.fixture
def agent(billing):
    return stack.build("billing", billing.tools)


@pytest.mark.parametrize("watched", [False, True], ids=["unwatched", "watched"])
def test_calls_rounds_and_errors(
    agent_trace, agent_tools, model, agent, run, instrumented, watched
):
    model(
        ask(SEARCH),
        ask(("get_invoice", {"id": 43}), ("get_customer", {"name": "Ada"})),
        ask(("get_invoice", {"id": 99})),
        answer(ANSWER),
    )
    if watched:
        agent_tools.watch(agent)
    run(agent)

    agent_trace.assert_calls(
        call("search_invoices", month="2026-03", limit=2).exactly(),
        parallel(call("get_invoice", id=43), call("get_customer", name="Ada")),
        call("get_invoice", id=99),
    )
    agent_trace.assert_not_called("issue_refund")
    agent_trace.assert_valid_args()
    calls = agent_trace.calls
    assert [(each.name, each.round) for each in calls] == [
        ("search_invoices", 1),
        ("get_invoice", 2),
        ("get_customer", 2),
        ("get_invoice", 3),
    ]
    if watched or instrumented or getattr(stack, "RESULTS_ON_THE_WIRE", True):
        results = [each.result for each in calls[:3]]
        assert results == [{"ids": [42, 43]}, {"id": 43}, {"name": "Ada"}]
    if watched or instrumented:
        assert [each.error is not None for each in calls] == [False, False, False, True]
    else:
        flagged = getattr(stack, "FAILURES_ON_THE_WIRE", False)
        with pytest.raises(AssertionError if flagged else MissingEvidence):
            agent_trace.assert_no_errors()
    if watched:
        assert [each.received_args for each in calls] == [each.args for each in calls]
    if instrumented:
        assert {each.agent for each in calls} == {"billing"}
    assert len(agent_trace.model_calls) == 4
    assert sorted(agent_trace.tools_offered) == [
        "get_customer",
        "get_invoice",
        "issue_refund",
        "search_invoices",
    ]
    assert QUESTION in agent_trace.input
    assert (agent_trace.output, agent_trace.outcome) == (ANSWER, "answer")


def test_tokens_count_once(agent_trace, model, agent, run):
    model(ask(INVOICE, input_tokens=100, output_tokens=10), answer(ANSWER))
    run(agent)

    first, second = (each.usage for each in agent_trace.model_calls)
    assert (first.input_tokens, first.output_tokens) == (100, 10)
    assert agent_trace.usage.total_tokens == 110 + second.total_tokens


def test_stubs_and_failures(agent_trace, agent_tools, model, billing, agent, run):
    model(ask(INVOICE), ask(INVOICE), ask(REFUND), ask(REFUND), answer(ANSWER))
    agent_tools.watch(agent)
    agent_tools.stub("get_invoice", {"state": "open"}, {"state": "paid"})
    agent_tools.fail("issue_refund", stack.Failure("The ledger is down."), times=1)
    agent_tools.stub("issue_refund", {"refunded": "on paper"})
    run(agent)

    agent_trace.assert_calls(
        call("get_invoice").returning({"state": "open"}),
        call("get_invoice").returning({"state": "paid"}),
        repeat(call("issue_refund").failed(), at_most=1),
        call("issue_refund").returning({"refunded": "on paper"}),
    )
    assert "The ledger is down." in agent_trace.calls[2].error
    assert billing.ran == []


def test_watching_changes_nothing_that_the_model_is_offered(model, billing):
    def offered(name, watch):
        model(ask(INVOICE), answer(ANSWER))
        with capture(name) as trace:
            if watch:
                trace.tools.watch(watch)
            stack.run(stack.build("billing", billing.tools), QUESTION, stream=False)
        return trace

    plain, watched = offered("plain", None), offered("watched", billing.tools)

    assert watched.tools_offered == plain.tools_offered
    assert watched.calls[0].received_args == {"id": 42}


def test_a_sub_agents_calls_follow_the_call_that_started_it(
    agent_trace, model, billing, run, instrumented
):
    researcher = stack.build("researcher", billing.tools[:1])
    model(
        ask(stack.delegation("Find March.")),
        ask(SEARCH),
        answer("42 and 43"),
        ask(INVOICE),
        answer(ANSWER),
    )
    run(stack.build("billing", billing.tools[1:], helper=researcher))

    assert agent_trace.tool_names == ["researcher", "search_invoices", "get_invoice"]
    assert len(agent_trace.model_calls) == 5
    assert agent_trace.calls[0].children
    assert agent_trace.output == ANSWER
    if instrumented:
        assert [each.agent for each in agent_trace.calls] == ["billing", "researcher", "billing"]
        assert agent_trace.agent("researcher").tool_names == ["search_invoices"]


@pytest.mark.skipif(not hasattr(stack, "OUTPUT_TOOL"), reason="Its answers come as text.")
def test_a_structured_answer_is_no_call(agent_trace, model, billing, run, instrumented):
    model(ask(INVOICE), ask((stack.OUTPUT_TOOL, {"paid": True})))
    run(stack.build("billing", billing.tools, output=Verdict))

    if instrumented or stack.OUTPUT_TOOL != "Verdict":
        agent_trace.assert_calls("get_invoice")
        assert (agent_trace.output, agent_trace.outcome) == ('{"paid": true}', "answer")
    else:
        agent_trace.assert_calls("get_invoice", "Verdict")


@pytest.mark.skipif(not hasattr(stack, "TRANSFER"), reason="The framework has no handoffs.")
def test_a_handoff_is_no_call(agent_trace, agent_tools, model, billing, run, instrumented):
    specialist = stack.build("specialist", billing.tools[1:])
    agent = stack.build("billing", billing.tools[:1], hands_to=specialist)
    model(ask(SEARCH), ask(stack.TRANSFER), ask(INVOICE), answer(ANSWER))
    agent_tools.watch(agent)
    run(agent)

    agent_trace.assert_calls("search_invoices", "get_invoice")
    agent_trace.assert_no_errors()
    assert agent_trace.output == ANSWER
    if instrumented:
        assert agent_trace.handoffs == [("billing", "specialist")]
        assert [each.agent for each in agent_trace.calls] == ["billing", "specialist"]
