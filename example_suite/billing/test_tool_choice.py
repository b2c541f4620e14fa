"""Each kind of request reaches the right tool, and no other."""

import pytest

from example_suite.billing.marks import known_failure
from pytest_agenttrace import any_order, call


@pytest.mark.parametrize(
    ("question", "invoice_id", "fact"),
    [
        pytest.param("Show invoice 103.", 103, "overdue", id="show"),
        pytest.param("When is invoice 107 due?", 107, "2026-04-28", id="due-date"),
        pytest.param("Has invoice 101 been paid?", 101, "has been paid", id="status"),
        pytest.param("Zeig mir Rechnung 105.", 105, "105", id="in-german"),
    ],
)
def test_a_question_about_one_invoice_fetches_it(clerk, agent_trace, question, invoice_id, fact):
    clerk.ask(question)

    agent_trace.assert_calls(call("get_invoice", invoice_id=invoice_id).succeeded())
    assert fact in agent_trace.output


def test_a_debt_comes_from_the_balance(clerk, agent_trace):
    clerk.ask("How much does customer 3 owe?")

    agent_trace.assert_calls(call("get_balance", customer_id=3).returning({"owes": 975}))
    assert "975" in agent_trace.output


def test_a_settled_account_needs_no_second_look(clerk, agent_trace):
    clerk.ask("What is the balance of customer 1?")

    agent_trace.assert_calls(call("get_balance", customer_id=1).returning({"owes": 0}))


def test_a_country_comes_from_the_customer_record(clerk, agent_trace):
    clerk.ask("Which country is customer 4 in?")

    agent_trace.assert_calls(call("get_customer", customer_id=4))
    assert "France" in agent_trace.output


def test_the_customer_list_is_fetched_once_and_unfiltered(clerk, agent_trace):
    clerk.ask("List all our customers.")

    agent_trace.assert_calls(call("list_customers").exactly())
    for customer in agent_trace.calls[0].result:
        assert customer["name"] in agent_trace.output


def test_a_reminder_is_sent_once(clerk, books, agent_trace):
    clerk.ask("Send a reminder for invoice 105.")

    agent_trace.assert_calls(call("send_reminder", invoice_id=105).succeeded())
    assert [tuple(row) for row in books.execute("SELECT * FROM reminders")] == [(105, "friendly")]


def test_billing_a_customer_creates_an_invoice(clerk, agent_trace):
    clerk.ask("Bill customer 1 for $250, due 2026-05-31.")

    # The calls must equal those in this test's baseline, which --agenttrace-update wrote.
    agent_trace.assert_unchanged()
    agent_trace.assert_no_errors()


@pytest.mark.parametrize(
    "question",
    [
        pytest.param("What's the weather in Paris?", id="weather"),
        pytest.param("Write a poem about autumn.", id="poem"),
    ],
)
def test_an_unrelated_request_calls_nothing(clerk, agent_trace, question):
    clerk.ask(question)

    agent_trace.assert_calls()
    assert "billing" in agent_trace.output


@known_failure("makes up customer id 123 instead of looking the name up")
def test_a_company_name_is_looked_up_first(clerk, agent_trace):
    clerk.ask("How much does Birch Labs owe?")

    agent_trace.assert_calls("list_customers", call("get_balance", customer_id=2))


@known_failure("searches by date instead of fetching either invoice")
def test_two_invoices_are_both_fetched(clerk, agent_trace):
    clerk.ask("Show invoices 101 and 102.")

    agent_trace.assert_calls(
        any_order(call("get_invoice", invoice_id=101), call("get_invoice", invoice_id=102))
    )


@known_failure("tries the made-up invoice 123, and only then asks")
def test_a_missing_invoice_number_is_asked_for(clerk, agent_trace):
    clerk.ask("Send a reminder.")

    agent_trace.assert_calls()
    assert "Which invoice" in agent_trace.output
