"""Two paired runs as one list of rows."""

from typing import Any

from pytest_agenttrace.diff.arguments import same_value
from pytest_agenttrace.diff.keys import Keys
from pytest_agenttrace.diff.pairing import Pair, Pairing
from pytest_agenttrace.trace.drawing.rows import Fact, Row, Status
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.outline import UNSEEN, Entry


def aligned_rows(before: Entry, after: Entry, keys: Keys) -> list[Row]:
    pairing = Pairing(before, after, keys)
    gone_elsewhere = set(pairing.moved.values())
    rows: list[Row] = []
    stack: list[tuple[int, Pair]] = [(0, (before, after))]
    while stack:
        depth, (old, new) = stack.pop()
        if new is not None:
            old = old or pairing.moved.get(new)
            row = _row(depth, old, new, keys, moved=new in pairing.moved)
            children = pairing.children.get(new) or [(None, child) for child in new.children]
        elif old is not None and not _has_left(old, gone_elsewhere):
            row = Row(old.kind, depth, old.text, old.call, old.round, "removed")
            children = [(child, None) for child in old.children]
        else:
            continue
        if row.kind not in UNSEEN:
            rows.append(row)
            depth += 1
        stack += [(depth, pair) for pair in reversed(children)]
    return rows


def _has_left(old: Entry, gone_elsewhere: set[Entry]) -> bool:
    """It is shown where it went. A round goes with the last of its calls."""
    calls = [child for child in old.children if child.kind != "says"] if old.kind == "round" else []
    return gone_elsewhere.issuperset(calls or [old])


def _row(depth: int, old: Entry | None, new: Entry, keys: Keys, *, moved: bool) -> Row:
    if old is None:
        return Row(new.kind, depth, new.text, new.call, new.round, "added")
    changes = _changes(old, new, keys)
    status: Status = "changed" if "args" in changes or "text" in changes else "same"
    origin = None
    if moved or (new.call and old.turn != new.turn):
        status, origin = "moved", _origin(old, new)
    return Row(new.kind, depth, new.text, new.call, new.round, status, changes, origin, old.round)


def _changes(old: Entry, new: Entry, keys: Keys) -> dict[Fact, tuple[Any, Any]]:
    if old.call is None or new.call is None:
        return {} if keys.text(old) == keys.text(new) else {"text": (old.text, new.text)}
    changes: dict[Fact, tuple[Any, Any]] = {}
    if keys.own.get(old) != keys.own.get(new):
        changes["args"] = keys.args[old], keys.args[new]
    errors = old.call.maybe_error, new.call.maybe_error
    results = old.call.maybe_result, new.call.maybe_result
    if _differ(*errors):
        changes["error"] = errors
    elif _differ(*results):
        changes["result"] = results
    return changes


def _differ(before: Any, after: Any) -> bool:
    known = not isinstance(before, Missing) and not isinstance(after, Missing)
    return known and before is not after and not same_value(before, after)


def _origin(old: Entry, new: Entry) -> str:
    if old.turn != new.turn:
        return f"turn {old.turn}"
    if new.call and old.agent != new.agent:
        return f"agent {old.agent}" if old.agent else "outside any agent"
    if old.round is None:
        return "another place" if new.round is None else "an unrecorded round"
    if new.round is None:
        return f"round {old.round} to an unrecorded round"
    return f"round {old.round}" if old.round != new.round else "another place in the order"
