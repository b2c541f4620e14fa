"""Calls gained and lost, in one line."""

from collections.abc import Mapping

from pytest_agenttrace.trace.drawing.text import printable


def tally_text(tally: Mapping[str, int]) -> str:
    """Such as `list_customers +5, search_invoices −5`."""
    tools = sorted(tally.items(), key=lambda entry: (-entry[1], entry[0]))
    return ", ".join(f"{printable(name)} {'+' if n > 0 else '−'}{abs(n)}" for name, n in tools if n)
