"""Copies of a trace with other calls in it. Rounds, tokens and the answer stay as they were."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from pytest_agenttrace.expect.grounding.check import ungrounded
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import Node, ToolCall

# What stands in the place of each of these calls.
Edits = Mapping[ToolCall, Sequence[ToolCall]]


def edited(trace: Trace, edits: Edits) -> Trace:
    def rebuilt(nodes: Sequence[Node]) -> tuple[Node, ...]:
        new: list[Node] = []
        for node in nodes:
            if isinstance(node, ToolCall) and node in edits:
                new += edits[node]
            else:
                new.append(replace(node, children=rebuilt(node.children)))
        return tuple(new)

    return replace(trace, roots=rebuilt(trace.roots))


def with_args(call: ToolCall, args: dict[str, Any]) -> ToolCall:
    """The tool receives what was sent, or assert_valid_args would catch the edit itself."""
    received = call.maybe_received_args
    return replace(
        call,
        maybe_args=args,
        maybe_raw_args=json_text(args),
        maybe_received_args=args if isinstance(received, dict) else received,
    )


def without_grounding(trace: Trace) -> tuple[Trace, list[str]]:
    """The run less the calls that its answer rests on, and those calls' tools.

    They are the calls without which a figure in the answer has no source, or else all calls.
    """
    loose = len(ungrounded(trace))
    calls = [c for c in trace.seen_calls if len(ungrounded(edited(trace, {c: ()}))) > loose]
    calls = calls or list(trace.seen_calls)
    return edited(trace, dict.fromkeys(calls, ())), list(dict.fromkeys(c.name for c in calls))
