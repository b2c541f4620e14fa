"""The requests that one test made, and what of them goes into its cassette."""

from dataclasses import dataclass
from pathlib import Path

from pytest_agenttrace import files
from pytest_agenttrace.replay.cassette import Cassette
from pytest_agenttrace.replay.exchange import Exchange, Request
from pytest_agenttrace.replay.format.writer import cassette_text
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.sources import Source, Sources
from pytest_agenttrace.trace.records import ModelRecord


@dataclass(eq=False)
class Call:
    """One request of the test. `exchange` is set once it has a reply worth storing.

    `replacement` is a body to send in place of the one that the agent gave its client.
    """

    request: Request
    digest: str
    repeat: int = 0
    source: Source | None = None
    exchange: Exchange | None = None
    record: ModelRecord | None = None
    replacement: bytes | None = None


@dataclass
class Counts:
    """`structural`, `pending` and `borrowed` each count a part of `replayed`."""

    replayed: int = 0
    structural: int = 0
    pending: int = 0
    borrowed: int = 0
    sent: int = 0

    def add_replayed(self, source: Source, *, structural: bool) -> None:
        self.replayed += 1
        self.structural += structural
        self.pending += source is Source.HELD
        self.borrowed += source is Source.BORROWED


class Calls(list[Call]):
    """`complete` says that no request was left without a reply."""

    def commit(self, cassette: Cassette, sources: Sources, *, complete: bool) -> None:
        if self and not self._are_stored(cassette, sources):
            cassette.commit(self._exchanges(), complete=complete)

    def export(self, path: Path, keys: Keys, *, complete: bool) -> None:
        files.write_whole(path, cassette_text(self._exchanges(), keys, complete=complete))

    def _exchanges(self) -> list[Exchange]:
        return [call.exchange for call in self if call.exchange]

    def _are_stored(self, cassette: Cassette, sources: Sources) -> bool:
        if any(call.source is not Source.OWN for call in self):
            return False
        if len(sources.own.played) < len(sources.own.exchanges) and not cassette.shared:
            return False
        # A pattern that was added since must take its text out of the file.
        patterns = cassette.settings.redact
        text = (sources.content or b"").decode() if patterns else ""
        return not any(pattern.search(text) for pattern in patterns)
