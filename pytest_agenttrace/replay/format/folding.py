"""Folds a run of stream events that have one shape into the first, and lists of what varies."""

import itertools
from typing import Any

import orjson

from pytest_agenttrace.replay.values import spell

Path = tuple[str | int, ...]


def leaves(value: Any) -> list[tuple[Path, Any]]:
    """Each scalar and empty container, in order, with the way to it."""
    found = []
    todo: list[tuple[Path, Any]] = [((), value)]
    while todo:
        path, value = todo.pop()
        if value and isinstance(value, dict | list):
            steps = value.items() if isinstance(value, dict) else enumerate(value)
            todo += reversed([((*path, step), inner) for step, inner in steps])
        else:
            found.append((path, value))
    return found


def holder_of(value: Any, path: Path) -> Any:
    for step in path[:-1]:
        value = value[step]
    return value


def fold(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Changes the events."""
    folded = []
    rows = [(event, leaves(event.get("data"))) for event in events]
    for _, group in itertools.groupby(rows, key=_shape):
        run = list(group)
        each = {}
        for column in zip(*(found for _, found in run), strict=True):
            values = [value for _, value in column]
            if len(run) > 1 and len(set(map(spell, values))) > 1:
                each[column[0][0]] = values
        if not each or not all(map(_can_be_named, each)):
            folded += [event for event, _ in run]
            continue
        first = run[0][0]
        for path in each:
            holder_of(first["data"], path)[path[-1]] = None
        folded.append(first | {"each": {".".join(map(str, path)): each[path] for path in each}})
    return folded


def unfold(event: dict[str, Any], room: int) -> list[bytes]:
    """The data of each event that a stored one stands for, in `room` bytes at most."""
    if "data" not in event:
        return [event["text"].encode()]
    data, each = event["data"], event.get("each")
    if not each:
        return [orjson.dumps(data)]
    # Each copy repeats the event's labels and headers as well as its data.
    if len(orjson.dumps(event | {"each": None})) * max(map(len, each.values())) > room:
        raise ValueError("its stream unfolds past the size limit")
    places = [_place(data, name) for name in each]
    unfolded = []
    for values in zip(*each.values(), strict=True):
        for (holder, step), value in zip(places, values, strict=True):
            holder[step] = value
        unfolded.append(orjson.dumps(data))
    return unfolded


def _shape(row: tuple[dict[str, Any], list[tuple[Path, Any]]]) -> object:
    event, found = row
    return {name: event[name] for name in event if name != "data"}, [path for path, _ in found]


def _can_be_named(path: Path) -> bool:
    return bool(path) and not any("." in str(step) for step in path)


def _place(data: Any, name: str) -> tuple[Any, str | int]:
    place: tuple[Any, str | int] = ([data], 0)
    for word in name.split("."):
        inner = place[0][place[1]]
        place = inner, int(word) if isinstance(inner, list) else word
    return place
