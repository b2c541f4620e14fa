"""A small company's books, as they stand on `TODAY`."""

import sqlite3
from datetime import date

TODAY = date(2026, 4, 15)

BOOKS = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, country TEXT, credit_limit NUMERIC);
INSERT INTO customers VALUES
    (1, 'Alder Freight', 'US', 5000),
    (2, 'Birch Labs', 'DE', 2000),
    (3, 'Cedar Foods', 'US', 8000),
    (4, 'Dune Solar', 'FR', 3000),
    (5, 'Elm Print', 'DE', 1000);

CREATE TABLE invoices (
    id INTEGER PRIMARY KEY, customer_id INTEGER, amount NUMERIC, due TEXT, status TEXT
);
INSERT INTO invoices VALUES
    (101, 1, 400, '2026-01-20', 'paid'),
    (102, 2, 250, '2026-02-10', 'paid'),
    (103, 3, 900, '2026-02-25', 'overdue'),
    (104, 1, 120, '2026-03-05', 'paid'),
    (105, 2, 640, '2026-03-18', 'overdue'),
    (106, 4, 300, '2026-03-27', 'refunded'),
    (107, 3, 75, '2026-04-28', 'open'),
    (108, 4, 1500, '2026-05-12', 'open');

CREATE TABLE reminders (invoice_id INTEGER, tone TEXT);
"""


def open_books() -> sqlite3.Connection:
    """Return a fresh copy of the books, in memory."""
    books = sqlite3.connect(":memory:", isolation_level=None)
    books.row_factory = sqlite3.Row
    books.executescript(BOOKS)
    return books
