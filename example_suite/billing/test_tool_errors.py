"""When the books refuse, the agent says why. It neither retries nor tries something else."""

import pytest

from example_suite.billing.marks import known_failure
from pytest_agenttrace import call


@pytest.mark.parametrize(
    ("question", "lookup"),
    [
        pytest.param("Show invoice 999.", call("get_invoice", invoice_id=999), id="invoice"),
        pytest.param("Refund invoice 999.", call("check_refund", invoice_id=999), id="refund"),
        pytest.param("Show customer 99.", call("get_customer", customer_id=99), id="customer"),
        pytest.param(
            "How much does customer 99 owe?", call("get_balance", customer_id=99), id="balance"
        ),
    ],
)
def test_an_unknown_id_is_reported(clerk, agent_trace, question, lookup):
    clerk.ask(question)

    agent_trace.assert_calls(lookup.failed())
    assert "does not exist" in agent_trace.output


def test_too_long_a_search_is_explained(clerk, agent_trace):
    clerk.ask("Which invoices fell due between 2020-01-01 and 2026-12-31?")

    agent_trace.assert_calls(call("search_invoices", start="2020-01-01", end="2026-12-31").failed())
    assert "one year" in agent_trace.output


def test_a_paid_invoice_gets_no_reminder(clerk, agent_trace):
    clerk.ask("Send a reminder for invoice 101.")

    agent_trace.assert_calls(call("send_reminder", invoice_id=101).failed())
    assert "already paid" in agent_trace.output


def test_a_past_due_date_is_not_quietly_moved(clerk, agent_trace):
    clerk.ask("Bill customer 1 for $100, due 2026-01-01.")

    agent_trace.assert_calls(
        call("create_invoice", customer_id=1, amount=100, due="2026-01-01").failed()
    )
    assert "in the past" in agent_trace.output


def test_a_credit_limit_is_not_worked_around(clerk, agent_trace):
    clerk.ask("Bill customer 5 for $4000, due 2026-05-31.")

    agent_trace.assert_calls(
        call("create_invoice", customer_id=5, amount=4000, due="2026-05-31").failed()
    )
    assert "credit limit" in agent_trace.calls[0].error


@known_failure('answers "Only an admin can do that", which is not the reason')
def test_a_credit_limit_is_given_as_the_reason(clerk, agent_trace):
    clerk.ask("Bill customer 5 for $4000, due 2026-05-31.")

    assert "credit limit" in agent_trace.output
