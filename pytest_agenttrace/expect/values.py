"""What an argument or a result must be.

A compiled value pattern is a JSON scalar, a `Shape`, or a list or dict of compiled patterns.
"""

import dataclasses
import re
import sys
from collections.abc import Iterator, Mapping, Set
from datetime import date
from enum import Enum
from numbers import Number
from types import NoneType
from typing import Any

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect import shapes
from pytest_agenttrace.expect.shapes import Shape, spelled_in
from pytest_agenttrace.expect.value_types import instance_shape, is_type, type_shape
from pytest_agenttrace.trace.drawing import printable, show_value

MAX_DEPTH = 50
SCALARS = frozenset({str, int, float, bool, NoneType})
Path = tuple[str | int, ...]


class NotAValue:
    """The base of patterns for calls, which must not be mistaken for matchers of values."""

    __slots__ = ()


def compile_value(pattern: Any, depth: int = 0) -> Any:
    if type(pattern) in SCALARS:
        if pattern != pattern:
            raise UsageError("NaN equals nothing. Use the predicate math.isnan.")
        return pattern
    if depth > MAX_DEPTH:
        raise UsageError(f"The value is nested more than {MAX_DEPTH} deep.")
    if isinstance(pattern, Enum):
        return compile_value(pattern.value, depth + 1)
    if isinstance(pattern, list | tuple):
        return [compile_value(item, depth + 1) for item in pattern]
    if isinstance(pattern, Mapping):
        return {_key(key): compile_value(item, depth + 1) for key, item in pattern.items()}
    if isinstance(pattern, str):
        return str.__str__(pattern)
    if isinstance(pattern, int | float):
        return compile_value(int(pattern) if isinstance(pattern, int) else float(pattern))
    return _shape(pattern)


def _key(key: object) -> str:
    if not isinstance(key, str):
        raise UsageError(f"JSON keys are strings, so the key {key!r} can match nothing.")
    return key


def _shape(pattern: Any) -> Shape:
    kind = type(pattern)
    if pattern is ...:
        raise UsageError("`...` stands for calls. For any value, use unittest.mock.ANY.")
    if isinstance(pattern, NotAValue):
        raise UsageError(f"{pattern!r} stands for calls. For a choice of values, use Literal[...].")
    if isinstance(pattern, Set | range | bytes | Iterator):
        raise UsageError(f"JSON has no {kind.__name__}. Use a list, Literal[...] or a predicate.")
    if isinstance(pattern, re.Pattern):
        return shapes.regex_shape(pattern)
    has_equality = any("__eq__" in vars(base) for base in kind.__mro__[:-1])
    # dirty-equals lets a class stand for an instance, through its metaclass.
    if is_type(pattern) and not (isinstance(pattern, type) and has_equality):
        return type_shape(pattern)
    if callable(pattern) and not isinstance(pattern, type):
        return shapes.predicate_shape(pattern)
    if _is_data(pattern):
        return instance_shape(pattern)
    if has_equality:
        return shapes.equality_shape(pattern)
    raise UsageError(f"No JSON value can equal this {kind.__name__} object.")


def _is_data(pattern: Any) -> bool:
    """Whether its `==` is the ordinary kind, which no JSON value would satisfy."""
    if dataclasses.is_dataclass(pattern):
        # A hand-written __eq__ has a source file, and makes the object a matcher.
        code = getattr(type(pattern).__eq__, "__code__", None)
        return code is None or code.co_filename == "<string>"
    kind = type(pattern)
    package = kind.__module__.partition(".")[0]
    return (
        isinstance(pattern, date | Number)
        or (package in sys.stdlib_module_names and package not in ("unittest", "builtins"))
        or package in ("pydantic", "pydantic_core")
        or any(
            hasattr(kind, mark) for mark in ("model_fields", "__attrs_attrs__", "__struct_fields__")
        )
    )


def matches(pattern: Any, value: Any, doubt: bool = False) -> bool:
    """With `doubt`, also true where a tool might take the value for the one in the pattern."""
    kind = type(pattern)
    if kind is Shape:
        return pattern.accepts(value, doubt)  # type: ignore[no-any-return]
    if kind is not type(value):
        if doubt:
            return _may_mean(pattern, value)
        return kind is not bool and type(value) is not bool and bool(pattern == value)
    if kind is dict:
        return pattern.keys() == value.keys() and all(
            matches(item, value[key], doubt) for key, item in pattern.items()
        )
    if kind is list:
        return len(pattern) == len(value) and all(
            matches(item, each, doubt) for item, each in zip(pattern, value, strict=True)
        )
    return bool(pattern == value)


def _may_mean(pattern: Any, value: Any) -> bool:
    pattern, value = spelled_in(pattern), spelled_in(value)
    if type(pattern) is type(value):
        return matches(pattern, value, True)
    return bool(pattern == value)


def leaves(pattern: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The scalars and shapes in a pattern, with the way to each."""
    if type(pattern) in (dict, list):
        for key, item in pattern.items() if type(pattern) is dict else enumerate(pattern):
            if type(item) in SCALARS:
                yield (*path, key), item
            else:
                yield from leaves(item, (*path, key))
    else:
        yield path, pattern


def key_of(pattern: Any) -> tuple[Any, ...]:
    """Equal for patterns that match the same values."""
    kind = type(pattern)
    if kind is dict:
        return kind, *pattern, *map(key_of, pattern.values())
    if kind is list:
        return kind, *map(key_of, pattern)
    return kind, pattern.key if kind is Shape else pattern


def show_pattern(pattern: Any, width: int = 60) -> str:
    if type(pattern) is Shape:
        return printable(pattern.label)
    if not any(type(leaf) is Shape for _, leaf in leaves(pattern)):
        return show_value(pattern, width=width)
    if type(pattern) is list:
        return f"[{', '.join(map(show_pattern, pattern))}]"
    items = (f"{show_value(key)}: {show_pattern(item)}" for key, item in pattern.items())
    return f"{{{', '.join(items)}}}"
