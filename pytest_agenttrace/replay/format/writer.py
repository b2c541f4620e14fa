"""Turns exchanges into a file's entries: redacted, and pointing back instead of repeating."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pytest_agenttrace.redaction import redact, redact_json
from pytest_agenttrace.replay.exchange import Exchange, Request, model_api
from pytest_agenttrace.replay.format import FORMAT
from pytest_agenttrace.replay.format.replies import store_reply
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.values import is_portable, spell

_WORTH_A_REFERENCE = 48
_LINE = 100


@dataclass(frozen=True, slots=True)
class _Literal:
    original: Any  # Kept alive, because its id is the memo's key.
    stored: Any
    text: bytes
    redacted: bool


@dataclass(slots=True)
class _Run:
    """Items `start` to `stop` of the same field in exchange `number`."""

    number: int
    start: int
    stop: int

    def __str__(self) -> str:
        return f"$items {self.start + 1}-{self.stop} of {self.number}"


class Writer:
    """Writes one file. Each entry may refer to those before it."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._count = 0
        self._numbers: dict[Request, int] = {}
        self._with_secrets: set[Request] = set()
        self._literals: dict[int, _Literal] = {}
        self._fields: dict[tuple[str, bytes], int] = {}
        self._items: dict[tuple[str, bytes], tuple[int, int]] = {}
        self._lists: dict[tuple[str, int], tuple[int, list[bytes]]] = {}

    def entry(self, exchange: Exchange) -> dict[str, Any]:
        request, target = exchange.request, exchange.request.target
        self._count += 1
        entry: dict[str, Any] = {
            "number": self._count,
            "api": target.api,
            "endpoint": redact(target.endpoint),
            "digest": exchange.digest,
        }
        fields = {
            name: self._conversation(request, name)
            if name == request.talk
            else self._field(request, name)
            for name in request.fields
        }
        if exchange.key_before_redaction or entry["endpoint"] != target.endpoint:
            self._with_secrets.add(request)
        if request in self._with_secrets:
            entry["key"] = exchange.key_before_redaction or self._keys.of(request)
        self._numbers[request] = self._count
        reply = store_reply(exchange.reply, from_model=model_api(target.api) is not None)
        return entry | {"request": fields, "reply": reply}

    def _conversation(self, request: Request, name: str) -> list[Any]:
        earlier, kept = request.earlier, request.kept
        while earlier and earlier not in self._numbers:
            kept, earlier = min(kept, earlier.kept), earlier.earlier
        if not (earlier and kept):
            return self._list(request, name, request.conversation(), 0)
        if earlier in self._with_secrets:
            self._with_secrets.add(request)
        opening = str(_Run(self._numbers[earlier], 0, kept))
        return [opening, *self._list(request, name, request.conversation(kept), kept)]

    def _field(self, request: Request, name: str) -> Any:
        value = request.fields[name]
        literal = self._literal(request, value)
        if len(literal.text) < _WORTH_A_REFERENCE and not isinstance(value, list):
            return literal.stored
        first = self._fields.setdefault((name, literal.text), self._count)
        if first != self._count and len(literal.text) >= _WORTH_A_REFERENCE:
            return f"$same as {first}"
        return self._list(request, name, value, 0) if isinstance(value, list) else literal.stored

    def _list(self, request: Request, name: str, items: list[Any], offset: int) -> list[Any]:
        literals = [self._literal(request, item) for item in items]
        parts: list[Any] = []
        for literal in literals:
            place = self._items.get((name, literal.text))
            if parts and isinstance(parts[-1], _Run) and self._follows(name, parts[-1], literal):
                parts[-1].stop += 1
            elif place and len(literal.text) >= _WORTH_A_REFERENCE:
                parts.append(_Run(place[0], place[1], place[1] + 1))
            else:
                parts.append(literal.stored)
        self._lists[name, self._count] = offset, [literal.text for literal in literals]
        for index, literal in enumerate(literals, offset):
            self._items[name, literal.text] = self._count, index
        return [str(part) if isinstance(part, _Run) else part for part in parts]

    def _follows(self, name: str, run: _Run, literal: _Literal) -> bool:
        offset, texts = self._lists[name, run.number]
        return texts[run.stop - offset : run.stop - offset + 1] == [literal.text]

    def _literal(self, request: Request, value: Any) -> _Literal:
        literal = self._literals.get(id(value))
        if literal is None:
            stored = redact_json(value)
            text = spell(stored)
            if not is_portable(stored):
                stored = f"$json {text.decode()}"
            elif isinstance(stored, str) and stored.startswith("$"):
                stored = f"${stored}"
            literal = _Literal(value, stored, text, redacted=text != spell(value))
            self._literals[id(value)] = literal
        if literal.redacted:
            self._with_secrets.add(request)
        return literal


def cassette_text(exchanges: Iterable[Exchange], keys: Keys, **notes: Any) -> bytes:
    writer = Writer(keys)
    entries = [writer.entry(exchange) for exchange in exchanges]
    document = {"format": FORMAT, **notes, "exchanges": entries}
    return _laid_out(document, "\n", levels=5).encode() + b"\n"


def _laid_out(value: Any, newline: str, levels: int) -> str:
    """Indented down to one message, tool or event a line, which is how a diff reads best."""
    if levels <= 2 or not isinstance(value, dict | list):
        text = spell(value).decode()
        if not levels or len(text) <= _LINE or not isinstance(value, dict | list):
            return text
    inner = newline + "  "
    if isinstance(value, list):
        lines, ends = [_laid_out(item, inner, levels - 1) for item in value], "[]"
    else:
        lines, ends = [], "{}"
        for name, item in value.items():
            lines.append(f"{spell(name).decode()}: {_laid_out(item, inner, levels - 1)}")
    return ends[0] + inner + f",{inner}".join(lines) + newline + ends[1] if lines else ends
