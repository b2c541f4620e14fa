"""A trace diff in two columns. Its rows and notes are those of the terminal's diff."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, zip_longest
from typing import Any

from pytest_agenttrace.diff.align import TraceDiff
from pytest_agenttrace.diff.words import ChangedLine, changed_lines
from pytest_agenttrace.report.changed_rows import describe
from pytest_agenttrace.report.failure import reached_rows
from pytest_agenttrace.report.html.tree import (
    DEEPEST_INDENT,
    WIDTH,
    failure_text,
    line_text,
    shown_parts,
)
from pytest_agenttrace.trace.drawing.eliding import Gap
from pytest_agenttrace.trace.drawing.folding import Fold
from pytest_agenttrace.trace.drawing.loops import repeat_count
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.drawing.tree import MARKS, Line, draw_lines
from pytest_agenttrace.trace.evidence import or_else

_CHANGED_WIDTH = 600
_NOTE_WIDTH = 64  # About what a column holds, so that underlines stay under their words.


@dataclass(frozen=True, slots=True)
class Cell:
    """Every second piece of the text is a changed one. `mark` says what the colour says."""

    pieces: list[str]
    tone: str = "same"
    kind: str = ""
    depth: int = 0
    count: str = ""

    @property
    def mark(self) -> str:
        return MARKS.get(self.tone, "").strip()


@dataclass(frozen=True, slots=True)
class Sides:
    before: Cell | None
    after: Cell | None
    notes: list[Line] = field(default_factory=list)


def side_by_side(difference: TraceDiff) -> list[Sides]:
    """What was lost stands opposite what came in its place."""
    lines = map(_sides, shown_parts(reached_rows(difference)))
    paired: list[Sides] = []
    for on_both, stretch in groupby(lines, key=lambda line: bool(line.before and line.after)):
        parts = list(stretch)
        paired += parts if on_both else _opposite(parts)
    return paired


def _opposite(lines: list[Sides]) -> Iterator[Sides]:
    lost, gained = [line for line in lines if line.before], [line for line in lines if line.after]
    for old, new in zip_longest(lost, gained, fillvalue=Sides(None, None)):
        yield Sides(old.before, new.after, new.notes)


def pieces_of(line: ChangedLine) -> list[str]:
    edges = [0, *(edge for span in line.spans for edge in span), len(line.text)]
    return [line.text[start:stop] for start, stop in pairwise(edges)]


def _sides(part: Fold | Gap) -> Sides:
    if isinstance(part, Gap):
        gap = Cell([next(draw_lines([part], WIDTH, describe)).text.strip()], kind="gap")
        return Sides(gap, gap)
    row = part[0]
    count = "" if row.kind == "round" else repeat_count(part).strip()
    cell = Cell([line_text(part)], row.status, row.kind, min(row.depth, DEEPEST_INDENT), count)
    if row.status == "removed":
        return Sides(replace(cell, pieces=[cell.pieces[0].removeprefix("former ")]), None)
    summary, notes = describe(row, WIDTH, _NOTE_WIDTH) if row.changes else ("", [])
    if row.call and (error := or_else(row.call.maybe_error, None)) is not None:
        notes.append(Line(failure_text(error), "error"))
    if row.moved_from:
        notes.append(Line(f"moved from {row.moved_from}", "moved"))
    if row.status == "added" or (row.status == "moved" and not row.changes):
        return Sides(None, cell, notes)
    if row.kind == "round":
        former = line_text([replace(one, round=one.former_round) for one in part])
        return Sides(replace(cell, pieces=[former]), cell, notes)
    if "args" not in row.changes and "text" not in row.changes:
        return Sides(cell, replace(cell, tone="changed") if row.changes else cell, notes)
    texts = [line_text([one], _CHANGED_WIDTH) for one in (_as_it_was(row), row)]
    if any("…" in text for text in texts):  # The difference may lie in a part that is cut off.
        notes.insert(0, Line(summary, "changed"))
    elif row.call is None:
        notes = []
    old, new = _marked(*texts)
    return Sides(replace(cell, pieces=old), replace(cell, pieces=new), notes)


def _as_it_was(row: Row) -> Row:
    if row.call is None:
        return replace(row, text=row.changes["text"][0])
    before: Any = row.changes["args"][0]
    if isinstance(before, str):
        return replace(row, call=replace(row.call, maybe_args=None, maybe_raw_args=before))
    if isinstance(before, dict) and isinstance(now := row.call.maybe_args, dict):
        before = {key: before[key] for key in now | before if key in before}
    return replace(row, call=replace(row.call, maybe_args=before))


def _marked(before: str, after: str) -> tuple[list[str], list[str]]:
    for lost, gained in changed_lines([before], [after]):
        return pieces_of(lost[0]) if lost else [before], pieces_of(gained[0]) if gained else [after]
    return [before], [after]
