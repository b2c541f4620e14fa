"""What a failed test's agent did, and what has changed since the test last passed."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pytest_agenttrace.diff.align import TraceDiff, compare
from pytest_agenttrace.diff.sent import first_difference
from pytest_agenttrace.report.changed_rows import describe
from pytest_agenttrace.report.colour import paint
from pytest_agenttrace.report.sent import difference_lines, paragraph
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.drawing import tree_lines
from pytest_agenttrace.trace.drawing.eliding import elide
from pytest_agenttrace.trace.drawing.folding import fold
from pytest_agenttrace.trace.drawing.rows import Row
from pytest_agenttrace.trace.drawing.text import NARROWEST, clip, printable
from pytest_agenttrace.trace.drawing.tree import Line, closing_notes, draw_lines
from pytest_agenttrace.trace.messages import ModelRequest
from pytest_agenttrace.trace.model import Trace

_MOST_ROWS = 50
_VERBS = ("changed", "added", "removed", "moved", "not reached")


def failure_report(
    trace: Trace,
    baseline: Trace | None,
    recorded: Sequence[ModelRequest],
    *,
    width: int,
    colour: bool,
    settings: Settings | None = None,
) -> str:
    width = max(width, NARROWEST)
    rows: Sequence[Row] = ()
    if baseline is None:
        lines = paragraph("Trace (no passing run to compare with)", width, "title")
        lines += [Line(f"    {line.text}", line.tone) for line in tree_lines(trace, width - 4)]
    else:
        difference = compare(baseline, trace)
        rows = difference.rows
        lines = [
            Line("Trace against the last passing run", "title"),
            *diff_lines(difference, width),
        ]
    sent = _sent_lines(trace, recorded, rows, width, settings)
    return paint([*lines, Line(""), *sent] if sent else lines, colour=colour)


def diff_lines(difference: TraceDiff, width: int) -> list[Line]:
    """The later run's tree with its differences marked, and a line that sums them up."""
    width = max(width, NARROWEST)
    shown = elide(fold(reached_rows(difference)), _MOST_ROWS, ends=4)
    return [*draw_lines(shown, width, describe), *diff_notes(difference, width)]


def reached_rows(difference: TraceDiff) -> list[Row]:
    return _split_at_stop(difference)[0]


def diff_notes(difference: TraceDiff, width: int) -> list[Line]:
    """What goes under the rows. The last line sums them up."""
    rows, unreached = _split_at_stop(difference)
    lines = [Line(f"    {note}", "error") for note in closing_notes(difference.after, width - 4)]
    if names := ", ".join(dict.fromkeys(row.text for row in unreached if row.call)):
        went_on = clip(printable(f"Last time it went on to call {names}."), width * 2)
        lines += paragraph(went_on, width, "quiet", indent="    ")
    return lines + paragraph(_summary(difference, rows, unreached), width, indent="  ")


def stopped_short(trace: Trace) -> bool:
    return not trace.roots or trace.maybe_outcome in ("unfinished", "error")


def _split_at_stop(difference: TraceDiff) -> tuple[list[Row], list[Row]]:
    """A run that was cut short did not choose to leave out what came after."""
    rows = difference.rows
    stop = len(rows)
    if stopped_short(difference.after):
        while stop and (rows[stop - 1].status == "removed" or rows[stop - 1].kind == "error"):
            stop -= 1
        # Calls that its last round used to ask for were left out by choice.
        while stop < len(rows) and rows[stop].call and rows[stop - 1].call:
            stop += 1
    errors = [row for row in rows[stop:] if row.status != "removed"]
    return rows[:stop] + errors, [row for row in rows[stop:] if row.status == "removed"]


def _summary(difference: TraceDiff, rows: Sequence[Row], unreached: Sequence[Row]) -> str:
    counts = Counter[str](row.status for row in rows if row.call)
    counts["not reached"] = sum(row.call is not None for row in unreached)
    if parts := [f"{counts[verb]:,} {verb}" for verb in _VERBS if counts[verb]]:
        text = f"Calls: {', '.join(parts)}."
    elif difference.calls_changed:
        text = "The same calls were made, but by other agents or in other rounds."
    elif difference.gap:
        text = "No difference shows in the calls, but not all of them were recorded in full."
    else:
        text = "The calls are the same."
    results = sum("result" in row.changes or "error" in row.changes for row in rows)
    return f"{text} Results: {results:,} changed." if results else text


def _sent_lines(
    trace: Trace,
    recorded: Sequence[ModelRequest],
    rows: Iterable[Row],
    width: int,
    settings: Settings | None,
) -> list[Line]:
    parted = _first_different_round(rows)
    # What was sent after the model chose differently follows from that choice.
    rounds = [call for call in trace.seen_model_calls if parted is None or call.round <= parted]
    sent = [(call.round, call.request) for call in rounds if call.request and call.request.messages]
    if not (sent and recorded):
        return []
    found = first_difference(recorded, [request for _, request in sent], settings)
    if found is None:
        same = "No difference found in what the model was sent, up to where the runs part."
        return paragraph(same, width) if parted else []
    place = f" (round {sent[found.position][0]})" if found.position else ""
    title = "First difference in what the model was sent"
    return difference_lines(title, found.differences, width, place)


def _first_different_round(rows: Iterable[Row]) -> int | None:
    """Up to there the two runs number their rounds alike, so a lost call counts too."""
    changed = [row for row in rows if row.call and row.status != "same"]
    return min((row.round for row in changed if row.round), default=None)
