"""Work that ran side by side, whose order is chance and not behaviour.

A strand is one agent's run, one tool call that no round asked for, or one conversation's rounds.
"""

import math
from collections.abc import Sequence
from itertools import groupby

from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.nodes import ModelCall, Node, ToolCall


def strands_of(siblings: Sequence[Node]) -> list[list[Node]]:
    strands: dict[object, list[Node]] = {}
    for node in siblings:
        owner = node.conversation if isinstance(node, ModelCall) else node
        strands.setdefault(owner, []).append(node)
    return list(strands.values())


def side_by_side(strands: Sequence[Sequence[Node]]) -> list[range]:
    """The stretches of two or more strands whose first steps were all under way at one moment."""
    if len(strands) < 2:
        return []
    marks = [strand[0].together for strand in strands]
    if all(mark is None for mark in marks):
        marks = _mark_by_time([strand[0] for strand in strands])
    stretches = [list(run) for _, run in groupby(range(len(marks)), key=marks.__getitem__)]
    return [
        range(run[0], run[-1] + 1) for run in stretches if run[1:] and marks[run[0]] is not None
    ]


def _mark_by_time(nodes: Sequence[Node]) -> list[int | None]:
    marks: list[int | None] = []
    mark, last_start, first_end = 0, -math.inf, -math.inf
    for node in nodes:
        duration = or_else(node.maybe_duration, 0) if isinstance(node, ToolCall) else node.duration
        start = node.started or 0.0
        # A microsecond less, so that rounding cannot make neighbours overlap.
        end = -math.inf if node.started is None else start + (duration or 0) - 1e-6
        last_start, first_end = max(last_start, start), min(first_end, end)
        if last_start >= first_end:
            mark, last_start, first_end = mark + 1, start, end
        marks.append(mark)
    return marks
