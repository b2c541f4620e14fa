"""Finding what was under way at each of a series of moments, in linear time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")

# Ids and content settle almost every match. This bounds the search where only time is left.
MAX_CANDIDATES = 64


class Sweep(Generic[T]):
    """Takes `(item, key, start, end)` in order of start. Ask about moments in rising order."""

    def __init__(self, periods: Iterable[tuple[T, Hashable, float, float]] = ()) -> None:
        self._ahead = list(periods)[::-1]
        self._open: dict[Hashable, dict[T, float]] = defaultdict(dict)

    def add(self, item: T, key: Hashable, end: float) -> None:
        self._open[key][item] = end

    def remove(self, item: T, key: Hashable) -> None:
        del self._open[key][item]

    def at(self, moment: float, key: Hashable = None) -> list[T]:
        """The items with this key that have begun and not ended, the latest first."""
        while self._ahead and self._ahead[-1][2] <= moment:
            item, its_key, _, end = self._ahead.pop()
            self.add(item, its_key, end)
        begun = self._open[key]
        found: list[tuple[T, float]] = []
        while begun and len(found) < MAX_CANDIDATES:
            latest = begun.popitem()
            if latest[1] >= moment:
                found.append(latest)
        begun.update(reversed(found))
        return [item for item, _ in found]
