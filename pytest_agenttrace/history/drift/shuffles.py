"""How likely a shift would be if each test's results had come in a random order.

The t statistic misjudges rare events: the first retry in a hundred runs looks certain to it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

_MOST_EXACT = 400


class Tally(NamedTuple):
    """One test: its runs, those after the step, and how many of each were on the new side."""

    runs: int
    later_runs: int
    marked: int
    later_marked: int


def chance_by_shuffling(tallies: Sequence[Tally]) -> float:
    """Fisher's exact test, one-sided and stratified by test."""
    floors = [max(0, t.marked + t.later_runs - t.runs) for t in tallies]
    room = sum(min(t.marked, t.later_runs) for t in tallies) - sum(floors)
    seen = sum(t.later_marked for t in tallies) - sum(floors)
    if room > _MOST_EXACT:
        expected = sum(t.marked * t.later_runs / t.runs for t in tallies) - sum(floors)
        return _hoeffding(seen, expected, room)
    chances = [1.0]
    for (runs, later, marked, _), floor in zip(tallies, floors, strict=True):
        ways = math.comb(runs, later)
        own = [
            math.comb(marked, n) * math.comb(runs - marked, later - n) / ways
            for n in range(floor, min(marked, later) + 1)
        ]
        chances = _convolved(chances, own)
    return sum(chances[seen:])


def _convolved(ones: list[float], others: list[float]) -> list[float]:
    sums = [0.0] * (len(ones) + len(others) - 1)
    for i, one in enumerate(ones):
        for j, other in enumerate(others):
            sums[i + j] += one * other
    return sums


def _hoeffding(seen: int, expected: float, trials: int) -> float:
    """An upper bound, as a hypergeometric count is a sum of independent yes-or-no trials."""
    if seen <= expected:
        return 1.0
    sides = (seen, expected), (trials - seen, trials - expected)
    return math.exp(-sum(got * math.log(got / due) for got, due in sides if got))
