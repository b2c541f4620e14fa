"""Checks each call against the tool that the model was offered."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.expect import explain
from pytest_agenttrace.expect.differences import Difference, unreadable
from pytest_agenttrace.expect.value_types import is_date, is_datetime
from pytest_agenttrace.expect.values import SCALARS
from pytest_agenttrace.trace.drawing import json_type, printable, show_value
from pytest_agenttrace.trace.evidence import Missing, known
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ToolCall

Tools = Mapping[str, Tool] | Missing
Finding = Difference | Missing


def check_valid_args(trace: Trace) -> None:
    __tracebackhide__ = True
    calls, offered = trace.seen_calls, _offered_in_its_round(trace)
    faults: dict[int, str] = {}
    absent = trace.calls_gap
    for index, call in enumerate(calls):
        for found in _findings(call, offered.get(id(call), trace.maybe_tools_offered)):
            if isinstance(found, Difference):
                name = printable(call.name)
                faults[index] = (
                    f"{name}: expected {found.expected}, but call {index + 1} {found.actual}"
                )
                break
            absent = absent or found
    if faults:
        (index, first), *others = faults.items()
        raise AssertionError(
            first
            + explain.call_rows(calls, [index])
            + explain.rows((explain.row("also", fault) for _, fault in others), len(others))
        )
    known(absent)


def _offered_in_its_round(trace: Trace) -> dict[int, Tools]:
    """Agents in one run have different tools, sometimes under one name."""
    offered: dict[int, Tools] = {}
    all_recorded = not isinstance(trace.maybe_tools_offered, Missing)
    for model_call in trace.seen_model_calls:
        request = model_call.request
        if model_call.children and request and (request.tools or all_recorded):
            tools = {tool.name: tool for tool in request.tools}
            offered.update(dict.fromkeys(map(id, model_call.children), tools))
    return offered


def _findings(call: ToolCall, tools: Tools) -> Iterator[Finding]:
    if call.run_by_provider:
        return  # The provider defines and checks its own tools.
    args = call.maybe_args
    if isinstance(tools, Missing):
        yield tools
    elif call.name not in tools:
        hint = printable(did_you_mean(call.name, tools))
        yield Difference("an offered tool", f"names one that was not offered.{hint}")
    if isinstance(args, Missing):
        yield args
    elif args is None:
        yield Difference("arguments in a JSON object", f"has {unreadable(call)}")
    else:
        yield from _oddities(args, call.maybe_received_args)
        if not isinstance(tools, Missing):
            yield from _against_schema(tools[call.name], args)


def _oddities(args: dict[str, Any], received: object) -> Iterator[Difference]:
    """Numbers that JSON cannot hold, and types that changed on the way to a watched tool."""
    stack: list[tuple[tuple[Any, ...], Any, Any]] = [((), args, received)]
    while stack:
        path, sent, got = stack.pop()
        if isinstance(sent, float) and not math.isfinite(sent):
            yield Difference("a JSON number", f"has {_place(path)}={sent}")
        if _changed_type(sent, got):
            yield Difference(
                f"the tool to receive {_place(path)} as it was sent",
                f"sent {_typed(sent)} and the tool received {_typed(got)}",
            )
        if isinstance(sent, dict | list) and len(path) < 50:
            inner = dict(_items(got)) if isinstance(got, dict | list) else {}
            stack += [((*path, key), item, inner.get(key, ...)) for key, item in _items(sent)]


def _items(value: dict[str, Any] | list[Any]) -> Iterable[tuple[Any, Any]]:
    return value.items() if isinstance(value, dict) else enumerate(value)


def _changed_type(sent: Any, got: Any) -> bool:
    if {type(sent), type(got)} == {int, float}:
        return type(got) is int and not sent.is_integer()
    # A date or a model that a framework built from the JSON has no JSON type to compare.
    return type(got) is not type(sent) and (type(got) in SCALARS or type(got) in (list, dict))


def _typed(value: Any) -> str:
    return f"{show_value(value, 50)} ({json_type(value)})"


def _place(path: Iterable[Any]) -> str:
    text = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return printable(text.removeprefix("."))


def _against_schema(tool: Tool, args: dict[str, Any]) -> Iterator[Finding]:
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    if tool.schema is None:
        # A described tool with no schema takes no arguments. A bare name says nothing.
        if args or not tool.description:
            yield Missing(f"The trace holds no schema for the tool {printable(tool.name)}.")
        return
    try:
        error = best_match(_validator(json.dumps(tool.schema, default=dict)).iter_errors(args))
    except Unresolvable as error_:
        where = f"{tool.name} refers to {error_.ref}"
        yield Missing(f"The schema of {printable(where)}, which is not in it and is never fetched.")
    except RecursionError:
        yield Difference("arguments that fit the schema", "is nested too deep to check")
    except Exception as error_:
        reason = printable(f"{type(error_).__name__}: {error_}".splitlines()[0])
        raise UsageError(f"{printable(tool.name)} has no valid JSON schema: {reason}") from None
    else:
        if error is not None:
            yield _in_our_words(error)


def _in_our_words(error: Any) -> Difference:
    """jsonschema's own message holds the whole value, neither shortened nor redacted."""
    path, value, rule = list(error.absolute_path), error.instance, error.validator_value
    if error.validator == "required":
        name = _place([*path, next(key for key in rule if key not in value)])
        return Difference(f"the required argument {name}", f"has no {name}")
    if error.validator == "additionalProperties":
        listed = error.schema.get("properties", {})
        if (key := next((key for key in value if key not in listed), None)) is not None:
            hint = printable(did_you_mean(key, listed))
            actual = f"has {_place([*path, key])}={show_value(value[key], 50)}"
            return Difference("only the schema's arguments", actual + (hint and f".{hint}"))
    name = _place(path) or "arguments"
    demand = f'"{error.validator}": {show_value(rule, 60)}'
    return Difference(f"{name} to fit {demand}", f"has {name}={_typed(value)}")


@lru_cache(maxsize=1024)
def _validator(schema_text: str) -> Any:
    import jsonschema
    import referencing

    # A fixed list, so that the verdict does not depend on which other packages are installed.
    formats = jsonschema.FormatChecker(["uuid", "email", "ipv4", "ipv6"])
    formats.checks("date")(lambda value: not isinstance(value, str) or is_date(value))
    formats.checks("date-time")(lambda value: not isinstance(value, str) or is_datetime(value))
    schema = json.loads(schema_text)
    dialect = jsonschema.validators.validator_for(schema, default=jsonschema.Draft202012Validator)
    # Given a registry of its own, jsonschema fetches nothing.
    return dialect(schema, registry=referencing.Registry(), format_checker=formats)
