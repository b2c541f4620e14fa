"""Draws rows as an indented tree, with a mark in the margin for each difference."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pytest_agenttrace.trace.drawing.eliding import Gap
from pytest_agenttrace.trace.drawing.folding import Fold
from pytest_agenttrace.trace.drawing.loops import repeat_count, rounds_heading, show_loop
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.drawing.text import clip, columns, counted, printable, wrap
from pytest_agenttrace.trace.drawing.values import show_value
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.model import Trace

MARKS = {"same": " ", "added": "+", "removed": "-", "changed": "~", "moved": ">"}
_ROOM_FOR_A_RESULT = 20


@dataclass(frozen=True, slots=True)
class Line:
    """`tone` is a row's status, "error" or "quiet". Colour adds nothing that the text lacks."""

    text: str
    tone: str = "same"


# For a row with changes: its own line and the details under it, in so many columns each.
Describe = Callable[[Row, int, int], tuple[str, list[Line]]]


def draw_lines(
    shown: Sequence[Fold | Gap], width: int, describe: Describe | None = None
) -> Iterator[Line]:
    """Without `describe` the tree stands alone: it has no margin, and results where they fit."""
    for part in _with_shared_headings(shown):
        row = part.rows[0] if isinstance(part, Gap) else part[0]
        depth = min(r.depth for r in part.rows) if isinstance(part, Gap) else row.depth
        indent = " " * (2 * min(depth, width // 8) + (4 if describe else 0))
        room = width - len(indent)
        if isinstance(part, Gap):
            yield Line(indent + clip(_gap(part.rows, compared=bool(describe)), room), "quiet")
        elif row.kind == "round":
            yield Line(indent + clip(rounds_heading(part), room), "quiet")
        else:
            tone = "changed" if row.changes and row.status == "same" else row.status
            first, details = _lines_of(part, room, describe)
            margin = f"  {MARKS[tone]}{indent[3:]}" if describe else indent
            yield Line(margin + first, "error" if row.kind == "error" and tone == "same" else tone)
            yield from (Line(f"{indent}  {line.text}", line.tone) for line in details)
            error = or_else(row.call.maybe_error, None) if row.call else None
            if error is not None and row.status != "removed":
                lines = _paragraph(f"failed: {error}", room - 2)
                yield from (Line(f"{indent}  {line}", "error") for line in lines)


def closing_notes(trace: Trace, width: int) -> list[str]:
    """What the tree cannot show: that it may lack calls, or that it stops short."""
    notes = []
    if trace.calls_gap:
        notes.append(f"Tool calls may be missing. {trace.calls_gap.reason}")
    elif not trace.roots:
        notes.append("No model or tool call was traced.")
    if trace.roots and trace.maybe_outcome == "unfinished":
        notes.append("The run stopped here, with no answer.")
    return [line for note in notes for line in wrap(printable(note), width)]


def _with_shared_headings(shown: Sequence[Fold | Gap]) -> list[Fold | Gap]:
    """A round that is gone and the new one in its place are drawn under one heading."""
    parts = list(shown)
    gone = None
    for index, part in enumerate(shown):
        if isinstance(part, Gap):
            gone = None
            continue
        row = part[0]
        if gone is not None and row.depth <= gone[1]:
            if (row.kind, row.status, row.depth) == ("round", "added", gone[1]):
                parts[gone[0]], parts[index] = part, []
            gone = None
        if row.kind == "round" and row.status == "removed" and gone is None:
            gone = index, row.depth
    return [part for part in parts if part]


def _lines_of(fold: Fold, room: int, describe: Describe | None) -> tuple[str, list[Line]]:
    row, count = fold[0], repeat_count(fold)
    details: list[Line] = []
    if describe and row.changes:
        first, details = describe(row, room - columns(count), room - 2)
    elif row.call:
        first = show_loop(fold, room - columns(count))
        if not (describe or count) and (spare := room - columns(first) - 4) >= _ROOM_FOR_A_RESULT:
            first += _result(row, spare)
    else:
        first, *more = _words(row, room - columns(count))
        details = [Line(line, "error") for line in more]
    first += count
    if row.moved_from:
        several = any(member.moved_from != row.moved_from for member in fold)
        note = printable(f"moved from {row.moved_from}{' onwards' if several else ''}")
        if columns(first) + columns(note) + 2 <= room:
            first += f"  {note}"
        else:
            details.append(Line(clip(note, room - 2), "moved"))
    return first, details


def _result(row: Row, room: int) -> str:
    call = row.call
    if not call or isinstance(call.maybe_result, Missing) or or_else(call.maybe_error, None):
        return ""
    return f"  ⇒ {show_value(call.maybe_result, room)}"


def _words(row: Row, room: int) -> list[str]:
    if row.kind == "agent":
        return [clip(f"agent {printable(row.text)}", room)]
    if row.kind == "error":
        return _paragraph(f"error: {row.text}", room - 2)
    return [f"{row.kind} {show_value(row.text, room - len(row.kind) - 1)}"]


def _paragraph(text: str, room: int) -> list[str]:
    lines = wrap(clip(printable(text), room * 4), room)
    return lines if len(lines) <= 3 else [*lines[:2], clip(" ".join(lines[2:]), room)]


def _gap(rows: Sequence[Row], *, compared: bool) -> str:
    calls = [row for row in rows if row.call]
    if not calls:
        return f"⋮ {counted(len(rows), 'more line')}"
    differ = sum(row.status != "same" or bool(row.changes) for row in calls)
    failed = sum(or_else(row.call.maybe_error, None) is not None for row in calls if row.call)
    noun = "unchanged call" if compared and not differ else "more call"
    notes = [f"{n:,} {word}" for n, word in ((differ, "different"), (failed, "failed")) if n]
    return ", ".join([f"⋮ {counted(len(calls), noun)}", *notes])
