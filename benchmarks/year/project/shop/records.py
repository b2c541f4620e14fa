"""The shop's customers, orders and stock."""

COUNTRIES = ["DE", "FR", "GB", "NL", "US"]
CURRENCIES = {"GB": "GBP", "US": "USD"}
STATUSES = ["packing", "shipped", "delivered"]

CUSTOMERS = {
    number: {
        "id": number,
        "email": f"customer{number}@example.com",
        "country": COUNTRIES[number % 5],
    }
    for number in range(1, 21)
}
STOCK = {f"SKU-{number}": number * 7 % 23 for number in range(100, 120)}


def _order(number):
    customer = CUSTOMERS[number % 20 + 1]
    status = STATUSES[number % 3]
    return {
        "id": number,
        "customer_id": customer["id"],
        "placed": f"2025-{number % 12 + 1:02}-{number % 28 + 1:02}",
        "status": status,
        "total": 40 + number * 13 % 200 + 0.5,
        "currency": CURRENCIES.get(customer["country"], "EUR"),
        "tracking": None if status == "packing" else f"TRK{number * 37}",
    }


ORDERS = {number: _order(number) for number in range(1001, 1121)}
