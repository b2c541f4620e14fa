"""Sets of places between calls, as the bits of an integer. Bit i is "just before call i"."""

from collections.abc import Iterator, Sequence

Places = int


def lowest(places: Places) -> int:
    return (places & -places).bit_length() - 1


def highest(places: Places) -> int:
    return places.bit_length() - 1


def as_text(places: Places) -> str:
    """Character i is "1" where the set holds its lowest place plus i."""
    return format(places >> lowest(places), "b")[::-1]


def each(places: Places) -> Iterator[int]:
    low, text = lowest(places), as_text(places)
    at = 0
    while at >= 0:
        yield low + at
        at = text.find("1", at + 1)


def from_sorted(numbers: Sequence[int]) -> Places:
    if not numbers:
        return 0
    low = numbers[0]
    digits = bytearray(b"0") * (numbers[-1] - low + 1)
    for number in numbers:
        digits[number - low] = ord("1")
    return int(digits[::-1], 2) << low


def run_through(places: Places, calls: Places) -> Places:
    """Adds every place reached by passing over `calls`. The addition's carry does the running."""
    return places | (((places & calls) + calls) ^ calls)
