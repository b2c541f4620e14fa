"""Calls gained and lost, in one line."""

from collections import Counter
from collections.abc import Iterable, Mapping

from pytest_agenttrace.trace.drawing.text import printable


def tally_text(tally: Mapping[str, int]) -> str:
    """Such as `list_customers +5, search_invoices −5`."""
    tools = sorted(tally.items(), key=lambda entry: (-entry[1], entry[0]))
    return ", ".join(f"{printable(name)} {'+' if n > 0 else '−'}{abs(n)}" for name, n in tools if n)


def net_change(tallies: Iterable[Mapping[str, int] | None]) -> str:
    """How several runs changed, all told. Pass a shared capture's tally once."""
    total: Counter[str] = Counter()
    for tally in tallies:
        total.update(tally or {})
    return tally_text(total) or (
        "calls moved between them" if total else "same tools, other arguments or order"
    )
