"""Pair each run of a tool with the call that the model asked for, or else make it a call."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from pytest_agenttrace.trace.passes.ancestry import Ancestry
from pytest_agenttrace.trace.passes.drafts import Call, Round, end_of
from pytest_agenttrace.trace.passes.sweep import Sweep
from pytest_agenttrace.trace.records import Record, ToolRecord
from pytest_agenttrace.trace.values import first, parse_args


def find_calls(rounds: list[Round], ancestry: Ancestry) -> list[Call]:
    # A sweep offers the latest first, which must be the first call of the latest round.
    calls = [call for round_ in rounds for call in reversed(round_.calls)]
    by_source: dict[tuple[int, str], list[Call]] = defaultdict(list)
    for run in _merge_nested(ancestry):
        by_source[_reach(run.layers[0]), run.layers[0].layer].append(run)
    for source in sorted(by_source):
        runs = by_source[source]
        paired: dict[Call, Call] = {}
        _pair_by_unique_id(runs, calls, paired)
        for key in (_by_id, _by_args, _by_name):
            _pair([run for run in runs if run not in paired], calls, key, paired)
        calls += _unasked(runs, paired)
        calls.sort(key=lambda call: call.start)
    for call in calls:
        call.layers.sort(key=lambda layer: (not layer.watched, layer.transport))
        if call.asked and call.asked.raw_args is None:
            call.args = _args(call.layers)
    return calls


def _reach(record: ToolRecord) -> int:
    """A framework's span encloses the watched function, which encloses the request to a server."""
    return 2 if record.transport else 1 if record.watched else 0


def _merge_nested(ancestry: Ancestry) -> list[Call]:
    records = [record for record in ancestry.records if isinstance(record, ToolRecord)]
    runs: dict[Record | None, Call] = {}
    for record in sorted(records, key=ancestry.depth.__getitem__):
        scope = ancestry.scope[record]
        outer = runs.get(scope)
        if outer is None or not _is_layer_of(outer, record):
            outer = Call(
                name=record.name, args=None, start=record.start, end=end_of(record), scope=scope
            )
        outer.layers.append(record)
        runs[record] = outer
    merged = list(dict.fromkeys(runs[record] for record in records))
    for run in merged:
        run.args = _args(run.layers)
    return merged


def _is_layer_of(run: Call, record: ToolRecord) -> bool:
    # Frameworks put a server's name before the names of its tools.
    prefixed = (record.transport or record.watched) and run.name.endswith(f"_{record.name}")
    same_tool = run.name == record.name or (prefixed and not run.layers[0].watched)
    # One library may trace two methods of a tool. Recursion would have changed the arguments.
    outer = run.layers[-1]
    passed_on = record.parent_id == outer.id and not record.watched and record.raw_args is not None
    is_new = all(layer.layer != record.layer for layer in run.layers)
    return same_tool and (is_new or (passed_on and record.raw_args == outer.raw_args))


def _args(layers: list[ToolRecord]) -> dict[str, Any] | None:
    text = first(layer.raw_args for layer in layers)
    return first(layer.received_args for layer in layers) if text is None else parse_args(text)


def _by_id(call: Call) -> Hashable:
    return (call.id, call.name) if call.id else None


def _by_args(call: Call) -> Hashable:
    return None if call.args is None else (call.name, _loosely(call.args))


def _by_name(call: Call) -> Hashable:
    return call.name


def _loosely(args: dict[str, Any] | None) -> frozenset[tuple[str, str]]:
    """Frameworks convert what the model sent, so "3" must meet 3."""
    return frozenset((name, str(value)) for name, value in (args or {}).items())


def _can_join(run: Call, call: Call) -> bool:
    taken = {layer.layer for layer in call.layers}
    return not (taken and any(layer.layer in taken for layer in run.layers))


def _join(run: Call, call: Call, paired: dict[Call, Call]) -> None:
    call.layers += run.layers
    paired[run] = call


def _pair_by_unique_id(runs: list[Call], calls: list[Call], paired: dict[Call, Call]) -> None:
    """No clock is consulted: the tool may have run on another machine."""
    if not any(run.id for run in runs):
        return
    uses = Counter(call.id for call in calls)
    by_id = {call.id: call for call in calls if call.id and uses[call.id] == 1}
    for run in runs:
        call = by_id.get(run.id or "")
        # A tool that runs another may pass its own id down.
        if call and (call.name == run.name or run.layers[0].handoff_to) and _can_join(run, call):
            _join(run, call, paired)


def _pair(
    runs: list[Call], calls: list[Call], key: Callable[[Call], Hashable], paired: dict[Call, Call]
) -> None:
    keys = {run: its_key for run in runs if (its_key := key(run)) is not None}
    if not keys:
        return
    free = (call for call in calls if not call.run_by_provider and _can_join(runs[0], call))
    waiting = Sweep((call, key(call), call.start, call.end) for call in free)
    for run, its_key in keys.items():
        # What runs inside a tool was not asked for before that tool began.
        since = run.scope.start if isinstance(run.scope, ToolRecord) else -math.inf
        options = [
            call
            for call in waiting.at(run.start, its_key)
            if call.start >= since and _can_join(run, call)
        ]
        if options:
            call = max(options, key=lambda call: _fit(run, call)) if options[1:] else options[0]
            waiting.remove(call, its_key)
            _join(run, call, paired)


def _fit(run: Call, call: Call) -> tuple[float, ...]:
    return (
        len(_loosely(run.args) & _loosely(call.args)),
        any(layer.start <= run.start and run.end <= end_of(layer) for layer in call.layers),
        (call.round.scope if call.round else call.scope) is run.scope,
        call.round is None or call.round.end <= run.start,
        -call.end,
    )


def _unasked(runs: list[Call], paired: dict[Call, Call]) -> list[Call]:
    """The runs left over. One that repeats an asked call is the agent's own retry of it."""
    if len(paired) == len(runs):
        return []
    latest: dict[Hashable, Call] = {}
    for run in runs:
        key = _by_args(run)
        if run in paired:
            latest[key] = paired[run]
        elif key and (original := latest.get(key)) and original.round and run.start <= original.end:
            run.round = original.round
            run.round.calls.append(run)
    return [run for run in runs if run not in paired]
