"""The functions that users write patterns with. Each refuses one that cannot work."""

import reprlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from types import EllipsisType
from typing import Any, TypeGuard

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern, compile_named
from pytest_agenttrace.expect.groups import (
    GAP,
    AnyOrder,
    OneOf,
    Parallel,
    Repeat,
    is_flat,
    is_single,
)
from pytest_agenttrace.expect.values import SCALARS
from pytest_agenttrace.trace.nodes import ToolCall

Written = str | Pattern | EllipsisType


def call(name: str, args: Mapping[str, Any] | None = None, /, **more_args: Any) -> CallPattern:
    """One call of a tool. Arguments that are not named may be anything.

    `args` is for names that cannot be keywords, such as "from".
    """
    __tracebackhide__ = True
    if type(name) is not str or not name:
        name = tool_name(name, "call()")
    if args is not None:
        if not isinstance(args, Mapping) or not all(isinstance(key, str) for key in args):
            raise UsageError(
                f"call({name!r}, {reprlib.repr(args)}): arguments are keywords, or a dict by name."
            )
        if more_args and (twice := args.keys() & more_args.keys()):
            raise UsageError(f"call({name!r}) names the argument {min(twice)!r} twice.")
        more_args = {**args, **more_args}
    for key, value in more_args.items():
        if type(value) not in SCALARS or value != value:
            more_args[key] = compile_named(value, f"call({name!r}, {key}=...)")
    return CallPattern(name, more_args)


def any_order(*patterns: Written) -> Pattern:
    """All of these, next to each other, in any order. With `...`, other calls may come between."""
    __tracebackhide__ = True
    if patterns and are_names(patterns):
        return AnyOrder(list(map(_by_name, patterns)), patterns)
    return AnyOrder(read_some(patterns, "any_order()"))


def parallel(*patterns: Written) -> Pattern:
    """One whole round: the model asked for these calls together, in any order."""
    __tracebackhide__ = True
    group = Parallel(read_some(patterns, "parallel()"))
    if not is_flat(group):
        raise UsageError(f"{group!r}: a round holds calls, one_of(), repeat() and `...` only.")
    return group


def one_of(*patterns: Written) -> Pattern:
    """Any one of these."""
    __tracebackhide__ = True
    group = OneOf(read_some(patterns, "one_of()"))
    if any(member is GAP for member in group.members):
        raise UsageError(f"{group!r}: `...` matches anything, so the other choices have no effect.")
    return group


def repeat(pattern: Written, at_least: int = 1, at_most: int | None = None) -> Pattern:
    """The pattern several times in a row. With `at_most`, `...` takes none of its calls."""
    __tracebackhide__ = True
    [member] = read([pattern], "repeat()")
    if member is GAP:
        raise UsageError("repeat(...): `...` is already any run of calls.")
    check_bounds(f"repeat({member!r})", at_least, at_most)
    return Repeat(member, at_least, at_most)


def check_count(place: str, option: str, count: object, least: int = 0) -> None:
    __tracebackhide__ = True
    if type(count) is not int or count < least:
        raise UsageError(f"{place}: {option} must be a whole number from {least}, not {count!r}.")


def check_bounds(place: str, at_least: int, at_most: int | None) -> None:
    __tracebackhide__ = True
    check_count(place, "at_least", at_least)
    if at_most is not None:
        check_count(place, "at_most", at_most)
        if at_most < at_least:
            raise UsageError(f"{place}: at_most={at_most} is less than at_least={at_least}.")


def tool_name(name: object, place: str) -> str:
    __tracebackhide__ = True
    if isinstance(name, str) and name:
        return str.__str__(name)
    raise UsageError(f"{place} takes a tool's name, not {reprlib.repr(name)}.{_advice(name)}")


def read(written: Sequence[object], place: str) -> list[Pattern]:
    __tracebackhide__ = True
    if are_names(written):
        return list(map(_by_name, written))
    return [each if type(each) is CallPattern else _read_one(each, place) for each in written]


def are_names(written: Sequence[object]) -> TypeGuard[Sequence[str]]:
    return {str}.issuperset(map(type, written)) and all(written)


@lru_cache(maxsize=4096)
def _by_name(name: str) -> CallPattern:
    return CallPattern(name, {})


def read_some(written: Sequence[object], place: str) -> list[Pattern]:
    __tracebackhide__ = True
    if not written:
        raise UsageError(f"{place} needs a pattern. To say that no tool ran, use assert_calls().")
    return read(written, place)


def read_singles(written: Sequence[object], place: str) -> list[Pattern]:
    __tracebackhide__ = True
    patterns = read_some(written, place)
    for pattern in patterns:
        if not is_single(pattern):
            raise UsageError(
                f"{place} takes patterns for one call each. Use assert_calls() for `{pattern!r}`."
            )
    return patterns


def _read_one(written: object, place: str) -> Pattern:
    __tracebackhide__ = True
    if isinstance(written, str) and written:
        return _by_name(str.__str__(written))
    if isinstance(written, Pattern):
        return written
    if written is ...:
        return GAP
    raise UsageError(
        f"{place} takes tool names and patterns, not {reprlib.repr(written)}.{_advice(written)}"
    )


def _advice(written: object) -> str:
    if type(written).__module__ == "unittest.mock":
        return " That comes from unittest.mock: import `call` from pytest_agenttrace."
    if isinstance(written, Mapping):
        return " Arguments go inside call(name, ...)."
    if isinstance(written, ToolCall):
        return " That is a call from a trace: write call(it.name, it.args)."
    if isinstance(written, Iterable) and not isinstance(written, str | bytes):
        return " Pass the items one by one, or unpack them with `*`."
    if name := getattr(written, "__name__", None):
        is_method = isinstance(getattr(written, "__self__", None), Pattern)
        return f" Write .{name}() with its brackets." if is_method else f" Write {name!r}."
    return ""
