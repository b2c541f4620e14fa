"""Wrong values for arguments. Each stays plausible, so that only an assertion on it can tell."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from pytest_agenttrace.coverage.places import Path, Place
from pytest_agenttrace.trace.json_text import json_text

_SAMPLES: dict[str, Any] = {
    "date": "2000-01-01",
    "date-time": "2000-01-01T00:00:00Z",
    "integer": 1,
    "number": 1,
    "boolean": True,
    "array": [],
    "object": {},
}
_OTHER_TEXT = "something else"


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Of a list, only the first item: whatever checks it is likely to check the rest."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list) and value:
        yield from leaves(value[0], (*path, None))
    elif path:
        yield path, value


def with_leaf(value: Any, path: Path, leaf: Any) -> Any:
    if not path:
        return leaf
    if path[0] is None:
        return [with_leaf(value[0], path[1:], leaf), *value[1:]]
    return {**value, path[0]: with_leaf(value[path[0]], path[1:], leaf)}


def other_type(value: Any) -> Any:
    if not isinstance(value, str):
        return json_text(value)
    return int(value) if re.fullmatch(r"-?[0-9]{1,18}", value) else [value]


def other_values(value: Any, place: Place) -> list[Any]:
    """One value of the same type, within the schema if it can be, or none if there is no other."""
    if place.choices:
        return [each for each in place.choices if type(each) is type(value) and each != value][:1]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        most = place.rules.get("maximum")
        other = value - 1 if isinstance(most, int | float) and value + 1 > most else value + 1
        return [other if other != value else 0]
    return [_other_text(value, place)] if isinstance(value, str) else []


def sample(place: Place) -> Any:
    """Some value for an argument that the call did not have."""
    kinds = (str(place.rules.get(word)) for word in ("format", "type"))
    return [*place.choices, *(_SAMPLES[kind] for kind in kinds if kind in _SAMPLES), _OTHER_TEXT][0]


def _other_text(text: str, place: Place) -> str:
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError, OverflowError):
            return f"{date.fromisoformat(text[:10]) + timedelta(days=1)}{text[10:]}"
    has_a_form = not {"format", "pattern", "minLength", "maxLength"}.isdisjoint(place.rules)
    if has_a_form or " " not in text:
        # An id or an address keeps its form when one digit or letter changes.
        found = re.search(r"[0-9](?=[^0-9]*$)", text)
        if found := found or (re.search(r"[A-Za-z]", text) if has_a_form else None):
            pair = "01" if found[0].isdigit() else "AB" if found[0].isupper() else "ab"
            return text[: found.start()] + pair[found[0] == pair[0]] + text[found.end() :]
    return _OTHER_TEXT if text != _OTHER_TEXT else "something"
