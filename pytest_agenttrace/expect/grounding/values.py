"""What a figure in a text can mean."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass(frozen=True, slots=True)
class Amount:
    """`slack` is how far off the true value may be if this is a rounding of it."""

    value: Decimal
    slack: Decimal = Decimal(0)


@dataclass(frozen=True, slots=True)
class Day:
    """A date, with None for each part that the text leaves out."""

    year: int | None
    month: int | None
    day: int | None


@dataclass(frozen=True, slots=True)
class Code:
    """A version, an id or a time of day: it is never rounded, so it matches only itself."""

    text: str


Value = Amount | Day | Code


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
