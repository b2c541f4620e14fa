"""A passing trace as an example for a prompt, with no test's answer left in it."""

import json
import re
from collections.abc import Collection
from typing import Any, Literal

from pytest_agenttrace.optimize.leaks import Answers
from pytest_agenttrace.redaction import map_leaves
from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.model import Trace

# Most open models are trained to write calls in tags. Hosted ones keep their syntax to themselves.
Style = Literal["tags", "plain"]

_CALL = {
    "tags": 'Assistant: <tool_call>\n{{"name": "{0}", "arguments": {1}}}\n</tool_call>',
    "plain": "You call {0} with {1}.",
}
_RESULT = {"tags": "User: <tool_response>\n{0}\n</tool_response>", "plain": "It returns: {0}"}
_FIGURE = re.compile(r"(?<![\w.])\d{1,30}(?:,\d{3})*(?!\w)")
_LONGEST_TEXT = 300
_MOST_CALLS = 6


def demonstration(trace: Trace, style: Style, tools: Collection[str], answers: Answers) -> str:
    """Empty if the run is not one that these tools can show in a few lines.

    It ends with the last call: given an example's answer, a small model recites it.
    """
    request = or_else(trace.maybe_input, "")
    calls = [call for call in trace.seen_calls if call.name in tools]
    turns = sum(call.user_input is not None for call in trace.seen_model_calls)
    if not 0 < len(request) <= _LONGEST_TEXT or len(calls) > _MOST_CALLS or turns > 1:
        return ""
    lines = [f"User: {_disguised(request)}"]
    for call in calls:
        arguments = map_leaves(or_else(call.maybe_args, None) or {}, _disguised)
        lines.append(_CALL[style].format(call.name, _text(arguments)))
        if call is not calls[-1]:
            result = map_leaves(or_else(call.maybe_result, ""), _disguised)
            lines.append(_RESULT[style].format(_clipped(_text(result))))
    if not calls:
        lines.append(f"Assistant: {_clipped(_disguised(or_else(trace.maybe_output, '') or ''))}")
    return answers.masked("\n".join(lines))


def _disguised(value: Any) -> Any:
    """Each figure less a seventh. It still passes from call to call, and a date stays a date."""
    if type(value) in (int, float):
        return json.loads(_disguised(json.dumps(value)))
    return _FIGURE.sub(_smaller, value) if isinstance(value, str) else value


def _smaller(figure: re.Match[str]) -> str:
    number = int(figure[0].replace(",", ""))
    smaller = number * 6 // 7 or number
    if "," in figure[0]:
        return f"{smaller:,}"
    is_padded = figure[0].startswith("0") or re.search(
        r"\d[-:]$", figure.string[: figure.start()][-2:]
    )
    return str(smaller).zfill(len(figure[0]) if is_padded else 0)


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _clipped(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
