"""Checks a run against the trajectories that were approved for its test."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import get_args

from pytest_agenttrace.diff.align import TraceDiff, compare
from pytest_agenttrace.diff.arguments import Arguments, Strictness
from pytest_agenttrace.diff.baseline import Baseline
from pytest_agenttrace.errors import MissingEvidence, UsageError, did_you_mean
from pytest_agenttrace.expect import explain
from pytest_agenttrace.expect.call_pattern import CallPattern
from pytest_agenttrace.expect.differences import differences
from pytest_agenttrace.trace.drawing import printable, show_call
from pytest_agenttrace.trace.evidence import known
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall

_WIDTH = 120  # The rows show what differs, which may be the last argument.


def check_unchanged(
    trace: Trace,
    baseline: Baseline | None,
    narrow: Callable[[Trace], Trace],
    args: Strictness,
    ignore: Iterable[str],
) -> set[str]:
    """Returns the tools whose calls it checked."""
    __tracebackhide__ = True
    ignored = _checked(args, ignore)
    if baseline is None:
        raise UsageError("assert_unchanged() needs a test's baseline, and a loaded trace has none.")
    known(trace.calls_gap)
    approved = [_narrowed(run, narrow) for run in baseline.approved()]
    if baseline.update:
        approved = [trace]
    if not approved:
        raise MissingEvidence(
            "assert_unchanged() has no baseline to compare with. "
            "Run this test with --agenttrace-update, then review and commit the file."
        )
    absent = None
    for run in approved:
        diff = compare(run, trace, args=args, ignore=ignored)
        if diff.gap is None:
            if not diff.calls_changed:
                return {call.name for call in trace.seen_calls}.difference(ignored)
        elif run.calls_gap or not compare(run, trace, args="ignore", ignore=ignored).calls_changed:
            absent = diff.gap
    known(absent)
    arguments = Arguments(args, ignored)
    changes = [
        (_surplus(run, trace, arguments), _surplus(trace, run, arguments), run) for run in approved
    ]
    lost, gained, closest = min(changes, key=lambda change: len(change[0]) + len(change[1]))
    which = "the baseline" if len(approved) == 1 else f"the closest of {len(approved)} baselines"
    if lost or gained:
        headline = _headline(lost, gained, which, arguments)
    else:
        moves = _moves(compare(closest, trace, args=args, ignore=ignored))
        headline = f"expected the calls of {which}, but {moves}"
    raise AssertionError(
        headline
        + explain.rows((f"\n  - {show_call(call, _WIDTH)}" for call in lost), len(lost))
        + explain.rows((f"\n  + {show_call(call, _WIDTH)}" for call in gained), len(gained))
        + "\nIf the change is right, approve it with --agenttrace-update."
    )


def _checked(args: object, ignore: object) -> list[str]:
    __tracebackhide__ = True
    if args not in (choices := get_args(Strictness)):
        hint = did_you_mean(str(args), choices)
        raise UsageError(f"assert_unchanged(): args is one of {choices}, not {args!r}.{hint}")
    if isinstance(ignore, Iterable) and not isinstance(ignore, str):
        names = list(ignore)
        if all(isinstance(name, str) for name in names):
            return names
    raise UsageError(f"assert_unchanged(): ignore takes a list of names, not {ignore!r}.")


def _narrowed(run: Trace, narrow: Callable[[Trace], Trace]) -> Trace:
    try:
        return narrow(run)
    except (AssertionError, IndexError):
        return Trace()  # That agent or turn is new, so it used to make no calls.


def _surplus(trace: Trace, other: Trace, arguments: Arguments) -> list[ToolCall]:
    """The calls of `trace` that have no equal in `other`."""

    def key(call: ToolCall) -> tuple[str, str | None]:
        return printable(call.name), arguments.key(arguments.of(call))

    unpaired = Counter(map(key, other.seen_calls))
    surplus = []
    for call in trace.seen_calls:
        unpaired[same := key(call)] -= 1
        if unpaired[same] < 0 and not arguments.ignores_tool(call.name):
            surplus.append(call)
    return surplus


def _moves(diff: TraceDiff) -> str:
    moved = (row for row in diff.rows if row.call and row.moved_from)
    first = next((printable(f"{row.text} moved from {row.moved_from}") for row in moved), None)
    return first or "their order, rounds or agents differ"


def _headline(
    lost: list[ToolCall], gained: list[ToolCall], which: str, arguments: Arguments
) -> str:
    tally = Counter(call.name for call in gained)
    tally.subtract(call.name for call in lost)
    if counts := [f"{printable(name)} {change:+,}" for name, change in tally.items() if change]:
        more = ", …" * (len(counts) > explain.MOST_LISTED)
        changes = ", ".join(counts[: explain.MOST_LISTED]) + more
        return f"expected the calls of {which}, but got {changes}"
    new = gained[0]
    before, after = arguments.of(next(c for c in lost if c.name == new.name)), arguments.of(new)
    expected, actual = "the arguments", "has others"
    if isinstance(before, dict) and isinstance(after, dict):
        # With args="shapes", a value may differ and yet not be what changed.
        same = {
            k
            for k in before.keys() & after.keys()
            if arguments.key(before[k]) == arguments.key(after[k])
        }
        pattern = CallPattern(new.name, {k: v for k, v in before.items() if k not in same}, True)
        sent = ToolCall(new.name, maybe_args={k: v for k, v in after.items() if k not in same})
        for difference in differences(pattern, sent)[:1]:
            expected, actual = difference.expected, difference.actual
    return f"{printable(new.name)}: expected {expected} as in {which}, but the call {actual}"
