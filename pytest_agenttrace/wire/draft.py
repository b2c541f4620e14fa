"""A reply as it is put together from a stream's events."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from pytest_agenttrace.redaction import redact
from pytest_agenttrace.trace.messages import AskedCall, ModelReply, ToolReply
from pytest_agenttrace.wire.values import as_text, dig, string

_LONGEST_ERROR = 300


class BadReply(Exception):
    """The reply reports an error, or breaks its API's rules."""


def describe_error(error: Any) -> str:
    # Redacted first, since a secret that is cut in half is no longer recognised.
    return redact(as_text(dig(error, "message") or error)).strip()[:_LONGEST_ERROR]


@dataclass(slots=True)
class DraftCall:
    """`whole_args` stands for the arguments unless `pieces` of them are streamed."""

    id: str | None = None
    name: str = ""
    whole_args: str = ""
    pieces: list[str] = field(default_factory=list)
    run_by_provider: bool = False

    def finish(self) -> AskedCall:
        args = "".join(self.pieces) or self.whole_args
        return AskedCall(self.id, self.name, args, self.run_by_provider)


@dataclass(slots=True)
class Draft:
    text: list[str] = field(default_factory=list)
    calls: list[DraftCall] = field(default_factory=list)
    # The call that is being streamed at each position of the reply.
    open_calls: dict[Hashable, DraftCall] = field(default_factory=dict)
    results: list[ToolReply] = field(default_factory=list)
    finish_reason: str | None = None
    id: str | None = None
    model: str | None = None
    # Counts as the API names them, for a stream that gives them in several events.
    usage: dict[str, Any] = field(default_factory=dict)
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    choices_ended: dict[int, bool] = field(default_factory=dict)
    complete: bool = False

    def identify(self, id: Any, model: Any) -> None:
        self.id = string(id) or self.id
        self.model = string(model) or self.model

    def start_call(self, position: Hashable, call: AskedCall) -> DraftCall:
        started = DraftCall(call.id, call.name, call.raw_args or "", [], call.run_by_provider)
        self.calls.append(started)
        self.open_calls[position] = started
        return started

    def add(self, position: Hashable, part: str | AskedCall | ToolReply) -> None:
        if isinstance(part, str):
            self.text.append(part)
        elif isinstance(part, AskedCall):
            self.start_call(position, part)
        else:
            self.results.append(part)

    def continue_call(self, position: Hashable, piece: Any) -> None:
        if position not in self.open_calls:
            raise BadReply("The stream holds arguments for a tool call that it never began.")
        self.open_calls[position].pieces.append(as_text(piece))

    def end(self, reason: Any) -> None:
        self.finish_reason = string(reason) or self.finish_reason
        self.complete = True

    def finish(self, error: str | None) -> ModelReply:
        return ModelReply(
            text="".join(self.text),
            calls=tuple(call.finish() for call in self.calls),
            results=tuple(self.results),
            finish_reason=self.finish_reason,
            id=self.id,
            model=self.model,
            input_tokens=self.input_tokens,
            output_tokens=self.output_tokens,
            cached_tokens=self.cached_tokens,
            error=error if error != "" else "The reply reports an error.",
        )
