"""Finding every figure in a text."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from pytest_agenttrace.expect.grounding import dates, numbers
from pytest_agenttrace.expect.grounding.values import Code, Figure

_PLAIN_SIGNS = str.maketrans("\xa0\u2007\u2009\u202f−‑，", "    --,")
_LIST_NUMBER = re.compile(
    r"^[ \t>#*_-]{0,12}(?P<line>\d{1,3})[.)](?=[*_]{0,2} +\S)"
    r"|(?<![\w$€£])(?:(?i:step|option) (?P<step>\d\d?)(?![.,]?\d)|\[\^?(?P<note>\d\d?)\])"
    r"|(?:(?<=[:;,.] )|(?<=\band )|(?<=\bor ))\(?(?P<inline>\d\d?)\)(?= \w)",
    re.MULTILINE,
)
_MIXED_WORD = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-z_]*+\d)(?=[\d_]*+[a-z])\w++",
    re.IGNORECASE | re.ASCII,
)
_NUMBER_WITH_UNIT = re.compile(
    r"(?:v|x|usd|eur|gbp|chf|inr|rs)?[\d_]++(?:[ex]\d+)?[a-z_]*", re.IGNORECASE
)
_DIGITS_OF_AN_ID = 4


def find_figures(text: str) -> list[Figure]:
    """In the order written. Each reader sees only the text that those before it left."""
    rest = text.replace("{,}", ",").translate(_PLAIN_SIGNS)
    readers = _READERS if re.search(r"\d", rest) else [numbers.numbers_in_words]
    figures: list[Figure] = []
    for read in readers:
        found = list(read(rest))
        figures += (figure for figure in found if figure.readings or figure.parts)
        rest = _blank_out(rest, found)
    return sorted(figures, key=lambda figure: figure.start)


def _list_numbers(text: str) -> Iterator[Figure]:
    """A list counts up from 1, so an answer that opens with "42. That is all" is still read."""
    expected: dict[str | None, set[int]] = {}
    for match in _LIST_NUMBER.finditer(text):
        number = int(match[match.lastgroup or 0])
        next_numbers = expected.setdefault(match.lastgroup, {1})
        if number in next_numbers and match[0] != text.strip():
            next_numbers.add(number + 1)
            yield Figure(match[0], match.start(), ())


def _ids(text: str) -> Iterator[Figure]:
    """ORD10442 is an id to check. S3, base64 and sha256 are only names."""
    for match in _MIXED_WORD.finditer(text):
        if not _NUMBER_WITH_UNIT.fullmatch(match[0]):
            is_id = sum(map(str.isdigit, match[0])) >= _DIGITS_OF_AN_ID
            yield Figure(match[0], match.start(), (Code(match[0].lower()),) if is_id else ())


def _blank_out(text: str, figures: list[Figure]) -> str:
    pieces, end = [], 0
    for figure in figures:
        pieces += [text[end : figure.start], "\0" * len(figure.text)]
        end = figure.start + len(figure.text)
    return "".join(pieces) + text[end:]


_READERS: list[Callable[[str], Iterator[Figure]]] = [
    _list_numbers,
    dates.year_first_dates,
    dates.year_last_dates,
    *(partial(dates.named_dates, pattern) for pattern in dates.NAMED_MONTH),
    dates.times,
    _ids,
    numbers.numbers_in_digits,
    numbers.numbers_in_words,
]
