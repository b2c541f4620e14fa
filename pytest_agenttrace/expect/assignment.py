"""Gives each call a place with a member that it matches: bipartite matching with capacities."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence

# The members that a call matches. Calls of one kind are interchangeable.
Kind = tuple[int, ...]


class Assignment:
    """The largest set of calls that have a place, and among those the newest."""

    def __init__(self, room: Sequence[int], spend: Callable[[int], None]) -> None:
        self.room = list(room)
        self.placed: OrderedDict[int, None] = OrderedDict()
        self._held: defaultdict[int, dict[Kind, int]] = defaultdict(dict)
        self._of_kind: defaultdict[Kind, deque[int]] = defaultdict(deque)
        self._spend = spend

    def add(self, call: int, kind: Kind) -> int | None:
        """Place a call. Returns the call that lost its place, or this one if it has none."""
        if kind and self.room[kind[0]]:
            self._move(kind, kind[0], 1)
            self._note(call, kind)
            return None
        # For each member reached: the kind that would move to it, and the member it would leave.
        moves: dict[int, tuple[Kind, int | None]] = {}
        holders: dict[Kind, int] = {}
        evicted = None
        member = self._find_room(kind, moves, holders)
        if member is None:
            if not holders:
                return call
            oldest = min(holders, key=lambda held: self._of_kind[held][0])
            member = holders[oldest]
            evicted = self._of_kind[oldest].popleft()
            del self.placed[evicted]
            self._move(oldest, member, -1)
        while member is not None:
            moving, source = moves[member]
            self._move(moving, member, 1)
            if source is not None:
                self._move(moving, source, -1)
            member = source
        self._note(call, kind)
        return evicted

    def _note(self, call: int, kind: Kind) -> None:
        self._of_kind[kind].append(call)
        self.placed[call] = None

    def _find_room(
        self, kind: Kind, moves: dict[int, tuple[Kind, int | None]], holders: dict[Kind, int]
    ) -> int | None:
        full: list[int] = []
        for moving, source in _reachable(kind, full, self._held, holders):
            if source is not None or len(moving) > 8:
                self._spend(len(moving))
            for member in moving:
                if member not in moves:
                    moves[member] = moving, source
                    if self.room[member]:
                        return member
                    full.append(member)
        return None

    def _move(self, kind: Kind, member: int, count: int) -> None:
        held = self._held[member]
        held[kind] = held.get(kind, 0) + count
        if not held[kind]:
            del held[kind]
        self.room[member] -= count


def _reachable(
    kind: Kind, full: list[int], held: dict[int, dict[Kind, int]], holders: dict[Kind, int]
) -> Iterator[tuple[Kind, int | None]]:
    """Breadth first: the new call, then what each full member holds. `full` grows meanwhile."""
    yield kind, None
    for member in full:
        for other in held[member]:
            if other not in holders:
                holders[other] = member
                yield other, member
