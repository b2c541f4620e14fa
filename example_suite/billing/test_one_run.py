"""Several tests read one run, which `capture()` records once for all of them."""

from contextlib import closing

import pytest

from example_suite.billing.agent import BillingAgent
from example_suite.billing.database import open_books
from example_suite.billing.marks import known_failure
from example_suite.billing.tools import Billing
from pytest_agenttrace import call, capture


@pytest.fixture(scope="module")
def march():
    with closing(open_books()) as books, capture("march") as trace:
        tools = Billing(books).tools()
        trace.tools.watch(tools)
        BillingAgent(tools).ask("Which invoices fell due in March 2026?")
    return trace


def test_one_search_covers_the_month(march):
    march.assert_calls(call("search_invoices", start="2026-03-01", end="2026-03-31").exactly())


def test_the_search_finds_all_three_invoices(march):
    [search] = march.calls_to("search_invoices")
    assert [invoice["id"] for invoice in search.result] == [104, 105, 106]


def test_the_run_stays_within_its_budget(march):
    assert len(march.model_calls) == 2
    assert march.usage.total_tokens < 3_000


@known_failure("leaves out invoice 104, and calls the refunded 106 overdue")
def test_the_answer_names_every_invoice_found(march):
    for invoice in march.calls[0].result:
        assert str(invoice["id"]) in march.output
