"""Reads the cassettes of vcrpy and pytest-recording."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from vcr.filters import decode_response
from vcr.serializers import jsonserializer, yamlserializer

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.replay.conversations import Conversations, json_object, other_body
from pytest_agenttrace.replay.exchange import Exchange, Reply, Target
from pytest_agenttrace.replay.format.reader import MALFORMED
from pytest_agenttrace.replay.hooks.relay import body_bytes
from pytest_agenttrace.replay.secrets import learn_credentials
from pytest_agenttrace.replay.storable import is_storable
from pytest_agenttrace.replay.values import spell
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.routes import route

_UNREADABLE = (*MALFORMED, RecursionError, yamlserializer.yaml.YAMLError)


class NotFromVcr(FileError):
    """A sound file of some other kind."""


@dataclass
class Imported:
    exchanges: list[Exchange] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)


def read_vcr(path: Path, settings: Settings) -> Imported:
    serializer = jsonserializer if path.suffix.lower() == ".json" else yamlserializer
    imported, conversations = Imported(), Conversations()
    try:
        document = serializer.deserialize(files.read_bytes(path))
        if not isinstance(document, dict) or "interactions" not in document:
            raise NotFromVcr(f"{path} has no `interactions`, so it is not a vcrpy cassette.")
        if _spelt_out_size(document, {}) > files.MAX_STORED_BYTES:
            raise ValueError(f"its aliases expand past {files.MAX_STORED_BYTES >> 20} MB")
        for interaction in document["interactions"]:
            exchange = _exchange(interaction, conversations, settings)
            if isinstance(exchange, str):
                imported.left_out[exchange] += 1
            else:
                imported.exchanges.append(exchange)
    except _UNREADABLE as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise FileError(
            f"{path} cannot be read as a vcrpy cassette: {' '.join(problem.split())[:200]}"
        ) from None
    return imported


def _spelt_out_size(value: Any, sizes: dict[int, int]) -> int:
    if not isinstance(value, dict | list | tuple):
        return 1 + (len(value) if isinstance(value, str | bytes) else 0)
    if id(value) not in sizes:
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        sizes[id(value)] = 1 + sum(_spelt_out_size(part, sizes) for part in parts)
    return sizes[id(value)]


def _exchange(interaction: Any, conversations: Conversations, settings: Settings) -> Exchange | str:
    """The exchange, or why it is left out."""
    request = interaction["request"]
    body = request["body"]
    # vcrpy keeps aiohttp's `json=` as a mapping.
    raw = spell(body) if isinstance(body, dict) else body_bytes(body)
    fields = json_object(raw)
    found = route(request["method"], request["uri"], settings)
    if not (found and (found := found.for_body(fields))):
        return "not a model call"
    learn_credentials(request["uri"], _headers(request).items())
    reply = _reply(interaction["response"])
    target = Target.of(found)
    if not is_storable(reply, reply.read_as(target)):
        return "failed or cut off"
    parsed = conversations.read(target, other_body(raw) if fields is None else fields)
    return Exchange(parsed, target.digest(raw), reply)


def _reply(response: Any) -> Reply:
    if "status_code" in response:  # How vcrpy before 6.0 wrote a reply to httpx.
        return Reply(response["status_code"], _headers(response), body_bytes(response["content"]))
    decoded = decode_response(
        response | {"body": {"string": body_bytes(response["body"]["string"])}}
    )
    return Reply(response["status"]["code"], _headers(decoded), decoded["body"]["string"])


def _headers(message: Any) -> dict[str, str]:
    firsts = {
        name.lower(): value[0] if isinstance(value, list) else value
        for name, value in message["headers"].items()
    }
    return {name: body_bytes(value).decode("latin1") for name, value in firsts.items()}
