"""All of a project's cassettes, searched for a request that the test's own does not hold."""

import contextlib
import difflib
import functools
import os
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.replay.exchange import Exchange
from pytest_agenttrace.replay.format.reader import read_cassette
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.names import BASELINE_SUFFIX, CASSETTE_SUFFIX
from pytest_agenttrace.settings import Settings

_CLOSELY_RANKED = 50
# Listing the folder for each new test would cost the square of their number. It only finds other
# processes' files, and a real model's reply outlasts a pause of this many times its cost.
_LISTING_PAUSE = 20
_NOT_TESTS = frozenset({"capture", "fixture"})


class Library:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.folder = root / settings.cassettes
        self._root = root
        self._settings = settings
        self._indexed: set[tuple[str, int]] = set()
        self._written: set[tuple[str, int]] = set()
        self._next_listing = 0.0
        self._holders: dict[str, set[str]] = defaultdict(set)
        self.has_secrets = False

    def refresh(self) -> None:
        """Indexes the files written since last time."""
        started = time.monotonic()
        new = self._written
        self._written = set()
        if started >= self._next_listing:
            # A cassette is replaced whole, so its inode tells whether it has changed.
            listed = {(entry.path, entry.inode()) for entry in stored_files(self.folder)}
            new |= listed - self._indexed
            self._next_listing = started + (time.monotonic() - started) * _LISTING_PAUSE
        self._indexed |= new
        for path in {path for path, _ in new if not path.endswith(BASELINE_SUFFIX)}:
            keys = Keys(self._settings)
            for exchange in self.read(Path(path)):
                self.has_secrets |= exchange.key_before_redaction is not None
                for key in keys.of_exchange(exchange):
                    self._holders[key].add(path)

    def note_written(self, path: Path) -> None:
        with contextlib.suppress(OSError):
            self._written.add((str(path), path.stat().st_ino))

    def holders(self, key: str, borrower: Path) -> list[Path]:
        """The likeliest to have been the borrower's own, before a rename or a move, come first."""
        paths = [Path(path) for path in sorted(self._holders.get(key, ())) if path != str(borrower)]
        function = _function_of(borrower)
        paths.sort(key=lambda p: (not self.is_orphan(p), _function_of(p) != function))
        likeliest = paths[:_CLOSELY_RANKED]
        likeliest.sort(key=lambda p: (not self.is_orphan(p), -_likeness(p, borrower)))
        return likeliest + paths[_CLOSELY_RANKED:]

    def read(self, path: Path) -> list[Exchange]:
        """A damaged file fails the test that owns it, and no other."""
        try:
            return read_cassette(path, files.read_bytes(path))
        except FileError:
            return []

    def is_orphan(self, path: Path) -> bool:
        """Whether its test seems gone from the source. Only a collection can be sure."""
        folder = path.parent.relative_to(self.folder)
        if not folder.parts:
            return False
        defined = _defined_in(f"{self._root / folder}.py")
        names = _function_of(path).split(".")
        return not defined if names[0] in _NOT_TESTS else not defined.issuperset(names)


def stored_files(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from stored_files(entry.path)
        elif entry.name.endswith(CASSETTE_SUFFIX):
            yield entry


def _function_of(path: Path) -> str:
    return re.split(r"[\[~]", path.stem)[0]


def _likeness(one: Path, other: Path) -> float:
    names = difflib.SequenceMatcher(None, one.stem, other.stem).ratio()
    return names + (one.parent == other.parent) / 10


@functools.lru_cache(maxsize=256)
def _defined_in(source: str) -> set[str]:
    try:
        text = Path(source).read_text(errors="replace")
    except OSError:
        return set()
    return set(re.findall(r"(?:def|class) +(\w+)", text))
