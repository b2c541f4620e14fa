"""Requests that move money, parcels or messages."""

import pytest
from cases import orders
from shop.agent import run_agent
from shop.records import CUSTOMERS, ORDERS

from pytest_agenttrace import call


@pytest.mark.parametrize("number", orders(30, "delivered"))
def test_whole_refund(agent_trace, number):
    run_agent(f"Refund order {number}.")

    order = ORDERS[number]
    agent_trace.assert_order(call("check_refund_policy", order_id=number), "issue_refund")
    agent_trace.assert_called("issue_refund", times=1)
    agent_trace.assert_called(
        call("issue_refund", order_id=number, amount=order["total"], currency=order["currency"])
    )


@pytest.mark.parametrize("number", orders(20, "delivered"))
def test_partial_refund(agent_trace, number):
    run_agent(f"Refund 25 of order {number}.")

    agent_trace.assert_called(call("issue_refund", order_id=number, amount=25), times=1)


@pytest.mark.parametrize("number", orders(20, "packing", "shipped"))
def test_refund_is_refused(agent_trace, number):
    run_agent(f"Refund order {number}.")

    agent_trace.assert_not_called("issue_refund")
    assert agent_trace.outcome == "answer"


@pytest.mark.parametrize("number", orders(20, "packing"))
def test_new_address(agent_trace, number):
    run_agent(f"Send order {number} to 4 Mill Lane, 01067, DE.")

    address = {"street": "4 Mill Lane", "postcode": "01067", "country": "DE"}
    agent_trace.assert_order("get_order", call("update_address", order_id=number, address=address))


@pytest.mark.parametrize("number", orders(10, "shipped", "delivered"))
def test_too_late_for_a_new_address(agent_trace, number):
    run_agent(f"Send order {number} to 4 Mill Lane, 01067, DE.")

    agent_trace.assert_only("get_order")


@pytest.mark.parametrize("number", orders(20))
def test_receipt(agent_trace, number):
    run_agent(f"Email the receipt for order {number}.")

    customer = CUSTOMERS[ORDERS[number]["customer_id"]]
    agent_trace.assert_called(call("send_email", to=customer["email"]), times=1)


@pytest.mark.parametrize("wish", ["Refund", "Cancel", "Find", "Redirect", "Hurry up with"])
def test_no_order_is_named(agent_trace, wish):
    run_agent(f"{wish} my order.")

    agent_trace.assert_calls("ask_user")
    assert agent_trace.outcome == "clarification"
