"""What a replay key keeps of a JSON schema, and of a volatile tool's result."""

import ast
import json
import warnings
from typing import Any

from pytest_agenttrace.replay.prose import normalise
from pytest_agenttrace.wire.values import DEEPEST, as_text

# Only these keywords hold schemas. Others, such as `enum` and `default`, hold data.
_SCHEMAS_BY_NAME = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_SCHEMAS = {
    *("items", "prefixItems", "contains", "additionalProperties", "propertyNames"),
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
}


def tidy_schema(schema: Any, depth: int = 0) -> Any:
    """Sorts `required` and unwraps descriptions. Properties keep their order: models heed it."""
    if depth > DEEPEST:
        return schema
    if isinstance(schema, list):
        return [tidy_schema(option, depth + 1) for option in schema]
    if not isinstance(schema, dict):
        return schema
    return {keyword: _tidy_keyword(keyword, value, depth + 1) for keyword, value in schema.items()}


def _tidy_keyword(keyword: str, value: Any, depth: int) -> Any:
    if keyword in _SCHEMAS:
        return tidy_schema(value, depth)
    if keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
        return {name: tidy_schema(schema, depth) for name, schema in value.items()}
    if keyword == "required" and isinstance(value, list):
        return sorted(value, key=repr)
    if keyword == "description" and isinstance(value, str):
        return normalise(value)
    return value


def result_shape(result: Any) -> str:
    """Field names and types. A list's shape is the shapes that occur in it, not its length."""
    if not isinstance(result, str):
        return _shape(result)
    try:
        return _shape(_parse(result))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return "text" if result.strip() else "nothing"


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        if not text.startswith(("{", "[", "(", "None")):
            raise
    # Many agents send `str(result)`.
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(text)


def _shape(value: Any, depth: int = 0) -> str:
    if depth > DEEPEST:
        return as_text(value)
    if isinstance(value, dict):
        fields = (f"{name!r}:{_shape(item, depth + 1)}" for name, item in value.items())
        return "{" + ",".join(sorted(fields)) + "}"
    if isinstance(value, list | tuple | set):
        return "[" + ",".join(sorted({_shape(item, depth + 1) for item in value})) + "]"
    return "number" if type(value) in (int, float) else type(value).__name__
