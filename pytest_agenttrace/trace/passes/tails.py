"""The end of a request: the model's last reply, and what the agent put after it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pytest_agenttrace.trace.messages import Message, ToolReply
from pytest_agenttrace.trace.passes.drafts import Call


@dataclass(slots=True)
class Tail:
    """`echo` is last message first. `before` is the fingerprint of all that precedes it."""

    echo: list[Message] = field(default_factory=list)
    results: list[ToolReply] = field(default_factory=list)
    user_text: str | None = None
    before: int | None = None


def read_tail(backwards: Iterator[tuple[Message, int]]) -> Tail:
    tail = Tail()
    for message, before in backwards:
        if message.role == "assistant":
            tail.echo.append(message)
            tail.before = before
        elif tail.echo:
            break
        else:
            tail.results += reversed(message.results)
            spoke = message.role == "user" and (message.text or not message.results)
            if spoke and tail.user_text is None:
                tail.user_text = message.text
    tail.results.reverse()
    return tail


def interleaved_results(
    calls: list[Call], backwards: Iterator[tuple[Message, int]]
) -> list[ToolReply]:
    """Some agents retell parallel calls as one pair of messages for each."""
    ids = {call.id for call in calls}
    results: list[ToolReply] = []
    pending: list[ToolReply] = []
    untold = len(calls)
    for message, _ in backwards:
        pending += reversed(message.results)
        if message.role == "assistant":
            if untold <= 0 or not message.calls or message.calls[0].id not in ids:
                break
            untold -= len(message.calls)
            results += pending
            pending = []
    return results[::-1]
