"""Where two JSON values differ. Slow beside `==`, so it is only for what gets shown."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from pytest_agenttrace.diff.arguments import comparable
from pytest_agenttrace.diff.sequences import common_pairs, gaps
from pytest_agenttrace.trace.json_text import json_text

Path = tuple[str | int, ...]


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"


ABSENT = _Absent()
_DEEPEST = 12  # Below it a value is shown whole.


@dataclass(frozen=True, slots=True)
class Change:
    """`before` is ABSENT for something new, and `after` for something gone. Both are redacted."""

    path: Path
    before: Any
    after: Any

    @property
    def field(self) -> str:
        """The path as settings spell it, without list positions."""
        return ".".join(step for step in self.path if isinstance(step, str))


def changes_between(before: Any, after: Any, *, most: int = 50) -> list[Change]:
    """The first `most` differences."""
    found: list[Change] = []
    waiting = [(Change((), comparable(before), comparable(after)), False)]
    while waiting and len(found) < most:
        change, is_leaf = waiting.pop()
        sides = {type(change.before), type(change.after)}
        if is_leaf or len(change.path) >= _DEEPEST or sides not in ({dict}, {list}):
            found.append(change)
        elif sides == {list}:
            inner = _list_changes(change.path, change.before, change.after)
            waiting += [(item, False) for item in reversed(inner)]
        else:
            waiting += [
                (item, type(item.before) is dict) for item in reversed(_dict_changes(change))
            ]
    return found


def _dict_changes(change: Change) -> list[Change]:
    """Down through nested objects, as far as a list or a plain value."""
    from deepdiff import DeepDiff

    tree = DeepDiff(
        _sealed(change.before, _DEEPEST),
        _sealed(change.after, _DEEPEST),
        view="tree",
        threshold_to_diff_deeper=0,
        ignore_private_variables=False,
    )
    paths = [tuple(level.path(output_format="list")) for kind in tree.values() for level in kind]
    places = {key: place for place, key in enumerate(change.after | change.before)}
    return [
        Change((*change.path, *path), _at(change.before, path), _at(change.after, path))
        for path in sorted(paths, key=lambda path: (places[path[0]], path))
    ]


def _sealed(value: Any, levels: int) -> Any:
    """Lists and scalars as digests: deepdiff takes minutes over two lists of 5,000."""
    if isinstance(value, dict) and levels:
        return {key: _sealed(member, levels - 1) for key, member in value.items()}
    return blake2b(json_text(value, sort_keys=True).encode(errors="surrogatepass")).hexdigest()


def _at(value: Any, path: Path) -> Any:
    for key in path:
        value = value.get(key, ABSENT)
    return value


def _list_changes(path: Path, before: list[Any], after: list[Any]) -> list[Change]:
    """Items are lined up first, so that one new item does not change all that follow it."""
    texts = ([json_text(item, sort_keys=True) for item in items] for items in (before, after))
    changes = []
    for left, right in gaps(common_pairs(*texts), (len(before), len(after))):
        lost, gained = before[left], after[right]
        for offset in range(max(len(lost), len(gained))):
            old = lost[offset] if offset < len(lost) else ABSENT
            new = gained[offset] if offset < len(gained) else ABSENT
            index = (left.start if new is ABSENT else right.start) + offset
            changes.append(Change((*path, index), old, new))
    return changes
