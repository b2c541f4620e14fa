"""Dates, in the spellings that people and APIs use."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pytest_agenttrace.expect.grounding.values import Amount, Clock, Day, Figure
from pytest_agenttrace.expect.grounding.words import ORDINAL, value_of

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# In lower case, "may" is nearly always the verb.
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|may(?= 20\d\d\b)"
    r"|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
    r"(?![a-z])\.?"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_DAYS = rf"(?P<day>{_DAY})(?:(?: ?[-–] ?| (?:to|and|through) )(?P<last>{_DAY}))?"
_YEAR = r"(?P<year>(?:19|2[01])\d\d)"
_START = r"(?<![\w.])(?<!\d[,:])"
_END = r"(?![\w%]|[.,:]\d)"
_THEN_YEAR = rf"(?:(?:,? |-){_YEAR}|(?: ['’]|-)(?P<short>\d\d)){_END}"

NAMED_MONTH = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_START}{_DAYS}(?: of |\.? |-){_MONTH}(?:{_THEN_YEAR}|(?! {_DAY}{_END}))",
        rf"\b{_MONTH} (?:the )?{_DAYS}(?:(?:, ?| ){_YEAR})?{_END}",
        rf"\b(?P<day>{ORDINAL}) of {_MONTH}(?:,? {_YEAR}{_END})?",
        rf"\b{_MONTH} (?P<day>{ORDINAL})(?:,? {_YEAR}{_END})?",
        rf"\b{_MONTH}(?:,| of)? {_YEAR}{_END}",
        rf"\b(?!may (?:i|we|be|not|have)\b){_MONTH}(?<!\.)(?!\w)",
    )
]
NAMES_A_MONTH = re.compile("|".join(_MONTHS))
_YEAR_FIRST = re.compile(
    rf"(?<![\d.]){_YEAR}(?:([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:T(?=\d)|(?!\d))"
    rf"|-(?P<only_month>0[1-9]|1[0-2])(?![\w-]))"
)
_YEAR_LAST = re.compile(
    rf"{_START}(?P<a>\d\d?)([-/.])(?P<b>\d\d?)\2(?:{_YEAR}|(?<=/)(?P<short>\d\d)){_END}"
)
_NO_YEAR = re.compile(rf"{_START}(?<!/)(?P<a>\d\d?)/(?P<b>\d\d?)(?!/){_END}")
_PYTHON_REPR = re.compile(r"\bdate(?:time)?\((\d{4}(?:, \d{1,6}){2,6})")


def year_first_dates(text: str) -> Iterator[Figure]:
    for match in _YEAR_FIRST.finditer(text):
        month = int(match["month"] or match["only_month"])
        day = Day(int(match["year"]), month, _number(match["day"]))
        yield Figure(match[0], match.start(), (day,))


def year_last_dates(text: str) -> Iterator[Figure]:
    """03/04/2026 is in March or in April, depending on who wrote it."""
    for match in _YEAR_LAST.finditer(text):
        year = int(match["year"] or f"20{match['short']}")
        a, b = int(match["a"]), int(match["b"])
        yield Figure(match[0], match.start(), (Day(year, a, b), Day(year, b, a)))


def named_dates(pattern: re.Pattern[str], text: str) -> Iterator[Figure]:
    for match in pattern.finditer(text):
        found = match.groupdict()
        year = int(f"20{found['short']}") if found.get("short") else _number(found.get("year"))
        month = _MONTHS.index(found["month"][:3].lower()) + 1
        first = Day(year, month, _number(found.get("day")))
        if found.get("last"):
            last = Day(year, month, _number(found["last"]))
            yield Figure(match[0], match.start(), (), (first, last))
        else:
            yield Figure(match[0], match.start(), (first,))


def dates_without_year(text: str) -> Iterator[Figure]:
    """3/14 may also be a fraction or a score."""
    for match in _NO_YEAR.finditer(text):
        a, b = int(match["a"]), int(match["b"])
        parts = Amount(Decimal(a)), Amount(Decimal(b))
        yield Figure(match[0], match.start(), (Day(None, a, b), Day(None, b, a)), parts)


def python_dates(text: str) -> Iterator[Figure]:
    """As a tool's result has them once it has been through str()."""
    for match in _PYTHON_REPR.finditer(text):
        year, month, day, *time = map(int, match[1].split(","))
        hour, minute, second = [*time, 0, 0, 0][:3]
        clock = (Clock(hour, minute, second),) if time else ()
        yield Figure(match[0], match.start(), (Day(year, month, day), *clock))


def _number(text: str | None) -> int | None:
    if not text:
        return None
    digits = re.sub(r"\D", "", text)
    return int(digits) if digits else value_of(text)
