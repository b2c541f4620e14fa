"""A trace's tree, folded as on the terminal, with each call's values whole."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from pytest_agenttrace.diff.arguments import same_value
from pytest_agenttrace.redaction import redact, redact_json
from pytest_agenttrace.trace.drawing.eliding import Gap, elide
from pytest_agenttrace.trace.drawing.folding import Fold, fold
from pytest_agenttrace.trace.drawing.loops import repeat_count, rounds_heading, show_loop
from pytest_agenttrace.trace.drawing.rows import Row, plain_rows
from pytest_agenttrace.trace.drawing.text import clip, counted, printable
from pytest_agenttrace.trace.drawing.tree import draw_lines
from pytest_agenttrace.trace.drawing.values import NOT_RECORDED, show_value
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall
from pytest_agenttrace.trace.outline import Outliner

WIDTH = 160
DEEPEST_INDENT = 12
_MOST_LINES = 200
_MOST_REPEATS = 10
_LONGEST_VALUE = 10_000


@dataclass(frozen=True, slots=True)
class Branch:
    """One line. `values` are the labelled texts that it opens to show."""

    kind: str
    depth: int
    text: str
    count: str = ""
    result: str = ""
    error: str = ""
    values: list[tuple[str, str]] = field(default_factory=list)


def branches(trace: Trace) -> list[Branch]:
    return [_branch(part) for part in shown_parts(plain_rows(Outliner().outline(trace)))]


def shown_parts(rows: Sequence[Row]) -> Sequence[Fold | Gap]:
    folds = fold(rows)
    return elide(folds, _MOST_LINES, ends=_MOST_LINES // 3)


def line_text(part: Fold | Gap, width: int = WIDTH) -> str:
    if isinstance(part, Gap):
        return next(draw_lines([part], width)).text.strip()
    row = part[0]
    if row.kind == "round":
        return rounds_heading(part)
    if row.call:
        return show_loop(part, width)
    if row.kind in ("agent", "error"):
        return clip(f"{row.kind} {printable(row.text)}", width)
    return f"{row.kind} {show_value(row.text, width)}"


def failure_text(error: str) -> str:
    return clip(printable(f"failed: {error}"), WIDTH)


def _branch(part: Fold | Gap) -> Branch:
    text = line_text(part)
    if isinstance(part, Gap):
        return Branch("gap", 0, text)
    row, depth = part[0], min(part[0].depth, DEEPEST_INDENT)
    if row.kind == "round":
        return Branch(row.kind, depth, text)
    count = repeat_count(part).strip()
    if row.call is None:
        needs_room = len(text) >= WIDTH or "\n" in row.text
        whole = [("text", _whole(row.text))] if needs_room else []
        return Branch(row.kind, depth, text, count, values=whole)
    result, error = row.call.maybe_result, or_else(row.call.maybe_error, None)
    has_result = not count and error is None and not isinstance(result, Missing)
    return Branch(
        row.kind,
        depth,
        text,
        count,
        result=show_value(result, 60) if has_result else "",
        error="" if error is None else failure_text(error),
        values=list(_values([row.call for row in part if row.call])),
    )


def _values(calls: list[ToolCall]) -> Iterator[tuple[str, str]]:
    for number, call in enumerate(calls[:_MOST_REPEATS], 1):
        for label, value in _facts(call):
            yield f"{label} {number}" if calls[1:] else label, _whole(value)
    if unshown := len(calls[_MOST_REPEATS:]):
        yield "", f"and {counted(unshown, 'more call')}"


def _facts(call: ToolCall) -> Iterator[tuple[str, Any]]:
    sent, received = call.maybe_args, call.maybe_received_args
    yield ("not JSON", call.maybe_raw_args) if sent is None else ("arguments", sent)
    if not isinstance(received, Missing) and not same_value(sent, received):
        yield "received", received
    error = or_else(call.maybe_error, None)
    yield ("result", call.maybe_result) if error is None else ("error", error)


def _whole(value: Any) -> str:
    """Secrets go before the text is cut, or half of one would stay."""
    if isinstance(value, Missing):
        return NOT_RECORDED
    text = redact(value) if isinstance(value, str) else _laid_out(redact_json(value))
    if unshown := len(text[_LONGEST_VALUE:]):
        return f"{text[:_LONGEST_VALUE]}\n… and {counted(unshown, 'more character')}"
    return text


def _laid_out(value: Any) -> str:
    """On one line where orjson would refuse the value, or would write NaN as null."""
    try:
        text = orjson.dumps(value, option=orjson.OPT_INDENT_2)
    except TypeError:
        return json_text(value)
    return text.decode() if orjson.loads(text) == value else json_text(value)
