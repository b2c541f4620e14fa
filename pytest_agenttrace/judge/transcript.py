"""A run as the judge reads it: no ids, no timings, and every value quoted on one line."""

import json
import re
import sys
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from pytest_agenttrace.expect.grounding.sources import history
from pytest_agenttrace.judge.appeals import json_without_appeals, without_appeals
from pytest_agenttrace.judge.verdict import JudgeError
from pytest_agenttrace.redaction import redact, redact_json
from pytest_agenttrace.trace.evidence import Missing, known, or_else
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, Node, ToolCall

# Servers read <|im_end|> and the like as the end of a message, even inside a quoted value.
_NOT_AS_IS = re.compile(r"<(?=[|｜/\w])|\[(?=/?[A-Z_]+\])|[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True)
class _Text:
    """Something that the agent, its user or a tool wrote."""

    content: str
    is_json: bool = False
    may_cut: bool = True


_Line = tuple[str | _Text, ...]


def transcribe(
    trace: Trace,
    *,
    max_chars: int,
    appeals: bool = True,
    masked_tools: Collection[str] = (),
) -> str:
    """If it is too long, the longest values lose their middles. No call and no answer is cut."""
    __tracebackhide__ = True
    lines = list(_Writer(trace, masked_tools).lines())
    if not appeals:
        lines = [tuple(map(_without_appeals, line)) for line in lines]

    def size(keep: int) -> int:
        return len(_join(lines, keep))

    whole = _join(lines, sys.maxsize)
    if len(whole) <= max_chars:
        return whole
    keep = bisect_right(range(max_chars + 1), max_chars, key=size) - 1
    if keep < 0:
        raise JudgeError(
            f"The run's calls and answer alone take {size(0):,} characters, and the judge's limit "
            f"is {max_chars:,}. Raise it with agent_judge.using(max_chars=...), or judge one turn."
        )
    return _join(lines, keep)


def quote(value: Any, *, max_chars: int) -> str:
    return _show(_text(value), max_chars)


@dataclass
class _Writer:
    trace: Trace
    masked_tools: Collection[str]

    def lines(self) -> Iterator[_Line]:
        trace = self.trace
        known(trace.calls_gap)
        answer, question = known(trace.maybe_output), known(trace.maybe_input)
        for tool in or_else(trace.maybe_tools_offered, {}).values():
            about = (": ", _text(tool.description)) if tool.description else ()
            yield (f"Tool offered: {_name(tool.name)}", *about)
        yield from self._earlier_conversation()
        openings = [call for call in _outer_rounds(trace.roots) if call.user_input is not None]
        if not openings:
            yield "User: ", _text(question)
        yield from self._nodes(trace.roots, "")
        if not trace.seen_calls:
            yield ("No tool was called.",)
        yield (
            f"Outcome: {known(trace.maybe_outcome)}. User turns: {max(len(openings), 1)}. "
            f"Model rounds: {len(trace.seen_model_calls)}.",
        )
        yield "Final answer: ", _Text(redact(answer), may_cut=False) if answer else "none"

    def _earlier_conversation(self) -> Iterator[_Line]:
        messages = [message for message in history(self.trace) if message.role != "system"]
        if messages and messages[-1].role == "user" and not messages[-1].results:
            messages.pop()
        for message in messages:
            if message.text:
                yield f"Earlier, {message.role}: ", _text(message.text)
            for call in message.calls:
                yield f"Earlier call: {_name(call.name)} ", _text(call.raw_args)
            for reply in message.results:
                yield "Earlier result: ", _text(reply.content)

    def _nodes(self, nodes: Iterable[Node], indent: str) -> Iterator[_Line]:
        for node in nodes:
            if isinstance(node, ToolCall):
                yield self._call(node, indent)
            elif isinstance(node, AgentRun):
                yield (f"{indent}Agent {_name(node.name)} runs.",)
            else:
                yield from self._round(node, indent)
            for child in node.children:
                inside_a_tool = isinstance(node, ToolCall) or (
                    isinstance(node, ModelCall) and not isinstance(child, ToolCall)
                )
                yield from self._nodes([child], indent + "  " * inside_a_tool)
            if not isinstance(node, ToolCall) and node.error:
                yield f"{indent}Error: ", _text(node.error)

    def _round(self, call: ModelCall, indent: str) -> Iterator[_Line]:
        if call.user_input is not None:
            yield f"{indent}{'Task' if indent else 'User'}: ", _text(call.user_input)
        text = or_else(call.maybe_text, "") or ""
        is_answer = call is self.trace.seen_model_calls[-1] and text == self.trace.maybe_output
        if text.strip() and not is_answer:
            yield f"{indent}Agent said: ", _text(text)

    def _call(self, call: ToolCall, indent: str) -> _Line:
        arguments = known(call.maybe_args)
        start = (
            f"{indent}Call: {_name(call.name)} ",
            _text(call.raw_args if arguments is None else arguments),
        )
        if error := or_else(call.maybe_error, None):
            return *start, " FAILED: ", _text(error)
        if isinstance(call.maybe_result, Missing) and self.trace.maybe_outcome != "answer":
            return *start, " has no result"
        result = "(volatile)" if call.name in self.masked_tools else known(call.maybe_result)
        return *start, " returned ", _text(result)


def _outer_rounds(nodes: Iterable[Node]) -> Iterator[ModelCall]:
    for node in nodes:
        if isinstance(node, ModelCall):
            yield node
        elif isinstance(node, AgentRun):
            yield from _outer_rounds(node.children)


def _text(value: Any) -> _Text:
    if isinstance(value, str):
        return _Text(redact(value))
    return _Text(json_text(redact_json(value)), is_json=True)


def _without_appeals(part: str | _Text) -> str | _Text:
    if isinstance(part, str):
        return part
    edit = json_without_appeals if part.is_json else without_appeals
    return replace(part, content=edit(part.content))


def _name(name: str) -> str:
    """The model chooses the names of the tools that it calls, so a name can be any text."""
    name = redact(name)
    return name if re.fullmatch(r"[\w.-]{1,80}", name) else _show(_Text(name), 80)


def _join(lines: list[_Line], keep: int) -> str:
    shown = (
        "".join(part if isinstance(part, str) else _show(part, keep) for part in line)
        for line in lines
    )
    runs = ((line, len(list(same))) for line, same in groupby(shown))
    return "\n".join(line if count == 1 else f"{line} ({count} times)" for line, count in runs)


def _show(text: _Text, keep: int) -> str:
    content = text.content
    if text.may_cut and len(content) > keep + len("…[cut]…"):
        content = f"{content[: keep - keep // 3]}…[cut]…{content[len(content) - keep // 3 :]}"
    if content is not text.content or not text.is_json:
        content = json.dumps(content, ensure_ascii=False)
    return _NOT_AS_IS.sub(lambda match: f"\\u{ord(match[0]):04x}", content)
