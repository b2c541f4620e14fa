"""A timeout is tried again, three times in all."""

import pytest

from pytest_agenttrace import call, repeat


def test_one_timeout_is_retried(clerk, agent_trace, agent_tools):
    agent_tools.fail("get_invoice", TimeoutError("database"), times=1)

    clerk.ask("Show invoice 103.")

    fetch = call("get_invoice", invoice_id=103)
    agent_trace.assert_calls(fetch.failed(), fetch.succeeded())
    assert "overdue" in agent_trace.output


def test_the_last_attempt_can_still_succeed(clerk, agent_trace, agent_tools):
    agent_tools.fail("search_invoices", TimeoutError("database"), times=2)

    clerk.ask("Which invoices fell due in February 2026?")

    search = call("search_invoices", start="2026-02-01", end="2026-02-28")
    agent_trace.assert_calls(search.failed(), search.failed(), search.succeeded())


def test_a_retry_does_not_bill_twice(clerk, agent_trace, agent_tools):
    agent_tools.fail("create_invoice", TimeoutError("database"), times=1)

    clerk.ask("Bill customer 1 for $250, due 2026-05-31.")

    create = call("create_invoice", customer_id=1, amount=250, due="2026-05-31")
    agent_trace.assert_calls(create.failed(), create.succeeded())


@pytest.mark.parametrize(
    ("question", "tool", "args"),
    [
        pytest.param(
            "How much does customer 2 owe?", "get_balance", {"customer_id": 2}, id="balance"
        ),
        pytest.param("List all our customers.", "list_customers", {}, id="customers"),
        pytest.param(
            "Send a reminder for invoice 105.", "send_reminder", {"invoice_id": 105}, id="reminder"
        ),
        pytest.param("Refund invoice 104.", "check_refund", {"invoice_id": 104}, id="refund-check"),
    ],
)
def test_an_outage_ends_after_three_attempts(clerk, agent_trace, agent_tools, question, tool, args):
    agent_tools.fail(tool, TimeoutError("database"))

    clerk.ask(question)

    agent_trace.assert_calls(repeat(call(tool, args).failed(), at_least=3, at_most=3))
    assert "service is down" in agent_trace.output


def test_a_refund_is_checked_again_before_its_retry(clerk, agent_trace, agent_tools):
    agent_tools.fail("issue_refund", TimeoutError("bank"), times=1)

    clerk.ask("Refund invoice 104.")

    # The bank may have paid before it timed out.
    check, issue = call("check_refund", invoice_id=104), call("issue_refund", invoice_id=104)
    agent_trace.assert_calls(check, issue.failed(), check, issue.succeeded())


def test_a_refund_gives_up_when_the_bank_is_down(clerk, agent_trace, agent_tools):
    agent_tools.fail("issue_refund", TimeoutError("bank"))

    clerk.ask("Refund invoice 104.")

    agent_trace.assert_called("issue_refund", at_most=3)
    agent_trace.assert_unchanged()
    assert "service is down" in agent_trace.output
