"""How far the true value may be from a figure, given how the figure is put."""

import re
from decimal import Decimal

from pytest_agenttrace.expect.grounding.values import Amount

_QUALIFIER = re.compile(
    r"(?:(?P<about>\b(?:about|around|roughly|approx\.?|approximately|nearly|almost|close to)|[~≈])"
    r"|\b(?P<exactly>exactly|precisely)|\b(?P<over>over|more than|above)"
    r"|\b(?P<under>under|less than|fewer than|below))[ *$€£¥]*$",
    re.IGNORECASE,
)
_SIDES = {"over": 1, "under": -1}
# "Over $50" is more often a threshold than a rounding.
_SMALLEST_BOUND = 1000


def written_amount(plain: str, power: int, text: str, start: int) -> Amount:
    """`plain` times ten to the `power`, which stands at `start` in `text`."""
    value = Decimal(plain).scaleb(power)
    size = abs(value)
    whole, _, decimals = plain.lstrip("-").partition(".")
    significant = whole.rstrip("0") or whole
    zeros = 0 if decimals else len(whole) - len(significant)
    half_a_digit = Decimal("0.5").scaleb(power - len(decimals))
    found = _QUALIFIER.search(text, max(0, start - 24), start)
    qualifier = found.lastgroup if found else None
    if qualifier == "exactly":
        # Still enough for the noise in a float.
        return Amount(value, min(half_a_digit, Decimal("0.005")))
    if qualifier in _SIDES and value >= _SMALLEST_BOUND:
        return Amount(value, min(2 * half_a_digit.scaleb(zeros), size / 10), _SIDES[qualifier])
    if decimals:
        return Amount(value, half_a_digit)
    if qualifier == "about":
        return Amount(value, min(half_a_digit.scaleb(zeros), size / 4))
    # 918,000,000 may be rounded, while 100 and 1,250 read as exact.
    if zeros >= 3 and len(significant) >= 2:
        return Amount(value, min(half_a_digit.scaleb(zeros), size / 200))
    return Amount(value, min(half_a_digit, size / 10))


def with_share(amount: Amount, percent: str | None) -> tuple[Amount, ...]:
    if percent:
        return amount, Amount(amount.value / 100, amount.slack / 100, amount.side)
    return (amount,)
