"""The collected tests that can serve as the objective."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from types import CodeType
from typing import Any

import pytest

from pytest_agenttrace.optimize.rollout import Case
from pytest_agenttrace.plugin.attempt import asks_for_trace
from pytest_agenttrace.plugin.marker import read_marker
from pytest_agenttrace.plugin.suite import Suite
from pytest_agenttrace.redaction import redact

_MOST_LITERALS = 200
_DEEPEST = 4
_LONGEST_LITERAL = 1000


def case_id(item: pytest.Item) -> str:
    """Without the `@group` that xdist adds, so that a split does not hang on `-n`."""
    return f"{item.parent.nodeid}::{item.name}" if item.parent else item.nodeid


def find_cases(items: Iterable[pytest.Item], suite: Suite) -> list[Case]:
    cases = []
    for item in items:
        if not (asks_for_trace(item) or _captures(item)):
            continue
        marker = read_marker(item)
        if marker.mode == "replay":  # Its author has forbidden the live calls that it would need.
            continue
        function = getattr(item, "function", None)
        given = [getattr(function, "__code__", None), getattr(item, "callspec", None)]
        sources = [given[0], given[1] and given[1].params]
        literals = islice(_literals(sources, _DEEPEST), _MOST_LITERALS)
        texts = tuple(redact(text) for text in literals if len(text) <= _LONGEST_LITERAL)
        cases.append(Case(case_id(item), marker.split, float(marker.weight or 1), texts))
    return cases


def _captures(item: Any) -> bool:
    known = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    functions = [getattr(item, "function", None), *(each[-1].func for each in known.values())]
    codes = (getattr(function, "__code__", None) for function in functions)
    return any(code and "capture" in code.co_names for code in codes)


def _literals(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str) or type(value) in (int, float):
        yield str(value)
    elif depth:
        for inner in _members(value):
            yield from _literals(inner, depth - 1)


def _members(value: Any) -> Iterable[Any]:
    if isinstance(value, CodeType):
        # pytest compiles the text of its assertion messages into the function as well.
        return [c for c in value.co_consts if not (isinstance(c, str) and _is_pytests(c))]
    if isinstance(value, Mapping):
        return value.values()
    if dataclasses.is_dataclass(value) or hasattr(value, "model_fields_set"):
        return getattr(value, "__dict__", {}).values()
    return value if isinstance(value, list | tuple) else ()


def _is_pytests(text: str) -> bool:
    return "%(py" in text or text.rstrip("0123456789") == "py" or text in ("not in", "is not")
