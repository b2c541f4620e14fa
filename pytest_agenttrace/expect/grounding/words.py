"""Numbers written in English words."""

import re
from collections.abc import Iterator

from pytest_agenttrace.expect.grounding.rounding import with_share, written_amount
from pytest_agenttrace.expect.grounding.values import Figure

POWERS = {
    "hundred": 2,
    "thousand": 3,
    "lakh": 5,
    "million": 6,
    "crore": 7,
    "billion": 9,
    "trillion": 12,
}
PERCENT = r"(?P<percent> ?(?:\\?%|(?i:per ?cent\b)))?"

_UNITS = "zero|one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_UNITH = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_TEENTH = (
    "tenth|eleventh|twelfth|thirteenth|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth"
    "|nineteenth|twentieth"
)
_VALUES = {
    **{word: n for n, word in enumerate(f"{_UNITS}|{_TEENS}".split("|"))},
    **{word: n for n, word in enumerate(f"{_UNITH}|{_TEENTH}".split("|"), start=1)},
    **{word: 10 * n for n, word in enumerate(_TENS.split("|"), start=2)},
    "thirtieth": 30,
}
ORDINAL = rf"(?:(?:(?:twenty|thirty)[ -])?(?:{_UNITH})|{_TEENTH}|thirtieth)\b"

# "A thirty-second timeout" is not the 32nd.
_SMALL = (
    rf"(?:(?:{_TENS})(?:[ -](?!zero)(?:{_UNITS})|-(?!second)(?:{_UNITH}))?|{_TEENS}|{_UNITS})\b"
)
_BIG = rf"(?:dozen|{'|'.join(POWERS)})\b"
_WHOLE = re.compile(
    rf"\b(?P<words>(?:{_SMALL}|a(?= {_BIG}))(?: {_BIG}(?: (?:and )?{_SMALL})?){{0,8}}){PERCENT}",
    re.IGNORECASE | re.ASCII,
)
_FRACTION = re.compile(
    rf"\b(?:half a(?= (?:{'|'.join(POWERS)})\b)"
    rf"|(?P<whole>{_SMALL}) (?:and a half\b|point(?P<decimals>(?: (?:{_UNITS})\b){{1,8}})))"
    rf"(?: (?P<scale>{'|'.join(POWERS)})\b)?{PERCENT}",
    re.IGNORECASE | re.ASCII,
)


def fractions(text: str) -> Iterator[Figure]:
    for match in _FRACTION.finditer(text):
        decimals = "".join(str(value_of(word)) for word in (match["decimals"] or "five").split())
        plain = f"{value_of(match['whole'] or 'zero')}.{decimals}"
        power = POWERS.get((match["scale"] or "").lower(), 0)
        amount = written_amount(plain, power, text, match.start())
        yield Figure(match[0], match.start(), with_share(amount, match["percent"]))


def whole_numbers(text: str) -> Iterator[Figure]:
    for match in _WHOLE.finditer(text):
        last_word = match["words"].rpartition(" ")[2].lower()
        power = 0 if last_word == "hundred" else POWERS.get(last_word, 0)
        plain = str(value_of(match["words"]) // 10**power)
        amount = written_amount(plain, power, text, match.start())
        yield Figure(match[0], match.start(), with_share(amount, match["percent"]))


def value_of(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words.lower()):
        if word in ("dozen", "hundred"):
            group = (group or 1) * (12 if word == "dozen" else 100)
        elif word in POWERS:
            total, group = total + (group or 1) * 10 ** POWERS[word], 0
        else:
            group += _VALUES.get(word, 0)
    return total + group
