"""Which words of a text changed, however its lines were re-wrapped."""

import re
from dataclasses import dataclass, field

from pytest_agenttrace.diff.sequences import common_pairs, common_start, gaps

# Scripts without spaces have no words to find, so there each character stands alone.
_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]{1,40}|\S")


@dataclass(slots=True)
class ChangedLine:
    """`spans` are the changed parts. An empty one marks where the other side has more."""

    number: int
    text: str
    spans: list[tuple[int, int]] = field(default_factory=list)


Hunk = tuple[list[ChangedLine], list[ChangedLine]]
_Word = tuple[int, int, int]  # Line, start, stop.


def changed_lines(before: list[str], after: list[str]) -> list[Hunk]:
    """Each changed stretch as its old and new lines. Spacing counts only if no word changed."""
    pairs = common_pairs([line.strip() for line in before], [line.strip() for line in after])
    stretches = gaps(pairs, (len(before), len(after)))
    hunks = [_hunk(before, left, after, right) for left, right in stretches]
    return [hunk for hunk in hunks if any(hunk)] or _respaced(before, after)


def _hunk(before: list[str], left: slice, after: list[str], right: slice) -> Hunk:
    old, new = _words(before, left), _words(after, right)
    pairs = common_pairs(
        [before[line][start:stop] for line, start, stop in old],
        [after[line][start:stop] for line, start, stop in new],
    )
    lost: dict[int, ChangedLine] = {}
    gained: dict[int, ChangedLine] = {}
    for one, other in gaps(pairs, (len(old), len(new))):
        if old[one] or new[other]:
            _mark(lost, before, old[one] or _point(old, one.start))
            _mark(gained, after, new[other] or _point(new, other.start))
    return list(lost.values()), list(gained.values())


def _words(lines: list[str], stretch: slice) -> list[_Word]:
    numbers = range(stretch.start, stretch.stop)
    return [(line, *word.span()) for line in numbers for word in _WORD.finditer(lines[line])]


def _point(words: list[_Word], index: int) -> list[_Word]:
    if index < len(words):
        return [(words[index][0], words[index][1], words[index][1])]
    return [(line, stop, stop) for line, _, stop in words[-1:]]


def _mark(found: dict[int, ChangedLine], lines: list[str], words: list[_Word]) -> None:
    for line, start, stop in words:
        spans = found.setdefault(line, ChangedLine(line + 1, lines[line])).spans
        if spans and start < stop and spans[-1][0] < spans[-1][1] >= start - 1:
            start = spans.pop()[0]
        spans.append((start, stop))


def _respaced(before: list[str], after: list[str]) -> list[Hunk]:
    line = common_start(before, after)
    old, new = before[line : line + 1], after[line : line + 1]
    if old == new:
        return []
    column = common_start("".join(old), "".join(new))
    lost, gained = (
        [ChangedLine(line + 1, text, [(column, min(column + 1, len(text)))]) for text in side]
        for side in (old, new)
    )
    return [(lost, gained)]
