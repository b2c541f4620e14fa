"""How a call falls short of a pattern."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.expect.call_pattern import CallPattern
from pytest_agenttrace.expect.shapes import Shape
from pytest_agenttrace.expect.values import matches, show_pattern
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.drawing import json_type, printable, show_value
from pytest_agenttrace.trace.drawing.text import window
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.nodes import ToolCall

_WIDTH = 50


@dataclass(frozen=True, slots=True)
class Difference:
    """Reads "expected {expected}, but the call {actual}". `argument` is the one to mark."""

    expected: str
    actual: str
    argument: str | None = None


def differences(pattern: CallPattern, call: ToolCall) -> list[Difference]:
    found = list(_in_arguments(pattern, call)) if pattern.args or pattern.exact else []
    if pattern.outcome_fit(call) is False:
        error = or_else(call.maybe_error, None)
        if error is None:
            found.append(Difference("it to fail", "succeeded"))
        else:
            found.append(Difference("it to succeed", f"failed with {show_value(error, _WIDTH)}"))
    if pattern.result_fit(call) is False:
        found += _in_value("result", pattern.result[0], call.maybe_result, None)
    return found


def _in_arguments(pattern: CallPattern, call: ToolCall) -> Iterator[Difference]:
    sent = call.maybe_args
    if sent is None:
        yield Difference("arguments in a JSON object", f"has {unreadable(call)}")
    elif isinstance(sent, dict):
        for key, wanted in pattern.args.items():
            yield from _in_field(key, wanted, sent, key, key)
        for key in sent if pattern.exact else ():
            if key not in pattern.args:
                yield Difference("no other argument", f"has {_field(key, sent[key])}", key)


def unreadable(call: ToolCall) -> str:
    return f"the text {show_value(or_else(call.maybe_raw_args, ''), 70)}"


def _in_field(
    path: str, wanted: Any, holder: dict[str, Any], key: str, argument: str | None
) -> Iterator[Difference]:
    if key in holder:
        yield from _in_value(path, wanted, holder[key], argument)
    else:
        name = printable(path)
        yield Difference(f"{name}={show_pattern(wanted, _WIDTH)}", f"has no {name}", argument)


def _in_value(path: str, wanted: Any, value: Any, argument: str | None) -> Iterator[Difference]:
    if matches(wanted, value):
        return
    if type(wanted) is dict and type(value) is dict:
        for key, item in wanted.items():
            yield from _in_field(f"{path}.{key}", item, value, key, argument)
        for key in value:
            if key not in wanted:
                extra = _field(f"{path}.{key}", value[key])
                yield Difference(f"no other key in {printable(path)}", f"has {extra}", argument)
    elif type(wanted) is list and type(value) is list and len(wanted) == len(value):
        for number, item in enumerate(wanted):
            yield from _in_value(f"{path}[{number}]", item, value[number], argument)
    else:
        if type(wanted) is str and type(value) is str:
            wanted, value = _from_first_difference(redact(wanted), redact(value))
        expected = f"{printable(path)}={show_pattern(wanted, _WIDTH)}"
        yield Difference(expected, f"has {_field(path, value)}{_remark(wanted, value)}", argument)


def _field(path: str, value: Any) -> str:
    return f"{printable(path)}={show_value(value, _WIDTH)}"


def _from_first_difference(wanted: str, value: str) -> tuple[str, str]:
    """Shortening from the right alone would show two long texts as equal."""
    same = len(os.path.commonprefix([wanted, value]))  # noqa: RUF071
    return window(wanted, same, _WIDTH - 8)[1], window(value, same, _WIDTH - 8)[1]


def _remark(wanted: Any, value: Any) -> str:
    if type(wanted) is Shape and (error := wanted.error_on(value)):
        said = show_value(str(error), 70)
        return f", on which {printable(wanted.label)} raised {type(error).__name__}: {said}"
    if type(wanted) is not type(value):
        return f" ({json_type(value)})"
    return f" (length {len(value)}, not {len(wanted)})" if type(value) is list else ""
