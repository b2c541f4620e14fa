"""One thing that the gate has to say."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

_MOST_LISTED = 10


@dataclass
class Finding:
    """`sentence` is our own words and numbers. Text from a run goes only in `details`."""

    sentence: str
    details: list[str] = field(default_factory=list)
    holds: bool = True


def listed(names: Collection[str]) -> list[str]:
    rest = len(names) - _MOST_LISTED
    return sorted(names)[:_MOST_LISTED] + [f"and {rest:,} more"] * (rest > 0)


def about(names: Iterable[str], sentence: str, *, holds: bool = True) -> Iterator[Finding]:
    """A finding, if there are any names. Their number takes the place of `{}`."""
    if found := set(names):
        yield Finding(sentence.format(f"{len(found):,}"), listed(found), holds)
