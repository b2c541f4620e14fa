"""The script that the model follows for `my_agent.py`."""

from tests.support.replies import ask, say

MARCH = {"start": "2026-03-01", "end": "2026-03-31", "limit": 10}


def reply_like_a_billing_model(body):
    messages = body["messages"]
    asked = max(index for index, message in enumerate(messages) if message["role"] == "user")
    question = messages[asked]["content"]
    results = [message["content"] for message in messages[asked:] if message["role"] == "tool"]
    if "March" in question:
        return say("3 invoices fell due in March.") if results else ask(("search_invoices", MARCH))
    if "Refund" in question:
        return _refund(results)
    return say("I can search and refund invoices.")


def _refund(results):
    if not results:
        return ask(("get_invoice", {"id": 42}), ("get_customer", {"id": 7}))
    attempts = results[2:]
    if attempts and "error" not in attempts[-1]:
        return say("I refunded 100 on invoice 42.")
    if len(attempts) == 3:
        return say("The refund failed. Please try again later.")
    return ask(("issue_refund", {"invoice_id": 42, "amount": 100}))
