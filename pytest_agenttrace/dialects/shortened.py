"""Values that the SDK cut at its length limit. It leaves no mark, and half a fact is none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pytest_agenttrace.dialects.span import HIDDEN, Span, decoded

ADVICE = "Long values were cut short: unset OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT and its SPAN_ twin."

_OPENS_JSON = re.compile(r'\[?\s*\{\s*"')


def without_cut_values(span: Span, limit: int | None) -> Span:
    if limit is None or all(len(text) != limit for text in _texts(span)):
        return span
    events = [(name, _hide(attributes, limit)) for name, attributes in span.events]
    return replace(span, attributes=_hide(span.attributes, limit), events=events, shortened=True)


class LongestValues:
    """A file had a limit if its longest values are equally long and one is unfinished JSON."""

    def __init__(self) -> None:
        self._length = 0
        self._count = 0
        self._json: str | None = None

    def add(self, span: Span) -> None:
        for text in _texts(span):
            if len(text) > self._length:
                self._length, self._count, self._json = len(text), 0, None
            if len(text) == self._length:
                self._count += 1
                if _OPENS_JSON.match(text) and not text.endswith(("}", "]")):
                    self._json = text

    @property
    def limit(self) -> int | None:
        return self._length if self._count > 1 and self._json else None


def _texts(span: Span) -> Iterator[str]:
    for attributes in (span.attributes, *(attributes for _, attributes in span.events)):
        for value in attributes.values():
            if isinstance(value, str):
                yield value
            elif isinstance(value, list | tuple):
                yield from (each for each in value if isinstance(each, str))


def _hide(attributes: Mapping[str, Any], limit: int) -> dict[str, Any]:
    return {
        # The start of an error's message still says that there was one.
        key: HIDDEN if _is_cut(value, limit) and not key.startswith("exception.") else value
        for key, value in attributes.items()
    }


def _is_cut(value: Any, limit: int) -> bool:
    if isinstance(value, list | tuple):
        return any(_is_cut(each, limit) for each in value)
    return isinstance(value, str) and len(value) == limit and decoded(value) is value
