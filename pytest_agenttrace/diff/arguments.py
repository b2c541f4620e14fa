"""Which parts of a call count when two runs are compared."""

import re
from collections.abc import Iterable
from typing import Any, Literal

from pytest_agenttrace.redaction import map_leaves, redact, redact_json
from pytest_agenttrace.trace.evidence import Missing, or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.nodes import ToolCall

Strictness = Literal["values", "shapes", "ignore"]

_MAY_HOLD_A_WHOLE_FLOAT = re.compile(r"\d\.0\b|\de\+")


class Arguments:
    """`ignore` holds tools, arguments, `tool.argument`s and paths such as `filter.since`."""

    def __init__(self, strictness: Strictness = "values", ignore: Iterable[str] = ()) -> None:
        self._strictness = strictness
        self._ignored = [redact(name) for name in ignore]
        self._paths: dict[str, list[str]] = {}

    def ignores_tool(self, name: str) -> bool:
        return bool(self._ignored) and redact(name) in self._ignored

    def of(self, call: ToolCall) -> Any:
        """The arguments that count. Text stands for those that are not a JSON object."""
        if self._strictness == "ignore" or self.ignores_tool(call.name):
            return {}
        if call.maybe_args is None:
            raw = call.maybe_raw_args
            return raw if isinstance(raw, Missing) else redact(raw)
        if isinstance(call.maybe_args, Missing):
            return call.maybe_args
        args = comparable(call.maybe_args)
        for path in self._paths_for(call.name):
            args = without(args, path)
        return args

    def key(self, args: Any) -> str | None:
        """Equal for arguments that count as the same."""
        if isinstance(args, Missing):
            return None
        return shape_of(args) if self._strictness == "shapes" else json_text(args, sort_keys=True)

    def _paths_for(self, tool: str) -> list[str]:
        if tool not in self._paths:
            own = [name.removeprefix(f"{redact(tool)}.") for name in self._ignored]
            self._paths[tool] = list(dict.fromkeys([*self._ignored, *own]))
        return self._paths[tool]


def comparable(value: Any) -> Any:
    """Redacted as a baseline is, and with 3.0 as 3, so that equal values are spelt alike."""
    if not isinstance(value, str) and _MAY_HOLD_A_WHOLE_FLOAT.search(json_text(value)):
        value = map_leaves(value, _whole_as_int)
    return redact_json(value)


def same_value(before: Any, after: Any) -> bool:
    """Unlike `==`, this tells 1 from true and takes NaN for NaN."""
    if json_text(before) == json_text(after):
        return True
    before, after = (json_text(comparable(value), sort_keys=True) for value in (before, after))
    return bool(before == after)


def kind_of_failure(call: ToolCall) -> str | None:
    """Its exception's name. The message may hold an id or a time."""
    error = or_else(call.maybe_error, None)
    if error is None:
        return None
    name = error.partition(":")[0]
    return name if name.replace(".", "_").isidentifier() else "error"


def shape_of(value: Any) -> str:
    """Keys and JSON types. A list has the shapes of its items, in any number and order."""
    containers: list[Any] = [[value]]
    shapes: dict[int, str] = {}
    for container in containers:
        members = container.values() if isinstance(container, dict) else container
        containers += [member for member in members if isinstance(member, dict | list)]

    def shape(member: Any) -> str:
        return shapes.get(id(member)) or _scalar_shape(member)

    for container in reversed(containers):
        if isinstance(container, dict):
            fields = sorted(f"{key!r}:{shape(member)}" for key, member in container.items())
            shapes[id(container)] = f"{{{','.join(fields)}}}"
        else:
            shapes[id(container)] = f"[{','.join(sorted(set(map(shape, container))))}]"
    return shape(value)


def _scalar_shape(value: Any) -> str:
    was_number = isinstance(value, str) and re.fullmatch(r"\[redacted number:\w+\]", value)
    return "number" if was_number or type(value) in (int, float) else type(value).__name__


def _whole_as_int(leaf: Any) -> Any:
    return int(leaf) if type(leaf) is float and leaf.is_integer() else leaf


def without(value: Any, path: str) -> Any:
    """A path passes through lists, and a key may itself hold dots."""
    if isinstance(value, list):
        return [without(item, path) if isinstance(item, dict) else item for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: without(item, path[len(key) + 1 :]) if path.startswith(f"{key}.") else item
        for key, item in value.items()
        if key != path
    }
