"""Why a request has no recorded reply, and what to do about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pytest_agenttrace.diff.sent import Recording
from pytest_agenttrace.diff.setups import Difference, heeded
from pytest_agenttrace.diff.values import Change, changes_between
from pytest_agenttrace.redaction import redact, redact_json
from pytest_agenttrace.replay.exchange import JUDGE, PLAIN_HTTP
from pytest_agenttrace.replay.miss import RequestMiss
from pytest_agenttrace.report.colour import paint
from pytest_agenttrace.report.remedies import RECORD, remedy_for
from pytest_agenttrace.report.sent import difference_lines, paragraph
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.drawing.text import NARROWEST, clip, printable, times
from pytest_agenttrace.trace.drawing.tree import Line
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.messages import ModelRequest

_TITLE = "Difference from the nearest recorded request"
_NO_VERDICT = "the judge has no verdict for this run and rubric"
_SORTED = (
    "A formatter has sorted this cassette's keys, whose order counts in a request. "
    "Restore the file, and keep formatters out of the cassettes folder."
)
_MOST_BODIES = 20
_ID = re.compile(r"(^|[_.])id$|Id$")


@dataclass(frozen=True, slots=True)
class MissExplanation:
    """`reason` is the same for all tests that miss for one cause."""

    reason: str
    text: str


def explain_miss(
    miss: RequestMiss, *, width: int = 80, colour: bool = False, settings: Settings | None = None
) -> MissExplanation:
    width = max(width, NARROWEST)
    if miss.api == JUDGE:
        return _explain_verdict(miss, width, colour)
    plain = _plain_cause(miss)
    differences = [] if plain else _differences(miss, settings or Settings())
    if differences:
        reason, lines = differences[0].summary, difference_lines(_TITLE, differences, width)
        # The settings apply to a model's requests alone.
        remedy = None if miss.api == PLAIN_HTTP else remedy_for(differences[0], miss.key)
    else:
        reason, remedy = plain or "the request goes on where the recording ends", None
        lines = paragraph(f"No recorded reply: {reason}.", width, "title")
    if miss.keys_were_sorted:
        lines += paragraph(_SORTED, width)
    if remedy:
        lines += paragraph(remedy.condition, width)
        lines.append(Line(f"  {printable(remedy.setting)}"))  # Never wrapped: it gets pasted.
    lines += paragraph(f"{'Otherwise, record' if remedy else 'Record'} it with:", width)
    lines.append(Line(f"  {RECORD}"))
    return MissExplanation(clip(printable(reason), 100), paint(lines, colour=colour))


def _explain_verdict(miss: RequestMiss, width: int, colour: bool) -> MissExplanation:
    """Offers no setting: overlooking a difference would replay a verdict on something else."""
    lines = paragraph(f"No recorded reply: {_NO_VERDICT}.", width, "title")
    if not _plain_cause(miss) and (differences := _differences(miss, Settings())):
        renamed = [replace(d, subject="question") if d.part == "system" else d for d in differences]
        lines += difference_lines("Difference from its nearest recorded question", renamed, width)
    lines += [Line("Record it with:"), Line(f"  {RECORD} --agenttrace-judge=MODEL")]
    return MissExplanation(_NO_VERDICT, paint(lines, colour=colour))


def _plain_cause(miss: RequestMiss) -> str | None:
    if miss.times_recorded:
        return f"recorded {times(miss.times_recorded)}, asked {times(miss.times_asked)}"
    if not miss.cassette_exists:
        return "nothing is recorded for this test"
    return None if miss.recorded else f"nothing is recorded for {miss.endpoint}"


def _differences(miss: RequestMiss, settings: Settings) -> list[Difference]:
    unplayed = set(miss.unplayed)
    recording = Recording(miss.recorded, settings)
    found = recording.nearest(miss.request, min(unplayed, default=len(miss.recorded)), unplayed)
    if any(miss.key == "exact" or not difference.slight for difference in found.differences):
        return found.differences
    if not miss.recorded_requests or (found.replied_differently and found.nearest not in unplayed):
        return []
    nearest = miss.recorded_requests[found.nearest]
    if (nearest.target.api, nearest.target.endpoint) != (miss.api, miss.endpoint):
        return [Difference("model", "endpoint", nearest.target.endpoint, miss.endpoint)]
    # What a trace does not show of a request, such as an image or an embedding's input.
    bodies = [nearest.body()]
    if not miss.request.messages:
        bodies += [miss.recorded_requests[n].body() for n in miss.unplayed[:_MOST_BODIES]]
    sent = heeded(miss.body, settings)
    candidates = [changes_between(heeded(body, settings), sent) for body in bodies]
    changes = min((_telling(candidate, miss.request) for candidate in candidates), key=len)
    return list(map(_field_difference, changes)) or [_reordered(nearest.body(), miss)]


def _telling(changes: Sequence[Change], request: ModelRequest) -> list[Change]:
    """Ids, and texts that were found to be as good as equal, come last as an explanation."""
    if not changes:
        return []
    results = [result.content or "" for said in request.conversation() for result in said.results]
    descriptions = [tool.description for tool in request.tools]
    compared = redact("\0".join([request.system, *descriptions, *results]))

    def tells(change: Change) -> bool:
        rewritten = type(change.before) is type(change.after) is str and change.after in compared
        return not (rewritten or _ID.search(change.field))

    return list(filter(tells, changes)) or list(changes)


def _field_difference(change: Change) -> Difference:
    name = change.field
    return Difference("parameter", f"field {name}", change.before, change.after, name)


def _reordered(body: Any, miss: RequestMiss) -> Difference:
    before, after = (json_text(redact_json(side)) for side in (body, miss.body))
    return Difference("message", "order or spelling of the request's fields", before, after)
