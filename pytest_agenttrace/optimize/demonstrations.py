"""A passing trace as an example for a prompt, with no test's answer left in it."""

import json
import re
from collections.abc import Callable, Collection
from typing import Any, Literal

from pytest_agenttrace.optimize.leaks import FIGURE, Answers
from pytest_agenttrace.redaction import map_leaves
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.model import Trace

# Most open models are trained to write calls in tags. Hosted ones keep their syntax to themselves.
Style = Literal["tags", "plain"]

_LONGEST_TEXT = 300
_MOST_CALLS = 6


def demonstration(trace: Trace, style: Style, tools: Collection[str], answers: Answers) -> str:
    """Empty if the run is not one that these tools can show in a few lines."""
    request = or_else(trace.maybe_input, "")
    calls = [call for call in trace.seen_calls if call.name in tools]
    turns = sum(call.user_input is not None for call in trace.seen_model_calls)
    if not request or len(request) > _LONGEST_TEXT or len(calls) > _MOST_CALLS or turns > 1:
        return ""
    disguise = _disguise(request)
    lines = [f"User: {request}"]
    for call in calls:
        arguments = map_leaves(or_else(call.maybe_args, None) or {}, disguise)
        result = map_leaves(or_else(call.maybe_result, ""), disguise)
        shown = _clip(result if isinstance(result, str) else _json(result))
        if style == "tags":
            lines += ["<tool_call>", _json({"name": call.name, "arguments": arguments})]
            lines += ["</tool_call>", "<tool_response>", shown, "</tool_response>"]
        else:
            lines.append(f"You call {call.name} with {_json(arguments)}. It returns: {shown}")
    if answer := _clip(disguise(or_else(trace.maybe_output, None) or "")):
        lines.append(answer if style == "tags" else f"You answer: {answer}")
    text = "\n".join(lines)
    for answer, _ in answers.found_in(text):
        text = text.replace(answer, "…")
    return text


def _disguise(request: str) -> Callable[[Any], Any]:
    """Shrinks each figure that the user did not give by a seventh, the same way wherever it is.

    The example still shows a value passing from one call to the next, and a date stays a date.
    """
    given = {found.replace(",", "") for found in FIGURE.findall(request)}

    def figure(found: re.Match[str]) -> str:
        digits = found[0].replace(",", "")
        if digits in given or len(digits) > 30 or int(digits) < 2:
            return found[0]
        changed = int(digits) * 6 // 7
        return (
            f"{changed:,}" if "," in found[0] else f"{changed:0{len(digits) * (digits[0] == '0')}}"
        )

    def leaf(value: Any) -> Any:
        if isinstance(value, str):
            return FIGURE.sub(figure, value)
        return json.loads(leaf(json.dumps(value))) if type(value) in (int, float) else value

    return leaf


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _clip(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
