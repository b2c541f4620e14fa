"""Folds loops, so that 14 rounds of one call take two lines."""

from collections.abc import Hashable, Sequence
from typing import Any

from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.json_text import json_text

Fold = list[Row]  # The rows that one line stands for.

_LONGEST_CYCLE = 32  # Rows.
_FEWEST_THAT_VARY = 4  # Fewer calls with different arguments are worth reading one by one.


def fold(rows: Sequence[Row]) -> list[Fold]:
    """Repeats within a round go first, so that a loop of wide rounds is a short cycle."""
    folds = [[row] for row in rows]
    for longest in (1, _LONGEST_CYCLE):
        folds = _Folder(folds).folded(longest)
    return folds


def arguments_text(row: Row) -> str:
    """Equal for rows that repeat one another exactly."""
    if row.call is None:
        return ""
    args = row.call.maybe_args
    return json_text(row.call.maybe_raw_args if args is None else args, sort_keys=True)


class _Folder:
    def __init__(self, folds: list[Fold]) -> None:
        self._folds = folds
        numbers: dict[Hashable, int] = {}
        self._looks = [numbers.setdefault((_look(f[0]), len(f)), len(numbers)) for f in folds]
        self._depths = [*(f[0].depth for f in folds), -1]

    def folded(self, longest: int) -> list[Fold]:
        folded, start = [], 0
        while start < len(self._folds):
            period, times = self._cycle_at(start, longest)
            stop = start + period * times
            for first in range(start, start + period):
                folded.append([row for f in self._folds[first:stop:period] for row in f])
            start = stop
        return folded

    def _cycle_at(self, start: int, longest: int) -> tuple[int, int]:
        """The length and count of the cycle of whole subtrees that covers the most rows."""
        looks, depth = self._looks, self._depths[start]
        best = 1, 1
        for period in range(1, min(longest, (len(looks) - start) // 2) + 1):
            if self._depths[start + period] < depth:
                break
            if looks[start + period] != looks[start] or (
                best[1] > 1 and period % best[0] == 0 and period < best[0] * best[1]
            ):
                continue
            times = self._repeats(start, period)
            if times > 1 and period * times > best[0] * best[1]:
                best = period, times
        return best

    def _repeats(self, start: int, period: int) -> int:
        looks, cycle, times = self._looks, self._looks[start : start + period], 1
        while looks[(end := start + times * period) : end + period] == cycle:
            times += 1
        if self._depths[start + times * period] > self._depths[start]:
            times -= 1  # The last one goes on differently.
        if 1 < times < _FEWEST_THAT_VARY:
            texts = [
                [arguments_text(row) for f in self._folds[at : at + period] for row in f]
                for at in range(start, start + times * period, period)
            ]
            return next((n for n, text in enumerate(texts) if text != texts[0]), times)
        return times


def _look(row: Row) -> Hashable:
    """Rows fold only if nothing but values tells them apart: an odd one out keeps its line."""
    changes = tuple((fact, _changed_parts(*pair)) for fact, pair in row.changes.items())
    if row.call is None:
        words = row.text if row.kind != "says" and (row.kind != "answer" or not row.depth) else ""
        return row.kind, row.depth, row.status, changes, words
    error = or_else(row.call.maybe_error, None)
    failure = error if error is None else error.partition(":")[0]
    return row.depth, row.status, changes, row.text, _types(row.call.maybe_args), failure


def _types(args: Any) -> Hashable:
    if not isinstance(args, dict):
        return isinstance(args, Missing)
    return frozenset((key, type(value)) for key, value in args.items())


def _changed_parts(before: Any, after: Any) -> Hashable:
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return type(before).__name__, type(after).__name__
    changed = (key for key in after if json_text(before.get(key)) != json_text(after[key]))
    return _types(before), frozenset(changed)
