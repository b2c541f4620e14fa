"""Finds where a series of runs stepped to another level.

The run is the unit here: a slow night slows all its tests, so they are not separate evidence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from statistics import fmean, median

FEWEST_RUNS = 3
_BAD_NIGHT = 4  # Times the usual difference between one run and the next.
_SHORTEST_PART = 6
_NEAR = 0.25  # A level within this share of a step from one end of it counts as that end.


@dataclass(frozen=True)
class Step:
    """Positions in a series: its `former` level, where it left that, and its present level."""

    former: range
    onset: int
    present: int
    rose: bool


def steps_in(scores: Sequence[float], chance: float, *, falls_too: bool, jumpy: bool) -> list[Step]:
    """The rise, and the fall, that led to the present level. `chance` is for any one split."""
    edges = [0, *_splits(scores, chance, jumpy), len(scores)]
    stretches = [range(*pair) for pair in pairwise(edges)]
    centre = median if jumpy else fmean
    levels = [centre(scores[stretch.start : stretch.stop]) for stretch in stretches]
    signs = (1, -1) if falls_too else (1,)
    found = (_step(stretches, [sign * level for level in levels], sign > 0) for sign in signs)
    return [step for step in found if step]


def _step(stretches: list[range], levels: list[float], rose: bool) -> Step | None:
    lowest = min(levels)
    near = (levels[-1] - lowest) * _NEAR
    if near <= 0:
        return None
    low = [n for n, level in enumerate(levels) if level <= lowest + near]
    former = max(low, key=lambda n: len(stretches[n]))
    was_usual = sum(len(stretches[n]) for n in range(former) if levels[n] >= levels[-1] - near)
    if was_usual > sum(len(stretches[n]) for n in low):
        return None  # It has only come back from a dip.
    return Step(stretches[former], stretches[low[-1] + 1].start, stretches[-1].start, rose)


def _without_bad_nights(scores: Sequence[float]) -> list[tuple[int, float]]:
    """A Hampel filter: drops each run that stands far above the median of the five around it."""
    wobble = median([abs(one - other) for one, other in pairwise(scores)] or [0])
    kept = []
    for n, score in enumerate(scores):
        start = max(min(n - 2, len(scores) - 5), 0)
        if score - median(scores[start : start + 5]) <= _BAD_NIGHT * wobble:
            kept.append((n, score))
    return kept


def _splits(scores: Sequence[float], chance: float, jumpy: bool) -> list[int]:
    """Binary segmentation: split at the best place, while that is significant."""
    found, waiting = [], [_without_bad_nights(scores) if jumpy else list(enumerate(scores))]
    while waiting:
        points = waiting.pop()
        if split := _split([score for _, score in points], chance, jumpy):
            found.append(points[split][0])
            waiting += [points[:split], points[split:]]
    return sorted(found)


def _split(scores: Sequence[float], chance: float, jumpy: bool) -> int | None:
    """An old step can hide a new one, so the last half, quarter and so on are tried too.

    They hold as many splits again as the whole, so each split gets half the chance.
    """
    length = len(scores)
    while True:
        split, tail = _best_split(scores[-length:], *((3, 3) if jumpy else (2, 1)))
        if tail <= chance / 2:
            return len(scores) - length + split
        if (length := length // 2) < _SHORTEST_PART:
            return None


def _best_split(
    scores: Sequence[float], fewest_before: int, fewest_after: int
) -> tuple[int, float]:
    """The split with the largest t statistic, and the two-sided chance of one so large."""
    count, mean = len(scores), fmean(scores)
    sums = [0.0, *accumulate(score - mean for score in scores)]
    explained, split = max(
        (
            (sums[n] ** 2 * count / (n * (count - n)), n)
            for n in range(fewest_before, count - fewest_after + 1)
        ),
        default=(0.0, 0),
    )
    if explained < 1e-12:
        return 0, 1.0
    total = sum((score - mean) ** 2 for score in scores)
    if total - explained <= total * 1e-9:
        return split, 0.0
    return split, t_tail(math.sqrt((count - 2) * explained / (total - explained)), count - 2)


def t_tail(t: float, freedom: int) -> float:
    """Two-sided, by Wallace's normal bound, which is never too small."""
    return math.erfc(math.sqrt((freedom - 0.5) * math.log1p(t * t / freedom) / 2))
