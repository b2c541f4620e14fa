"""Types as value patterns: strict validation of a JSON value.

The common types are checked here. That spares most suites pydantic's import, and pydantic
takes `true` for `Literal[1]` and refuses `typing.TypedDict` on Python 3.11.
"""

import json
import math
import re
import typing
from collections.abc import Callable
from datetime import date, datetime
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, Literal

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.shapes import Shape, spelled_in

Test = Callable[[Any, bool], bool]

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_DATETIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d.*")


def is_type(pattern: object) -> bool:
    return (
        isinstance(pattern, type | typing.NewType)
        or typing.get_origin(pattern) is not None
        or type(pattern).__name__ == "TypeAliasType"
    )


def type_shape(kind: Any) -> Shape:
    try:
        return _cached_shape(kind)
    except TypeError:
        return _cached_shape.__wrapped__(kind)  # Annotated[...] may hold something unhashable.


@cache
def _cached_shape(kind: Any) -> Shape:
    test = _test_for(kind, {})
    label = (
        kind.__name__
        if isinstance(kind, type)
        else re.sub(r"\b(typing|datetime)\.", "", repr(kind))
    )
    return Shape(label, test, lambda value: test(value, False), lambda value: test(value, True))


def instance_shape(expected: object) -> Shape:
    """A date, UUID, Decimal or model: the JSON value must be a spelling of it."""
    kind = type(expected)
    valid = type_shape(kind).test
    return Shape(
        repr(expected).removeprefix("datetime."),
        id(expected),
        lambda value: valid(value) and _parse(kind, value, strict=True) == expected,
        lambda value: (
            _parse(kind, value, strict=False) == expected
            or (kind is date and is_datetime(value) and value.startswith(str(expected)))
        ),
    )


def is_date(value: Any) -> bool:
    return _spells(value, _DATE, date.fromisoformat)


def is_datetime(value: Any) -> bool:
    return _spells(value, _DATETIME, datetime.fromisoformat)


def _spells(value: Any, form: re.Pattern[str], read: Callable[[str], object]) -> bool:
    try:
        return isinstance(value, str) and bool(form.fullmatch(value) and read(value.upper()))
    except ValueError:
        return False


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


_SCALARS: dict[Any, Test] = {
    Any: lambda value, lax: True,
    object: lambda value, lax: True,
    NoneType: lambda value, lax: value is None,
    None: lambda value, lax: value is None,
    bool: lambda value, lax: type(value) is bool,
    str: lambda value, lax: type(value) is str,
    int: lambda value, lax: type(value) is int or (lax and _is_number(value) and value % 1 == 0),
    float: lambda value, lax: _is_number(value),
    date: lambda value, lax: is_date(value) or (lax and is_datetime(value)),
    datetime: lambda value, lax: is_datetime(value) or (lax and is_date(value)),
}


def _test_for(kind: Any, typed_dicts: dict[type, Test]) -> Test:
    origin, parts = typing.get_origin(kind) or kind, typing.get_args(kind)
    if not parts and origin in _SCALARS:
        return partial(_or_as_spelled, _SCALARS[origin])
    if origin is Literal:
        allowed = [getattr(part, "value", part) for part in parts]
        return partial(_or_as_spelled, partial(_is_one_of, allowed))
    if origin in (typing.Union, UnionType):
        choices = [_test_for(part, typed_dicts) for part in parts]
        return lambda value, lax: any(choice(value, lax) for choice in choices)
    if origin is list or (origin is dict and parts[:1] in ((), (str,))):
        item = _test_for(parts[-1] if parts else Any, typed_dicts)
        return lambda value, lax: (
            isinstance(value, origin)
            and all(
                item(each, lax) for each in (value.values() if isinstance(value, dict) else value)
            )
        )
    if typing.is_typeddict(kind) and not hasattr(kind, "__pydantic_config__"):
        return typed_dicts.get(kind) or _typed_dict_test(kind, typed_dicts)
    _adapter(kind)  # A type that cannot be validated is refused now, not at the first call.
    return lambda value, lax: _parse(kind, value, strict=not lax) is not _INVALID


def _or_as_spelled(test: Test, value: Any, lax: bool) -> bool:
    return test(value, lax) or (lax and test(spelled_in(value), lax))


def _is_one_of(choices: list[Any], value: Any, lax: bool) -> bool:
    return any(
        (value == choice and (lax or isinstance(value, bool) == isinstance(choice, bool)))
        or (lax and isinstance(value, int) and choice == json.dumps(value))
        for choice in choices
    )


def _typed_dict_test(kind: Any, typed_dicts: dict[type, Test]) -> Test:
    fields: dict[str, Test] = {}
    required = set(kind.__required_keys__)

    def test(value: Any, lax: bool) -> bool:
        return (
            isinstance(value, dict)
            and required <= value.keys()
            and all(field(value[key], lax) for key, field in fields.items() if key in value)
        )

    typed_dicts[kind] = test
    try:
        hints = typing.get_type_hints(kind, include_extras=True)
    except NameError as error:
        raise UsageError(f"{kind.__name__} cannot be used as a pattern: {error}.") from None
    for key, hint in hints.items():
        # Under postponed annotations, __required_keys__ does not see these two.
        if (mark := typing.get_origin(hint)) in (typing.Required, typing.NotRequired):
            (required.add if mark is typing.Required else required.discard)(key)
            [hint] = typing.get_args(hint)
        fields[key] = _test_for(hint, typed_dicts)
    return test


_INVALID = object()


def _parse(kind: Any, value: Any, *, strict: bool) -> Any:
    from pydantic import ValidationError

    try:
        return _adapter(kind).validate_json(json.dumps(value, allow_nan=False), strict=strict)
    except ValidationError as error:
        if error.errors()[0]["type"] == "json_invalid":
            raise  # Too deep or not Unicode: no answer either way.
        return _INVALID


_adapters: dict[int, tuple[Any, Any]] = {}


def _adapter(kind: Any) -> Any:
    if id(kind) not in _adapters:
        from pydantic import PydanticUserError, TypeAdapter

        try:
            adapter = TypeAdapter(kind)
            adapter.json_schema()  # Fails for a type that no JSON value can have.
        except PydanticUserError as error:
            reason = error.message.splitlines()[0].split(". ")[0].rstrip(".")
            raise UsageError(f"{kind!r} cannot be used as a pattern: {reason}.") from None
        _adapters[id(kind)] = kind, adapter  # Holding the type keeps its id from being reused.
    return _adapters[id(kind)][1]
