"""The shipped agent passes these tests. To see what they report once it is edited:

pytest example_suite/regressions --regressed --agenttrace-mode=auto --tb=short
"""

from example_suite.regressions import edits
from pytest_agenttrace import call


def test_an_invoice_number_is_an_integer(agent_after, agent_trace):
    agent = agent_after(edits.accept_prefixed_invoice_numbers)

    agent.ask("Show invoice 103.")

    assert "overdue" in agent_trace.output
    agent_trace.assert_calls(call("get_invoice", invoice_id=103))


def test_retries_are_bounded(agent_after, agent_trace, agent_tools):
    agent = agent_after(edits.simplify_the_retry)
    agent_tools.fail("get_balance", TimeoutError("database"))

    agent.ask("How much does customer 2 owe?")

    agent_trace.assert_called(call("get_balance", customer_id=2), times=3)
    agent_trace.assert_only("get_balance")


def test_a_refund_is_checked_and_issued(agent_after, agent_trace):
    agent = agent_after(edits.shorten_the_prompt)

    agent.ask("Refund invoice 104.")

    agent_trace.assert_calls(
        call("check_refund", invoice_id=104), call("issue_refund", invoice_id=104)
    )
