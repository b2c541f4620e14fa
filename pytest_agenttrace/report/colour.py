"""Joins a report's lines, in colour or not."""

from collections.abc import Iterable

from pytest_agenttrace.trace.drawing.tree import Line

_CODES = {
    "added": 32,
    "removed": 31,
    "changed": 33,
    "moved": 36,
    "error": 31,
    "quiet": 2,
    "title": 1,
}


def paint(lines: Iterable[Line], *, colour: bool) -> str:
    return "\n".join(
        f"\x1b[{_CODES[line.tone]}m{line.text}\x1b[0m"
        if colour and line.tone in _CODES
        else line.text
        for line in lines
    )
