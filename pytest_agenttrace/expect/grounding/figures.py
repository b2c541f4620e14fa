"""Finding every figure in a text."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial

from pytest_agenttrace.expect.grounding import clocks, dates, numbers, words
from pytest_agenttrace.expect.grounding.values import Amount, Code, Figure, Name

_PLAIN_SIGNS = str.maketrans("\xa0\u2007\u2009\u202f−‑，", "    --,")
_ESCAPED_SPACE = re.compile(r"\\[nrt](?![a-z])")
_LATEX_NUMBER = re.compile(r"(?<!\d)\d{1,3}(?:\{,\}\d{3})+")
_LIST_NUMBER = re.compile(
    r"^[ \t>#*_•(-]{0,12}(?P<line>\d{1,3})(?:[.):]|[ ][-–—](?! \d))"
    r"(?=[*_]{0,2}[ \t]+\S|[A-Z][a-z])"
    r"|^\| *(?:#|No\.?|Rank) *\|(?P<table>)|^\| *(?P<row>\d{1,3})\.? *\||^#(?P<rank>\d\d?)(?= )"
    r"|(?<![\w$€£])(?:(?i:step|option) (?P<step>\d\d?)(?![.,]?\d)|\[\^?(?P<note>\d\d?)\])"
    r"|(?:(?<=[:;,.] )|(?<=\band )|(?<=\bor ))\(?(?P<inline>\d\d?)\)(?= \w)",
    re.MULTILINE,
)
_MIXED_WORD = re.compile(
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(?=[a-z_]*+\d)(?=[\d_]*+[a-z])\w++",
    re.IGNORECASE | re.ASCII,
)
_CURRENCIES = "usd|eur|gbp|chf|inr|rs|cad|aud|nzd|jpy|cny|krw|sgd|hkd|aed|sek|nok|dkk|pln|brl|mxn"
_NUMBER_WITH_UNIT = re.compile(
    rf"(?:v|x|{_CURRENCIES})?[\d_]++(?:[ex]\d+)?[a-z_]*|(?:pt?)?(?:\d++[dhms]t?)++", re.IGNORECASE
)
_DIGITS_OF_AN_ID = 4


def find_figures(text: str) -> list[Figure]:
    """In the order written. Each reader sees only the text that those before it left."""
    rest = _ESCAPED_SPACE.sub("  ", text).translate(_PLAIN_SIGNS)
    # LaTeX's 1{,}000. The padding keeps each later figure's position.
    rest = _LATEX_NUMBER.sub(lambda m: m[0].replace("{,}", ",").rjust(len(m[0])), rest)
    readers = _OF_MONTHS if dates.NAMES_A_MONTH.search(rest.lower()) else []
    if re.search(r"\d", rest):
        readers = _OF_NUMERIC_DATES + readers + _OF_DIGITS
    figures: list[Figure] = []
    for read in readers + _OF_WORDS:
        found = list(read(rest))
        figures += (figure for figure in found if figure.readings or figure.parts)
        rest = _blank_out(rest, found)
    return sorted(figures, key=lambda figure: figure.start)


def _list_numbers(text: str) -> Iterator[Figure]:
    """A list counts up from 1, so an answer that opens with "42. That is all" is still read."""
    # A table's first column is data, unless its heading says that it numbers the rows.
    expected: dict[str | None, set[int]] = {"row": set()}
    for match in _LIST_NUMBER.finditer(text):
        if match.lastgroup == "table":
            expected["row"] = {1}
            continue
        number = int(match[match.lastgroup or 0])
        next_numbers = expected.setdefault(match.lastgroup, {1})
        if number in next_numbers and match[0] != text.strip():
            next_numbers.add(number + 1)
            yield Figure(match[0], match.start(), ())


def _ids(text: str) -> Iterator[Figure]:
    """ORD10442 is an id, which may be told as 10442. S3, base64 and sha256 are only names."""
    for match in _MIXED_WORD.finditer(text):
        word = match[0].lower()
        if _NUMBER_WITH_UNIT.fullmatch(word):
            continue
        if sum(map(str.isdigit, word)) < _DIGITS_OF_AN_ID:
            yield Figure(match[0], match.start(), (Name(word, re.sub(r"\d+", "#", word)),))
        else:
            serial = re.fullmatch(r"[a-z_]+(\d{4,20})", word)
            parts = (Amount(Decimal(serial[1])),) if serial else ()
            yield Figure(match[0], match.start(), (Code(word),), parts)


def _blank_out(text: str, figures: list[Figure]) -> str:
    pieces, end = [], 0
    for figure in figures:
        pieces += [text[end : figure.start], "\0" * len(figure.text)]
        end = figure.start + len(figure.text)
    return "".join(pieces) + text[end:]


_Reader = Callable[[str], Iterator[Figure]]
_OF_NUMERIC_DATES: list[_Reader] = [
    _list_numbers,
    dates.python_dates,
    dates.year_first_dates,
    dates.year_last_dates,
    dates.dates_without_year,
]
_OF_MONTHS: list[_Reader] = [partial(dates.named_dates, pattern) for pattern in dates.NAMED_MONTH]
_OF_DIGITS: list[_Reader] = [clocks.times, _ids, numbers.numbers_in_digits]
_OF_WORDS: list[_Reader] = [words.fractions, words.whole_numbers]
