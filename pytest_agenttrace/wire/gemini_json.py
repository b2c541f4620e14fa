"""The liberties that Gemini, whose API is defined in protocol buffers, takes with JSON."""

import functools
import re
from typing import Any

from pytest_agenttrace.wire.values import DEEPEST, Json, mapping, string


def json_schema(schema: Any, depth: int = 0) -> Any:
    """Gemini's own schemas have types in capitals, `nullable`, and whole numbers as text."""
    if not isinstance(schema, dict) or depth > DEEPEST:
        return schema
    converted = camel(schema)
    kind = string(converted.get("type")).lower()
    if kind == "type_unspecified":
        del converted["type"]
    elif kind:
        converted["type"] = [kind, "null"] if converted.get("nullable") else kind
    for keyword, value in list(converted.items()):
        if keyword in ("properties", "defs") and isinstance(value, dict):
            converted[keyword] = {
                name: json_schema(inner, depth + 1) for name, inner in value.items()
            }
        elif keyword in ("items", "additionalProperties"):
            converted[keyword] = json_schema(value, depth + 1)
        elif keyword == "anyOf" and isinstance(value, list):
            converted[keyword] = [json_schema(option, depth + 1) for option in value]
        elif keyword == "ref":
            converted["$ref"] = converted.pop("ref")
        elif keyword == "enum" and isinstance(value, list):
            options = [
                _whole(option) if kind in ("integer", "number") else option for option in value
            ]
            converted[keyword] = [*options, None] if converted.get("nullable") else options
        elif keyword.startswith(("min", "max")):
            converted[keyword] = _whole(value)
    return converted


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, str) and re.fullmatch(r"-?\d{1,19}", value) else value


def each(value: Any) -> list[Json]:
    """The API takes one object wherever it takes a list of them."""
    return [camel(item) for item in (value if isinstance(value, list) else [value]) if item]


def camel(value: Any) -> Json:
    """The API takes each field in snake_case too, and clients mix the two."""
    return {_camel_name(name): item for name, item in mapping(value).items()}


@functools.lru_cache(maxsize=512)
def _camel_name(name: str) -> str:
    return re.sub("_([a-z])", lambda letter: letter[1].upper(), name)
