"""JSON text for any value that a model or a tool can produce, however deeply it nests."""

import json
from collections.abc import Callable
from typing import Any

from pytest_agenttrace.redaction import redact


def _not_json(value: object) -> str:
    return redact(repr(value))


_AS_GIVEN = json.JSONEncoder(ensure_ascii=False, default=_not_json)
_SORTED = json.JSONEncoder(ensure_ascii=False, default=_not_json, sort_keys=True)


def json_text(value: Any, *, sort_keys: bool = False) -> str:
    encode = (_SORTED if sort_keys else _AS_GIVEN).encode
    try:
        return encode(value)
    except (RecursionError, TypeError):
        return _without_recursion(value, encode, sort_keys)


class _Syntax(str):
    """Text that is already JSON."""


def _without_recursion(value: Any, encode: Callable[[Any], str], sort_keys: bool) -> str:
    written, waiting = [], [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, dict):
            keys = sorted(item, key=str) if sort_keys else item
            members = [(f"{encode(str(key))}: ", item[key]) for key in keys]
            opening, closing = "{", "}"
        elif isinstance(item, list | tuple):
            members = [("", member) for member in item]
            opening, closing = "[", "]"
        else:
            written.append(item if isinstance(item, _Syntax) else encode(item))
            continue
        written.append(opening)
        waiting.append(_Syntax(closing))
        for index, (label, member) in reversed(list(enumerate(members))):
            waiting += [member, _Syntax(f", {label}" if index else label)]
    return "".join(written)
