"""Stands in for a model. It is a script: it matches the question and follows a fixed plan.

A plan yields the calls of each round, is sent their results, and returns the answer.
"""

import calendar
import json
import re

import httpx

MOST_TRIES = 3
PLANS = {}


class GaveUp(Exception):
    pass


def plan(pattern):
    return lambda function: PLANS.setdefault(pattern, function)


def use(name, **arguments):
    for _ in range(MOST_TRIES):
        [result] = yield [(name, arguments)]
        if "error" not in result:
            return result
        if result["error"].startswith("LookupError"):
            raise GaveUp("I cannot find that order.")
    raise GaveUp("That service is down. Please try again later.")


@plan(r"What is the status of order (\d+)")
def status(number):
    order = yield from use("get_order", order_id=int(number))
    return f"Order {number} is {order['status']}."


@plan(r"Where is the parcel of order (\d+)")
def parcel(number):
    order = yield from use("get_order", order_id=int(number))
    found = yield from use("track_parcel", tracking=order["tracking"])
    return f"The parcel is at {found['place']}."


@plan(r"Show up to (\d+) orders from (\w+) (\d+)")
def period(limit, month_name, year):
    month = list(calendar.month_name).index(month_name)
    last = calendar.monthrange(int(year), month)[1]
    start, end = f"{year}-{month:02}-01", f"{year}-{month:02}-{last}"
    found = yield from use("search_orders", start=start, end=end, limit=int(limit))
    return f"I found these orders: {', '.join(map(str, found['orders']))}."


@plan(r"Is (.+) in stock")
def stock(articles):
    counts = yield [("check_stock", {"sku": sku}) for sku in articles.split(" or ")]
    return " ".join(f"{count['sku']} has {count['units']} units." for count in counts)


@plan(r"Refund (?:(\d+) of )?order (\d+)")
def refund(part, number):
    order_id = int(number)
    checks = [
        ("get_order", {"order_id": order_id}),
        ("check_refund_policy", {"order_id": order_id}),
    ]
    order, policy = yield checks
    if not policy["allowed"]:
        return f"Order {number} cannot be refunded yet."
    amount = int(part) if part else order["total"]
    yield from use("issue_refund", order_id=order_id, amount=amount, currency=order["currency"])
    return f"I refunded {amount} {order['currency']}."


@plan(r"Send order (\d+) to (.+), (\d+), (\w+)")
def redirect(number, street, postcode, country):
    order = yield from use("get_order", order_id=int(number))
    if order["status"] != "packing":
        return f"Order {number} has left already."
    address = {"street": street, "postcode": postcode, "country": country}
    yield from use("update_address", order_id=int(number), address=address)
    return f"Order {number} will go to {street}."


@plan(r"Email the receipt for order (\d+)")
def receipt(number):
    order = yield from use("get_order", order_id=int(number))
    customer = yield from use("get_customer", customer_id=order["customer_id"])
    yield from use("send_email", to=customer["email"], subject=f"Receipt for order {number}")
    return "The receipt is on its way."


@plan(r"Who are our customers in (\w+)")
def customers(country):
    found = yield from use("list_customers", country=country)
    return f"They are {', '.join(customer['email'] for customer in found['customers'])}."


@plan(r"my order")
def vague():
    yield [("ask_user", {"question": "Which order do you mean?"})]


@plan(r"")
def small_talk():
    yield from ()
    return "I can help with orders, parcels and refunds."


def _next_step(messages):
    """The calls to ask for, or the answer."""
    match = next(filter(None, (re.search(pattern, messages[1]["content"]) for pattern in PLANS)))
    steps = PLANS[match.re.pattern](*match.groups())
    results = {m["tool_call_id"]: json.loads(m["content"]) for m in messages if m["role"] == "tool"}
    try:
        calls = next(steps)
        for message in messages:
            if message["role"] == "assistant":
                calls = steps.send([results[call["id"]] for call in message["tool_calls"]])
    except (StopIteration, GaveUp) as end:
        return end.args[0]
    return calls


def respond(request):
    body = json.loads(request.content)
    step = _next_step(body["messages"])
    offered = {tool["function"]["name"] for tool in body["tools"]}
    if isinstance(step, list) and not offered.issuperset(name for name, _ in step):
        step = "I have no way to do that."
    message = {"role": "assistant", "content": step if isinstance(step, str) else None}
    if isinstance(step, list):
        message["tool_calls"] = [
            {
                "id": f"call_{len(body['messages'])}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(step)
        ]
    ending = "stop" if isinstance(step, str) else "tool_calls"
    read, written = len(request.content) // 4, len(json.dumps(message)) // 4
    reply = {
        "object": "chat.completion",
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": read, "completion_tokens": written},
    }
    return httpx.Response(200, json=reply)
