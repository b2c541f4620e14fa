"""Times of day."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pytest_agenttrace.expect.grounding.values import Amount, Clock, Figure

_CLOCK = re.compile(
    r"(?<![\w.:])(?P<hour>2[0-3]|[01]?\d)(?=:\d\d| ?[ap]\.?m\b| o['’]clock"
    r"|(?P<opens_range>(?: ?[-–] ?| to | and )\d\d?(?::\d\d)? ?[ap]\.?m\b))"
    r"(?::(?P<minute>[0-5]\d))?"
    r"(?::(?P<second>[0-5]\d)(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d(?![:\d]))?)?"
    r"(?: ?(?P<half>[ap])\.?m\b|Z)?(?![\d]|:\d)",
    re.IGNORECASE,
)


def times(text: str) -> Iterator[Figure]:
    for match in _CLOCK.finditer(text):
        hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
        if match["half"]:
            hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
        may_be_pm = not (match["half"] or match["second"] or match["hour"].startswith("0"))
        # The 5 of "room 5 - 6 pm" only looks like the start of a range.
        parts = (Amount(Decimal(hour)),) if match["opens_range"] else ()
        yield Figure(match[0], match.start(), (Clock(hour, minute, second, may_be_pm),), parts)
