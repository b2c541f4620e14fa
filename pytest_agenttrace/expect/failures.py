"""Assertions on tools that failed and on calls that go round in circles."""

from collections import Counter
from collections.abc import Hashable, Sequence

from pytest_agenttrace.expect import explain
from pytest_agenttrace.expect.search import Search, decide
from pytest_agenttrace.trace.drawing import printable, show_value
from pytest_agenttrace.trace.evidence import Missing, known, or_else
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall


def check_no_errors(trace: Trace) -> None:
    __tracebackhide__ = True
    calls = trace.seen_calls
    if failed := [index for index, call in enumerate(calls) if isinstance(call.maybe_error, str)]:
        first = calls[failed[0]]
        raise AssertionError(
            f"{printable(first.name)}: expected no errors, but call {failed[0] + 1} failed with "
            + show_value(first.error, 80)
            + explain.call_rows(calls, failed)
        )
    for call in trace.calls:
        known(call.maybe_error)


def check_no_loops(trace: Trace, at_most: int) -> None:
    __tracebackhide__ = True

    def fault(search: Search) -> str | None:
        if all(len(calls) <= at_most for calls in search.by_name.values()):
            return None
        asked = _what_was_asked(search)
        for finder in (_cycle(asked, at_most), _same_again(search, asked, at_most)):
            if finder:
                return _looped(search, at_most, *finder)
        retried = _retries(search, at_most)
        return retried and _looped(search, at_most, *retried)

    decide(trace, fault)
    known(trace.calls_gap)


# What happened, and the calls that it happened in.
Loop = tuple[str, Sequence[int]]


def _looped(search: Search, at_most: int, what: str, where: Sequence[int]) -> str:
    name = printable(search.calls[where[0]].name)
    return f"{name}: expected at most {at_most} tries, but {what}" + explain.call_rows(
        search.calls, where
    )


def _what_was_asked(search: Search) -> list[int]:
    """A number for each call, the same for calls that ask the same."""
    unknown = {c.name: c.maybe_args for c in search.calls if isinstance(c.maybe_args, Missing)}
    alike = {name for name, absent in unknown.items() if search.assume(absent, doubt=True)}
    numbers: dict[Hashable, int] = {}
    keys = (c.name if c.name in alike else (c.name, _arguments(c)) for c in search.calls)
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def _arguments(call: ToolCall) -> Hashable:
    if isinstance(call.maybe_args, Missing):
        return id(call)
    return or_else(call.maybe_raw_args, "") if call.maybe_args is None else _flat(call.maybe_args)


def _flat(value: object) -> Hashable:
    """Equal for equal JSON values, however deep and in whatever order their keys come."""
    parts: list[object] = []
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            parts.append(keys := tuple(sorted(item)))
            stack += [item[key] for key in keys]
        elif isinstance(item, list):
            parts.append((len(item),))
            stack += item
        else:
            parts.append((str(item), None) if isinstance(item, bool) or item != item else item)
    return tuple(parts)


def _cycle(asked: list[int], at_most: int) -> Loop | None:
    size = len(asked)
    if max(Counter(asked).values()) <= at_most:
        return None
    for period in range(1, size // (at_most + 1) + 1):
        # In a loop, this many calls in a row each equal the call one period later. Any run that
        # long covers one of the sampled places, so the work is about size * log(size).
        needed = period * at_most
        for sample in range(needed - 1, size - period, needed):
            start = end = sample
            while end + period < size and asked[end] == asked[end + period]:
                end += 1
            while end > start > 0 and asked[start - 1] == asked[start - 1 + period]:
                start -= 1
            if end - start >= needed:
                what = "the same call" if period == 1 else f"a cycle of {period} calls"
                times = (end - start) // period + 1
                return f"{what} ran {times:,} times in a row", range(start, end + period)
    return None


def _same_again(search: Search, asked: list[int], at_most: int) -> Loop | None:
    """With other calls between, asking again is a loop only if the result is the same too."""
    places: dict[int, list[int]] = {}
    for index, number in enumerate(asked):
        places.setdefault(number, []).append(index)
    for repeated in (each for each in places.values() if len(each) > at_most):
        by_result: dict[Hashable, list[int]] = {}
        unknown = []
        for index in repeated:
            result = search.calls[index].maybe_result
            if not isinstance(result, Missing):
                by_result.setdefault(_flat(result), []).append(index)
            elif search.assume(result, doubt=True):
                unknown.append(index)
        same = sorted(max(by_result.values(), key=len, default=[]) + unknown)
        if len(same) > at_most:
            return f"the same call got the same result {len(same):,} times", same
    return None


def _retries(search: Search, at_most: int) -> Loop | None:
    for places in search.by_name.values():
        # Calls of one round are one try: the model had not yet seen the others fail.
        tries: dict[Hashable, list[int]] = {}
        for index in places:
            tries.setdefault(or_else(search.calls[index].maybe_round, (index,)), []).append(index)
        streak: list[int] = []
        for together in tries.values():
            failed = [index for index in together if _failed(search, index)]
            streak.append((failed or together)[0])
            if not failed:
                if len(streak) > at_most:
                    break
                streak = []
        if len(streak) > at_most:
            return f"it ran {len(streak):,} times, again after each failure", streak
    return None


def _failed(search: Search, index: int) -> bool:
    error = search.calls[index].maybe_error
    return search.assume(error, doubt=True) if isinstance(error, Missing) else error is not None
