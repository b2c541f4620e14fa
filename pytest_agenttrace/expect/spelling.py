"""A misspelt name would make "was not called" true for ever, so it is refused."""

import os
import re
from collections.abc import Collection, Iterable

from pytest_agenttrace.errors import UsageError, did_you_mean
from pytest_agenttrace.expect.call_pattern import CallPattern, Pattern
from pytest_agenttrace.expect.groups import call_patterns
from pytest_agenttrace.expect.search import schema_fields
from pytest_agenttrace.trace.drawing import printable
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.model import Trace

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
# What a provider's API adds to the name of a tool of its own, in a request or in a reply.
_API_SUFFIX = re.compile(r"(_call|_use|_preview|_\d{4}_?\d\d_?\d\d)+$")
_OPENS_A_SCHEMA = ("$ref", "allOf", "anyOf", "oneOf", "patternProperties", "additionalProperties")


class Misspelt(UsageError, AssertionError):
    """A failed assertion that is the test's own fault, so `xfail` must not excuse it."""


def names_in(trace: Trace) -> set[str]:
    return {*or_else(trace.maybe_tools_offered, {}), *(call.name for call in trace.seen_calls)}


def check_spelling(trace: Trace, forbidden: Iterable[Pattern]) -> None:
    __tracebackhide__ = True
    for group in forbidden:
        for pattern in call_patterns(group):
            check_tool_name(trace, pattern.name)
            if pattern.args:
                _check_argument_names(trace, pattern)


def check_tool_name(trace: Trace, name: str) -> None:
    __tracebackhide__ = True
    if any(call.name == name for call in trace.seen_calls):
        return
    if others := _traced_as(trace, name):
        raise Misspelt(
            f"{name}: this tool is the provider's, and its calls are named "
            f"{printable(', '.join(map(repr, others)))}."
        )
    if name in or_else(trace.maybe_tools_offered, {}):
        return
    if name in trace.control_tools:
        raise Misspelt(
            f"{name}: handoff and output tools are not among a trace's calls. "
            "Assert on `handoffs` or `output`."
        )
    if re.search(r"[*?()|,]", name):
        raise Misspelt(f"{name!r} is taken as one tool's whole name, and no tool has that name.")
    if meant := _near_miss(name, {*names_in(trace), *trace.control_tools}):
        raise Misspelt(
            f"{name}: no such tool was offered.{printable(meant)}\n"
            f"If the name is right, write: assert {name!r} not in agent_trace.tool_names"
        )


def _traced_as(trace: Trace, name: str) -> list[str]:
    """The other names under which a provider's tool appears among the calls."""
    offered = or_else(trace.maybe_tools_offered, {})
    if name in offered and offered[name].schema is not None:
        return []
    stem = _API_SUFFIX.sub("", name)
    ran = {call.name for call in trace.seen_calls if call.run_by_provider}
    # `code_execution` is called as `bash_code_execution`, and a server's tools by their own names.
    is_server = stem in ("mcp", "mcp_toolset")
    if parts := [each for each in ran - offered.keys() if is_server or each.endswith(f"_{stem}")]:
        return sorted(parts)
    is_built_in = stem in ran or (stem in offered and offered[stem] == Tool(stem))
    return [stem] if name not in offered and is_built_in else []


def _check_argument_names(trace: Trace, pattern: CallPattern) -> None:
    __tracebackhide__ = True
    tool = or_else(trace.maybe_tools_offered, {}).get(pattern.name)
    schema = (tool.schema if tool else None) or {}
    names = set(schema_fields(schema))
    is_complete = "properties" in schema and all(
        schema.get(word, False) is False for word in _OPENS_A_SCHEMA
    )
    if not is_complete:
        for call in trace.seen_calls:
            if call.name == pattern.name and isinstance(call.maybe_args, dict):
                names.update(call.maybe_args)
    for key in pattern.args:
        if key not in names and (is_complete or _near_miss(key, names)):
            hint = did_you_mean(key, names) or f" It has: {', '.join(sorted(names)) or 'none'}."
            raise Misspelt(printable(f"{pattern.name} has no argument {key!r}.{hint}"))


def _near_miss(name: str, choices: Collection[str]) -> str:
    """Stricter than a suggestion: forbidding delete_customer beside get_customer is no mistake."""
    words = _words(name)
    text = "".join(words)
    close = [
        choice
        for choice in sorted(choices)
        if (words and set(words) <= set(_words(choice)))
        or _within(text, "".join(_words(choice)), 1 if len(text) < 8 else 2)
    ]
    return (did_you_mean(name, close) or f" Did you mean {close[0]!r}?") if close else ""


def _words(name: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(name)]


def _within(a: str, b: str, slips: int) -> bool:
    """Whether so many wrong, lost, extra or swapped letters turn one into the other."""
    same = len(os.path.commonprefix([a, b]))  # noqa: RUF071
    a, b = a[same:], b[same:]
    if a == b or not slips:
        return a == b
    rests = [(a[1:], b[1:]), (a[1:], b), (a, b[1:])]
    if a[:2] == b[1::-1]:
        rests.append((a[2:], b[2:]))
    return any(_within(*rest, slips - 1) for rest in rests)
