"""Reading a vote from a judge's reply. Any doubt is an error, never a score."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.judge.verdict import JudgeError, Vote
from pytest_agenttrace.trace.drawing import show_value

_THINKING_TAG = r"(?:think(?:ing)?|thought|reasoning|analysis)"
_OPENS_THINKING = re.compile(rf"<{_THINKING_TAG}>|\[THINK\]", re.IGNORECASE)
_CLOSES_THINKING = re.compile(rf"</{_THINKING_TAG}>|\[/THINK\]", re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')
_SCORE_IN_PROSE = re.compile(r"(?i)\bscore\b[^\d.\n]{0,16}(\d+)|\b(\d) ?(?:/|out of) ?5\b")


@dataclass(frozen=True)
class Scale:
    """The field in which a judge answers, and the values that it may give."""

    field: str
    values: tuple[int, ...]

    def schema(self) -> dict[str, Any]:
        # An enum, because Anthropic's structured output has no minimum or maximum.
        rule = {"type": "integer", "enum": list(self.values)}
        return {
            "type": "object",
            "properties": {
                "reasoning": {"type": "string"},
                self.field: {"type": "boolean"} if self is YES_OR_NO else rule,
            },
            "required": ["reasoning", self.field],
            "additionalProperties": False,
        }


ONE_TO_FIVE = Scale("score", (1, 2, 3, 4, 5))
YES_OR_NO = Scale("holds", (False, True))


def read_vote(reply: str, scale: Scale, run: str) -> Vote:
    """`run` is the text that was judged: a verdict that stands in it is only a quotation."""
    try:
        return _vote(reply, scale, _letters(run))
    except (ValueError, RecursionError) as error:
        raise unusable(str(error), reply) from None


def unusable(why: str, reply: str) -> JudgeError:
    return JudgeError(f"The judge gave no verdict: {why}. It said: {show_value(reply, width=1000)}")


def _vote(reply: str, scale: Scale, run: str) -> Vote:
    objects, prose = _split(_without_thinking(reply))
    candidates = [item for item in objects if scale.field in item]
    own = [item for item in candidates if not _is_quoted(item, scale, run)]
    if not own:
        raise ValueError(
            "it only repeated a verdict from the run"
            if candidates
            else f'its reply holds no JSON object with "{scale.field}"'
        )
    if len(own) > 1:
        raise ValueError("its reply holds more than one")
    verdict = own[0]
    if verdict is not objects[-1] or prose[-1].strip().strip("`"):
        raise ValueError("its reply goes on after the JSON object")
    value, reasoning = verdict[scale.field], verdict.get("reasoning")
    if type(value) is not type(scale.values[0]) or value not in scale.values:
        raise ValueError(f'"{scale.field}" must be one of {json.dumps(scale.values)}')
    if not isinstance(reasoning, str):
        raise ValueError('its reply has no "reasoning" text')
    stated = {a or b for a, b in _SCORE_IN_PROSE.findall(" ".join(prose))}
    if scale is ONE_TO_FIVE and stated - {str(value)}:
        raise ValueError("its text and its JSON name different scores")
    return Vote(value, reasoning.strip())


def _without_thinking(reply: str) -> str:
    """Some chat templates open the thinking themselves, so the reply holds only its end."""
    try:
        json.loads(reply)
    except ValueError:
        reply = _CLOSES_THINKING.split(reply)[-1]
        if _OPENS_THINKING.search(reply):
            raise ValueError("its reply ends while it is still thinking") from None
    return reply


def _split(text: str) -> tuple[list[dict[str, Any]], list[str]]:
    """The outermost JSON objects, and the prose before, between and after them."""
    decoder = json.JSONDecoder(object_pairs_hook=_each_key_once, strict=False)
    objects, prose, end = [], [], 0
    while start := _OBJECT_START.search(text, end):
        prose.append(text[end : start.start()])
        try:
            item, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError:
            raise ValueError("its reply holds broken JSON") from None
        objects.append(item)
    return objects, [*prose, text[end:]]


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("its reply gives one field twice")
    return dict(pairs)


def _is_quoted(item: dict[str, Any], scale: Scale, run: str) -> bool:
    reasoning = f"reasoning{item['reasoning']}" if "reasoning" in item else ""
    value = f"{scale.field}{item[scale.field]}"
    return _letters(reasoning + value) in run or _letters(value + reasoning) in run


def _letters(text: str) -> str:
    """What is left of a text however it was quoted, escaped or indented."""
    return re.sub(r"\\++(?:u[0-9a-f]{4}|[bfnrt])?|[^a-z0-9]", "", text.lower())
