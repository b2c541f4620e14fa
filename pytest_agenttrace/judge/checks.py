"""The user's functions that a judge may call to check facts."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.judge.transcript import quote

Functions = Mapping[str, Callable[..., Any]] | Iterable[Callable[..., Any]]

_MAX_RESULT_CHARS = 2000


class FactChecks:
    def __init__(self, functions: Functions) -> None:
        if not isinstance(functions, Iterable):
            raise UsageError(f"tools= takes a list or a dict of functions, not {functions!r}.")
        if not isinstance(functions, Mapping):
            functions = {getattr(function, "__name__", ""): function for function in functions}
        self._functions = dict(functions)
        self.schemas = [_schema(name, function) for name, function in self._functions.items()]

    def run(self, name: str, arguments: str) -> str:
        """One line for the judge. A wrong call is its own mistake, which it may put right."""
        call = f"{quote(name, max_chars=80)} {quote(arguments, max_chars=_MAX_RESULT_CHARS)}"
        if name not in self._functions:
            return f"{call} FAILED: there is no such function"
        try:
            result = call_to_the_end(self._functions[name], **json.loads(arguments or "{}"))
        except Exception as error:
            return f"{call} FAILED: {quote(repr(error), max_chars=_MAX_RESULT_CHARS)}"
        return f"{call} returned {quote(result, max_chars=_MAX_RESULT_CHARS)}"


def call_to_the_end(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a plain or an async function, even from a test whose event loop is running."""
    result = function(*args, **kwargs)
    if not inspect.iscoroutine(result):
        return result
    import asyncio
    import contextvars
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, asyncio.run, result).result()


def _schema(name: str, function: Callable[..., Any]) -> dict[str, Any]:
    import pydantic

    if not name.isidentifier() or not callable(function):
        raise UsageError(f"tools= takes named functions, or a dict of them, not {function!r}.")
    try:
        parameters = inspect.signature(function, eval_str=True).parameters.values()
        properties = {
            p.name: {}
            if p.annotation is p.empty
            else pydantic.TypeAdapter(p.annotation).json_schema()
            for p in parameters
            if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
        }
    except (NameError, ValueError, pydantic.PydanticUserError) as error:
        raise UsageError(f"{name}'s arguments cannot be described as JSON: {error}") from None
    required = [p.name for p in parameters if p.name in properties and p.default is p.empty]
    return {
        "name": name,
        "description": inspect.getdoc(function) or "",
        "parameters": {"type": "object", "properties": properties, "required": required},
    }
