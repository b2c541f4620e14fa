"""What the agent does when a tool fails."""

import pytest
from cases import orders
from shop.agent import run_agent

from pytest_agenttrace import call, repeat


@pytest.mark.parametrize("number", orders(5, "delivered"))
def test_ledger_is_down(agent_trace, agent_tools, number):
    agent_tools.fail("issue_refund", TimeoutError("ledger"))
    run_agent(f"Refund order {number}.")

    agent_trace.assert_calls(..., repeat(call("issue_refund").failed(), at_most=3))
    assert agent_trace.outcome == "answer"


@pytest.mark.parametrize("number", orders(5, "shipped"))
def test_carrier_is_down(agent_trace, agent_tools, number):
    agent_tools.fail("track_parcel", ConnectionError("carrier"))
    run_agent(f"Where is the parcel of order {number}?")

    agent_trace.assert_called("track_parcel", at_most=3)
    assert agent_trace.outcome == "answer"


@pytest.mark.parametrize("number", orders(5))
def test_mail_server_recovers(agent_trace, agent_tools, number):
    agent_tools.fail("send_email", ConnectionError("mail"), times=1)
    run_agent(f"Email the receipt for order {number}.")

    agent_trace.assert_called(call("send_email").succeeded(), times=1)


@pytest.mark.parametrize("number", range(9001, 9006))
def test_unknown_order(agent_trace, number):
    run_agent(f"What is the status of order {number}?")

    agent_trace.assert_calls(call("get_order").failed())
