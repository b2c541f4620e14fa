"""A span as the dialects read it, whether it came from the SDK or from a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.trace.values import as_text, parse_container

# What OpenInference writes in place of hidden content.
HIDDEN = "__REDACTED__"

Event = tuple[str, Mapping[str, Any]]


@dataclass(slots=True, kw_only=True)
class Span:
    """`status` is the message of an error status. `dropped` counts what the SDK's limits cut.

    A `shortened` span has values hidden that the SDK's length limit had cut.
    """

    id: str
    parent_id: str | None = None
    trace_id: str | None = None
    name: str = ""
    scope: str = ""
    kind: str = "INTERNAL"
    start: int = 0
    end: int | None = None
    status: str | None = None
    attributes: Mapping[str, Any] = field(default_factory=dict)
    events: Sequence[Event] = ()
    dropped: int = 0
    shortened: bool = False

    def get(self, *names: str) -> Any:
        """The first of these attributes that is set and not hidden."""
        for name in names:
            value = self.attributes.get(name)
            if value is not None and value != HIDDEN:
                return value
        return None

    def text(self, *names: str) -> str | None:
        return text_or_none(self.get(*names))

    def json(self, *names: str) -> Any:
        return decoded(self.get(*names))

    def count(self, *names: str) -> int | None:
        return as_count(self.get(*names))

    def listed(self, prefix: str) -> list[dict[str, Any]]:
        return unflatten(self.attributes, prefix)

    @property
    def error(self) -> str | None:
        kind = self.text("error.type")
        if self.status is None and not kind:
            return None
        for name, details in reversed(self.events):
            if name == "exception" and details.get("exception.message"):
                raised = str(details.get("exception.type") or "Exception").rpartition(".")[2]
                return f"{raised}: {details['exception.message']}"
        return self.status or kind or "Error"

    def common(self) -> dict[str, Any]:
        """The fields that every record has."""
        return {
            "id": self.id,
            "parent_id": self.parent_id,
            "trace_id": self.trace_id,
            "start": self.start,
            "end": self.end,
            "error": self.error,
            "source": self.scope,
        }


def text_or_none(value: Any) -> str | None:
    return None if value is None or value == HIDDEN else as_text(value)


def decoded(value: Any) -> Any:
    """Attributes hold structured values either as they are or as JSON text."""
    return parse_container(value) if isinstance(value, str) else value


def as_count(value: Any) -> int | None:
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return int(value)
    whole = type(value) is int or (isinstance(value, float) and value.is_integer())
    return int(value) if whole and value >= 0 else None


def as_dict(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def as_list(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else ()


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = as_dict(value).get(key)
    return value


def pick(values: Mapping[str, Any], *names: str) -> Any:
    for name in names:
        if (value := values.get(name)) is not None:
            return value
    return None


def unflatten(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """`prefix.0.a`, `prefix.1.a` as `[{"a": ...}, {"a": ...}]`. The numbers may have gaps."""
    items: dict[int, dict[str, Any]] = {}
    prefix += "."
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if (number := as_count(index)) is not None:
                items.setdefault(number, {})[rest] = value
    return [items[number] for number in sorted(items)]
