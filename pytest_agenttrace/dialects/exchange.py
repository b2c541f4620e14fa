"""Gathers what a model span says of its request and reply into one record."""

from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.dialects.content import Content, read_contents, read_tools
from pytest_agenttrace.dialects.span import Span, as_count, as_dict, as_list, dig, pick
from pytest_agenttrace.trace.finish_reasons import ASKED_FOR_TOOLS, plain
from pytest_agenttrace.trace.messages import Message, ModelReply, ModelRequest, Tool
from pytest_agenttrace.trace.records import ModelRecord
from pytest_agenttrace.trace.values import first

_FINISH_REASONS = ("finish_reason", "finishReason", "stop_reason", "stopReason")


@dataclass(slots=True, kw_only=True)
class Exchange:
    """An empty `sent` or `replied` means that it was not captured."""

    sent: list[Content] = field(default_factory=list)
    replied: list[Content] = field(default_factory=list)
    tools: tuple[Tool, ...] | None = None
    model: str | None = None
    reply_model: str | None = None
    reply_id: str | None = None
    previous_response_id: str | None = None
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None

    def fill_from_request(self, body: Any) -> None:
        """Take what is still lacking from a provider's request body, or a list of messages."""
        messages = body if isinstance(body, list) else None
        body = as_dict(body)
        messages = messages or pick(body, "messages", "input", "contents")
        if not self.sent and isinstance(messages, str):
            self.sent = read_contents([messages], "user")
        elif not self.sent and all(isinstance(each, dict) for each in as_list(messages)):
            self.sent = read_contents(messages, "user")
        if self.tools is None:
            self.tools = read_tools(body.get("tools") or dig(body, "config", "tools"))
        self.model = self.model or _name(body.get("model"))
        self.previous_response_id = self.previous_response_id or _name(
            body.get("previous_response_id")
        )

    def fill_from_reply(self, body: Any) -> None:
        """Take what is still lacking from a provider's response body, or a list of messages."""
        if isinstance(body, list) and len(body) == 1 and dig(body[0], "object"):
            body = body[0]
        replied = read_contents(_reply_messages(body), "assistant")
        if not self.replied or _count_calls(replied) > _count_calls(self.replied):
            self.replied = replied
        body = as_dict(body)
        choice = as_dict(first(as_list(pick(body, "choices", "candidates"))))
        finish = pick({**body, **choice}, *_FINISH_REASONS)
        if body.get("object") == "response" and body.get("status") != "completed":
            self.finish_reason = _name(body.get("status")) or self.finish_reason
        self.finish_reason = self.finish_reason or _name(finish)
        self.reply_id = self.reply_id or _name(body.get("id"))
        usage = as_dict(pick(body, "usage", "usage_metadata"))
        if self.input_tokens is None or self.output_tokens is None:
            self.input_tokens = as_count(
                pick(usage, "input_tokens", "prompt_tokens", "prompt_token_count")
            )
            self.output_tokens = as_count(
                pick(usage, "output_tokens", "completion_tokens", "candidates_token_count")
            )
        # google-genai can run tools itself. One span then shows the last of several rounds.
        if len(as_list(body.get("automatic_function_calling_history"))) > 1:
            self.input_tokens = self.output_tokens = None
            self.replied.append(Content("assistant", calls_unread=True))

    def record(self, span: Span) -> ModelRecord:
        replied = self.replied
        calls = tuple(call for content in replied for call in content.calls)
        finish = self.finish_reason or first(content.finish_reason for content in replied)
        calls_lost = not calls and plain(finish) in ASKED_FOR_TOOLS
        # Frameworks write zeros where a stream gave them no counts.
        counted = bool(self.input_tokens or self.output_tokens)
        reply = ModelReply(
            text="".join(text for content in replied for text in content.texts),
            calls=calls,
            results=tuple(result for content in replied for result in content.results),
            finish_reason=finish,
            id=self.reply_id,
            model=self.reply_model,
            input_tokens=self.input_tokens if counted else None,
            output_tokens=self.output_tokens if counted else None,
            cached_tokens=self.cached_tokens or 0,
        )
        whole = bool(replied) and not calls_lost
        return ModelRecord(
            **span.common(),
            request=self._request(),
            reply=reply,
            calls_recorded=whole and not any(content.calls_unread for content in replied),
            text_recorded=whole and not any(content.text_hidden for content in replied),
            tools_recorded=self.tools is not None,
            cut=span.dropped > 0,
        )

    def _request(self) -> ModelRequest:
        system: list[str] = []
        messages: list[Message] = []
        for content in self.sent:
            if content.role == "system" and not messages:
                system += content.texts
            elif content.calls or content.results or not content.text_hidden:
                messages.append(content.message())
        return ModelRequest(
            model=self.model,
            system="\n".join(system),
            tools=self.tools or (),
            messages=tuple(messages),
            previous_response_id=self.previous_response_id,
        )


def last_said(contents: list[Content], role: str) -> str | None:
    """The text of the last message, if it is from this role and asks for no tool."""
    last = contents[-1] if contents else None
    if last is None or last.role != role or last.calls or last.text_hidden:
        return None
    return "".join(last.texts) or None


def _reply_messages(body: Any) -> list[Any]:
    if isinstance(body, list):
        return [item for item in body if pick(as_dict(item), "role", "type")]
    body = as_dict(body)
    if choices := as_list(pick(body, "choices", "candidates")):
        message = pick(as_dict(choices[0]), "message", "content", "text")
        return [message] if message else []
    if output := body.get("output"):
        return list(as_list(output)) or _reply_messages(dig(output, "message"))
    if dig(body, "content", "parts"):
        return [body["content"]]
    return [body] if "role" in body or body.get("type") in ("ai", "AIMessageChunk") else []


def _count_calls(contents: list[Content]) -> int:
    return sum(len(content.calls) for content in contents)


def _name(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None
