"""The `agenttrace` marker."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import pytest

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.settings import Mode, choice, parse_mode


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"expected some text, not {value!r}.")
    return value


def _mode(value: object) -> object:
    return parse_mode(_text(value))


def _count(value: object) -> int:
    if type(value) is not int or value < 0:
        raise ValueError(f"expected a whole number of 0 or more, not {value!r}.")
    return value


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
        raise ValueError(f"expected a number above 0, not {value!r}.")
    return value


def _trials(value: object) -> int:
    return _count(_number(value))


def _rate(value: object) -> float:
    if (rate := _number(value)) > 1:
        raise ValueError(f"expected a share of at most 1, such as 0.9, not {value!r}.")
    return rate


def _split(value: object) -> object:
    return choice(("train", "validation", "test"))(_text(value))


def _keyword(parse: Callable[[object], object]) -> Any:
    return field(default=None, metadata={"parse": parse})


@dataclass(frozen=True)
class Marker:
    """The keywords of all the markers on a test. The closest marker wins for each."""

    mode: Mode | None = _keyword(_mode)
    cassette: str | None = _keyword(_text)
    max_model_calls: int | None = _keyword(_count)
    trials: int | None = _keyword(_trials)
    pass_rate: float | None = _keyword(_rate)
    split: str | None = _keyword(_split)
    weight: float | None = _keyword(_number)


_PARSERS = {keyword.name: keyword.metadata["parse"] for keyword in fields(Marker)}
MARKER_HELP = (
    f"agenttrace({', '.join(f'{name}=None' for name in _PARSERS)}): "
    "trace and replay this test's model calls."
)


def read_marker(item: pytest.Item) -> Marker:
    __tracebackhide__ = True
    keywords: dict[str, Any] = {}
    for mark in item.iter_markers("agenttrace"):
        if mark.args:
            raise UsageError(f"The agenttrace marker takes keywords only, not {mark.args[0]!r}.")
        for name, value in mark.kwargs.items():
            if name not in _PARSERS:
                raise UsageError(
                    f"The agenttrace marker has no keyword {name!r}.{did_you_mean(name, _PARSERS)}"
                    f" It takes {', '.join(_PARSERS)}."
                )
            try:
                keywords.setdefault(name, None if value is None else _PARSERS[name](value))
            except ValueError as error:
                raise UsageError(f"The agenttrace marker's {name}: {error}") from None
    return Marker(**keywords)
