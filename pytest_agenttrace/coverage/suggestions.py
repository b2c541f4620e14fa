"""For each mutant that a test let through, an assertion that would catch it."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any
from unittest.mock import ANY

from pytest_agenttrace.coverage.mutations import Mutation
from pytest_agenttrace.diff.align import compare
from pytest_agenttrace.diff.arguments import same_value
from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.expect.patterns import call
from pytest_agenttrace.expect.source import Code, call_pattern
from pytest_agenttrace.expect.view import TraceView
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall

# An assertion on a value tends to catch the other kinds too, so it is chosen first.
_STRONGEST_FIRST = ("value", "reorder", "type", "drop", "swap", "repeat")
_LONGEST = 600


def suggest(trace: Trace, survivors: Sequence[Mutation], view: str) -> dict[Mutation, str]:
    """Source code that calls a method of `view`. Each passes on the trace and fails on its mutant.

    Survivors share an assertion where they can. One that no assertion catches is left out.
    """
    is_true = cache(lambda source: _verdict(source, view, trace) is True)
    chosen: dict[Mutation, str] = {}
    by_call: dict[ToolCall, list[str]] = {}
    for mutation in sorted(survivors, key=lambda each: _STRONGEST_FIRST.index(each.kind)):
        mutant = mutation.apply(trace)
        earlier = by_call.setdefault(mutation.calls[0], [])
        fresh = (
            "\n".join(Code(f"{view}.{method}(", items, ")").lines(""))
            for method, items in _candidates(trace, mutation, survivors)
        )
        for source in chain(dict.fromkeys(earlier), fresh):
            if (
                len(source) <= _LONGEST
                and is_true(source)
                and _verdict(source, view, mutant) is False
            ):
                chosen[mutation] = source
                earlier.append(source)
                break
        else:
            if (difference := compare(trace, mutant)).calls_changed and not difference.gap:
                chosen[mutation] = f"{view}.assert_unchanged()  # Approve with --agenttrace-update."
    return chosen


def _candidates(
    trace: Trace, mutation: Mutation, survivors: Sequence[Mutation]
) -> Iterator[tuple[str, list[Code]]]:
    target = mutation.calls[0]
    if mutation.kind == "reorder":
        yield "assert_order", [_pattern(each, {}) for each in mutation.calls]
        yield "assert_order", [_pattern(each, _args(each)) for each in mutation.calls]
        yield "assert_calls", [_pattern(each, {}) for each in trace.seen_calls]
        yield "assert_calls", [_pattern(each, _args(each)) for each in trace.seen_calls]
        return
    if mutation.kind == "type":
        yield "assert_valid_args", []
    unchecked = {s.argument for s in survivors if s.kind == mutation.kind and target in s.calls}
    for names in (unchecked, {mutation.argument}):
        args = {name: value for name, value in _args(target).items() if name in names}
        count = sum(each.name == target.name and _has(each, args) for each in trace.seen_calls)
        yield "assert_called", [_pattern(target, args), Code(f"times={count}")]
    # Where the trace may lack calls, no upper bound can be shown.
    yield "assert_called", [_pattern(target, args), Code(f"at_least={count}")]


def _args(made: ToolCall) -> dict[str, Any]:
    return or_else(made.maybe_args, None) or {}


def _has(made: ToolCall, args: dict[str, Any]) -> bool:
    sent = _args(made)
    return all(name in sent and same_value(sent[name], value) for name, value in args.items())


def _pattern(made: ToolCall, args: dict[str, Any]) -> Code:
    return call_pattern(made.name, args, set())


def _verdict(source: str, view: str, trace: Trace) -> bool | None:
    """Runs the very text that the user will paste. In it, text from the trace is only literals."""
    try:
        eval(source, {view: TraceView(lambda: trace), "call": call, "ANY": ANY})
    except AgentTraceError:
        return None
    except AssertionError:
        return False
    return True
