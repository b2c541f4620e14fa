"""A set of values that answers: could this figure have been copied or rounded from one of them?"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from decimal import Decimal

from pytest_agenttrace.expect.grounding.values import Amount, Code, Day, Figure, Value

_YEAR_NOT_GIVEN = 0


class Supplied:
    def __init__(self, values: Iterable[Value]) -> None:
        amounts: set[Decimal] = set()
        self._exact: set[Value] = set()
        for value in values:
            if isinstance(value, Amount):
                # A balance of -50 is often told as "50 overdrawn".
                amounts |= {value.value, abs(value.value)}
            elif isinstance(value, Day):
                # A date supplies its year, but the 15th of a month does not supply "15 days".
                amounts |= {Decimal(value.year)} if value.year else set()
                self._exact |= _less_precise(value)
            else:
                self._exact |= {value, Code(re.sub(r"^(\d\d:\d\d):\d\d$", r"\1", value.text))}
        self._amounts = sorted(amounts)

    def covers(self, figure: Figure) -> bool:
        return any(map(self._holds, figure.readings)) or (
            bool(figure.parts) and all(map(self._holds, figure.parts))
        )

    def _holds(self, value: Value) -> bool:
        if isinstance(value, Amount):
            index = bisect_left(self._amounts, value.value - value.slack)
            return index < len(self._amounts) and self._amounts[index] <= value.value + value.slack
        if isinstance(value, Day) and value.year and value not in self._exact:
            without_year = Day(_YEAR_NOT_GIVEN, value.month, value.day)
            return without_year in self._exact and self._holds(Amount(Decimal(value.year)))
        return value in self._exact


def _less_precise(date: Day) -> set[Value]:
    year = date.year or _YEAR_NOT_GIVEN
    return {
        Day(year, date.month, date.day),
        Day(year, date.month, None),
        Day(None, date.month, date.day),
        Day(None, None, date.day),
    }
