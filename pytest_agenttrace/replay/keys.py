"""Keys that are equal for two requests only if the model is asked the same thing."""

import functools
import hashlib
import json
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from pytest_agenttrace.replay.key_chain import Block, Chain
from pytest_agenttrace.replay.prose import normalise
from pytest_agenttrace.replay.shapes import result_shape, tidy_schema
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.wire.api import Api, Layout
from pytest_agenttrace.wire.paths import DROP, find, rewrite
from pytest_agenttrace.wire.values import Json, without

T = TypeVar("T")

# Not orjson, which writes NaN as null and refuses huge integers and lone surrogates.
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Keyer:
    """Keys one test's requests, reading each message once however many requests repeat it.

    It knows a message again by identity, so a body must not change after it was keyed.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._structural = settings.key == "structural"
        self._ignored = [".*.".join(path.split(".")) for path in settings.ignore_fields]
        self._seen: dict[tuple[str, str | None, int], tuple[object, Any]] = {}
        self._chains: dict[tuple[str, int], tuple[list[Any], Chain]] = {}

    def key(
        self, api: Api, endpoint: str, body: Json, call_names: Mapping[str, str] | None = None
    ) -> str:
        """`call_names` gives the tool, by call id, of calls that only the provider remembers."""
        conversation = api.conversation_field
        items = body.get(conversation) if conversation else None
        if not isinstance(items, list) or conversation in self._ignored:
            conversation, items = None, []
        fields = [
            self._once(api, name, body[name], self._field)
            for name in sorted(body)
            if name != conversation
        ]
        talk = self._chain(api, items, call_names or {}).digest()
        return _digest(_dump([api.name, endpoint, conversation, "".join(fields), talk]))

    def _chain(self, api: Api, items: list[Any], call_names: Mapping[str, str]) -> Chain:
        """Carries on from the request that this one extends, if that was keyed."""
        done, chain = 0, Chain(self._settings)
        for item in reversed(items):
            earlier, found = self._chains.get((api.name, id(item)), ([], chain))
            if 0 < len(earlier) <= len(items) and all(map(operator.is_, earlier, items)):
                done, chain = len(earlier), found
                del self._chains[api.name, id(item)]
                break
        for item in items[done:]:
            for block in self._once(api, None, item, self._blocks):
                chain.add(block, call_names)
        if items:
            self._chains[api.name, id(items[-1])] = (items.copy(), chain)
        return chain

    def _once(self, api: Api, name: str | None, value: Any, read: Callable[..., T]) -> T:
        place = (api.name, name, id(value))
        if place not in self._seen:
            # Holding the value keeps its id from being reused.
            self._seen[place] = (value, read(api, name, value))
        result: T = self._seen[place][1]
        return result

    def _field(self, api: Api, name: str, value: Any) -> str:
        field = rewrite({name: value}, self._ignored, lambda _: DROP)
        if not field or (self._structural and name in api.layout.unkeyed):
            return ""
        text = _dump(rewrite(field, api.layout.prompts, self._prompt))
        if self._structural and isinstance(value, dict | list):
            return _tools_digest(api.layout, text)
        return _digest(text)

    def _blocks(self, api: Api, _: None, item: Any) -> list[Block]:
        layout, conversation = api.layout, str(api.conversation_field)
        item = rewrite({conversation: item}, self._ignored, lambda _: DROP)[conversation]
        item = rewrite(item, layout.item_prompts, self._prompt)
        if layout.blocks and isinstance(item, dict) and isinstance(item.get(layout.blocks), list):
            inner = [self._block(layout, block, "in") for block in item[layout.blocks]]
            return [self._block(layout, without(item, layout.blocks), "around"), *inner]
        return [self._block(layout, item, "whole")]

    def _block(self, layout: Layout, block: Any, place: str) -> Block:
        if not isinstance(block, dict):
            return Block(_digest(_dump([place, block])))
        is_result = bool(find(block, layout.result_ids) or find(block, layout.result_values))
        name = _first_text(block, layout.result_names if is_result else layout.call_names)
        id_paths = layout.result_ids if is_result else layout.call_ids if name else ()
        call_id = _first_text(block, id_paths)
        if call_id and self._structural:
            block = rewrite(block, id_paths, lambda found: "id" if found == call_id else found)
        # The model never sees the order of an envelope's fields, and SDK releases change it.
        block = dict(sorted(block.items()))
        shape = ""
        if is_result and self._settings.volatile_tools:
            shape = _digest(_dump(["shape", place, _shaped(block, layout)]))
        return Block(_digest(_dump([place, block])), call_id, name, is_result, shape)

    def _prompt(self, text: Any) -> Any:
        if not isinstance(text, str):
            return text
        if self._structural:
            text = text.replace("\r\n", "\n")  # Before the patterns, whose `$` knows only LF.
        for number, pattern in enumerate(self._settings.volatile_text):
            text = _blank_out(pattern, f"\0{number}\0", text)
        return normalise(text) if self._structural else text


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@functools.lru_cache(maxsize=128)
def _tools_digest(layout: Layout, field_json: str) -> str:
    """Cached by text, because most tests of a suite offer the same tools."""
    field = rewrite(json.loads(field_json), layout.schemas, tidy_schema)
    return _digest(_dump(rewrite(field, layout.descriptions, _description)))


def _description(text: Any) -> Any:
    return normalise(text) if isinstance(text, str) else text


def _first_text(block: Json, paths: tuple[str, ...]) -> str | None:
    return next((found for found in find(block, paths) if found and isinstance(found, str)), None)


def _shaped(block: Json, layout: Layout) -> Any:
    # A list is content parts, whose text a longer path reaches.
    return rewrite(
        block, layout.result_values, lambda v: v if isinstance(v, list) else result_shape(v)
    )


def _blank_out(pattern: re.Pattern[str], mark: str, text: str) -> str:
    return pattern.sub(lambda found: mark if found[0] else "", text)
