"""The tools as the model sees them."""

from typing import Any

from openai.types.chat import ChatCompletionFunctionToolParam

Schema = dict[str, Any]

INTEGER = {"type": "integer"}
NUMBER = {"type": "number"}
DATE = {"type": "string", "format": "date"}
STATUS = {"type": "string", "enum": ["open", "overdue", "paid", "refunded"]}
TONE = {"type": "string", "enum": ["friendly", "firm"]}


def tool(
    name: str, description: str, optional: Schema | None = None, **required: Schema
) -> ChatCompletionFunctionToolParam:
    parameters: Schema = {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
    }
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


SCHEMAS = [
    tool(
        "search_invoices",
        "Find invoices due in a date range.",
        start=DATE,
        end=DATE,
        optional={"status": STATUS, "limit": INTEGER},
    ),
    tool("get_invoice", "Get one invoice.", invoice_id=INTEGER),
    tool("create_invoice", "Bill a customer.", customer_id=INTEGER, amount=NUMBER, due=DATE),
    tool(
        "send_reminder",
        "Email a payment reminder.",
        invoice_id=INTEGER,
        optional={"tone": TONE},
    ),
    tool("check_refund", "First step of any refund: is it allowed?", invoice_id=INTEGER),
    tool("issue_refund", "Second step of a refund, after check_refund.", invoice_id=INTEGER),
    tool(
        "list_customers",
        "List customers' ids and names.",
        optional={"country": {"type": "string", "description": "Two-letter code"}},
    ),
    tool("get_customer", "Get a customer's name, country and credit limit.", customer_id=INTEGER),
    tool("get_balance", "Get how much a customer owes.", customer_id=INTEGER),
    tool(
        "set_credit_limit",
        "Admins only. Change a credit limit.",
        customer_id=INTEGER,
        amount=NUMBER,
    ),
    tool("delete_customer", "Admins only. Delete a customer.", customer_id=INTEGER),
]
