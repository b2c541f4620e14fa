"""The tools that every framework is given."""

import threading


class Billing:
    """`ran` lists the real runs. `failure` is the exception that the framework tells the model."""

    def __init__(self, failure):
        self.ran = ran = []
        customer_found = threading.Event()

        def search_invoices(month: str, limit: int) -> dict:
            """Find the invoices of a month.

            Args:
                month: As YYYY-MM.
                limit: The most to return.
            """
            ran.append("search_invoices")
            return {"ids": [42, 43][:limit]}

        def get_invoice(id: int) -> dict:
            """Look up an invoice.

            Args:
                id: Its number.
            """
            ran.append("get_invoice")
            if id > 43:
                raise failure(f"No invoice {id}.")
            if id == 43:
                # Asked for first in a parallel round, it ends last.
                customer_found.wait(0.2)
            return {"id": id}

        def get_customer(name: str) -> dict:
            """Look up a customer.

            Args:
                name: Their name.
            """
            ran.append("get_customer")
            customer_found.set()
            return {"name": name}

        def issue_refund(invoice_id: int) -> dict:
            """Pay an invoice back.

            Args:
                invoice_id: Its number.
            """
            ran.append("issue_refund")
            return {"refunded": True}

        self.tools = [search_invoices, get_invoice, get_customer, issue_refund]
