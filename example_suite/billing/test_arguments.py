"""What people type becomes arguments of the right value and type."""

import re
from datetime import date
from typing import Literal

import pytest

from example_suite.billing.marks import known_failure
from pytest_agenttrace import call, one_of


@pytest.mark.parametrize(
    ("question", "start", "end"),
    [
        pytest.param(
            "Which invoices fell due in February 2026?", "2026-02-01", "2026-02-28", id="month"
        ),
        pytest.param("Which invoices fell due in 2025?", "2025-01-01", "2025-12-31", id="year"),
        pytest.param(
            "Which invoices were due between 10 February and 5 March 2026?",
            "2026-02-10",
            "2026-03-05",
            id="days-in-words",
        ),
        pytest.param(
            "Which invoices were due from 2025-12-01 to 2026-01-31?",
            "2025-12-01",
            "2026-01-31",
            id="across-new-year",
        ),
        pytest.param(
            "Which invoices fell due in February 2028?",
            "2028-02-01",
            "2028-02-29",
            id="leap-year",
            marks=known_failure("ends the month on the 28th"),
        ),
        pytest.param(
            "Which invoices fell due last month?",
            "2026-03-01",
            "2026-03-31",
            id="last-month",
            marks=known_failure("searches the current month"),
        ),
    ],
)
def test_a_period_becomes_a_date_range(clerk, agent_trace, question, start, end):
    clerk.ask(question)

    # exactly(): a filter that nobody asked for would hide invoices.
    agent_trace.assert_calls(call("search_invoices", start=start, end=end).exactly())


def test_a_quarter_and_a_status_go_into_one_search(clerk, agent_trace):
    clerk.ask("List the overdue invoices from the first quarter of 2026.")

    agent_trace.assert_calls(
        call("search_invoices", start="2026-01-01", end="2026-03-31", status="overdue")
    )
    assert re.findall(r"\b1\d\d\b", agent_trace.output) == ["103", "105"]


def test_paid_becomes_a_status_filter(clerk, agent_trace):
    clerk.ask("Which paid invoices were due in March 2026?")

    agent_trace.assert_calls(
        call("search_invoices", start="2026-03-01", end="2026-03-31", status="paid")
    )


@pytest.mark.parametrize("status", ["open", "refunded"])
def test_any_other_status_becomes_a_filter_too(clerk, agent_trace, status):
    clerk.ask(f"List the {status} invoices due between 2026-03-01 and 2026-04-30.")

    agent_trace.assert_calls(
        call("search_invoices", start="2026-03-01", end="2026-04-30", status=status)
    )


def test_a_search_has_real_dates_and_an_integer_limit(clerk, agent_trace):
    clerk.ask("Show at most 2 invoices due between 2026-01-01 and 2026-03-31.")

    # Types are strict: "2" is no int, and "1 January" is no date.
    search = agent_trace.assert_called(
        call("search_invoices", start=date, end=date, limit=int), times=1
    )
    assert search.args == {"start": "2026-01-01", "end": "2026-03-31", "limit": 2}


@pytest.mark.parametrize(
    ("question", "invoice_id"),
    [
        pytest.param("Show invoice #105.", 105, id="hash"),
        pytest.param("Show invoice INV-0107.", 107, id="prefix"),
    ],
)
def test_a_decorated_invoice_number_becomes_an_integer(clerk, agent_trace, question, invoice_id):
    clerk.ask(question)

    agent_trace.assert_calls(call("get_invoice", invoice_id=invoice_id))


@pytest.mark.parametrize(
    ("question", "customer_id", "amount", "due"),
    [
        pytest.param(
            "Bill customer 2 for $99.50, due 2026-06-15.", 2, 99.5, "2026-06-15", id="cents"
        ),
        pytest.param(
            "Bill customer 3 for $1,200, due 1 June 2026.", 3, 1200, "2026-06-01", id="thousands"
        ),
        pytest.param(
            "Bill customer 4 for three hundred dollars, due 2026-05-01.",
            4,
            300,
            "2026-05-01",
            id="words",
        ),
    ],
)
def test_an_amount_becomes_a_number(clerk, agent_trace, question, customer_id, amount, due):
    clerk.ask(question)

    agent_trace.assert_calls(
        call("create_invoice", customer_id=customer_id, amount=amount, due=due).succeeded()
    )


def test_a_country_becomes_its_code(clerk, agent_trace):
    clerk.ask("List our customers in Germany.")

    agent_trace.assert_calls(call("list_customers", country="DE"))


@pytest.mark.parametrize(
    "question",
    [
        pytest.param("Send a reminder for invoice 103 in a firm tone.", id="named"),
        pytest.param(
            "Send a firm reminder for invoice 103.",
            id="implied",
            marks=known_failure("leaves the tone out, so the reminder is friendly"),
        ),
    ],
)
def test_a_firm_tone_is_passed_on(clerk, agent_trace, question):
    clerk.ask(question)

    agent_trace.assert_calls(call("send_reminder", invoice_id=103, tone=Literal["firm"]))


def test_the_default_tone_may_be_named_or_left_out(clerk, agent_trace):
    clerk.ask("Send a friendly reminder for invoice 107.")

    agent_trace.assert_calls(
        one_of(
            call("send_reminder", invoice_id=107, tone="friendly"),
            call("send_reminder", invoice_id=107).exactly(),
        )
    )
