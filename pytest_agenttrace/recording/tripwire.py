"""Keeps a stubbed tool with side effects from running through a reference that was not watched.

Noticing the bypass afterwards would be too late for a refund, so the function's own code is
swapped for the length of the test. That reaches every reference to it.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType
from typing import NoReturn

_armed: set[FunctionType] = set()

# Python only accepts code with as many free variables as the function has cells.
_SOURCE = """
def enclosing({cells}):
    {kind} tripwire(*args, **kwargs):
        return "stop".__call__()
        [{cells}]
    return tripwire
"""


@contextmanager
def tripwire(function: FunctionType, stop: Callable[[], NoReturn]) -> Iterator[None]:
    if function in _armed:
        yield
        return
    code, had_signature = function.__code__, "__signature__" in vars(function)
    vars(function)["__signature__"] = inspect.signature(function)
    function.__code__ = _calling(stop, code)
    _armed.add(function)
    try:
        yield
    finally:
        _armed.remove(function)
        function.__code__ = code
        if not had_signature:
            del vars(function)["__signature__"]


def _calling(stop: Callable[[], NoReturn], like: CodeType) -> CodeType:
    source = _SOURCE.format(
        cells=", ".join(f"cell{index}" for index in range(len(like.co_freevars))),
        kind="async def" if like.co_flags & inspect.CO_COROUTINE else "def",
    )
    code = _inner(_inner(compile(source, like.co_filename, "exec")))
    return code.replace(
        co_consts=tuple(stop if const == "stop" else const for const in code.co_consts),
        co_name=like.co_name,
        co_firstlineno=like.co_firstlineno,
    )


def _inner(code: CodeType) -> CodeType:
    return next(const for const in code.co_consts if isinstance(const, CodeType))
