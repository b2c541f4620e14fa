"""One span or log record of OTLP/JSON.

Protobuf's own JSON printer strays from OTLP's rules, with names for enums, base64 for ids and at
times snake_case for keys. Scripts that dump traces use it, so those are read too.
"""

import base64
from collections.abc import Mapping
from functools import cache
from typing import Any

from pytest_agenttrace.dialects.span import Event, Span, as_count, as_dict

_KINDS = {2: "SERVER", 3: "CLIENT", 4: "PRODUCER", 5: "CONSUMER"}


def field(fields: Mapping[str, Any], name: str) -> Any:
    return fields.get(_camel_case(name), fields.get(name))


@cache
def _camel_case(name: str) -> str:
    head, *rest = name.split("_")
    return head + "".join(word.title() for word in rest)


def read_span(fields: dict[str, Any], scope: str) -> Span:
    if not (span_id := _id(fields, "span_id")):
        raise ValueError("it has no spanId")
    status = fields.get("status") or {}
    failed = str(status.get("code")).upper() in ("2", "STATUS_CODE_ERROR", "ERROR")
    kind = fields.get("kind")
    return Span(
        id=span_id,
        parent_id=_id(fields, "parent_span_id"),
        trace_id=_id(fields, "trace_id"),
        name=str(fields.get("name") or ""),
        scope=scope,
        kind=kind.removeprefix("SPAN_KIND_")
        if isinstance(kind, str)
        else _KINDS.get(kind or 0, "INTERNAL"),
        start=_number(fields, "start_time_unix_nano"),
        end=_number(fields, "end_time_unix_nano") or None,
        status=str(status.get("message") or "") if failed else None,
        attributes=_attributes(fields.get("attributes")),
        events=[
            (str(event.get("name")), _attributes(event.get("attributes")))
            for event in fields.get("events") or ()
        ],
        dropped=_number(fields, "dropped_attributes_count"),
    )


def read_log(fields: dict[str, Any]) -> tuple[tuple[str | None, str], Event]:
    """The trace and span that the record belongs to, and the record as an event."""
    attributes = _attributes(fields.get("attributes"))
    name = field(fields, "event_name") or attributes.get("event.name")
    event = str(name), {**attributes, **as_dict(_value(fields.get("body")))}
    return (_id(fields, "trace_id"), _id(fields, "span_id") or ""), event


def _id(fields: dict[str, Any], name: str) -> str | None:
    text = field(fields, name) or ""
    if not isinstance(text, str):
        raise ValueError(f"its {_camel_case(name)} is not text")
    text = base64.b64decode(text).hex() if text.endswith("=") else text.lower()
    return text if text.strip("0") else None


def _number(fields: dict[str, Any], name: str) -> int:
    value = field(fields, name) or 0
    number = int(value) if isinstance(value, str) and value.isdecimal() else as_count(value)
    if number is None or number >= 2**64:
        raise ValueError(f"its {_camel_case(name)} is not a whole number of 64 bits")
    return number


def _attributes(pairs: list[dict[str, Any]] | None) -> dict[str, Any]:
    if isinstance(pairs, dict):
        raise ValueError("its attributes are an object, where OTLP has a list of keys and values")
    return {str(pair.get("key")): _value(pair.get("value")) for pair in pairs or ()}


def _value(wrapped: dict[str, Any] | None) -> Any:
    for kind, value in (wrapped or {}).items():
        if kind.startswith("int"):
            return int(value)
        if kind.startswith("array"):
            return [_value(each) for each in value.get("values") or ()]
        if kind.startswith("kvlist"):
            return _attributes(value.get("values"))
        return value
    return None
