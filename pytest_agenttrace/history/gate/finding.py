"""One thing that the gate has to say."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from pytest_agenttrace.trace.drawing.text import first_few

_MOST_LISTED = 10


@dataclass
class Finding:
    """`sentence` is our own words and numbers. Text from a run goes only in `details`."""

    sentence: str
    details: list[str] = field(default_factory=list)
    holds: bool = True


def listed(names: Collection[str]) -> list[str]:
    return first_few(sorted(names), _MOST_LISTED)


def about(names: Iterable[str], sentence: str, *, holds: bool = True) -> Iterator[Finding]:
    """A finding, if there are any names. Their number takes the place of `{}`."""
    if found := set(names):
        yield Finding(sentence.format(f"{len(found):,}"), listed(found), holds)
