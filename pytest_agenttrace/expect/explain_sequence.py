"""Why a sequence of calls does not match."""

from collections.abc import Sequence

from pytest_agenttrace.expect import explain, places
from pytest_agenttrace.expect.call_pattern import Pattern
from pytest_agenttrace.expect.explain import brief, count_of_calls
from pytest_agenttrace.expect.groups import (
    GAP,
    AnyOrder,
    Group,
    Parallel,
    Repeat,
    is_flat,
    is_single,
)
from pytest_agenttrace.expect.places import Places
from pytest_agenttrace.expect.sequence import Matcher
from pytest_agenttrace.trace.drawing.text import clip
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.nodes import ToolCall

_CONTEXT = 2


def explain_stuck(matcher: Matcher, number: int, starts: Places) -> str:
    """`number` is the pattern that failed at `starts`; one past the last if calls were left."""
    patterns, furthest = matcher.patterns, places.highest(starts)
    reason = _over_bound(matcher, number, furthest)
    if reason is None and number < len(patterns):
        reason = _no_match(matcher, patterns[number], starts)
    elif reason is None:
        expected = f"no call after {clip(repr(patterns[-1]), 50)}" if patterns else "no tool call"
        reason = f"expected {expected}, but {_what_is(matcher, furthest)}"
    if not patterns:
        return reason + explain.call_rows(matcher.search.calls, range(matcher.size))
    at = places.lowest(starts) if number < len(patterns) else furthest
    return (
        f"{reason}\nPatterns{_around(patterns, number)}\nCalls{_around(matcher.search.calls, at)}"
    )


def _around(items: Sequence[Pattern | ToolCall], at: int) -> str:
    first = max(0, min(at - _CONTEXT, len(items) - explain.MOST_LISTED))
    last = min(len(items), first + explain.MOST_LISTED)
    lines = ["…"] * (first > 0)
    for index, item in enumerate(items[first:last], first):
        text = repr(item) if isinstance(item, Pattern) else brief(item)
        lines.append(f"{index + 1}. {text}")
    lines += [f"and {len(items) - last:,} more"] * (last < len(items))
    return "".join(f"\n  {line}" for line in lines or ["none"])


def _what_is(matcher: Matcher, index: int) -> str:
    if index < matcher.size:
        return f"call {index + 1} is {brief(matcher.search.calls[index])}"
    return f"the run ends after call {index}" if index else "the agent called no tool"


def _over_bound(matcher: Matcher, number: int, index: int) -> str | None:
    """The reason, if the match could not pass a call that belongs to a bounded repeat."""
    repeat, search = matcher.reserved.get(index), matcher.search
    if repeat is None:
        return None
    found = search.find(repeat.member, doubt=True)
    note = explain.doubt_note(search, repeat.member, [index])
    done = matcher.patterns[:number]
    if is_single(repeat.member) and len(found) > (repeat.at_most or 0):
        most = f"at most {count_of_calls(repeat.at_most)}" if repeat.at_most else "no call"
        return f"{repeat.member!r}: expected {most}, but the agent made {len(found):,}{note}"
    if done and done[-1] is GAP and (number == len(matcher.patterns) or note):
        return f"expected no such call outside {repeat!r}, but {_what_is(matcher, index)}{note}"
    return None


def _no_match(matcher: Matcher, pattern: Pattern, starts: Places) -> str:
    search, start = matcher.search, places.lowest(starts)
    if isinstance(pattern, Repeat):
        done = 0
        while ends := matcher.advance(pattern.member, starts):
            starts, done = ends, done + 1
        if done:
            expected = f"{pattern.member!r} at least {pattern.at_least} times in a row"
            return (
                f"expected {expected}, but after {done} {_what_is(matcher, places.highest(starts))}"
            )
        return _no_match(matcher, pattern.member, starts)
    if isinstance(pattern, AnyOrder | Parallel) and is_flat(pattern):
        if reason := _not_in_any_order(matcher, pattern, starts):
            return reason
    elif is_single(pattern):
        tried = [index for index in places.each(starts) if index < matcher.size]
        if reason := explain.closest(search, pattern, tried):
            return reason
        if len(tried) > 1 and not search.find(pattern):
            return explain.never_matched(search, pattern)
    if starts.bit_count() > 1:
        where = f"after call {start}" if start else "somewhere"
        stop = places.highest(starts)
        limit = f" before call {stop + 1}" if stop < matcher.size else ""
        return f"expected {pattern!r} {where}, but there is no match{limit}"
    return f"expected {pattern!r} at call {start + 1}, but {_what_is(matcher, start)}"


def _not_in_any_order(matcher: Matcher, group: Group, starts: Places) -> str | None:
    search, unordered = matcher.search, matcher.unordered(group)
    start = places.lowest(starts)
    if short := unordered.unmet(range(start, matcher.size)):
        member, count, left = short
        if reason := explain.closest(search, member.pattern, left):
            return reason
        if not search.find(member.pattern):
            return explain.never_matched(search, member.pattern)
        expected = f"{count_of_calls(member.at_least)} in {group.word}()"
        return f"{member.pattern!r}: expected {expected}, but found {count or 'none'} left for it"
    start = next((i for i in places.each(starts) if i < matcher.size and unordered.kind(i)), start)
    ends = matcher.in_any_order(group, 1 << start)
    if ends and isinstance(group, Parallel):
        return _not_one_round(matcher, group, range(start, places.lowest(ends)))
    extra = unordered.first_without_place(range(start, matcher.size))
    if extra is None:
        return None
    return explain.closest(search, group, [extra]) or (
        f"expected {group!r} with no other call between, but {_what_is(matcher, extra)}"
    )


def _not_one_round(matcher: Matcher, group: Group, stretch: range) -> str | None:
    calls = matcher.search.calls
    if not stretch or any(isinstance(call.maybe_round, Missing) for call in calls):
        return None
    rounds = sorted({calls[index].round for index in stretch})
    if len(rounds) > 1:
        span = f"{rounds[0]} {'and' if len(rounds) == 2 else 'to'} {rounds[-1]}"
        return f"expected {group!r} in one round, but the model asked in rounds {span}"
    others = (c for i, c in enumerate(calls) if c.round == rounds[0] and i not in stretch)
    return next(
        (
            f"expected {group!r} to be all of round {c.round}, but it also has {brief(c)}"
            for c in others
        ),
        None,
    )
