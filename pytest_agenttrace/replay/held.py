"""Replies that were paid for but not yet committed.

Each is appended to a journal as it arrives, so it outlives a failure, Ctrl-C or a crash.
"""

import contextlib
import os
import time
from functools import cached_property
from pathlib import Path

import orjson

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.replay.exchange import Exchange
from pytest_agenttrace.replay.format import FORMAT
from pytest_agenttrace.replay.format.reader import MALFORMED, Reader
from pytest_agenttrace.replay.format.writer import Writer
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.values import digest, spell
from pytest_agenttrace.settings import WORK_FOLDER


class Held:
    """What waits for one cassette. It expires when `committed`, that file's content, changes."""

    def __init__(self, root: Path, cassette: Path, committed: bytes | None) -> None:
        self._root = root
        self._folder = held_folder(root, cassette)
        self._committed = committed or b""
        self._journal: tuple[Path, Writer] | None = None

    def read(self) -> list[tuple[int, Exchange]]:
        """Oldest first, each with how often the test had made that same request before."""
        journals = sorted(path for path in self._journals() if path.name.startswith(self._version))
        return [entry for journal in journals for entry in _read_journal(journal)]

    def add(self, exchange: Exchange, repeat: int, keys: Keys) -> None:
        # Another run of the same test may have passed and cleared the folder.
        if self._journal is None or not self._journal[0].exists():
            files.work_folder(self._root)
            name = f"{self._version}-{time.time_ns():020}-{os.getpid()}.jsonl"
            self._journal = self._folder / name, Writer(keys)
        path, writer = self._journal
        line = spell({"format": FORMAT, "repeat": repeat} | writer.entry(exchange)) + b"\n"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as journal:
                journal.write(line)
        except OSError as error:
            self._journal = None
            raise FileError(f"{path} cannot be written: {error.strerror}.") from error

    def clear(self) -> None:
        # The folder stays, since another run of the test may be about to write in it.
        with contextlib.suppress(OSError):
            for journal in self._journals():
                journal.unlink(missing_ok=True)

    def _journals(self) -> list[Path]:
        try:
            return list(self._folder.iterdir())
        except OSError:
            return []

    @cached_property
    def _version(self) -> str:
        return digest(self._committed.replace(b"\r\n", b"\n"))[:12]


def held_folder(root: Path, cassette: Path) -> Path:
    # Relative to the project, so that a CI cache or a moved checkout keeps it.
    name = digest(str(cassette).removeprefix(str(root)))[:16]
    return root.joinpath(WORK_FOLDER, "held", name)


def _read_journal(path: Path) -> list[tuple[int, Exchange]]:
    """Up to the first damaged line: a crash can cut the last one short."""
    entries, reader = [], Reader()
    with contextlib.suppress(FileError, *MALFORMED):
        for line in files.read_bytes(path).splitlines():
            entry = orjson.loads(line)
            if entry["format"] > FORMAT:
                break
            entries.append((int(entry["repeat"]), reader.add(entry)))
    return entries
