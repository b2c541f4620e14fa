"""Shows how one value or text became another. What changed is never the part that is cut."""

import re
from collections.abc import Sequence
from typing import Any

from pytest_agenttrace.diff.values import ABSENT, Change, Path
from pytest_agenttrace.diff.words import ChangedLine, Hunk, changed_lines
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.drawing.text import clip, columns, counted, escaped, fits, window
from pytest_agenttrace.trace.drawing.tree import Line
from pytest_agenttrace.trace.drawing.values import json_type, shorten, show_key, spell

_MOST_LINES_A_SIDE = 3


def text_hunks(before: str, after: str) -> list[Hunk]:
    def lines(text: str, ending: str) -> list[str]:
        return [escaped(line) for line in re.split(ending, redact(text))] if text else []

    hunks = changed_lines(lines(before, r"\r?\n"), lines(after, r"\r?\n"))
    return hunks or changed_lines(lines(before, "\n"), lines(after, "\n"))


def hunk_lines(hunks: Sequence[Hunk], width: int) -> list[Line]:
    """The first changed stretch, with its changed words underlined."""
    if not hunks:
        return []
    lost, gained = (side[:_MOST_LINES_A_SIDE] for side in hunks[0])
    lines = [line for old in lost for line in _marked("-", old, width)]
    lines += [line for new in gained for line in _marked("+", new, width)]
    unshown = sum(max(map(len, hunk)) for hunk in hunks) - max(len(lost), len(gained))
    return lines + (
        [Line(f"and {counted(unshown, 'more changed line')}", "quiet")] if unshown else []
    )


def change_lines(changes: Sequence[Change], root: str, width: int, *, most: int) -> list[Line]:
    lines = [line for change in changes[:most] for line in _change_lines(change, root, width)]
    if others := [show_path(root, change.path) for change in changes[most:]]:
        lines.append(Line(clip(f"also {', '.join(others)}", width), "quiet"))
    return lines


def type_change(before: Any, after: Any) -> str:
    """`int → str`, where the JSON type changed and the values' spelling might not shout it."""
    kinds = json_type(before), json_type(after)
    same = kinds[0] == kinds[1] or set(kinds) == {"int", "float"}
    return "" if same or ABSENT in (before, after) else " → ".join(kinds)


def show_path(root: str, path: Path) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{show_key(step)}" for step in path)
    return (root + "".join(steps)).removeprefix(".")


def _change_lines(change: Change, root: str, width: int) -> list[Line]:
    path = show_path(root, change.path)
    if not fits(path, width - 24):
        path = clip(path[::-1], width - 24)[::-1]  # Its end says the most.
    label = f"{path}: " if path else ""
    if change.before is ABSENT or change.after is ABSENT:
        sign, value = ("+", change.after) if change.before is ABSENT else ("-", change.before)
        text = f"{sign} {label}{shorten(spell(value), width - columns(label) - 2)}"
        return [Line(text, "added" if sign == "+" else "removed")]
    old, new = spell(change.before), spell(change.after)
    types = type_change(change.before, change.after)
    if fits(whole := f"{label}{old} → {new}{f'  ({types})' if types else ''}", width):
        return [Line(whole, "changed")]
    lines = hunk_lines(changed_lines([old], [new]), width)
    return [Line(f"{label}{types}".rstrip(), "changed"), *lines] if label or types else lines


def _marked(sign: str, line: ChangedLine, width: int) -> list[Line]:
    tone = "added" if sign == "+" else "removed"
    shift, shown = window(line.text, line.spans[0][0], width - 2)
    under = ""
    for start, stop in line.spans:
        if start - shift >= len(shown):
            break
        under = under.ljust(columns(shown[: start - shift]))
        under += "^" * columns(shown[start - shift : stop - shift])
    lines = [Line(f"{sign} {shown}", tone)]
    # Underlining most of a line points at nothing.
    if 0 < under.count("^") <= columns(shown) * 0.6:
        lines.append(Line(f"  {under.rstrip()}", tone))
    return lines
