"""The parts that failure messages are made of. A message's first line stands alone."""

from collections.abc import Iterable, Sequence
from itertools import islice

from pytest_agenttrace.errors import did_you_mean
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.differences import Difference, differences
from pytest_agenttrace.expect.groups import call_patterns
from pytest_agenttrace.expect.search import Search
from pytest_agenttrace.expect.spelling import names_in
from pytest_agenttrace.trace.drawing import printable, show_call, show_value
from pytest_agenttrace.trace.drawing.text import counted
from pytest_agenttrace.trace.nodes import ToolCall

MOST_LISTED = 6
# pytest puts "E" and an indent before each line.
_WIDTH = 60
_MOST_COMPARED = 2_000


def count_of_calls(count: int) -> str:
    return counted(count, "call") if count else "no call"


def brief(call: ToolCall) -> str:
    return show_call(call, width=_WIDTH)


def row(label: str, text: str) -> str:
    return f"\n  {label:<9} {text}"


def call_rows(calls: Sequence[ToolCall], chosen: Sequence[int]) -> str:
    return rows((row(f"call {index + 1}", brief(calls[index])) for index in chosen), len(chosen))


def rows(lines: Iterable[str], count: int) -> str:
    more = f"\n  and {count - MOST_LISTED:,} more" if count > MOST_LISTED else ""
    return "".join(islice(lines, MOST_LISTED)) + more


def called_instead(search: Search) -> str:
    names = list(search.by_name)
    if not names:
        return "the agent called no tool"
    more = f" and {len(names) - MOST_LISTED} other tools" * (len(names) > MOST_LISTED)
    return f"the agent called only {printable(', '.join(names[:MOST_LISTED]))}{more}"


def never_matched(search: Search, pattern: Pattern) -> str:
    """Why no call of the whole run matches."""
    if message := closest(search, pattern, range(len(search.calls))):
        return message
    hint = ""
    if isinstance(pattern, CallPattern) and pattern.name not in (names := names_in(search.trace)):
        hint = printable(did_you_mean(pattern.name, names))
        hint = hint and f". No tool has that name.{hint}"
    return f"{pattern!r}: expected a call, but {called_instead(search)}{hint}"


def closest(search: Search, pattern: Pattern, among: Iterable[int]) -> str | None:
    """Sets the pattern against the most similar of these calls; None if all are to other tools."""
    choices = list(call_patterns(pattern))
    calls = search.calls
    pairs = ((index, each) for index in among for each in choices if each.name == calls[index].name)
    compared = (
        (differences(each, calls[index]), index, each)
        for index, each in islice(pairs, _MOST_COMPARED)
    )
    misses = [miss for miss in compared if miss[0]]
    if not misses:
        return None
    found, index, nearest = min(
        misses, key=lambda miss: _distance(miss[0], calls[miss[1]], miss[2])
    )
    total = len(search.by_name[nearest.name])
    if total == 1:
        subject = "its one call"
    elif len(misses) == total:
        subject = f"the closest of its {total:,} calls"
    else:
        subject = f"call {index + 1}"
    first, others = found[0], found[1:]
    return (
        f"{printable(nearest.name)}: expected {first.expected}, but {subject} {first.actual}"
        + row("expected", repr(nearest))
        + _marked(index, calls[index], found)
        + rows(
            (row("also", f"expected {d.expected}, but it {d.actual}") for d in others), len(others)
        )
    )


def _distance(found: list[Difference], call: ToolCall, pattern: CallPattern) -> tuple[int, ...]:
    return call.maybe_args is None, len(found), pattern.fit(call, doubt=True) is not True


def _marked(index: int, call: ToolCall, found: list[Difference]) -> str:
    """The call, with the arguments that differ underlined."""
    label, args = f"call {index + 1}", call.maybe_args
    wrong = {difference.argument for difference in found}
    if not isinstance(args, dict) or not wrong & args.keys():
        return row(label, brief(call))
    parts = [(f"{printable(k)}={show_value(v, 30)}", k in wrong) for k, v in args.items()]
    if sum(len(text) + 2 for text, _ in parts) + len(call.name) > _WIDTH + 8:
        kept = [part for part in parts if part[1]][:3]
        parts = kept + [("…", False)] * (len(kept) < len(parts))
    name = printable(call.name)
    marks = "  ".join(("^" if is_wrong else " ") * len(text) for text, is_wrong in parts)
    return row(label, f"{name}({', '.join(text for text, _ in parts)})") + row(
        " " * len(label), (" " * (len(name) + 1) + marks).rstrip()
    )


def doubt_note(search: Search, pattern: Pattern, chosen: Sequence[int]) -> str:
    """Says why a call counts although it does not match to the letter."""
    calls = search.calls
    for index in chosen[:_MOST_COMPARED]:
        if not search.fits(pattern, index):
            choice = next(p for p in call_patterns(pattern) if search.fits(p, index, doubt=True))
            for difference in differences(choice, calls[index]):
                return f"\nCall {index + 1} {difference.actual}. Doubt counts against the agent."
    return ""
