"""Traces, calls and values as text for a terminal."""

from pytest_agenttrace.trace.drawing.eliding import elide
from pytest_agenttrace.trace.drawing.folding import fold
from pytest_agenttrace.trace.drawing.rows import plain_rows
from pytest_agenttrace.trace.drawing.text import NARROWEST, printable
from pytest_agenttrace.trace.drawing.tree import Line, closing_notes, draw_lines
from pytest_agenttrace.trace.drawing.values import json_type, show_call, show_value
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.outline import Outliner

__all__ = ["draw", "json_type", "printable", "show_call", "show_value", "tree_lines"]

_MOST_ROWS = 60


def draw(trace: Trace, width: int = 80, *, limit: int | None = _MOST_ROWS) -> str:
    """The tree with its loops folded, in about `limit` lines, or whole if that is None."""
    return "\n".join(line.text for line in tree_lines(trace, max(width, NARROWEST), limit))


def tree_lines(trace: Trace, width: int, limit: int | None = _MOST_ROWS) -> list[Line]:
    folds = fold(plain_rows(Outliner().outline(trace)))
    shown = folds if limit is None else elide(folds, limit, ends=limit // 3)
    notes = [Line(note, "error") for note in closing_notes(trace, width)]
    return [*draw_lines(shown, width), *notes]
