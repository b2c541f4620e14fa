"""Matches a whole sequence of calls.

Each pattern maps all the places where it may start to all the places where it may end. No choice
is ever made, so none has to be taken back.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property

from pytest_agenttrace.expect import places
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.groups import (
    GAP,
    AnyOrder,
    Group,
    OneOf,
    Parallel,
    Repeat,
    bounded_repeats,
    counted,
    is_flat,
    is_single,
)
from pytest_agenttrace.expect.places import Places
from pytest_agenttrace.expect.search import FEW, Search
from pytest_agenttrace.expect.unordered import Unordered, first_come_fits
from pytest_agenttrace.trace.evidence import Missing


class Matcher:
    def __init__(self, patterns: Sequence[Pattern], search: Search) -> None:
        self.patterns = patterns
        self.search = search
        self.size = len(search.calls)
        self._matching: dict[Hashable, Places] = {}
        self._groups: dict[int, Unordered] = {}
        self._no_round: Missing | None = None

    def stuck(self) -> tuple[int, Places] | None:
        """None for a match. Else the pattern that cannot go on, and the places it was tried at."""
        patterns = self.patterns
        done, place = self._plain_opening()
        starts = 1 << place
        for number in range(done, len(patterns)):
            before_gap = number + 1 < len(patterns) and patterns[number + 1] is GAP
            ends = self.advance(patterns[number], starts, before_gap and not self.reserved)
            if not ends:
                return number, starts
            starts = ends
        return None if starts >> self.size else (len(patterns), starts)

    def _plain_opening(self) -> tuple[int, int]:
        """How many patterns and calls match at first sight. Each has only one place to end."""
        fits, place = self.search.fits, 0
        for number, pattern in enumerate(self.patterns):
            if type(pattern) is CallPattern and place < self.size and fits(pattern, place):
                place += 1
            elif type(pattern) is AnyOrder and first_come_fits(pattern, self.search, place):
                place += len(pattern.members)
            else:
                return number, place
        return len(self.patterns), place

    def advance(self, pattern: Pattern, starts: Places, first_will_do: bool = False) -> Places:
        self.search.spend(1 + (self.size >> 12))
        if not starts:
            return 0
        if pattern is GAP:
            return places.run_through(starts, self._unreserved)
        if not isinstance(pattern, Group) or is_single(pattern):
            return self._one_call(pattern, starts, first_will_do)
        if isinstance(pattern, Repeat):
            return self._repeat(pattern, starts)
        if isinstance(pattern, OneOf):
            ends = 0
            for member in pattern.members:
                ends |= self.advance(member, starts)
            return ends
        if isinstance(pattern, Parallel):
            return self._one_round(pattern, starts, first_will_do)
        if id(pattern) in self._groups or is_flat(pattern):
            return self.in_any_order(pattern, starts, first_will_do)
        return self._groups_in_any_order(pattern, starts)

    @cached_property
    def reserved(self) -> dict[int, Repeat]:
        """The calls that `...` must leave to a bounded repeat."""
        repeats = {each.member.key(): each for each in bounded_repeats(self.patterns)}
        return {
            call: repeat
            for repeat in repeats.values()
            for call in self.search.find(repeat.member, doubt=True)
        }

    @cached_property
    def _unreserved(self) -> Places:
        return ((1 << self.size) - 1) ^ places.from_sorted(sorted(self.reserved))

    def _calls_matching(self, pattern: Pattern) -> Places:
        key = pattern.key()
        if key not in self._matching:
            self._matching[key] = places.from_sorted(self.search.find(pattern))
        return self._matching[key]

    def _one_call(self, pattern: Pattern, starts: Places, first_will_do: bool) -> Places:
        if not first_will_do and starts.bit_count() > FEW:
            return (starts & self._calls_matching(pattern)) << 1
        ends = 0
        for start in places.each(starts):
            self.search.spend(1)
            if start < self.size and self.search.fits(pattern, start):
                ends |= 2 << start
                if first_will_do:
                    break
        return ends

    def _repeat(self, repeat: Repeat, starts: Places) -> Places:
        for _ in range(repeat.at_least):
            before, starts = starts, self.advance(repeat.member, starts)
            if starts == before:
                break
        if repeat.at_most is None and is_single(repeat.member):
            return places.run_through(starts, self._calls_matching(repeat.member))
        ends = fresh = starts
        more = self.size if repeat.at_most is None else repeat.at_most - repeat.at_least
        while fresh and more:
            fresh = self.advance(repeat.member, fresh) & ~ends
            ends |= fresh
            more -= 1
        return ends

    def unordered(self, group: Group) -> Unordered:
        if id(group) not in self._groups:
            self._groups[id(group)] = Unordered(group, self.search, self._gap_takes)
        return self._groups[id(group)]

    def _gap_takes(self, call: int) -> bool:
        return call not in self.reserved

    def in_any_order(self, group: Group, starts: Places, first_will_do: bool = False) -> Places:
        low, text = places.lowest(starts), places.as_text(starts)
        ends = []
        for end, first, last in self.unordered(group).stretches(low, places.highest(starts)):
            if first <= last and text.find("1", first - low, last - low + 1) >= 0:
                ends.append(end)
                if first_will_do:
                    break
        return places.from_sorted(ends)

    @cached_property
    def rounds(self) -> dict[int, list[int]] | Missing:
        """The calls of each round, under the place of its first."""
        by_round = defaultdict(list)
        for index, call in enumerate(self.search.calls):
            if not isinstance(call.maybe_round, Missing):
                by_round[call.maybe_round].append(index)
            elif self.search.is_unasked(index):
                self._no_round = call.maybe_round
            else:
                return call.maybe_round
        return {calls[0]: calls for calls in by_round.values()}

    def _one_round(self, group: Parallel, starts: Places, first_will_do: bool) -> Places:
        if isinstance(self.rounds, Missing):
            return self.in_any_order(group, starts) if self.search.assume(self.rounds) else 0
        # The known rounds can prove a match. A model may have asked for the rest in plain text.
        if self._no_round and self.search.assume(self._no_round):
            return self.in_any_order(group, starts)
        unordered = self.unordered(group)
        ends = []
        for start in places.each(starts):
            self.search.spend(1)
            calls = self.rounds.get(start)
            if not calls or unordered.unmet(calls):
                continue
            # A sub-agent's calls follow the call that started it, so they can split a round.
            between = set(range(start, calls[-1])).difference(calls)
            if unordered.first_without_place(calls) is None and all(
                map(unordered.is_spare, between)
            ):
                ends.append(calls[-1] + 1)
                if first_will_do and not between:
                    break
        return places.from_sorted(sorted(ends))

    def _groups_in_any_order(self, group: Group, starts: Places) -> Places:
        """Tracks each member's uses. The problem is NP-hard: the limit on steps bounds it."""
        members = [counted(member) for member in group.members]
        least = [at_least for _, at_least, _ in members]
        fresh = {(0,) * len(members): starts}
        reached = dict(fresh)
        while fresh:
            latest, fresh = fresh, {}
            for used, at in latest.items():
                for number, (pattern, at_least, at_most) in enumerate(members):
                    if used[number] == at_most or not (ends := self.advance(pattern, at)):
                        continue
                    self.search.spend(1 + (len(members) >> 3))
                    count = used[number] + (at_most is not None or used[number] < at_least)
                    after = (*used[:number], count, *used[number + 1 :])
                    if ends := ends & ~reached.get(after, 0):
                        reached[after] = reached.get(after, 0) | ends
                        fresh[after] = fresh.get(after, 0) | ends
        ends = 0
        for used, at in reached.items():
            if all(count >= at_least for count, at_least in zip(used, least, strict=True)):
                ends |= at
        return ends
