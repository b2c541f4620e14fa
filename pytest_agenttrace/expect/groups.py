"""Patterns for several calls."""

from collections.abc import Hashable, Iterator, Sequence

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.values import MAX_DEPTH

_MOST_SHOWN = 8


class Gap(Pattern):
    """`...`: any run of calls."""

    def __repr__(self) -> str:
        return "..."


GAP = Gap()


class Group(Pattern):
    word = ""

    def __init__(self, members: Sequence[Pattern], names: Sequence[str] = ()) -> None:
        """`names` is set where every member is a tool's name and no more."""
        self.members, self.names = members, names
        self.depth = 1 if names else 1 + max([member.depth for member in members])
        if self.depth > MAX_DEPTH:
            raise UsageError(f"{self.word}(): patterns are nested more than {MAX_DEPTH} deep.")

    def key(self) -> Hashable:
        return self.word, *[member.key() for member in self.members]

    def __repr__(self) -> str:
        return f"{self.word}({listed(self.members)})"


class AnyOrder(Group):
    word = "any_order"


class Parallel(Group):
    word = "parallel"


class OneOf(Group):
    word = "one_of"


class Repeat(Group):
    word = "repeat"

    def __init__(self, member: Pattern, at_least: int, at_most: int | None) -> None:
        super().__init__([member])
        self.member, self.at_least, self.at_most = member, at_least, at_most

    def key(self) -> Hashable:
        return self.word, self.member.key(), self.at_least, self.at_most

    def __repr__(self) -> str:
        least = "" if self.at_least == 1 else f", at_least={self.at_least}"
        most = "" if self.at_most is None else f", at_most={self.at_most}"
        return f"repeat({self.member!r}{least}{most})"


def listed(patterns: Sequence[Pattern]) -> str:
    shown = ", ".join(map(repr, patterns[:_MOST_SHOWN]))
    return shown + (f" and {len(patterns) - _MOST_SHOWN} more" * (len(patterns) > _MOST_SHOWN))


def is_single(pattern: Pattern) -> bool:
    """Whether it stands for exactly one call."""
    return type(pattern) is CallPattern or (
        type(pattern) is OneOf and all(map(is_single, pattern.members))
    )


def counted(pattern: Pattern) -> tuple[Pattern, int, int | None]:
    """A member of an unordered group: what it stands for, and the least and most times."""
    if type(pattern) is Repeat:
        return pattern.member, pattern.at_least, pattern.at_most
    return (GAP, 0, None) if pattern is GAP else (pattern, 1, 1)


def is_flat(group: Group) -> bool:
    """Whether each member stands for single calls, so that none needs its calls to be adjacent."""
    return group.depth == 1 or all(
        member is GAP or is_single(counted(member)[0]) for member in group.members
    )


def call_patterns(pattern: Pattern) -> Iterator[CallPattern]:
    if isinstance(pattern, CallPattern):
        yield pattern
    elif isinstance(pattern, Group):
        for member in pattern.members:
            yield from call_patterns(member)


def bounded_repeats(patterns: Sequence[Pattern]) -> Iterator[Repeat]:
    for pattern in patterns:
        if isinstance(pattern, Group):
            if isinstance(pattern, Repeat) and pattern.at_most is not None:
                yield pattern
            if pattern.depth > 1:
                yield from bounded_repeats(pattern.members)


def matches_everything(patterns: Sequence[Pattern]) -> bool:
    """Whether a sequence of these would hold whatever the agent did."""
    return (
        all(map(_may_be_empty, patterns))
        and any(map(_is_open, patterns))
        and next(bounded_repeats(patterns), None) is None
    )


def _may_be_empty(pattern: Pattern) -> bool:
    if isinstance(pattern, Repeat):
        return pattern.at_least == 0 or _may_be_empty(pattern.member)
    if isinstance(pattern, AnyOrder | OneOf):
        return (any if isinstance(pattern, OneOf) else all)(map(_may_be_empty, pattern.members))
    return pattern is GAP


def _is_open(pattern: Pattern) -> bool:
    """Whether it takes any run of calls."""
    if isinstance(pattern, AnyOrder | OneOf | Repeat):
        return _may_be_empty(pattern) and any(map(_is_open, pattern.members))
    return pattern is GAP


def names_of(patterns: Sequence[Pattern]) -> set[str]:
    names = set()
    for pattern in patterns:
        if isinstance(pattern, CallPattern):
            names.add(pattern.name)
        elif isinstance(pattern, Group):
            names |= names_of(pattern.members)
    return names
