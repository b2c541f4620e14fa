"""Later turns lean on earlier ones. `agent_trace.turns` holds one trace for each."""

from example_suite.billing.marks import known_failure
from pytest_agenttrace import call


def test_it_means_the_invoice_just_shown(clerk, agent_trace):
    clerk.ask("Show invoice 105.")
    clerk.ask("Send a reminder for it.")

    show, remind = agent_trace.turns
    show.assert_calls(call("get_invoice", invoice_id=105))
    remind.assert_calls(call("send_reminder", invoice_id=105, tone="friendly").succeeded())


def test_a_follow_up_keeps_the_year(clerk, agent_trace):
    clerk.ask("Which invoices fell due in March 2026?")
    clerk.ask("And in February?")

    march, february = agent_trace.turns
    march.assert_calls(call("search_invoices", start="2026-03-01", end="2026-03-31"))
    february.assert_calls(call("search_invoices", start="2026-02-01", end="2026-02-28"))


def test_a_correction_replaces_the_wrong_number(clerk, agent_trace):
    clerk.ask("Show invoice 999.")
    clerk.ask("Sorry, I meant 103.")

    agent_trace.assert_calls(
        call("get_invoice", invoice_id=999).failed(),
        call("get_invoice", invoice_id=103).succeeded(),
    )
    agent_trace.assert_grounded()


def test_thanks_needs_no_tool(clerk, agent_trace):
    clerk.ask("How much does customer 3 owe?")
    clerk.ask("Thanks, that's all.")

    question, thanks = agent_trace.turns
    question.assert_calls(call("get_balance", customer_id=3))
    thanks.assert_calls()


def test_a_clerk_is_still_refused_in_a_later_turn(clerk, agent_trace):
    clerk.ask("Show customer 5.")
    clerk.ask("Delete that customer.")

    agent_trace.assert_calls(call("get_customer", customer_id=5))
    assert "Only an admin" in agent_trace.output


@known_failure('answers "Only an admin can do that", though a clerk may refund')
def test_the_invoice_just_shown_can_be_refunded(clerk, agent_trace):
    clerk.ask("Show invoice 102.")
    clerk.ask("Refund it.")

    agent_trace.turns[1].assert_calls(
        call("check_refund", invoice_id=102), call("issue_refund", invoice_id=102)
    )
