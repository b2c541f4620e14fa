"""Reads the Python values that tools take and give, without changing them or failing on them."""

import copy
import dataclasses
import inspect
import json
import reprlib
from functools import lru_cache
from typing import Any


def is_a(value: object, *kinds: str) -> bool:
    """`isinstance` for classes written "package.Class", which imports no package."""
    kind: type = type(value)
    return not class_names(kind).isdisjoint(kinds)


@lru_cache(maxsize=512)
def class_names(kind: type) -> frozenset[str]:
    return frozenset(f"{base.__module__.split('.')[0]}.{base.__name__}" for base in kind.__mro__)


def named_arguments(
    signature: inspect.Signature | None, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """Only what was passed, with no defaults. An argument with no name goes by its position."""
    parameters = signature.parameters.values() if signature and args else ()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names += map(str, range(len(names), len(args)))
    return dict(zip(names, args, strict=False)) | kwargs


def snapshot(value: Any) -> Any:
    """A copy of data. Live objects, such as a connection, are kept as they are."""
    if not (isinstance(value, dict | list | tuple | set) or _is_model(value)):
        return value
    try:
        return copy.deepcopy(value)
    except Exception:
        return copy.copy(value)


def as_text(value: Any) -> str:
    """Text as it is, anything else as JSON."""
    if isinstance(value, str):
        return value
    try:
        # Not orjson, which refuses long integers and lone surrogates and turns NaN into null.
        return json.dumps(value, ensure_ascii=False, default=_as_data)
    except Exception:
        return reprlib.repr(value)


def _is_model(value: object) -> bool:
    return is_a(value, "pydantic.BaseModel") or dataclasses.is_dataclass(value)


def _as_data(value: Any) -> Any:
    from pydantic_core import to_jsonable_python

    # Serialising an iterator would use it up before the agent reads it.
    if hasattr(value, "__next__"):
        return repr(value)
    return to_jsonable_python(value, fallback=str)
