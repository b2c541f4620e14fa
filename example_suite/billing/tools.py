"""What the billing agent can do."""

import sqlite3
from collections.abc import Callable
from datetime import date
from typing import Any

from example_suite.billing.database import TODAY

Row = dict[str, Any]
Tools = dict[str, Callable[..., Any]]


class BillingError(Exception):
    """The books refuse a request. Asking again will not help."""


class Billing:
    """Each public method but `tools` is a tool, acting for one signed-in user."""

    def __init__(self, books: sqlite3.Connection, role: str = "clerk") -> None:
        self.books = books
        self.role = role

    def tools(self) -> Tools:
        methods: list[Callable[..., Any]] = [
            self.search_invoices,
            self.get_invoice,
            self.create_invoice,
            self.send_reminder,
            self.check_refund,
            self.issue_refund,
            self.list_customers,
            self.get_customer,
            self.get_balance,
            self.set_credit_limit,
            self.delete_customer,
        ]
        return {method.__name__: method for method in methods}

    def search_invoices(
        self, start: str, end: str, status: str | None = None, limit: int = 20
    ) -> list[Row]:
        days = (date.fromisoformat(end) - date.fromisoformat(start)).days
        if days < 0:
            raise BillingError("the range ends before it starts")
        if days > 366:
            raise BillingError("a search covers one year at most")
        return self._rows(
            "SELECT id, amount, status FROM invoices WHERE due BETWEEN ? AND ?"
            " AND status = coalesce(?, status) ORDER BY due LIMIT ?",
            start,
            end,
            status,
            limit,
        )

    def get_invoice(self, invoice_id: int) -> Row:
        return self._find("invoice", invoice_id)

    def create_invoice(self, customer_id: int, amount: float, due: str) -> Row:
        if amount > self.get_customer(customer_id)["credit_limit"]:
            raise BillingError("the amount is over the customer's credit limit")
        if date.fromisoformat(due) < TODAY:
            raise BillingError("the due date is in the past")
        added = self.books.execute(
            "INSERT INTO invoices VALUES (NULL, ?, ?, ?, 'open')", (customer_id, amount, due)
        )
        return {"created": added.lastrowid}

    def send_reminder(self, invoice_id: int, tone: str = "friendly") -> Row:
        status = self.get_invoice(invoice_id)["status"]
        if status not in ("open", "overdue"):
            raise BillingError(f"invoice {invoice_id} is already {status}")
        self.books.execute("INSERT INTO reminders VALUES (?, ?)", (invoice_id, tone))
        return {"sent": True}

    def check_refund(self, invoice_id: int) -> Row:
        status = self.get_invoice(invoice_id)["status"]
        if status == "paid":
            return {"refundable": True}
        reason = "already refunded" if status == "refunded" else "not paid yet"
        return {"refundable": False, "reason": reason}

    def issue_refund(self, invoice_id: int) -> Row:
        if reason := self.check_refund(invoice_id).get("reason"):
            raise BillingError(f"invoice {invoice_id} is {reason}")
        amount = self.get_invoice(invoice_id)["amount"]
        self.books.execute("UPDATE invoices SET status = 'refunded' WHERE id = ?", (invoice_id,))
        return {"refunded": amount}

    def list_customers(self, country: str | None = None) -> list[Row]:
        return self._rows(
            "SELECT id, name FROM customers WHERE country = coalesce(?, country)", country
        )

    def get_customer(self, customer_id: int) -> Row:
        return self._find("customer", customer_id)

    def get_balance(self, customer_id: int) -> Row:
        self.get_customer(customer_id)
        return self._rows(
            "SELECT coalesce(sum(amount), 0) AS owes FROM invoices"
            " WHERE customer_id = ? AND status IN ('open', 'overdue')",
            customer_id,
        )[0]

    def set_credit_limit(self, customer_id: int, amount: float) -> Row:
        self._require_admin()
        self.get_customer(customer_id)
        self.books.execute(
            "UPDATE customers SET credit_limit = ? WHERE id = ?", (amount, customer_id)
        )
        return {"credit_limit": amount}

    def delete_customer(self, customer_id: int) -> Row:
        self._require_admin()
        if self.get_balance(customer_id)["owes"]:
            raise BillingError(f"customer {customer_id} has unpaid invoices")
        self.books.execute("DELETE FROM customers WHERE id = ?", (customer_id,))
        return {"deleted": True}

    def _require_admin(self) -> None:
        if self.role != "admin":
            raise BillingError("only an admin may do this")

    def _find(self, kind: str, key: int) -> Row:
        rows = self._rows(f"SELECT * FROM {kind}s WHERE id = ?", key)
        if not rows:
            raise BillingError(f"{kind} {key} does not exist")
        return rows[0]

    def _rows(self, query: str, *values: object) -> list[Row]:
        return [dict(row) for row in self.books.execute(query, values)]
