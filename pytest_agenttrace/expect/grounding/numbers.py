"""Numbers in digits, with their separators and scale."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pytest_agenttrace.expect.grounding.rounding import with_share, written_amount
from pytest_agenttrace.expect.grounding.values import Amount, Code, Day, Figure, Value
from pytest_agenttrace.expect.grounding.words import PERCENT, POWERS

_SCALES = {**POWERS, "k": 3, "m": 6, "mn": 6, "mil": 6, "b": 9, "bn": 9}
_MOST_DIGITS = 40

_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)%-])-[$€£¥]?)?"
    r"(?P<digits>(?<![\d,.])\d{1,3}(?:[ '’_]\d{3}(?!\d))++(?:[.,]\d+(?![.,]?\d))?"
    r"|\d++(?:[.,]\d++)*+|(?<![\w.])\.\d+)"
    r"(?:(?:[eE]| ?(?:[x×*]|\\times) ?10(?:\^\{?|(?=[⁻⁰¹²³⁴-⁹])))"
    r"(?P<power>[+-]?\d{1,2}(?!\d)|⁻?[⁰¹²³⁴-⁹]{1,2})\}?)?"
    rf"(?:(?P<ordinal>st|nd|rd|th)\b|[ -]?(?P<scale>(?ai:{'|'.join(POWERS)}|[bm]n|mil)"
    rf"|(?<=\d)[kKmMbB]|[kKM])\b)?{PERCENT}"
)
_RAISED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_RANGE_SIGN = re.compile(r"(?: ?[-–] ?| (?:to|and) )[$€£¥]?(?=\d)")
_VERSION = re.compile(r"\b(?:v|version |release )$", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_POINT_DECIMAL = re.compile(r"(?:\d*|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:,\d{3})+))(?:\.\d+)?")
_COMMA_DECIMAL = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")


def numbers_in_digits(text: str) -> Iterator[Figure]:
    for match in _NUMBER.finditer(text):
        written = match["digits"]
        plain = _plain(written)
        readings: tuple[Value, ...] = ()
        parts: tuple[Value, ...] = ()
        if len(written) > _MOST_DIGITS or (plain is None and "," not in written):
            readings = (Code(written),)
        elif plain is not None:
            readings = _readings(match, plain)
        if not readings or ("," in written and _may_be_a_list(match)):
            parts = _apart(written, ",")
        elif re.fullmatch(r"\d+ [1-9]\d\d", written):
            parts = _apart(written, " ")
        yield Figure(match[0], match.start(), readings, parts)


def _plain(written: str) -> str | None:
    """The digits with at most a decimal point. "1,234" and "1.234" are read as in English."""
    written = re.sub(r"[ '’_]", "", written)
    if _POINT_DECIMAL.fullmatch(written):
        return written.replace(",", "")
    if _COMMA_DECIMAL.fullmatch(written):
        return written.replace(".", "").replace(",", ".")
    return None


def _may_be_a_list(match: re.Match[str]) -> bool:
    text, end = match.string, match.end()
    return text.endswith((",", "["), 0, match.start()) or bool(
        re.match(r",\w", text[end : end + 2]) or re.fullmatch(r"\d+,\d\d?", match["digits"])
    )


def _apart(written: str, separator: str) -> tuple[Value, ...]:
    return tuple(
        Amount(Decimal(part)) if re.fullmatch(r"\d{1,40}(\.\d+)?", part) else Code(part)
        for part in written.split(separator)
    )


def _readings(match: re.Match[str], plain: str) -> tuple[Value, ...]:
    text, start = match.string, match.start()
    if match["ordinal"] and len(plain) <= 2 and plain.isdigit():
        return Amount(Decimal(plain)), Day(None, None, int(plain))
    if _VERSION.search(text, max(0, start - 8), start):
        return (Amount(Decimal(plain)),)
    signed = f"-{plain}" if match["minus"] else plain
    power = int((match["power"] or "0").translate(_RAISED))

    def in_units_of(number: re.Match[str]) -> tuple[Value, ...]:
        scale = _SCALES.get((number["scale"] or "").lower(), 0)
        return with_share(written_amount(signed, power + scale, text, start), number["percent"])

    readings = in_units_of(match)
    if match["scale"] in ("m", "b", "B") and not text.endswith(tuple("$€£¥"), 0, start):
        # Metres, minutes and bytes are written this way too.
        return *readings, written_amount(signed, power, text, start)
    if date := _COMPACT_DATE.fullmatch(match[0]):
        return *readings, Day(*map(int, date.groups()))
    if upper := _end_of_range(match):
        return *readings, *in_units_of(upper)
    return readings


def _end_of_range(match: re.Match[str]) -> re.Match[str] | None:
    """The "3 million" of "2 to 3 million", whose scale holds for both."""
    sign = _RANGE_SIGN.match(match.string, match.end())
    if not sign or match["scale"] or match["percent"]:
        return None
    upper = _NUMBER.match(match.string, sign.end())
    return upper if upper and (upper["scale"] or upper["percent"]) else None
