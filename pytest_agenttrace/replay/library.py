"""All of a project's cassettes, searched for a request that the test's own does not hold."""

import difflib
import functools
import os
import re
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
_NOT_TESTS = frozenset({"capture", "fixture"})


class Library:
    def __init__(self, root: Path, settings: Settings) -> None:
        self.folder = root / settings.cassettes
        self._root = root
        self._settings = settings
        self._indexed: set[tuple[str, int]] = set()
        self._holders: dict[str, set[str]] = defaultdict(set)
        self.has_secrets = False

    def refresh(self) -> None:
        """Indexes the files written since last time. A cassette is replaced, so its inode tells."""
        for entry in stored_files(self.folder):
            version = (entry.path, entry.inode())
            if version not in self._indexed and not entry.name.endswith(BASELINE_SUFFIX):
                self._indexed.add(version)
                keys = Keys(self._settings)
                for exchange in self.read(Path(entry.path)):
                    self.has_secrets |= exchange.key_before_redaction is not None
                    for key in keys.of_exchange(exchange):
                        self._holders[key].add(entry.path)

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
