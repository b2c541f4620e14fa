"""Decides which entry of the later run stands for which entry of the earlier one."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from pytest_agenttrace.diff.keys import Keys
from pytest_agenttrace.diff.sequences import common_pairs, gaps
from pytest_agenttrace.trace.outline import UNORDERED, Entry

Pair = tuple[Entry | None, Entry | None]
Likeness = Callable[[Entry], Hashable]


class Pairing:
    """`children` gives, for an entry of the later run, its children beside the earlier ones.

    An entry with nothing beside it is new or gone, unless `moved` ties it to another place.
    """

    def __init__(self, before: Entry, after: Entry, keys: Keys) -> None:
        self._keys = keys
        self.children: dict[Entry, list[Pair]] = {}
        self.moved: dict[Entry, Entry] = {}
        self._paired: set[Entry] = set()
        self._descend(before, after)
        for kind, likeness in (("agent", keys.calls.get), ("call", keys.own.get)):
            self._find_moves(self._unpaired(before, kind), self._unpaired(after, kind), likeness)
        lost, gained = self._unpaired(before, "call"), self._unpaired(after, "call")
        self._find_moves(self._only_of_its_name(lost), self._only_of_its_name(gained), keys.text)

    def _descend(self, before: Entry, after: Entry) -> None:
        waiting = [(before, after)]
        while waiting:
            before, after = waiting.pop()
            self._paired.update((before, after))
            if before.children or after.children:
                line_up = self._in_any_order if after.kind in UNORDERED else self._in_order
                likenesses = (self._exactly, self._by_names, self._by_a_name, _by_kind)
                pairs = self.children[after] = line_up(before.children, after.children, likenesses)
                waiting += [(one, other) for one, other in pairs if one and other]

    def _in_order(
        self, before: list[Entry], after: list[Entry], likenesses: Sequence[Likeness]
    ) -> list[Pair]:
        """Pair the most alike first, then what is less alike in the gaps between those."""
        if not (before and after and likenesses):
            lost: list[Pair] = [(entry, None) for entry in before]
            place = len(lost) - (bool(before) and before[-1].kind == "answer")  # It stays last.
            return [*lost[:place], *((None, entry) for entry in after), *lost[place:]]
        likeness = likenesses[0]
        anchors = common_pairs([*map(likeness, before)], [*map(likeness, after)])
        anchors = [(i, j) for i, j in anchors if self._related(before[i], after[j])]
        pairs: list[Pair] = []
        for index, (left, right) in enumerate(gaps(anchors, (len(before), len(after)))):
            if left.start < left.stop or right.start < right.stop:
                pairs += self._in_order(before[left], after[right], likenesses[1:])
            if index < len(anchors):
                pairs.append((before[left.stop], after[right.stop]))
        return pairs

    def _in_any_order(
        self, before: list[Entry], after: list[Entry], likenesses: Sequence[Likeness]
    ) -> list[Pair]:
        partners: dict[Entry, Entry] = {}
        lost = before
        for likeness in (self._exactly, self._by_first_argument, *likenesses[1:]):
            partners |= _matches(lost, [e for e in after if e not in partners], likeness)
            taken = set(partners.values())
            lost = [entry for entry in lost if entry not in taken]
            if not lost:
                break
        pairs: list[Pair] = [(partners.get(entry), entry) for entry in after]
        new = (n for n, entry in enumerate(after) if entry.call and entry not in partners)
        place = next(new, len(after))
        return [*pairs[:place], *((entry, None) for entry in lost), *pairs[place:]]

    def _exactly(self, entry: Entry) -> Hashable:
        calls = self._keys.calls.get(entry)
        return (entry.kind, self._keys.text(entry)) if calls is None else calls

    def _by_first_argument(self, entry: Entry) -> Hashable:
        """It is most often the one that says what the call is about."""
        args = self._keys.args.get(entry)
        if not (isinstance(args, dict) and args):
            return entry
        first = next(iter(args.values()))
        return entry if isinstance(first, dict | list) else (self._keys.text(entry), str(first))

    def _names(self, entry: Entry) -> list[str]:
        if entry.kind == "round":
            return sorted(self._keys.text(child) for child in entry.children if child.call)
        opening = entry.children[0] if entry.kind == "strand" and entry.children else entry
        return [self._keys.text(opening)]

    def _by_names(self, entry: Entry) -> Hashable:
        return entry.kind, *self._names(entry)

    def _by_a_name(self, entry: Entry) -> Hashable:
        return entry.kind, *self._names(entry)[:1]

    def _related(self, before: Entry, after: Entry) -> bool:
        if after.kind != "round" or self._exactly(before) == self._exactly(after):
            return True
        return not set(self._names(before)).isdisjoint(self._names(after))

    def _unpaired(self, run: Entry, kind: str) -> list[Entry]:
        entries = (entry for entry in run.walk() if entry.kind == kind)
        return [e for e in entries if e not in self._paired and e in self._keys.calls]

    def _only_of_its_name(self, entries: list[Entry]) -> list[Entry]:
        by_name = defaultdict(list)
        for entry in entries:
            by_name[self._keys.text(entry)].append(entry)
        return [same[0] for same in by_name.values() if len(same) == 1]

    def _find_moves(self, lost: list[Entry], gained: list[Entry], likeness: Likeness) -> None:
        for after, before in _matches(lost, gained, likeness).items():
            # Either may lie inside something that has just been found to have moved.
            if before not in self._paired and after not in self._paired:
                self.moved[after] = before
                self._descend(before, after)


def _by_kind(entry: Entry) -> Hashable:
    """Any two answers are versions of each other, but calls to different tools are not."""
    return entry if entry.call else entry.kind


def _matches(
    before: Iterable[Entry], after: Iterable[Entry], likeness: Likeness
) -> dict[Entry, Entry]:
    queues: defaultdict[Hashable, deque[Entry]] = defaultdict(deque)
    for entry in before:
        queues[likeness(entry)].append(entry)
    return {entry: queue.popleft() for entry in after if (queue := queues.get(likeness(entry)))}
