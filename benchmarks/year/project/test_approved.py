"""One run of each kind, held to its approved calls."""

import pytest
from shop.agent import run_agent

QUESTIONS = {
    "status": "What is the status of order 1100?",
    "parcel": "Where is the parcel of order 1102?",
    "month": "Show up to 4 orders from June 2025.",
    "stock": "Is SKU-100 or SKU-119 in stock?",
    "refund": "Refund order 1103.",
    "part": "Refund 10 of order 1106.",
    "refusal": "Refund order 1101.",
    "address": "Send order 1104 to 9 Quay Street, 75001, FR.",
    "receipt": "Email the receipt for order 1105.",
    "country": "Who are our customers in NL?",
}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_calls_are_as_approved(agent_trace, kind):
    run_agent(QUESTIONS[kind])

    agent_trace.assert_unchanged()
