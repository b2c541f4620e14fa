"""Numbers in digits or words, with their separators, scale and precision."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pytest_agenttrace.expect.grounding.values import Amount, Code, Day, Figure, Value

_SCALE_WORDS = {"thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12}
_SCALES = {**_SCALE_WORDS, "hundred": 2, "k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9}
_UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_UNDER_TWENTY.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
_MOST_DIGITS = 40

_PERCENT = r"(?P<percent> ?(?:\\?%|(?i:per ?cent\b)))?"
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)%-])-[$€£¥]?)?"
    r"(?P<digits>(?<![\d,.])\d{1,3}(?:[ '’_]\d{3}(?!\d))++(?:[.,]\d+(?![.,]?\d))?"
    r"|\d++(?:[.,]\d++)*+|(?<![\w.])\.\d+)"
    r"(?:(?:[eE]| ?(?:[x×*]|\\times) ?10\^\{?)(?P<power>[+-]?\d{1,2})(?!\d)\}?)?"
    rf"(?:(?P<ordinal>st|nd|rd|th)\b|[ -]?(?P<scale>(?ai:{'|'.join(_SCALE_WORDS)}|hundred|[bm]n)"
    rf"|(?<=\d)[kKmMbB]|[kKM])\b)?{_PERCENT}"
)
_SMALL = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{'|'.join(list(_WORDS)[1:10])}))?"
_SMALL += rf"|{_UNDER_TWENTY.replace(' ', '|')})\b"
_BIG = rf"(?:hundred|{'|'.join(_SCALE_WORDS)})\b"
_IN_WORDS = re.compile(
    rf"\b(?P<words>(?:{_SMALL}|a(?= {_BIG}))(?: {_BIG}(?: (?:and )?{_SMALL})?){{0,8}}){_PERCENT}",
    re.IGNORECASE | re.ASCII,
)
_HEDGE = re.compile(
    r"(?:\b(?:about|around|roughly|approx\.?|approximately|nearly|almost|close to)|[~≈])"
    r"[ *$€£¥]*$",
    re.IGNORECASE,
)
_VERSION = re.compile(r"\b(?:v|version |release )$", re.IGNORECASE)
_POINT_DECIMAL = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:,\d{3})+))(?:\.\d+)?")
_COMMA_DECIMAL = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")


def numbers_in_digits(text: str) -> Iterator[Figure]:
    for match in _NUMBER.finditer(text):
        written = match["digits"]
        before = text[max(0, match.start() - 24) : match.start()]
        plain = _plain(written)
        in_csv_row = before.endswith(",") or re.match(r",\w", text[match.end() : match.end() + 2])
        readings: tuple[Value, ...] = ()
        parts: tuple[Value, ...] = ()
        if len(written) > _MOST_DIGITS or (plain is None and "," not in written):
            readings = (Code(written),)
        elif plain is not None:
            readings = _readings(match, plain, before)
        if not readings or ("," in written and in_csv_row) or re.fullmatch(r"\d+,\d\d?", written):
            parts = _apart(written, ",")
        elif re.fullmatch(r"\d+ [1-9]\d\d", written):
            parts = _apart(written, " ")
        yield Figure(match[0], match.start(), readings, parts)


def numbers_in_words(text: str) -> Iterator[Figure]:
    for match in _IN_WORDS.finditer(text):
        total = group = power = 0
        for word in re.findall(r"\w+", match["words"].lower()):
            power = _SCALE_WORDS.get(word, 0)
            if power:
                total, group = total + (group or 1) * 10**power, 0
            elif word == "hundred":
                group = (group or 1) * 100
            else:
                group += _WORDS.get(word, 0)
        before = text[max(0, match.start() - 24) : match.start()]
        amount = _amount(str((total + group) // 10**power), power, before)
        yield Figure(match[0], match.start(), _with_share(amount, match))


def _plain(written: str) -> str | None:
    """The digits with at most a decimal point. "1,234" and "1.234" are read as in English."""
    written = re.sub(r"[ '’_]", "", written)
    if _POINT_DECIMAL.fullmatch(written):
        return written.replace(",", "")
    if _COMMA_DECIMAL.fullmatch(written):
        return written.replace(".", "").replace(",", ".")
    return None


def _apart(written: str, separator: str) -> tuple[Value, ...]:
    return tuple(
        Amount(Decimal(part)) if re.fullmatch(r"\d{1,40}(\.\d+)?", part) else Code(part)
        for part in written.split(separator)
    )


def _readings(match: re.Match[str], plain: str, before: str) -> tuple[Value, ...]:
    if match["ordinal"] and len(plain) <= 2 and plain.isdigit():
        return Amount(Decimal(plain)), Day(None, None, int(plain))
    if _VERSION.search(before):
        return (Amount(Decimal(plain)),)
    scale = (match["scale"] or "").lower()
    signed = f"-{plain}" if match["minus"] else plain
    power = int(match["power"] or 0)
    amount = _amount(signed, power + _SCALES.get(scale, 0), before)
    if match["scale"] in ("m", "b", "B") and not before.endswith(tuple("$€£¥")):
        # Metres, minutes and bytes are written this way too.
        return amount, _amount(signed, power, before)
    return _with_share(amount, match)


def _with_share(amount: Amount, match: re.Match[str]) -> tuple[Value, ...]:
    if match["percent"]:
        return amount, Amount(amount.value / 100, amount.slack / 100)
    return (amount,)


def _amount(plain: str, power: int, before: str) -> Amount:
    """A figure may be a rounding to its last digit; how freely depends on how it is put."""
    value = Decimal(plain).scaleb(power)
    whole, _, decimals = plain.lstrip("-").partition(".")
    significant = whole.rstrip("0") or whole
    zeros = 0 if decimals else len(whole) - len(significant)
    hedged = bool(_HEDGE.search(before))
    # 918,000,000 reads as rounded, while 100 and 1,250 read as exact.
    rounded_zeros = zeros if hedged or (zeros >= 3 and len(significant) >= 2) else 0
    slack = Decimal("0.5").scaleb(power + rounded_zeros - len(decimals))
    if not decimals:
        slack = min(slack, abs(value) / (4 if hedged else 20))
    return Amount(value, slack)
