"""The agent's eleven tools, and what the model is told about them."""

from shop.records import CUSTOMERS, ORDERS, STOCK


def search_orders(start, end, limit=10):
    """Find the orders placed between two dates, both included."""
    found = [order["id"] for order in ORDERS.values() if start <= order["placed"] <= end]
    return {"orders": found[: int(limit)]}


def get_order(order_id):
    """Look up one order."""
    if int(order_id) not in ORDERS:
        raise LookupError(f"no order {order_id}")
    return ORDERS[int(order_id)]


def get_customer(customer_id):
    """Look up one customer."""
    return CUSTOMERS[int(customer_id)]


def list_customers(country=None):
    """List the customers, of one country if it is given."""
    return {"customers": [c for c in CUSTOMERS.values() if country in (None, c["country"])]}


def track_parcel(tracking):
    """Ask the carrier where a parcel is."""
    return {"tracking": tracking, "place": ["the depot", "customs"][len(str(tracking)) % 2]}


def check_stock(sku):
    """Count an article's units in the warehouse."""
    return {"sku": sku, "units": STOCK.get(sku, 0)}


def check_refund_policy(order_id):
    """Say whether an order may be refunded."""
    return {"allowed": ORDERS[int(order_id)]["status"] == "delivered"}


def issue_refund(order_id, amount, currency="EUR"):
    """Pay money back to the customer."""
    raise RuntimeError("This would move money.")


def update_address(order_id, address):
    """Change where an order is sent."""
    raise RuntimeError("This would redirect a parcel.")


def send_email(to, subject):
    """Send a message to a customer."""
    raise RuntimeError("This would send a message.")


def ask_user(question):
    """Ask the user for something that is missing."""
    return {"asked": True}


def _object(required, optional=None):
    return {
        "type": "object",
        "properties": required | (optional or {}),
        "required": list(required),
        "additionalProperties": False,
    }


_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}
_DATE = {"type": "string", "format": "date"}
_ADDRESS = _object({"street": _TEXT, "postcode": _TEXT, "country": _TEXT})
_PARAMETERS = {
    search_orders: _object({"start": _DATE, "end": _DATE}, {"limit": _WHOLE}),
    get_order: _object({"order_id": _WHOLE}),
    get_customer: _object({"customer_id": _WHOLE}),
    list_customers: _object({}, {"country": _TEXT}),
    track_parcel: _object({"tracking": _TEXT}),
    check_stock: _object({"sku": _TEXT}),
    check_refund_policy: _object({"order_id": _WHOLE}),
    issue_refund: _object(
        {"order_id": _WHOLE, "amount": {"type": "number"}},
        {"currency": {"enum": ["EUR", "GBP", "USD"]}},
    ),
    update_address: _object({"order_id": _WHOLE, "address": _ADDRESS}),
    send_email: _object({"to": _TEXT, "subject": _TEXT}),
    ask_user: _object({"question": _TEXT}),
}
TOOLS = {tool.__name__: tool for tool in _PARAMETERS}
OFFERED = [
    {
        "type": "function",
        "function": {"name": tool.__name__, "description": tool.__doc__, "parameters": parameters},
    }
    for tool, parameters in _PARAMETERS.items()
]
