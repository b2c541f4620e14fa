"""One test's stored files."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.replay.behaviour import same_behaviour
from pytest_agenttrace.replay.exchange import PLAIN_HTTP, Exchange, model_api
from pytest_agenttrace.replay.format import FORMAT
from pytest_agenttrace.replay.format.reader import read_cassette
from pytest_agenttrace.replay.format.writer import cassette_text
from pytest_agenttrace.replay.held import Held
from pytest_agenttrace.replay.library import Library
from pytest_agenttrace.replay.locks import locked
from pytest_agenttrace.replay.matching import Keys, Playlist
from pytest_agenttrace.replay.names import BASELINE_SUFFIX, CASSETTE_SUFFIX
from pytest_agenttrace.replay.values import digest
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.messages import ModelRequest


@dataclass(frozen=True)
class Cassette:
    """`shared` marks one that several tests name, so that none drops the others' exchanges."""

    path: Path
    root: Path = field(compare=False, repr=False)
    settings: Settings = field(compare=False, repr=False)
    library: Library = field(compare=False, repr=False)
    shared: bool = field(default=False, compare=False)

    @property
    def baseline_path(self) -> Path:
        return self.path.with_name(self.name + BASELINE_SUFFIX)

    @property
    def name(self) -> str:
        """The test's name as the file spells it."""
        return self.path.name.removesuffix(CASSETTE_SUFFIX)

    @property
    def test_file(self) -> str:
        folder = self.path.parent.relative_to(self.library.folder)
        return f"{folder.as_posix()}.py" if folder.parts else ""

    @property
    def seems_orphaned(self) -> bool:
        return self.library.is_orphan(self.path)

    def content(self) -> bytes | None:
        return files.read_bytes(self.path) if _exists(self.path) else None

    def exchanges(self) -> list[Exchange]:
        content = self.content()
        return [] if content is None else read_cassette(self.path, content)

    def recorded_requests(self) -> list[ModelRequest]:
        return [sent for each in self.exchanges() if (sent := each.request.as_round())]

    def adopt(self, exported: Path, *, passed: bool) -> None:
        """Commits a run that `Player.export` wrote. A failed run's replies are held already."""
        if passed:
            content = files.read_bytes(exported)
            complete = files.parse_stored(exported, content, newest_format=FORMAT)["complete"]
            self.commit(read_cassette(exported, content), complete=complete)

    def commit(self, exchanges: Sequence[Exchange], *, complete: bool = True) -> None:
        """A run that lacks a reply, or made no call, is no reason to throw a recording away."""
        if not exchanges or (not complete and _exists(self.path)):
            return
        with self._one_writer():
            try:
                old = self.exchanges()
            except FileError:
                # Only `record` gets here, and replacing a damaged file is what it is for.
                old = []
            keys = Keys(self.settings)
            text = cassette_text([*exchanges, *self._still_needed(old, exchanges, keys)], keys)
            new = read_cassette(self.path, text)
            if not same_behaviour(old, new, self.settings) or self._holds_secrets(old, keys):
                files.write_whole(self.path, text)
                self.library.note_written(self.path)
        Held(self.root, self.path, None).clear()

    def delete(self) -> list[Path]:
        """Removes the cassette and the baseline, where they are ours. Returns what it removed."""
        deleted = [path for path in (self.path, self.baseline_path) if is_ours(path)]
        for path in deleted:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise FileError(f"{path} cannot be deleted: {error.strerror}.") from error
        Held(self.root, self.path, None).clear()
        with contextlib.suppress(OSError):  # A folder that still holds something stays.
            for folder in self.path.relative_to(self.library.folder).parents[:-1]:
                (self.library.folder / folder).rmdir()
        return deleted

    def _still_needed(
        self, old: list[Exchange], new: Sequence[Exchange], keys: Keys
    ) -> list[Exchange]:
        """Other tests' exchanges, and the judge's verdicts when the judge was not asked."""
        if not self.shared:
            asked = {PLAIN_HTTP, *(exchange.request.target.api for exchange in new)}
            unasked = [each for each in old if each.request.target.api not in asked]
            return [each for each in unasked if model_api(each.request.target.api) is None]
        playlist = Playlist(old, keys)
        for exchange in new:
            playlist.play(exchange.request, exchange.digest)
        return [exchange for exchange in old if exchange not in playlist.played]

    def _holds_secrets(self, old: list[Exchange], keys: Keys) -> bool:
        """Text that has become a secret since, even in a place that no key looks at."""
        content = self.content() or b""
        return cassette_text(old, keys).count(b"[redacted") > content.count(b"[redacted")

    def _one_writer(self) -> contextlib.AbstractContextManager[None]:
        if not self.shared:
            return contextlib.nullcontext()
        return locked(files.work_folder(self.root) / "locks" / digest(str(self.path)))


def is_ours(path: Path) -> bool:
    """Other tools keep JSON in folders called `cassettes` too."""
    try:
        document = files.read_stored(path, newest_format=FORMAT)
    except FileError:
        return False
    return path.name.endswith(BASELINE_SUFFIX) or isinstance(document.get("exchanges"), list)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error
