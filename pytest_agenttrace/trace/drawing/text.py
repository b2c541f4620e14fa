"""Text that is safe in a terminal, measured in the columns that it takes there."""

import unicodedata
from collections.abc import Sequence

from pytest_agenttrace.redaction import redact

NARROWEST = 40  # Columns. A narrower terminal wraps the lines itself.

_SHORT_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def printable(text: str) -> str:
    """One line with secrets redacted, and control and invisible characters spelt out."""
    return escaped(redact(text))


def escaped(text: str) -> str:
    return text if text.isprintable() else "".join(map(_escape, text))


def columns(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_columns_of, text))


def fits(text: str, width: int) -> bool:
    return len(head(text, width)) == len(text)


def head(text: str, width: int) -> str:
    """The longest start of the text that fits."""
    start = text[: max(width, 0) * 3]  # Leaves room for combining marks, and bounds them.
    if start.isascii():
        return start[: max(width, 0)]
    for index, character in enumerate(start):
        width -= _columns_of(character)
        if width < 0:
            return start[:index]
    return start


def clip(text: str, width: int) -> str:
    return text if fits(text, width) else head(text, width - 1) + "…"


def around(text: str, position: int, width: int) -> str:
    """As much of the text as fits, with the character at `position` in view."""
    return window(text, position, width)[1]


def window(text: str, position: int, width: int) -> tuple[int, str]:
    """How far left `around` shifts the text, and what it shows."""
    if fits(text, width) or fits(text[:position], width * 2 // 3 - 1):
        return 0, clip(text, width)
    room = max(width // 3, width - 1 - columns(text[position : position + width]))
    lead = head(text[max(position - room, 0) : position][::-1], room)[::-1]
    if 0 <= (space := lead.find(" ")) < len(lead) // 2:
        lead = lead[space + 1 :]
    return position - len(lead) - 1, clip("…" + lead + text[position:], width)


def wrap(text: str, width: int) -> list[str]:
    """Lines that fit, broken at a space where there is one."""
    lines = []
    while not fits(text, width):
        line = head(text, width) or text[0]
        if text[len(line) : len(line) + 1] != " " and " " in line.strip():
            line = line.rpartition(" ")[0]
        lines.append(line.rstrip())
        text = text[len(line) :].lstrip(" ")
    return [*lines, text] if text or not lines else lines


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(entries: Sequence[str], most: int) -> list[str]:
    """The entries up to `most`, and then a count of the rest."""
    rest = len(entries) - most
    return [*entries[:most], *[f"and {rest:,} more"] * (rest > 0)]


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")


def _escape(character: str) -> str:
    if character.isprintable():
        return character
    code = ord(character)
    return _SHORT_ESCAPES.get(character) or (f"\\u{code:04x}" if code < 2**16 else f"\\U{code:08x}")


def _columns_of(character: str) -> int:
    if character == "\N{VARIATION SELECTOR-16}":  # Turns the sign before it into a wide emoji.
        return 1
    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
