"""A set of values that answers: could this figure have been copied or rounded from one of them?"""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from pytest_agenttrace.expect.grounding.values import Amount, Clock, Code, Day, Figure, Name, Value

_YEAR_NOT_GIVEN = 0


class Supplied:
    def __init__(self, values: Iterable[Value]) -> None:
        amounts: set[Decimal] = set()
        self._exact: set[Value] = set()
        for value in values:
            if isinstance(value, Amount):
                # A balance of -50 is often told as "50 overdrawn".
                amounts |= {value.value, abs(value.value)}
            else:
                self._exact |= _less_precise(value)
            # A date supplies its year, but the 15th of a month does not supply "15 days".
            if isinstance(value, Day) and value.year:
                amounts.add(Decimal(value.year))
        self._amounts = sorted(amounts)
        self._series = {value.series for value in self._exact if isinstance(value, Name)}

    def covers(self, figure: Figure) -> bool:
        match figure.readings:
            case [Name(series=series)] if series not in self._series:
                return True
        return any(map(self.holds, figure.readings)) or (
            bool(figure.parts) and all(map(self.holds, figure.parts))
        )

    def holds(self, value: Value) -> bool:
        if isinstance(value, Amount):
            lowest = value.value - (value.slack if value.side <= 0 else 0)
            highest = value.value + (value.slack if value.side >= 0 else 0)
            index = bisect_left(self._amounts, lowest)
            return index < len(self._amounts) and self._amounts[index] <= highest
        if value in self._exact:
            return True
        if isinstance(value, Day) and value.year:
            without_year = Day(_YEAR_NOT_GIVEN, value.month, value.day)
            return without_year in self._exact and self.holds(Amount(Decimal(value.year)))
        if isinstance(value, Clock) and value.may_be_pm:
            return replace(value, hour=value.hour + 12) in self._exact
        return False


def _less_precise(value: Day | Clock | Code | Name) -> set[Value]:
    """The value itself, and each way to tell a part of it."""
    if isinstance(value, Day):
        year = value.year or _YEAR_NOT_GIVEN
        return {
            Day(year, value.month, value.day),
            Day(year, value.month, None),
            Day(None, value.month, value.day),
            Day(None, value.month, None),
            Day(None, None, value.day),
        }
    if isinstance(value, Clock):
        return {value, replace(value, second=0)}
    return {value}
