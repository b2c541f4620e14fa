"""Requests as the model reads them: without ids, and with results in the order of their calls."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from pytest_agenttrace.diff.arguments import comparable
from pytest_agenttrace.redaction import redact
from pytest_agenttrace.replay.shapes import result_shape
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.json_text import json_text
from pytest_agenttrace.trace.messages import AskedCall, Message, ModelRequest
from pytest_agenttrace.trace.values import parse_container


@dataclass(frozen=True, slots=True)
class Said:
    """One message or one tool's result. Two are equal if replay could not tell them apart."""

    role: str
    essence: str
    tool: str | None = None
    text: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True, eq=False)
class Transcript:
    """A conversation up to `last`. Equal conversations are the same object."""

    earlier: "Transcript | None" = None
    last: Said | None = None
    length: int = 0


class Transcripts:
    """Reads each message once, however many requests repeat it."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._empty = Transcript()
        self._next: dict[tuple[Transcript, Said], Transcript] = {}
        self._read: dict[ModelRequest, Transcript] = {}
        self._calls: dict[str | None, tuple[int, str]] = {}

    def of(self, request: ModelRequest) -> Transcript:
        unread = []
        link: ModelRequest | None = request
        while link is not None and link not in self._read:
            unread.append(link)
            link = link.earlier
        transcript = self._empty if link is None else self._read[link]
        for link in reversed(unread):
            for said in self._said(link.messages):
                longer = Transcript(transcript, said, transcript.length + 1)
                transcript = self._next.setdefault((transcript, said), longer)
            self._read[link] = transcript
        return transcript

    def shared_with(self, transcript: Transcript) -> dict[Transcript, int]:
        """For each transcript read so far, how long a start it has in common with this one."""
        shared = {step: step.length for step in steps(transcript)} | {self._empty: 0}
        for (earlier, _), longer in self._next.items():
            shared.setdefault(longer, shared[earlier])
        return shared

    def _said(self, messages: Iterable[Message]) -> list[Said]:
        placed: list[tuple[int, Said]] = []
        for message in messages:
            for result in message.results:
                place, name = self._calls.get(result.call_id) or (0, result.name or "")
                placed.append((place, self._result(name, redact(result.content or ""))))
            for place, call in enumerate(message.calls):
                if call.id:
                    self._calls[call.id] = place, call.name
            if message.text or message.calls or not message.results:
                text = redact("\n".join([message.text, *map(_call_text, message.calls)]))
                placed.append((0, Said(message.role, text, None, text)))
        runs = groupby(placed, key=lambda pair: pair[1].role == "tool")
        return [said for _, run in runs for _, said in sorted(run, key=lambda pair: pair[0])]

    def _result(self, tool: str, text: str) -> Said:
        volatile = tool in self._settings.volatile_tools
        return Said("tool", result_shape(text) if volatile else text, tool, text)


def steps(transcript: Transcript) -> list[Transcript]:
    """The transcript after each thing said, from the first on."""
    found = []
    while transcript.earlier is not None:
        found.append(transcript)
        transcript = transcript.earlier
    return found[::-1]


def _call_text(call: AskedCall) -> str:
    args = comparable(parse_container(call.raw_args or ""))
    return f"{call.name}({json_text(args, sort_keys=True)})"
