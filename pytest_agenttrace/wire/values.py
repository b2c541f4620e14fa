"""Reading JSON that may not have the shape that its API promises."""

import json
from collections.abc import Mapping
from typing import Any

Json = dict[str, Any]

# Below this depth a schema or result is taken as it is, so that none can overflow the stack.
DEEPEST = 50


def dig(value: Any, *fields: str) -> Any:
    for field in fields:
        value = value.get(field) if isinstance(value, dict) else None
    return value


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None


def total(required: Any, *optional: Any) -> int | None:
    """A token count that the API reports in parts."""
    first = count(required)
    return None if first is None else first + sum(count(part) or 0 for part in optional)


def as_text(value: Any) -> str:
    # Not orjson, which refuses or rounds what models do send: lone surrogates, NaN, huge integers.
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def without(value: Mapping[str, Any], *fields: str | None) -> Json:
    return {field: item for field, item in value.items() if field not in fields}


def text_in(content: Any, separator: str = "\n") -> str:
    """The words in a message's content, which is text or a list of parts."""
    if isinstance(content, str):
        return content
    parts = (part.get("text") or part.get("refusal") for part in objects(content))
    return separator.join(part for part in parts if isinstance(part, str))


def result_text(content: Any) -> str:
    """A tool's result. Parts that are not text stay as JSON, so that none of it is lost."""
    if isinstance(content, list) and all(isinstance(dig(part, "text"), str) for part in content):
        return text_in(content)
    return "" if content is None else as_text(content)
