"""The setting that would let a recording serve a request, if the difference does not matter."""

import re
from dataclasses import dataclass

from pytest_agenttrace.diff.setups import Difference
from pytest_agenttrace.diff.values import ABSENT, changes_between
from pytest_agenttrace.replay.prose import normalise
from pytest_agenttrace.replay.shapes import result_shape
from pytest_agenttrace.settings import KeyKind

RECORD = "pytest --agenttrace-mode=auto"

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
# Longer forms come first, so that a time is not suggested apart from its date.
_PASSING_TEXT = (
    r"\d{4}-\d\d-\d\d[T ][\d:.]+",
    r"\d{4}-\d\d-\d\d",
    r"\d\d?[./]\d\d?[./]\d{4}",
    rf"{_MONTH} \d\d?, \d{{4}}",
    rf"\d\d? {_MONTH} \d{{4}}",
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day",
    r"\d\d?:\d\d(?::\d\d)?",
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
)
# Ignoring one of these would replay answers to another question.
_STEERING = re.compile(
    r"(?i)temperature|top_?[pk]|tool|function|format|schema|tokens|stop|seed|reasoning|thinking"
    r"|penalty|stream|effort|config|options|content|text|parts|input|prompt|role|model|^n$"
)


@dataclass(frozen=True, slots=True)
class Remedy:
    condition: str
    setting: str


def remedy_for(difference: Difference, key: KeyKind) -> Remedy | None:
    before, after, name = difference.before, difference.after, difference.name
    if difference.slight and key == "exact":
        return Remedy(
            "If layout does not matter, match by structure:", "--agenttrace-key=structural"
        )
    if difference.part == "system" and (pattern := _passing_text(before, after)):
        return Remedy(
            "If this text differs from run to run, let replay overlook it:",
            f"agenttrace_volatile_text = {pattern}",
        )
    same_shape = ABSENT not in (before, after) and result_shape(before) == result_shape(after)
    if difference.part == "result" and name and same_shape:
        return Remedy(
            "If this tool's result differs from run to run, as a clock's does:",
            f"agenttrace_volatile_tools = {name}",
        )
    fields = _changed_fields(difference) if difference.part == "parameter" else ""
    if fields and not _STEERING.search(fields):
        return Remedy(
            "If this field cannot affect the model's reply, let replay overlook it:",
            f"agenttrace_ignore_fields = {fields}",
        )
    return None


def _changed_fields(difference: Difference) -> str:
    """The narrowest paths that cover the change, such as `metadata.run_id`."""
    changes = changes_between(
        {difference.name: difference.before}, {difference.name: difference.after}
    )
    return " ".join(dict.fromkeys(change.field for change in changes))


def _passing_text(before: str, after: str) -> str | None:
    """A pattern for dates, times and ids, if the two prompts differ in nothing else."""
    patterns = []
    for pattern in _PASSING_TEXT:
        if re.findall(pattern, before) != re.findall(pattern, after):
            patterns.append(pattern)
            before, after = re.sub(pattern, "\0", before), re.sub(pattern, "\0", after)
    return "|".join(patterns) if patterns and normalise(before) == normalise(after) else None
