"""A change of prompt, tool or model, with its changed words marked."""

from collections.abc import Iterator

from pytest_agenttrace.diff.setups import Difference
from pytest_agenttrace.diff.values import ABSENT, changes_between
from pytest_agenttrace.report.changes import change_lines, text_hunks
from pytest_agenttrace.report.html.sides import Cell, pieces_of
from pytest_agenttrace.report.html.tree import WIDTH

_MOST_VALUES = 20


def setup_lines(difference: Difference) -> Iterator[Cell]:
    before, after = difference.before, difference.after
    if all(side is ABSENT or isinstance(side, str) for side in (before, after)):
        for lost, gained in text_hunks(
            *("" if side is ABSENT else side for side in (before, after))
        ):
            yield from (Cell(pieces_of(line), "removed") for line in lost)
            yield from (Cell(pieces_of(line), "added") for line in gained)
    else:
        lines = change_lines(changes_between(before, after), "", WIDTH, most=_MOST_VALUES)
        yield from (Cell([line.text]) for line in lines)
