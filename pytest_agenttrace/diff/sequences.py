"""Lines two sequences up: in linear time if they are close, and in bounded time if not."""

from collections.abc import Hashable, Iterator, Sequence

# The exact method takes time and memory by the square of what it is given.
_WINDOW = 6_000


def common_pairs(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[tuple[int, int]]:
    """The positions of a long common subsequence: the longest, if they differ within a window."""
    start = common_start(before, after)
    end = common_start(before[start:][::-1], after[start:][::-1])
    middles = before[start : len(before) - end], after[start : len(after) - end]
    return [
        *((index, index) for index in range(start)),
        *((start + left, start + right) for left, right in _middle_pairs(*middles)),
        *((len(before) - back, len(after) - back) for back in range(end, 0, -1)),
    ]


def common_start(before: Sequence[object], after: Sequence[object]) -> int:
    pairs = enumerate(zip(before, after, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(before), len(after)))


def gaps(pairs: Sequence[tuple[int, int]], ends: tuple[int, int]) -> Iterator[tuple[slice, slice]]:
    """What lies before each pair on either side, and after the last."""
    left = right = 0
    for next_left, next_right in (*pairs, ends):
        yield slice(left, next_left), slice(right, next_right)
        left, right = next_left + 1, next_right + 1


def _middle_pairs(before: Sequence[Hashable], after: Sequence[Hashable]) -> list[tuple[int, int]]:
    shared = {item: number for number, item in enumerate(set(before) & set(after))}
    if not shared:
        return []
    from rapidfuzz.distance import LCSseq

    # Items that only one side has cannot pair, so a long new stretch does not fill a window.
    lefts = [index for index, item in enumerate(before) if item in shared]
    rights = [index for index, item in enumerate(after) if item in shared]
    pairs: list[tuple[int, int]] = []
    left = right = 0
    while left < len(lefts) and right < len(rights):
        blocks = LCSseq.opcodes(
            [shared[before[index]] for index in lefts[left : left + _WINDOW]],
            [shared[after[index]] for index in rights[right : right + _WINDOW]],
        ).as_matching_blocks()
        found = [(left + b.a + n, right + b.b + n) for b in blocks for n in range(b.size)]
        last = left + _WINDOW >= len(lefts) and right + _WINDOW >= len(rights)
        if not last:  # The window's far half is decided again, with what follows it in view.
            left, right = left + _WINDOW // 2, right + _WINDOW // 2
            found = [pair for pair in found if pair[0] < left or pair[1] < right]
        pairs += [(lefts[one], rights[other]) for one, other in found]
        if last:
            break
        if found:
            one, other = found[-1][0] + 1, found[-1][1] + 1
            near = max(left - one, right - other) < _WINDOW // 4
            left, right = (one, other) if near else (max(left, one), max(right, other))
    return pairs
