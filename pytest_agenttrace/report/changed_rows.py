"""The lines for a call, an answer or an agent that differs from the last passing run."""

from typing import Any

from pytest_agenttrace.diff.values import ABSENT, Change, changes_between
from pytest_agenttrace.diff.words import changed_lines
from pytest_agenttrace.report.changes import change_lines, hunk_lines, type_change
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.drawing.text import clip, fits, printable
from pytest_agenttrace.trace.drawing.tree import Line
from pytest_agenttrace.trace.drawing.values import (
    fit_call,
    show_call,
    show_key,
    show_value,
    spell,
)
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.nodes import ToolCall


def describe(row: Row, first_width: int, width: int) -> tuple[str, list[Line]]:
    """The row's own line, and the details that go under it."""
    if row.call is None:
        return _words(row, first_width, width)
    first, details = show_call(row.call, first_width), list[Line]()
    if "args" in row.changes:
        first, details = _arguments(row.call, *row.changes["args"], first_width, width)
    if "result" in row.changes:
        details += change_lines(changes_between(*row.changes["result"]), "result", width, most=3)
    if "error" in row.changes:
        details += _error(*row.changes["error"], width)
    return first, details


def _error(before: str | None, after: str | None, width: int) -> list[Line]:
    """The tree says how the call failed now, so this says only what differs."""
    text = "succeeded last time" if before is None else f"failed last time: {printable(before)}"
    if after is None or fits(text, width):
        return [Line(clip(text, width), "changed")]
    return change_lines([Change((), before, after)], "error", width, most=1)


def _words(row: Row, first_width: int, width: int) -> tuple[str, list[Line]]:
    show = printable if row.kind == "agent" else spell
    before, after = map(show, row.changes["text"])
    if fits(whole := f"{row.kind} {before} → {after}", first_width):
        return whole, []
    return row.kind, hunk_lines(changed_lines([before], [after]), width)


def _arguments(
    call: ToolCall, before: Any, after: Any, first_width: int, width: int
) -> tuple[str, list[Line]]:
    first = show_call(call, first_width)
    if not (isinstance(before, dict) and isinstance(after, dict)):
        if isinstance(before, Missing):
            return first, [
                Line(clip("its arguments were not recorded last time", width), "changed")
            ]
        if isinstance(after, Missing):
            return first, [Line(clip(f"last time: {_raw(before)}", width), "changed")]
        texts = [_raw(before)], [_raw(after)]
        return first, hunk_lines(changed_lines(*texts), width)
    changes = changes_between(before, after)
    inline = {change.path[0]: _inline(change) for change in changes if len(change.path) == 1}
    arguments = [
        (inline[key], "") if key in inline else (f"{show_key(key)}=", spell(after[key]))
        for key in after | before
        if key in inline or key in after
    ]
    line = fit_call(printable(call.name), arguments, first_width)
    if not all(text in line for text in inline.values()):
        return first, change_lines(changes, "", width, most=8)
    details = [
        Line(clip(f"{show_key(change.path[0])}: {types}", width), "changed")
        for change in changes
        if len(change.path) == 1 and (types := type_change(change.before, change.after))
    ]
    nested = [change for change in changes if len(change.path) > 1]
    return line, details + change_lines(nested, "", width, most=8)


def _raw(args: Any) -> str:
    return printable(args) if isinstance(args, str) else spell(args)


def _inline(change: Change) -> str:
    key = show_key(change.path[0])
    if change.before is ABSENT:
        return f"+{key}={show_value(change.after, 30)}"
    if change.after is ABSENT:
        return f"-{key}={show_value(change.before, 30)}"
    return f"{key}={spell(change.before)} → {spell(change.after)}"
