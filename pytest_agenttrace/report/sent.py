"""Shows a difference in what the model was sent."""

from collections.abc import Sequence

from pytest_agenttrace.diff.setups import Difference
from pytest_agenttrace.diff.values import ABSENT, changes_between
from pytest_agenttrace.report.changes import change_lines, hunk_lines, text_hunks
from pytest_agenttrace.trace.drawing.text import clip, printable, wrap
from pytest_agenttrace.trace.drawing.tree import Line

_PROSE = ("system", "description", "message")


def difference_lines(
    title: str, differences: Sequence[Difference], width: int, place: str = ""
) -> list[Line]:
    """The first difference in full, under `title`, and the others by name."""
    first = differences[0]
    before, after = first.before, first.after
    subject = first.summary if first.slight or ABSENT in (before, after) else first.subject
    texts = [side for side in (before, after) if side is not ABSENT]
    if all(isinstance(text, str) for text in texts) and first.part not in ("model", "parameter"):
        hunks = text_hunks(*("" if side is ABSENT else side for side in (before, after)))
        details = hunk_lines(hunks, width - 2)
        if hunks and first.part in _PROSE and any("\n" in text.strip() for text in texts):
            subject += f", line {(hunks[0][1] or hunks[0][0])[0].number}"
    else:
        details = change_lines(changes_between(before, after), "", width - 2, most=5)
    lines = paragraph(f"{title}: {subject}{place}", width, "title")
    lines += [Line(f"  {line.text}", line.tone) for line in details]
    if others := "; ".join(difference.summary for difference in differences[1:]):
        lines += paragraph(clip(printable(f"Also: {others}"), width * 3), width, indent="  ")
    return lines


def paragraph(text: str, width: int, tone: str = "same", indent: str = "") -> list[Line]:
    return [Line(indent + line, tone) for line in wrap(printable(text), width - len(indent))]
