"""The builder's input: one neutral record per span, wire exchange or watched call."""

from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.trace.messages import ModelReply, ModelRequest, Tool


@dataclass(frozen=True, slots=True)
class Stack:
    """What wrote a span. Each text is the sentence that tells a user how to switch a fact on.

    `traces_tools` is true where every tool that runs gets a span.
    """

    content: str = "Switch on content capture in the library that writes the spans."
    model_spans: str = "Instrument the model's SDK too."
    tools_offered: str = "Record them in gen_ai.tool.definitions on each model span."
    agent_names: str = (
        "Switch on the framework's tracing, or run each agent in a span with "
        'gen_ai.operation.name="invoke_agent" and gen_ai.agent.name.'
    )
    traces_tools: bool = False


NO_STACK = Stack()


@dataclass(slots=True, kw_only=True, eq=False)
class Record:
    """A span of no special kind. Times are nanoseconds; `end` is None while it runs.

    `source` tells apart the libraries that may each have traced the same call. `agent` and `step`
    are the agent's name and the graph's step number, where the span itself carries them.
    """

    id: str
    parent_id: str | None = None
    trace_id: str | None = None
    start: int = 0
    end: int | None = None
    error: str | None = None
    source: str = ""
    stack: Stack = NO_STACK
    agent: str | None = None
    step: int | None = None

    @property
    def layer(self) -> str:
        return self.source


@dataclass(slots=True, kw_only=True, eq=False)
class UnreadRecord(Record):
    """A span that may be a tool call, in a format that no dialect reads."""

    name: str


@dataclass(slots=True, kw_only=True, eq=False)
class AgentRecord(Record):
    """A `remote` agent runs in another service, which may keep its spans to itself.

    `output_call` is the id of the tool call that the framework took as the agent's answer.
    """

    name: str | None = None
    input: str | None = None
    output: str | None = None
    tools: tuple[Tool, ...] | None = None
    remote: bool = False
    output_call: str | None = None


@dataclass(slots=True, kw_only=True, eq=False)
class ModelRecord(Record):
    """A `*_recorded` flag is false where an empty value means "not captured", not "none".

    A `secondhand` record only quotes the reply of a model call inside it. A `scripted` one comes
    from a framework's fake model, which sends nothing. A `cut` one lost attributes to a limit.
    A `live` one is a span of this process, written while the wire was listened to.
    """

    request: ModelRequest | None = None
    reply: ModelReply | None = None
    from_wire: bool = False
    replayed: bool = False
    calls_recorded: bool = True
    text_recorded: bool = True
    tools_recorded: bool = True
    cut: bool = False
    secondhand: bool = False
    scripted: bool = False
    live: bool = False

    @property
    def layer(self) -> str:
        return "the wire" if self.from_wire else self.source

    @property
    def failure(self) -> str | None:
        return (self.reply.error if self.reply else None) or self.error


@dataclass(slots=True, kw_only=True, eq=False)
class ToolRecord(Record):
    """`raw_args` and `result` are text, or None where they were not captured.

    `args_lost` says that the framework may have replaced unreadable arguments in all its spans.
    A `transport` record is the request that carried a call to a tool server.
    """

    name: str
    call_id: str | None = None
    raw_args: str | None = None
    result: str | None = None
    watched: bool = False
    received_args: dict[str, Any] | None = None
    args_lost: bool = False
    transport: bool = False
    handoff_to: str | None = None

    @property
    def layer(self) -> str:
        return "the watch" if self.watched else self.source
