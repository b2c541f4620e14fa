"""The conversation's part of a replay key, built up a message at a time."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from pytest_agenttrace.settings import Settings

_NOT_IN_THE_REQUEST = -1


@dataclass(frozen=True, slots=True)
class Block:
    """A message, or one part of it. A result also has the digest of its `shape`."""

    digest: str
    id: str | None = None
    name: str | None = None
    is_result: bool = False
    shape: str = ""


class Chain:
    """A result is known by the position of its call, which stands in for the call's id."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._hash = hashlib.sha256()
        self._length = 0
        self._calls: dict[str | None, tuple[int, str | None]] = {}
        self._results: list[tuple[int, str]] = []

    def add(self, block: Block, call_names: Mapping[str, str]) -> None:
        if block.is_result:
            self._add_result(block, call_names)
            return
        self._hash.update(self._last_results() + block.digest.encode())
        self._results = []
        self._length += 1
        if block.id:
            self._calls[block.id] = (self._length, block.name)

    def digest(self) -> str:
        whole = self._hash.copy()
        whole.update(self._last_results())
        return whole.hexdigest()

    def _add_result(self, block: Block, call_names: Mapping[str, str]) -> None:
        unseen = (_NOT_IN_THE_REQUEST, call_names.get(block.id or ""))
        position, name = self._calls.get(block.id, unseen)
        is_volatile = (name or block.name) in self._settings.volatile_tools
        digest = block.shape if is_volatile else block.digest
        if position == _NOT_IN_THE_REQUEST:
            digest += f" {block.id}"
        self._results.append((position, digest))

    def _last_results(self) -> bytes:
        """In call order. Without ids only its place says which call a result answers."""
        results = self._results
        has_ids = all(position != _NOT_IN_THE_REQUEST for position, _ in results)
        if has_ids and self._settings.key == "structural":
            results = sorted(results, key=lambda result: result[0])
        return ascii(results).encode()
