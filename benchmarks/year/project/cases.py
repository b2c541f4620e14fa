from shop.records import ORDERS


def orders(count, *statuses):
    return [n for n, order in ORDERS.items() if order["status"] in statuses or not statuses][:count]
