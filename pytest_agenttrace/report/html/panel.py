"""All that a report shows of one test: its verdicts, and each trace's diff, tree and timeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from pytest_agenttrace.diff.align import TraceDiff
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.trials.summary import Trials
from pytest_agenttrace.judge.verdict import Verdict, Vote
from pytest_agenttrace.report.failure import diff_notes
from pytest_agenttrace.report.html.rendering import render
from pytest_agenttrace.report.html.sides import side_by_side
from pytest_agenttrace.report.html.timeline import timeline
from pytest_agenttrace.report.html.tree import branches
from pytest_agenttrace.trace.drawing.text import counted
from pytest_agenttrace.trace.drawing.tree import closing_notes
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import Usage

_UNWRAPPED = 2_000  # Columns. The browser breaks the lines.


@dataclass(frozen=True)
class Shown:
    """`diff` is None when there is no earlier run to compare with, or no need to."""

    name: str
    trace: Trace
    diff: TraceDiff | None = None


def panel(
    traces: Sequence[Shown], extras: Mapping[str, Any], *, before: str, folded: bool = False
) -> Markup:
    """`before` heads the diff's left column. With `folded`, a tree under a diff starts closed."""
    return render(
        "panel.html",
        traces=[_parts(shown) for shown in traces],
        verdicts=[_verdict(stored) for stored in extras.get("verdicts", ())],
        trials=Trials.among(extras),
        before=before,
        folded=folded,
    )


def _verdict(stored: Any) -> Verdict:
    try:
        return Verdict(**stored | {"votes": tuple(Vote(**vote) for vote in stored["votes"])})
    except (KeyError, TypeError) as error:
        raise FileError(f"The stored verdicts of a test are damaged: {error}.") from None


def _parts(shown: Shown) -> dict[str, Any]:
    diff, trace = shown.diff, shown.trace
    differs = diff and _differs(diff)
    return {
        "name": shown.name,
        "facts": _facts(trace),
        "sides": side_by_side(diff) if diff and differs else [],
        "diff_notes": diff_notes(diff, _UNWRAPPED) if diff and differs else [],
        "unchanged": bool(diff and not differs and not diff.gap),
        "branches": branches(trace),
        "notes": closing_notes(trace, _UNWRAPPED),
        "timeline": timeline(trace),
    }


def _differs(diff: TraceDiff) -> bool:
    if diff.before is diff.after:
        return False
    return diff.calls_changed or any(row.status != "same" or row.changes for row in diff.rows)


def _facts(trace: Trace) -> list[str]:
    rounds = trace.seen_model_calls
    facts = [counted(len(trace.seen_calls), "call"), counted(len(rounds), "round")]
    usages = [call.maybe_usage for call in rounds if isinstance(call.maybe_usage, Usage)]
    if rounds and len(usages) == len(rounds) and not trace.model_calls_gap:
        facts.append(counted(sum(usage.total_tokens for usage in usages), "token"))
    return [*facts, *dict.fromkeys(call.model for call in rounds if call.model)]
