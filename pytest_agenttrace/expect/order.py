"""Assertions on the order of calls."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from pytest_agenttrace.expect import explain
from pytest_agenttrace.expect.call_pattern import Pattern
from pytest_agenttrace.expect.explain_sequence import explain_stuck
from pytest_agenttrace.expect.groups import AnyOrder
from pytest_agenttrace.expect.patterns import are_names
from pytest_agenttrace.expect.search import Search, TooMuchWork, decide
from pytest_agenttrace.expect.sequence import Matcher
from pytest_agenttrace.trace.evidence import Missing, known
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.narrowing import top_rounds


def names_that_match(trace: Trace, written: Sequence[object]) -> set[str] | None:
    """A short cut for the commonest assertion: names alone, in order or in any order.

    None is no verdict.
    """
    if trace.calls_gap or not written:
        return None
    if are_names(written):
        return set(written) if [call.name for call in trace.seen_calls] == list(written) else None
    if len(written) == 1 and type(written[0]) is AnyOrder and written[0].names:
        called = Counter([call.name for call in trace.seen_calls])
        return set(called) if called.items() == Counter(written[0].names).items() else None
    return None


def check_calls(trace: Trace, patterns: Sequence[Pattern]) -> None:
    __tracebackhide__ = True
    known(trace.calls_gap)

    def fault(search: Search) -> str | None:
        matcher = Matcher(patterns, search)
        stuck = matcher.stuck()
        if stuck is None:
            return None
        if search.missing and not search.hopeful:
            return ""
        try:
            return explain_stuck(matcher, *stuck)
        except TooMuchWork:
            return f"expected the calls to match, but they stop at pattern {stuck[0] + 1}"

    decide(trace, fault)


def check_order(trace: Trace, patterns: Sequence[Pattern]) -> None:
    __tracebackhide__ = True
    known(trace.calls_gap)

    def fault(search: Search) -> str | None:
        found = [search.find(pattern) for pattern in patterns]
        for pattern, calls in zip(patterns, found, strict=True):
            if not calls:
                return explain.never_matched(search, pattern)
        for (earlier, calls), (later, _) in pairwise(zip(patterns, found, strict=True)):
            if message := _too_early(search, earlier, calls, later):
                return message
        return None

    decide(trace, fault)


def _round_came_between(search: Search, first: int, laters: Sequence[int]) -> bool:
    """Places the calls that no model asked for by the clock."""
    call, rounds = search.calls[first], top_rounds(search.trace.roots)
    if isinstance(due := call.maybe_round, Missing):
        if call.started is None:
            return False
        rounds = [each for each in rounds if (each.started or 0) > call.started]
    else:
        rounds = [each for each in rounds if each.round > due]
    if not rounds or (begun := rounds[0].started) is None:
        return False

    def follows(index: int) -> bool:
        later = search.calls[index]
        if isinstance(later.maybe_round, Missing):
            return search.is_unasked(index) and (later.started or 0) > begun
        return later.maybe_round >= rounds[0].round

    return all(map(follows, laters))


def _too_early(
    search: Search, earlier: Pattern, firsts: Sequence[int], later: Pattern
) -> str | None:
    calls, laters = search.calls, search.find(later, doubt=True)
    if not laters:
        return None
    expected = f"{later!r}: expected only after {earlier!r}, but"
    rounds = {index: calls[index].maybe_round for index in (*firsts, *laters)}
    if absent := next((each for each in rounds.values() if isinstance(each, Missing)), None):
        if laters[0] > firsts[0] and (
            _round_came_between(search, firsts[0], laters) or search.assume(absent)
        ):
            return None
        first, early, when = firsts[0], laters[0], "it came first"
    else:
        first = min(firsts, key=lambda index: calls[index].round)
        early = min(laters, key=lambda index: calls[index].round)
        asked, due = calls[early].round, calls[first].round
        if asked > due:
            return None
        when = f"it came in round {asked}, before round {due}"
        if early == first:
            when = f"call {first + 1} matches both"
        elif asked == due:
            when = f"the model asked for both in round {due}, before it saw a result"
    return (
        f"{expected} {when}{explain.call_rows(calls, sorted({early, first}))}"
        + explain.doubt_note(search, later, [early])
    )
