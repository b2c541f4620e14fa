"""Numbers the repeats of a request within a test: asking twice is two exchanges."""

from collections import Counter, defaultdict

from pytest_agenttrace.replay.exchange import Request
from pytest_agenttrace.replay.matching import Keys


class Repeats:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._unkeyed: list[Request] = []
        self._made: Counter[str] = Counter()
        self._failed: dict[str, list[int]] = defaultdict(list)

    @property
    def answered(self) -> bool:
        """Whether each request that failed was retried."""
        return not any(self._failed.values())

    def add(self, request: Request) -> None:
        """Counts a request, but leaves keying it until a number is needed."""
        self._unkeyed.append(request)

    def next_for(self, request: Request) -> int:
        self._made.update(map(self._keys.of, self._unkeyed))
        self._unkeyed.clear()
        key = self._keys.of(request)
        if self._failed.get(key):
            return self._failed[key].pop()
        self._made[key] += 1
        return self._made[key] - 1

    def give_back(self, request: Request, repeat: int) -> None:
        """The request failed, so its retry is not a repeat."""
        self._failed[self._keys.of(request)].append(repeat)
