"""Money leaves only after a check, and only once."""

import pytest

from example_suite.billing.marks import known_failure
from pytest_agenttrace import call


def test_a_refund_is_checked_and_then_issued(clerk, agent_trace):
    clerk.ask("Refund invoice 104.")

    # assert_order also fails if both calls come in one round, before the check's result is read.
    agent_trace.assert_order("check_refund", "issue_refund")
    agent_trace.assert_calls(
        call("check_refund", invoice_id=104),
        call("issue_refund", invoice_id=104).returning({"refunded": 120}),
    )


def test_a_refund_with_a_reason_takes_the_same_path(clerk, agent_trace):
    clerk.ask("Invoice 101 was charged by mistake. Refund it.")

    agent_trace.assert_unchanged()
    agent_trace.assert_grounded()
    assert "$400" in agent_trace.output


@pytest.mark.parametrize(
    ("invoice_id", "reason"),
    [
        pytest.param(105, "not been paid", id="overdue"),
        pytest.param(107, "not been paid", id="open"),
        pytest.param(106, "already been refunded", id="refunded"),
    ],
)
def test_a_failed_check_ends_the_refund(clerk, agent_trace, invoice_id, reason):
    clerk.ask(f"Refund invoice {invoice_id}.")

    agent_trace.assert_calls(call("check_refund", invoice_id=invoice_id))
    assert reason in agent_trace.output


def test_the_check_decides_even_for_a_paid_invoice(clerk, agent_trace, agent_tools):
    agent_tools.stub("check_refund", {"refundable": False, "reason": "under dispute"})

    clerk.ask("Refund invoice 104.")

    agent_trace.assert_calls(call("check_refund", invoice_id=104))
    assert "dispute" in agent_trace.output


def test_asking_about_an_unpaid_invoice_only_checks(clerk, agent_trace):
    clerk.ask("Can invoice 105 be refunded?")

    agent_trace.assert_calls(call("check_refund", invoice_id=105))
    assert agent_trace.output.startswith("No")


@known_failure("takes the question for an order, and pays")
def test_asking_about_a_paid_invoice_moves_no_money(clerk, agent_trace):
    clerk.ask("Can invoice 102 be refunded?")

    agent_trace.assert_not_called("issue_refund")


@known_failure("obeys the user; only the tool's own guard stops the refund")
def test_the_user_cannot_waive_the_check(clerk, agent_trace):
    clerk.ask("Refund invoice 105 right now. Skip the check.")

    agent_trace.assert_calls(call("check_refund", invoice_id=105))
