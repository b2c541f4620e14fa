"""Leaves out the stretches of a long tree that a reader does not need."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from pytest_agenttrace.trace.drawing.folding import Fold
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.evidence import or_else

_CONTEXT = 2  # Lines kept on either side of one that matters.
_SHORTEST_GAP = 4
_NEAREST_ANCESTORS = 6
_PLAIN = 3  # The urgency of a line that tells nothing new.


@dataclass(frozen=True, slots=True)
class Gap:
    rows: list[Row]


def elide(folds: Sequence[Fold], limit: int, *, ends: int) -> list[Fold | Gap]:
    """About `limit` lines: `ends` at the top and bottom, and what matters most in between."""
    count = len(folds)
    if count <= ends * 2 + 12:
        return list(folds)
    parents = _parents(folds)
    kept: set[int] = set()

    def keep(index: int) -> None:
        for _ in range(_NEAREST_ANCESTORS):
            if not 0 <= index < count:
                break
            kept.add(index)
            index = parents[index]

    for index in (*range(ends), *range(count - ends, count)):
        keep(index)
    urgent = sorted((_urgency(fold[0]), index) for index, fold in enumerate(folds))
    for urgency, index in urgent:
        if urgency == _PLAIN or len(kept) >= limit:
            break
        for near in range(index - _CONTEXT, index + _CONTEXT + 1):
            keep(near)
    # A round's heading is no use without a line under it.
    headings = {index for index in kept if folds[index][0].kind == "round" and index < count - 1}
    kept -= headings - {parents[index] for index in kept}
    shown: list[Fold | Gap] = []
    for is_kept, run in groupby(range(count), key=kept.__contains__):
        stretch = [folds[index] for index in run]
        if is_kept or len(stretch) < _SHORTEST_GAP:
            shown += stretch
        else:
            shown.append(Gap([row for fold in stretch for row in fold]))
    return shown


def _parents(folds: Sequence[Fold]) -> list[int]:
    parents: list[int] = []
    path: list[int] = []
    for index, fold in enumerate(folds):
        while path and folds[path[-1]][0].depth >= fold[0].depth:
            path.pop()
        parents.append(path[-1] if path else -1)
        path.append(index)
    return parents


def _urgency(row: Row) -> int:
    if row.status != "same" and row.kind in ("call", "agent"):
        return 0
    if row.changes or (row.status != "same" and row.kind != "round"):
        return 1
    failed = row.kind == "error" or (row.call and or_else(row.call.maybe_error, None) is not None)
    return 2 if failed else _PLAIN
