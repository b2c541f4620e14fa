"""Changes between runs as lines for a terminal. `diff` and `history` share them."""

import os
import shutil
import sys
from collections.abc import Iterable

from pytest_agenttrace.history.comparison import CaseChange
from pytest_agenttrace.history.run import FAILING
from pytest_agenttrace.report.colour import paint
from pytest_agenttrace.report.failure import diff_lines
from pytest_agenttrace.trace.drawing.text import NARROWEST, clip, printable
from pytest_agenttrace.trace.drawing.tree import Line


def screen_width() -> int:
    return max(shutil.get_terminal_size((100, 24)).columns, NARROWEST)


def show(lines: Iterable[Line]) -> None:
    print(paint(lines, colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))


def line(text: str = "", tone: str = "same") -> Line:
    return Line(printable(text), tone)


def case_lines(case: CaseChange, width: int) -> list[Line]:
    """Why the test failed, if it did, and each trace against the earlier one."""
    lines, test = [], case.after.test
    message = f"ReplayMiss: {test.miss}" if test.miss else test.message
    if test.outcome in FAILING and message:
        first = message.strip().partition("\n")[0]
        lines.append(Line(clip(printable(f"  {first}"), width * 2), "error"))
    for trace in case.traces:
        if len(case.traces) > 1:
            lines.append(line(f"  {trace.name}", "quiet"))
        lines += diff_lines(trace.diff, width)
    return lines
