"""Following the paths that a `Layout` is written in."""

import functools
from collections.abc import Callable, Iterable
from typing import Any

DROP = object()


def rewrite(value: Any, paths: Iterable[str], change: Callable[[Any], Any]) -> Any:
    """A copy with `change` applied at each path. A field that it turns into DROP is left out."""
    for path in paths:
        value = _rewrite(value, _steps(path), change)
    return value


def find(value: Any, paths: Iterable[str]) -> list[Any]:
    found: list[Any] = []
    for path in paths:
        _rewrite(value, _steps(path), found.append)
    return found


@functools.cache
def _steps(path: str) -> tuple[str, ...]:
    return tuple(path.split("."))


def _rewrite(value: Any, steps: tuple[str, ...], change: Callable[[Any], Any]) -> Any:
    if not steps:
        return change(value)
    step, rest = steps[0], steps[1:]
    if step == "*":
        if isinstance(value, list):
            return [_rewrite(item, rest, change) for item in value]
        return _rewrite(value, rest, change)
    if not isinstance(value, dict):
        return value
    field, is_filter, wanted = step.partition("=")
    if is_filter:
        return _rewrite(value, rest, change) if value.get(field) in wanted.split("|") else value
    for field in step.split("|"):
        if field in value:
            value = {**value, field: _rewrite(value[field], rest, change)}
            if value[field] is DROP:
                del value[field]
    return value
