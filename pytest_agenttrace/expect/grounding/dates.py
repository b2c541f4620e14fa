"""Dates and times of day, in the spellings that people and APIs use."""

import re
from collections.abc import Iterator

from pytest_agenttrace.expect.grounding.values import Code, Day, Figure

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# In lower case, "may" is nearly always the verb.
_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|june?|july?"
    r"|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_DAYS = rf"(?P<day>{_DAY})(?:(?: ?[-–] ?| (?:to|and|through) )(?P<last>{_DAY}))?"
_YEAR = r"(?P<year>(?:19|2[01])\d\d)"
_START = r"(?<![\w.])(?<!\d[,:])"
_END = r"(?![\w%]|[.,:]\d)"

NAMED_MONTH = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        rf"{_START}{_DAYS}(?: of |\.? |-){_MONTH}(?:(?:,? |-){_YEAR}{_END}|(?! {_DAY}{_END}))",
        rf"\b{_MONTH} (?:the )?{_DAYS}(?:(?:, ?| ){_YEAR})?{_END}",
        rf"\b{_MONTH}(?:,| of)? {_YEAR}{_END}",
    )
]
_YEAR_FIRST = re.compile(
    rf"(?<![\d.]){_YEAR}(?:([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)(?:T(?=\d)|(?!\d))"
    rf"|-(?P<only_month>0[1-9]|1[0-2])(?![\w-]))"
)
_YEAR_LAST = re.compile(
    rf"{_START}(?P<a>\d\d?)([-/.])(?P<b>\d\d?)\2(?:{_YEAR}|(?<=/)(?P<short>\d\d)){_END}"
)
_CLOCK = re.compile(
    r"(?<![\w.:])(?P<hour>2[0-3]|[01]?\d)(?=:\d\d| ?[ap]\.?m\b)(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-5]\d)(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d(?![:\d]))?)?"
    r"(?: ?(?P<half>[ap])\.?m\b|Z)?(?![\d]|:\d)",
    re.IGNORECASE,
)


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
        year, month = _number(found["year"]), _MONTHS.index(found["month"][:3].casefold()) + 1
        first = Day(year, month, _number(found.get("day")))
        if found.get("last"):
            last = Day(year, month, _number(found["last"]))
            yield Figure(match[0], match.start(), (), (first, last))
        else:
            yield Figure(match[0], match.start(), (first,))


def times(text: str) -> Iterator[Figure]:
    for match in _CLOCK.finditer(text):
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
        clock = f"{hour:02}:{match['minute'] or '00'}"
        if match["second"] not in (None, "00"):
            clock += f":{match['second']}"
        yield Figure(match[0], match.start(), (Code(clock),))


def _number(text: str | None) -> int | None:
    return int(re.sub(r"\D", "", text)) if text else None
