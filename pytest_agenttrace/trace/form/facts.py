"""Values from models and tools, in a form that holds no secret and that any JSON library reads."""

import json
from typing import Any

import orjson

from pytest_agenttrace.redaction import redact_json
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.json_text import json_text

Facts = dict[str, Any]

_AS_TEXT = "$json"
_ROOM_FOR_THE_FILE = 16  # Levels of nesting that the document around a fact may add.
_TOO_DEEP = Missing("A stored value nests too deeply to be read back.")


def storable(values: list[Any]) -> list[Any]:
    """Each value redacted, and wrapped as text if strict JSON cannot hold it."""
    redacted: list[Any] = redact_json(values)
    if _is_strict(redacted):
        return redacted
    return [value if _is_strict(value) else _wrapped(value) for value in redacted]


def restored(stored: Any) -> Any:
    if type(stored) is not dict or _AS_TEXT not in stored:
        return stored
    try:
        return json.loads(stored[_AS_TEXT])
    except RecursionError:
        return _TOO_DEEP


def _is_strict(value: Any) -> bool:
    """False for NaN, huge integers, lone surrogates, deep nesting and our own wrapper."""
    for _ in range(_ROOM_FOR_THE_FILE):
        value = [value]
    try:
        text = orjson.dumps(value)
    except TypeError:
        return False
    return b'"$json":' not in text and bool(orjson.loads(text) == value)


def _wrapped(value: Any) -> Facts:
    return {_AS_TEXT: json_text(value).encode(errors="backslashreplace").decode()}
