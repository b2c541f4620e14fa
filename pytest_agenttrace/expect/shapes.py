"""Value patterns that are neither a JSON scalar, a list nor a dict."""

import contextlib
import copy
import dis
import inspect
import json
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.errors import AgentTraceError, UsageError


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """A test of one value. `lenient` is what it may also mean to a tool that coerces its input.

    Shapes with the same `key` accept the same values.
    """

    label: str
    key: Hashable
    test: Callable[[Any], object]
    lenient: Callable[[Any], object] | None = None

    def accepts(self, value: Any, doubt: bool = False) -> bool:
        # A test that raises gives no answer, and that is doubt.
        if _ask(self.test, value, if_it_raises=doubt):
            return True
        if not doubt:
            return False
        if self.lenient is not None and _ask(self.lenient, value, if_it_raises=True):
            return True
        meant = spelled_in(value)
        return meant is not value and _ask(self.test, meant, if_it_raises=False)

    def error_on(self, value: Any) -> Exception | None:
        try:
            bool(self.test(value))
        except Exception as error:
            return error
        return None


def _ask(test: Callable[[Any], object], value: Any, *, if_it_raises: bool) -> bool:
    try:
        return bool(test(value))
    except AgentTraceError:
        raise
    except Exception:
        return if_it_raises


_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("null", "none")),
}


def spelled_in(value: Any) -> Any:
    """The number, boolean, list or object that a string spells; otherwise the value itself."""
    if not isinstance(value, str):
        return value
    for read in (int, float, json.loads):
        with contextlib.suppress(ValueError, RecursionError):
            return read(value)
    return _WORDS.get(value.strip().lower(), value)


def regex_shape(regex: re.Pattern[Any]) -> Shape:
    if not isinstance(regex.pattern, str):
        raise UsageError(f"{regex!r} searches bytes, and JSON holds only text.")
    return Shape(
        repr(regex),
        regex,
        lambda value: isinstance(value, str) and regex.search(value),
        lambda value: any(map(regex.search, _texts_in(value))),
    )


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    if value is None:
        return []
    return [value if isinstance(value, str) else json.dumps(value)]


def equality_shape(matcher: object) -> Shape:
    """pytest.approx, mock.ANY, dirty-equals and whatever else defines `==`."""
    # pytest.approx(1) == True, as Python's own numbers have it.
    is_approx = type(matcher).__name__.startswith("Approx")
    booleans = _booleans_in(getattr(matcher, "expected", None)) if is_approx else None

    def equals(value: Any) -> object:
        if is_approx and _booleans_in(value) != booleans:
            return False
        return _answer(matcher == copy.deepcopy(value), matcher)

    return Shape(repr(matcher), id(matcher), equals)


def _booleans_in(value: Any) -> set[Any]:
    items = enumerate(value if isinstance(value, list | tuple) else [value])
    return {
        key
        for key, item in (value.items() if isinstance(value, dict) else items)
        if isinstance(item, bool)
    }


def predicate_shape(predicate: Callable[..., object]) -> Shape:
    name = getattr(predicate, "__name__", None) or repr(predicate)
    if inspect.iscoroutinefunction(predicate) or inspect.isasyncgenfunction(predicate):
        raise UsageError(f"The predicate {name} is async. Use a plain function.")
    if inspect.isfunction(predicate) and not _returns_something(predicate):
        raise UsageError(f"The predicate {name} returns nothing. Make it return True or False.")
    try:
        inspect.signature(predicate).bind(None)
    except TypeError:
        raise UsageError(f"The predicate {name} must take one argument: the value.") from None
    except ValueError:
        pass  # Some builtins publish no signature.
    # It gets a copy, so that one which sorts or pops cannot change the trace.
    return Shape(name, id(predicate), lambda v: _answer(predicate(copy.deepcopy(v)), name))


def _returns_something(function: Callable[..., object]) -> bool:
    """False for a function that only asserts, which would match nothing and so forbid nothing."""
    gives_none = False
    for step in dis.get_instructions(function):
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return True
        if step.opname == "RETURN_VALUE" and (step.is_jump_target or not gives_none):
            return True
        gives_none = step.opname == "LOAD_CONST" and step.argval is None
    return False


def _answer(answer: object, source: object) -> object:
    """Refuses answers that are true whatever the value."""
    if inspect.iscoroutine(answer):
        answer.close()
    if inspect.isawaitable(answer) or hasattr(answer, "__next__") or callable(answer):
        raise UsageError(f"{source} gave a {type(answer).__name__}, not True or False.")
    return answer
