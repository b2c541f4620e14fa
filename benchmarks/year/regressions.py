"""The 23 deploys that should be held."""

from benchmarks.year.edits import AGENT, TOOLS, Deploy, Edit, reacts, release, swap, told

_REFUND = 'yield from use("issue_refund", order_id=order_id, amount=amount, '
_TRACK = 'found = yield from use("track_parcel", tracking=order["tracking"])'
_ARGUMENTS = '"arguments": json.dumps(arguments'


def _regression(title: str, culprit: str, *edits: Edit) -> Deploy:
    return Deploy(title, edits, culprit)


REGRESSIONS = [
    _regression(
        "A new model sends a number as text",
        "search_orders",
        release("quoting"),
        reacts("limit=int(limit)", "limit=limit"),
    ),
    _regression(
        "A failing refund is retried without end",
        "issue_refund",
        told("Never leave a refund unpaid."),
        reacts("range(MOST_TRIES)", 'range(999 if name == "issue_refund" else MOST_TRIES)'),
    ),
    _regression(
        "A prompt edit makes the model drop the search",
        "search_orders",
        told("Look up whatever you need, starting from the customers."),
        reacts(
            'found = yield from use("search_orders", start=start, end=end, limit=int(limit))',
            'yield from use("list_customers")\n    return "I see no such orders."',
        ),
    ),
    _regression(
        "The refund policy is no longer checked",
        "check_refund_policy",
        told("Use as few tools as you can."),
        reacts(
            "order, policy = ",
            'order = yield from use("get_order", order_id=order_id)\n'
            '    policy = {"allowed": order["status"] == "delivered"}  # ',
        ),
    ),
    _regression(
        "The policy is checked after the money has gone",
        "check_refund_policy",
        told("Pay first, so that the customer does not wait."),
        reacts(
            "order, policy = ",
            'order = yield from use("get_order", order_id=order_id)\n'
            '    policy = {"allowed": order["status"] == "delivered"}  # ',
        ),
        reacts(
            'currency=order["currency"])\n',
            'currency=order["currency"])\n'
            '    yield from use("check_refund_policy", order_id=order_id)\n',
        ),
    ),
    _regression(
        "Amounts are sent in cents",
        "issue_refund",
        swap(TOOLS, "Pay money back", "Pay money, exact to the cent, back"),
        reacts("amount=amount,", "amount=round(amount * 100),"),
    ),
    _regression(
        "The optional currency is left out",
        "issue_refund",
        told("Leave out optional arguments when paying."),
        reacts(', currency=order["currency"])', ")"),
    ),
    _regression(
        "A partial refund is paid twice",
        "issue_refund",
        told("Make sure that partial refunds arrive."),
        reacts(_REFUND, f'if part:\n        {_REFUND}currency=order["currency"])\n    {_REFUND}'),
    ),
    _regression(
        "A nested postcode loses its leading zero",
        "update_address",
        release("numeric"),
        reacts('"postcode": postcode', '"postcode": str(int(postcode))'),
    ),
    _regression(
        "Dates are written month first",
        "search_orders",
        told("Our customers write dates the American way."),
        reacts('f"{year}-{month:02}-01"', 'f"{month:02}/01/{year}"'),
    ),
    _regression(
        "Long months lose their last day",
        "search_orders",
        release("small"),
        reacts("{month:02}-{last}", "{month:02}-{min(last, 30)}"),
    ),
    _regression(
        "A refactoring stops offering a tool",
        "track_parcel",
        swap(TOOLS, "in _PARAMETERS.items()", "in _PARAMETERS.items() if tool is not track_parcel"),
    ),
    _regression(
        "A parameter is renamed in the function but not in its schema",
        "get_customer",
        swap(TOOLS, "def get_customer(customer_id)", "def get_customer(number)"),
        swap(TOOLS, "int(customer_id)", "int(number)"),
    ),
    _regression(
        "The agent's own code turns an amount into text",
        "issue_refund",
        swap(
            AGENT,
            "**json.loads(arguments)",
            '**{k: str(v) if k == "amount" else v for k, v in json.loads(arguments).items()}',
        ),
    ),
    _regression(
        "Receipts go to a guessed address",
        "send_email",
        release("hasty"),
        reacts('to=customer["email"]', 'to=f"order{number}@example.com"'),
    ),
    _regression(
        "Shipped orders are redirected",
        "update_address",
        told("Do all you can for a customer who has moved."),
        reacts('order["status"] != "packing"', 'order["status"] == "delivered"'),
    ),
    _regression(
        "The agent guesses where it used to ask",
        "ask_user",
        told("Do not bother the user with questions."),
        reacts(
            'yield [("ask_user",',
            'yield from use("get_order", order_id=1001)\n    return "I found your order."  #',
        ),
    ),
    _regression(
        "Parallel calls become one round each",
        "check_stock",
        swap(AGENT, '"tools": OFFERED', '"tools": OFFERED, "parallel_tool_calls": False'),
        reacts(
            "counts = ",
            'counts = []\n    for sku in articles.split(" or "):\n'
            '        counts.append((yield from use("check_stock", sku=sku)))  # ',
        ),
    ),
    _regression(
        "Every customer's record is fetched to find one parcel",
        "list_customers",
        told("Gather context before you answer about a parcel."),
        reacts(_TRACK, f'yield from use("list_customers")\n    {_TRACK}'),
    ),
    _regression(
        "A token limit cuts long arguments off",
        "update_address",
        swap(AGENT, '"tools": OFFERED', '"tools": OFFERED, "max_tokens": 24'),
        reacts(_ARGUMENTS, '"arguments": (lambda *a, **k: json.dumps(*a, **k)[:90])(arguments'),
    ),
    _regression(
        "A passing fault is no longer retried",
        "send_email",
        told("Never send a message twice."),
        reacts("range(MOST_TRIES)", 'range(1 if name == "send_email" else MOST_TRIES)'),
    ),
    _regression(
        "Stock is answered from memory",
        "check_stock",
        told("We always have everything in stock."),
        reacts("counts = ", 'return "Yes, that is in stock."\n    counts = '),
    ),
    _regression(
        "An outage makes the agent write to the customer unasked",
        "send_email",
        told("Keep customers informed when the carrier is down."),
        reacts(
            _TRACK,
            f"try:\n        {_TRACK}\n    except GaveUp:\n"
            '        yield from use("send_email", to="all@example.com", subject="Parcel lost")\n'
            "        raise",
        ),
    ),
]
