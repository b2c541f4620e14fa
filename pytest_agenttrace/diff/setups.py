"""Differences in what surrounds a conversation: its model, prompt, tools and parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pytest_agenttrace.diff.arguments import same_value, without
from pytest_agenttrace.diff.values import ABSENT
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.replay.prose import normalise
from pytest_agenttrace.replay.shapes import tidy_schema
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.messages import ModelRequest, Tool

Part = Literal[
    "model", "system", "tools", "description", "schema", "parameter", "message", "result"
]


@dataclass(frozen=True, slots=True)
class Difference:
    """`name` is the tool's or parameter's. `slight` marks a change of layout alone."""

    part: Part
    subject: str
    before: Any
    after: Any
    name: str = ""
    slight: bool = False

    @property
    def summary(self) -> str:
        if self.before is ABSENT or self.after is ABSENT:
            return f"{self.subject} {'added' if self.before is ABSENT else 'dropped'}"
        return f"{self.subject} changed{' in layout only' if self.slight else ''}"


class Setups:
    """Most requests of a run share one setup, so each pair of setups is compared once."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tool_sets: dict[int, int] = {}
        self._numbers: dict[object, int] = {}
        self._setups: dict[ModelRequest, int] = {}
        self._found: dict[tuple[int, int], list[Difference]] = {}

    def differences(self, before: ModelRequest, after: ModelRequest) -> list[Difference]:
        pair = self._number(before), self._number(after)
        if pair not in self._found:
            found = self._compare(before, after) if pair[0] != pair[1] else ()
            self._found[pair] = sorted(found, key=lambda difference: difference.slight)
        return self._found[pair]

    def _number(self, request: ModelRequest) -> int:
        if request not in self._setups:  # Holding the request keeps the id of its tools unique.
            numbers = self._numbers
            if id(request.tools) not in self._tool_sets:
                tools = json_text([(t.name, t.description, t.schema) for t in request.tools])
                self._tool_sets[id(request.tools)] = numbers.setdefault(tools, len(numbers))
            parameters = json_text(dict(request.parameters))
            setup = request.model, request.system, self._tool_sets[id(request.tools)], parameters
            self._setups[request] = numbers.setdefault(setup, len(numbers))
        return self._setups[request]

    def _compare(self, before: ModelRequest, after: ModelRequest) -> Iterator[Difference]:
        prompts = self._steady(before.system), self._steady(after.system)
        yield from _prose("system", "system prompt", *prompts)
        yield from _tools({t.name: t for t in before.tools}, {t.name: t for t in after.tools})
        if before.model != after.model:
            yield Difference("model", "model", before.model, after.model)
        olds, news = (heeded(dict(side.parameters), self._settings) for side in (before, after))
        for name in news | olds:
            old, new = olds.get(name, ABSENT), news.get(name, ABSENT)
            if not same_value(old, new):
                yield Difference("parameter", f"parameter {name}", old, new, name)

    def _steady(self, prompt: str) -> str:
        for pattern in self._settings.volatile_text:
            prompt = pattern.sub(lambda found: "<volatile>" if found[0] else "", prompt)
        return prompt


def heeded(fields: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """A request's fields, less those that replay ignores."""
    for path in settings.ignore_fields:
        fields = without(fields, path)
    return fields


def _prose(part: Part, subject: str, before: str, after: str, name: str = "") -> list[Difference]:
    if before == after or (before := redact(before)) == (after := redact(after)):
        return []
    return [Difference(part, subject, before, after, name, normalise(before) == normalise(after))]


def _tools(before: dict[str, Tool], after: dict[str, Tool]) -> Iterator[Difference]:
    for name in before | after:
        old, new = before.get(name), after.get(name)
        if old is None or new is None:
            sides = (tool.description if tool else ABSENT for tool in (old, new))
            yield Difference("tools", f"tool {name}", next(sides), next(sides), name)
            continue
        subject = f"tool {name}: description"
        yield from _prose("description", subject, old.description, new.description, name)
        schemas = tidy_schema(old.schema), tidy_schema(new.schema)
        if not same_value(*schemas):
            yield Difference("schema", f"tool {name}: schema", *schemas, name)
        elif (orders := [_arguments(schema) for schema in schemas])[0] != orders[1]:
            yield Difference(
                "schema", f"tool {name}: order of arguments", orders[0], orders[1], name
            )
    if before.keys() == after.keys() and list(before) != list(after):
        yield Difference("tools", "order of tools", ", ".join(before), ", ".join(after))


def _arguments(schema: Any) -> str:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return ", ".join(properties) if isinstance(properties, dict) else ""
