"""A reply as it is stored: JSON as JSON, a stream as its events, and no secret or time."""

import base64
import re
from collections.abc import Callable
from typing import Any

import orjson

from pytest_agenttrace.files import MAX_STORED_BYTES
from pytest_agenttrace.redaction import map_leaves, redact, redact_json
from pytest_agenttrace.replay.exchange import Reply
from pytest_agenttrace.replay.format.clocks import stop_clocks
from pytest_agenttrace.replay.format.folding import fold, unfold
from pytest_agenttrace.replay.format.strands import redact_strands
from pytest_agenttrace.replay.values import is_portable, parse, spell
from pytest_agenttrace.wire import streams

Event = dict[str, Any]

# What a client needs in order to read the body or to go on. The rest names accounts and servers.
_KEPT_HEADERS = frozenset(
    {"content-type", "location", "link", "x-amzn-errortype"}
    | {"x-amzn-bedrock-input-token-count", "x-amzn-bedrock-output-token-count"}
)
_SSE_FIELD = re.compile(r"(data|event|id|retry|): ?(.*)", re.DOTALL)


def store_reply(reply: Reply, *, from_model: bool) -> dict[str, Any]:
    """A model's reply keeps its meaning. Any other keeps its bytes: a tool may pass them on."""
    headers = {name: reply.headers[name] for name in sorted(_KEPT_HEADERS & reply.headers.keys())}
    head = {"status": reply.status, "headers": redact_json(headers)}
    kind, events = split(reply)
    if not kind:
        return head | _verbatim(reply.body)
    # Gemini can stream as one JSON list.
    whole = events[0]["data"] if kind == "json" else None
    chunks = [{"data": chunk} for chunk in whole] if isinstance(whole, list) else events
    for chunk in chunks if from_model else ():
        stop_clocks(chunk.get("data"))
    before = spell(events)
    if kind != "json" or from_model:
        redact_strands(chunks)
    events = redact_json(events)
    had_secrets = spell(events) != before
    if had_secrets:
        _drop_logprobs(events)
    stored = head | {kind: events[0]["data"] if kind == "json" else fold(events)}
    if from_model or (had_secrets and kind != "json"):
        return stored
    verbatim = head | _verbatim(reply.body)
    same = load_reply(map_leaves(stored, lambda leaf: leaf)) == load_reply(verbatim)
    return stored if same else verbatim


def load_reply(stored: dict[str, Any], room: int = MAX_STORED_BYTES) -> Reply:
    """Raises if `stored` is malformed or the body would pass `room` bytes. Changes `stored`."""
    status, headers = stored["status"], stored["headers"]
    if type(status) is not int or not 100 <= status < 600:
        raise ValueError("its `status` is not an HTTP status")
    if not all(isinstance(value, str) for value in headers.values()):
        raise ValueError("a header is not text")
    return Reply(status, headers, _body(stored, room))


def split(reply: Reply) -> tuple[str | None, list[Event]]:
    """The body's framing and events. Servers get the content type wrong, so the body decides."""
    for kind, read in _READERS.items():
        try:
            if events := read(reply.body):
                return kind, events
        except ValueError:
            continue
    return None, []


def _body(stored: dict[str, Any], room: int) -> bytes:
    if "json" in stored:
        return orjson.dumps(stored["json"])
    if "text" in stored:
        return str.encode(stored["text"])
    if "base64" in stored:
        return base64.b64decode(stored["base64"], validate=True)
    for kind, frame in _FRAMERS.items():
        if kind in stored:
            frames = []
            for event in stored[kind]:
                frames.append(frame(event, unfold(event, room)))
                room -= len(frames[-1])
            return b"".join(frames)
    raise ValueError("its reply has no body")


def _verbatim(body: bytes) -> dict[str, str]:
    try:
        return {"text": redact(body.decode())}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(redact(body.decode("latin1")).encode("latin1")).decode()}


def _drop_logprobs(events: list[Event]) -> None:
    """They spell the reply again token by token, and as numbers."""
    holders: list[Any] = [events]
    while holders:
        holder = holders.pop()
        if isinstance(holder, dict):
            for name in holder.keys() & {"logprobs", "logprobsResult"}:
                holder[name] = [] if isinstance(holder[name], list) else None
            holders += holder.values()
        elif isinstance(holder, list):
            holders += holder


def _json_event(text: str | bytes) -> Event:
    data = parse(text)
    if not is_portable(data):
        raise ValueError("not every JSON reader can hold it")
    return {"data": data}


def _event(text: str) -> Event:
    try:
        return _json_event(text)
    except ValueError:
        return {"text": text}


def _read_sse(body: bytes) -> list[Event]:
    events, labels, data = [], {}, []
    for line in (*body.removeprefix(b"\xef\xbb\xbf").splitlines(), b""):
        if field := _SSE_FIELD.fullmatch(line.decode()):
            if field[1] == "data":
                data.append(field[2])
            elif field[1] in {"event", "id"}:
                labels[field[1]] = field[2]
        elif line:
            raise ValueError("not server-sent events")
        else:
            events += [labels | _event("\n".join(data))] if data else []
            labels, data = {}, []
    return events


def _read_lines(body: bytes) -> list[Event]:
    lines = [line.decode() for line in body.splitlines() if line.strip()]
    if len(lines) < 2 or not all(isinstance(parse(line), dict) for line in lines):
        raise ValueError("not JSON lines")
    return [_event(line) for line in lines]


def _read_aws(body: bytes) -> list[Event]:
    events = []
    for headers, payload in streams.split_aws_events(body):
        event = _event(payload.decode())
        # InvokeModel wraps the model's own event in base64, where a secret would go unseen.
        wrapped = event["data"].get("bytes") if isinstance(event.get("data"), dict) else None
        if isinstance(wrapped, str):
            event = {"wrapped": True} | _event(base64.b64decode(wrapped).decode())
        events.append({"headers": headers} | event)
    return events


def _frame_sse(event: Event, payloads: list[bytes]) -> bytes:
    labels = "".join(f"{name}: {event[name]}\n" for name in ("event", "id") if name in event)
    start = f"{labels}data: ".encode()
    return b"".join([start + data.replace(b"\n", b"\ndata: ") + b"\n\n" for data in payloads])


def _frame_lines(event: Event, payloads: list[bytes]) -> bytes:
    return b"\n".join(payloads) + b"\n"


def _frame_aws(event: Event, payloads: list[bytes]) -> bytes:
    if event.get("wrapped"):
        payloads = [b'{"bytes":"%s"}' % base64.b64encode(data) for data in payloads]
    return streams.join_aws_events(streams.AwsEvent(event["headers"], data) for data in payloads)


_READERS: dict[str, Callable[[bytes], list[Event]]] = {
    "json": lambda body: [_json_event(body)],
    "sse": _read_sse,
    "lines": _read_lines,
    "aws": _read_aws,
}
_FRAMERS = {"sse": _frame_sse, "lines": _frame_lines, "aws": _frame_aws}
