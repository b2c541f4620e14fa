"""Assertions on how often calls were made."""

from collections.abc import Sequence

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect import explain
from pytest_agenttrace.expect.call_pattern import Pattern
from pytest_agenttrace.expect.explain import brief, count_of_calls
from pytest_agenttrace.expect.groups import OneOf, listed
from pytest_agenttrace.expect.patterns import check_bounds, check_count
from pytest_agenttrace.expect.search import Search, decide
from pytest_agenttrace.trace.evidence import known
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall


def bounds(times: int | None, at_least: int | None, at_most: int | None) -> tuple[int, int | None]:
    __tracebackhide__ = True
    place = "assert_called()"
    if times is not None:
        if at_least is not None or at_most is not None:
            raise UsageError(f"{place} takes times, or at_least and at_most, but not both.")
        check_count(place, "times", times)
        return times, times
    if at_least is None:
        at_least = 0 if at_most == 0 else 1
    check_bounds(place, at_least, at_most)
    if at_least == 0 and at_most is None:
        raise UsageError(f"{place}: at_least=0 with no at_most holds for every run.")
    return at_least, at_most


def check_called(
    trace: Trace, pattern: Pattern, at_least: int, at_most: int | None
) -> ToolCall | None:
    __tracebackhide__ = True
    found: Sequence[int] = ()

    def fault(search: Search) -> str | None:
        nonlocal found
        if at_most is not None and len(counted := search.find(pattern, doubt=True)) > at_most:
            return _too_many(search, pattern, counted, at_least, at_most)
        found = search.find(pattern)
        if at_most is not None or len(found) < at_least:
            # The calls in sight prove that one was made, but not that no more were.
            if trace.calls_gap and not search.assume(trace.calls_gap):
                return ""
            if len(found) < at_least and not trace.calls_gap:
                return _too_few(search, pattern, found, at_least, at_most)
        return None

    decide(trace, fault)
    return trace.seen_calls[found[0]] if found else None


def check_not_called(trace: Trace, patterns: Sequence[Pattern]) -> None:
    __tracebackhide__ = True

    def fault(search: Search) -> str | None:
        for pattern in patterns:
            if counted := search.find(pattern, doubt=True):
                return _too_many(search, pattern, counted, 0, 0)
        return None

    decide(trace, fault)
    known(trace.calls_gap)


def check_only(trace: Trace, patterns: Sequence[Pattern]) -> None:
    __tracebackhide__ = True
    allowed = OneOf(patterns)

    def fault(search: Search) -> str | None:
        others = sorted(set(range(len(search.calls))).difference(search.find(allowed)))
        if not others:
            return None
        return explain.closest(search, allowed, others[:1]) or (
            f"expected only {listed(patterns)}, but call {others[0] + 1} is "
            + brief(search.calls[others[0]])
            + (explain.call_rows(search.calls, others) if len(others) > 1 else "")
        )

    decide(trace, fault)
    known(trace.calls_gap)


def _expected(at_least: int, at_most: int | None, side: str) -> str:
    count = at_least if side == "least" else at_most or 0
    return ("" if at_least == at_most else f"at {side} ") + count_of_calls(count)


def _too_many(
    search: Search, pattern: Pattern, counted: Sequence[int], at_least: int, at_most: int
) -> str:
    note = explain.doubt_note(search, pattern, counted)
    if len(counted) == 1:
        call = brief(search.calls[counted[0]])
        return f"{pattern!r}: expected no call, but call {counted[0] + 1} is {call}{note}"
    expected = _expected(at_least, at_most, "most")
    return (
        f"{pattern!r}: expected {expected}, but the agent made {len(counted):,}"
        f"{explain.call_rows(search.calls, counted)}{note}"
    )


def _too_few(
    search: Search, pattern: Pattern, found: Sequence[int], at_least: int, at_most: int | None
) -> str:
    if not found:
        return explain.never_matched(search, pattern)
    others = sorted(set(range(len(search.calls))).difference(found))
    nearest = explain.closest(search, pattern, others)
    return (
        f"{pattern!r}: expected {_expected(at_least, at_most, 'least')}, but the agent made "
        f"{len(found):,}{explain.call_rows(search.calls, found)}"
        + (f"\n{nearest}" if nearest else "")
    )
