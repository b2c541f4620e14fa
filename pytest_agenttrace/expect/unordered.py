"""Which stretches of calls fit an `any_order` or a `parallel` of single calls.

A stretch fits when its calls can meet every member's minimum, and each of its calls has a place
within the members' maxima. The two can be checked apart (the Mendelsohn-Dulmage theorem). The
first only gains from a longer stretch and the second only loses, so one pass that always keeps
the newest calls finds, for each end, the whole range of starts that fit.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from pytest_agenttrace.expect.assignment import Assignment, Kind
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.groups import GAP, Group, call_patterns, counted
from pytest_agenttrace.expect.search import FEW, Search
from pytest_agenttrace.expect.shapes import Shape

_UNLIMITED = 2**62


@dataclass(slots=True)
class Member:
    """Equal patterns of a group, taken together."""

    pattern: Pattern
    at_least: int
    at_most: int


class Unordered:
    def __init__(self, group: Group, search: Search, gap_takes: Callable[[int], bool]) -> None:
        self._search = search
        self._gap_takes = gap_takes
        self.members, self.has_gap = _merged(group)
        self._least = [member.at_least for member in self.members]
        self._most = [member.at_most for member in self.members]
        self._by_name: defaultdict[str, list[tuple[int, CallPattern]]] = defaultdict(list)
        for number, member in enumerate(self.members):
            for pattern in call_patterns(member.pattern):
                self._by_name[pattern.name].append((number, pattern))
        self._looked_up: dict[str, dict[int, list[int]]] = {}

    def kind(self, call: int) -> Kind:
        """The members that the call matches."""
        name = self._search.calls[call].name
        candidates = self._by_name.get(name, ())
        if len(candidates) <= FEW:
            fits = self._search.fits
            return tuple([number for number, pattern in candidates if fits(pattern, call)])
        if name not in self._looked_up:
            kinds = self._looked_up[name] = defaultdict(list)
            for number, pattern in candidates:
                for place in self._search.find(pattern):
                    kinds[place].append(number)
        return tuple(self._looked_up[name].get(call, ()))

    def stretches(self, start: int, last_start: int) -> Iterator[tuple[int, int, int]]:
        """For each end, the first and last start from which the calls up to it fit."""
        spend = self._search.spend
        spend(len(self.members))
        needed = sum(self._least)
        minimum, maximum = Assignment(self._least, spend), Assignment(self._most, spend)
        if self._least == self._most and not self.has_gap:
            maximum = minimum
        first, last = start, -1 if needed else last_start
        yield start, first, min(last, start)
        for call in range(start, len(self._search.calls)):
            spend(1)
            kind = self.kind(call)
            if not self.is_spare(call) and (evicted := maximum.add(call, kind)) is not None:
                first = max(first, evicted + 1)
                if first > last_start:
                    return
            if last < last_start:
                if minimum is not maximum:
                    minimum.add(call, kind)
                if len(minimum.placed) == needed:
                    last = next(iter(minimum.placed))
            if first <= last:
                yield call + 1, first, min(last, call + 1)

    def is_spare(self, call: int) -> bool:
        """Whether the group's own `...` can take the call."""
        return self.has_gap and self._gap_takes(call)

    def unmet(self, calls: Sequence[int]) -> tuple[Member, int, list[int]] | None:
        """A member whose minimum these calls cannot meet, how many it gets, and the calls left."""
        self._search.spend(len(self.members) + len(calls))
        minimum = Assignment(self._least, self._search.spend)
        for call in calls:
            minimum.add(call, self.kind(call))
        for member, room in zip(self.members, minimum.room, strict=True):
            if room:
                return member, member.at_least - room, [c for c in calls if c not in minimum.placed]
        return None

    def first_without_place(self, calls: Sequence[int]) -> int | None:
        self._search.spend(len(self.members) + len(calls))
        maximum = Assignment(self._most, self._search.spend)
        for call in calls:
            if not self.is_spare(call) and maximum.add(call, self.kind(call)) is not None:
                return call
        return None


def first_come_fits(group: Group, search: Search, start: int) -> bool:
    """Success is proof of a match. Failure proves nothing, and the full search follows."""
    waiting = defaultdict(list)
    for member in group.members:
        if type(member) is not CallPattern:
            return False
        waiting[member.name].append(member)
    end = start + len(group.members)
    if end > len(search.calls) or max(map(len, waiting.values())) > 2 * FEW:
        return False
    for call in range(start, end):
        members = waiting[search.calls[call].name]
        for number, member in enumerate(members):
            if search.fits(member, call):
                del members[number]
                break
        else:
            return False
    return True


def _merged(group: Group) -> tuple[list[Member], bool]:
    merged: dict[Hashable, Member] = {}
    has_gap = False
    for written in group.members:
        if written is GAP:
            has_gap = True
            continue
        pattern, at_least, at_most = counted(written)
        member = merged.setdefault(pattern.key(), Member(pattern, 0, 0))
        member.at_least += at_least
        member.at_most += _UNLIMITED if at_most is None else at_most
    # The choosiest come first, so that a call seldom has to give up its place.
    return sorted(merged.values(), key=_choosiness, reverse=True), has_gap


def _choosiness(member: Member) -> int:
    if type(member.pattern) is not CallPattern:
        return 0
    return sum([type(value) is not Shape for value in member.pattern.args.values()])
