"""What a figure in a text can mean."""

from dataclasses import dataclass, field
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Amount:
    """`slack` is how far off the true value may be if this is a rounding of it.

    `side` is 1 if it can only be higher, as in "over 1,000", and -1 if only lower.
    """

    value: Decimal
    slack: Decimal = Decimal(0)
    side: int = 0


@dataclass(frozen=True, slots=True)
class Day:
    """A date, with None for each part that the text leaves out."""

    year: int | None
    month: int | None
    day: int | None


@dataclass(frozen=True, slots=True)
class Clock:
    hour: int
    minute: int
    second: int
    may_be_pm: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Code:
    """A version or an id: it is never rounded, so it matches only itself."""

    text: str


@dataclass(frozen=True, slots=True)
class Name:
    """A word such as S3 or B12. It needs a source only if one has another of its `series`."""

    text: str
    series: str


Value = Amount | Day | Clock | Code | Name


@dataclass(frozen=True, slots=True)
class Figure:
    """A number, date or id as written at `start`, with each way in which it can be read.

    `parts` holds the separate numbers that it may be instead, as "12 500" may be 12 and 500.
    """

    text: str
    start: int
    readings: tuple[Value, ...]
    parts: tuple[Value, ...] = ()

    def __str__(self) -> str:
        return self.text
