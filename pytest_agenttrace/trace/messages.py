"""What a model was sent and what it replied, in no provider's format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool as offered to the model."""

    name: str
    description: str = ""
    schema: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class AskedCall:
    """A tool call in a model's reply. `raw_args` is None where content was not captured."""

    id: str | None
    name: str
    raw_args: str | None
    run_by_provider: bool = False


@dataclass(frozen=True, slots=True)
class ToolReply:
    """A tool's result as the model saw it. `failed` is None where the API has no error flag."""

    call_id: str | None
    content: str | None
    name: str | None = None
    failed: bool | None = None


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    calls: tuple[AskedCall, ...] = ()
    results: tuple[ToolReply, ...] = ()


@dataclass(frozen=True, slots=True, eq=False)
class ModelRequest:
    """Each request repeats the conversation, so it holds only what it adds to `earlier`.

    `system` is the whole opening system prompt, which `messages` does not repeat.
    """

    model: str | None = None
    system: str = ""
    tools: tuple[Tool, ...] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)
    messages: tuple[Message, ...] = ()
    earlier: "ModelRequest | None" = field(default=None, repr=False)
    previous_response_id: str | None = None

    def conversation(self) -> list[Message]:
        """Every message sent. Linear in the conversation, so do not call it for each round."""
        parts = []
        request: ModelRequest | None = self
        while request is not None:
            parts.append(request.messages)
            request = request.earlier
        return [message for part in reversed(parts) for message in part]


@dataclass(frozen=True, slots=True)
class ModelReply:
    """`error` is set for a refused, malformed or cut-off reply; the rest is what could be read.

    `input_tokens` includes `cached_tokens`. `results` answers the calls that the provider ran.
    """

    text: str = ""
    calls: tuple[AskedCall, ...] = ()
    results: tuple[ToolReply, ...] = ()
    finish_reason: str | None = None
    id: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    error: str | None = None
