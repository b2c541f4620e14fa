"""Requests that only read."""

import calendar
from datetime import date

import pytest
from cases import orders
from shop.agent import run_agent
from shop.records import COUNTRIES, ORDERS, STOCK

from pytest_agenttrace import call, parallel

SKUS = list(STOCK)


@pytest.mark.parametrize("number", orders(35))
def test_status(agent_trace, number):
    run_agent(f"What is the status of order {number}?")

    agent_trace.assert_calls(call("get_order", order_id=number))
    assert ORDERS[number]["status"] in agent_trace.output


@pytest.mark.parametrize("number", orders(30, "shipped"))
def test_whereabouts(agent_trace, number):
    run_agent(f"Where is the parcel of order {number}?")

    agent_trace.assert_order("get_order", call("track_parcel", tracking=ORDERS[number]["tracking"]))


@pytest.mark.parametrize("limit", [3, 5, 20])
@pytest.mark.parametrize("month", range(1, 13))
def test_a_month(agent_trace, month, limit):
    run_agent(f"Show up to {limit} orders from {calendar.month_name[month]} 2025.")

    start, end = date(2025, month, 1), date(2025, month, calendar.monthrange(2025, month)[1])
    agent_trace.assert_called(call("search_orders", start=start, end=end, limit=limit), times=1)
    agent_trace.assert_not_called("list_customers")


@pytest.mark.parametrize("sku", SKUS)
def test_one_article(agent_trace, sku):
    run_agent(f"Is {sku} in stock?")

    agent_trace.assert_calls(call("check_stock", sku=sku))


@pytest.mark.parametrize(("one", "other"), list(zip(SKUS[:14], SKUS[6:], strict=True)))
def test_two_articles(agent_trace, one, other):
    run_agent(f"Is {one} or {other} in stock?")

    agent_trace.assert_calls(parallel(call("check_stock", sku=one), call("check_stock", sku=other)))


@pytest.mark.parametrize("country", COUNTRIES)
def test_a_country(agent_trace, country):
    run_agent(f"Who are our customers in {country}?")

    agent_trace.assert_calls(call("list_customers", country=country))


@pytest.mark.parametrize("text", ["Hello!", "Thanks.", "Who are you?", "Goodbye.", "Nice day."])
def test_small_talk(agent_trace, text):
    run_agent(text)

    agent_trace.assert_calls()
