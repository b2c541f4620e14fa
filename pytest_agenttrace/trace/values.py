"""Arguments and results, from the text that carried them."""

import ast
import json
import warnings
from collections.abc import Iterable
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")

MAX_JSON_DEPTH = 200
# Python's parser needs about a hundred times the text's size in memory.
MAX_REPR_LENGTH = 1_000_000


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


# orjson would round integers over 64 bits and reject lone surrogates, and models write both.
_decode = json.JSONDecoder(parse_constant=_refuse, strict=True).decode


def parse_container(text: str) -> Any:
    """A JSON object or array parsed; any other text as it is."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        value = _decode(text)
    except (ValueError, RecursionError):
        return text
    could_be_deep = text.count("[") + text.count("{") > MAX_JSON_DEPTH
    return text if could_be_deep and _too_deep(value) else value


def parse_result(text: str) -> Any:
    """Like `parse_container`. Some frameworks send `str(result)`, so that is read too."""
    value = parse_container(text)
    if value is not text or not text.startswith(("{", "[")) or len(text) > MAX_REPR_LENGTH:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(text)
        as_json = json.dumps(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    # Only what Python itself would print: "[1, 2,]" or "[1] # note" is somebody's text.
    value = parse_container(as_json) if repr(literal) == text else as_json
    return text if value is as_json else value


def parse_args(text: str) -> dict[str, Any] | None:
    # Several providers send no text at all for a tool that takes no arguments.
    value = parse_container(text) if text.strip() else {}
    return value if isinstance(value, dict) else None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def copy_json(value: Any) -> Any:
    """Only lists and dicts are copied: a tool may also be given a live object, such as a socket."""
    if type(value) is dict:
        return {key: copy_json(item) for key, item in value.items()}
    return list(map(copy_json, value)) if type(value) is list else value


def first(values: Iterable[T | None]) -> T | None:
    for value in values:
        if value is not None:
            return value
    return None


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True
