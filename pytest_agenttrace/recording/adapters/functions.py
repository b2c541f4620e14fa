"""Plain functions, kept in a dict or a list."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.recording.seams import Seam


def is_function(item: object) -> bool:
    return callable(item) and not isinstance(item, type)


def function_seam(holder: Any, key: Any) -> Seam:
    function = holder[key]
    if isinstance(holder, Mapping):
        name = getattr(key, "value", key)  # The keys may be members of an Enum.
    else:
        named = function.func if isinstance(function, partial) else function
        name = getattr(function, "__name__", getattr(named, "__name__", None))
    if not isinstance(name, str) or name == "<lambda>":
        raise UsageError(
            f"Cannot watch the function at [{key!r}]: it has no name. "
            "Pass a dict whose keys are the names that the model uses."
        )
    return Seam(name, holder, key)
