"""A project's folder of cassettes."""

import functools
from pathlib import Path

from pytest_agenttrace.replay.cassette import Cassette, is_ours
from pytest_agenttrace.replay.library import Library, stored_files
from pytest_agenttrace.replay.names import BASELINE_SUFFIX, CASSETTE_SUFFIX, file_stem
from pytest_agenttrace.settings import Settings


class Store:
    def __init__(self, root: Path, settings: Settings) -> None:
        self._root = root
        self._settings = settings
        self._library = Library(root, settings)
        self._folder_of = functools.cache(self._find_folder)

    def cassette(self, test_file: str, name: str, *, shared: bool = False) -> Cassette:
        path = self._folder_of(test_file) / (file_stem(name) + CASSETTE_SUFFIX)
        return Cassette(path, self._root, self._settings, self._library, shared)

    def cassettes(self) -> list[Cassette]:
        """Each one that has a file of ours on disk, if only its baseline."""
        found = (entry.path for entry in stored_files(self._library.folder))
        stems = {
            path.removesuffix(
                BASELINE_SUFFIX if path.endswith(BASELINE_SUFFIX) else CASSETTE_SUFFIX
            )
            for path in found
            if is_ours(Path(path))
        }
        return [
            Cassette(Path(stem + CASSETTE_SUFFIX), self._root, self._settings, self._library)
            for stem in sorted(stems)
        ]

    def _find_folder(self, test_file: str) -> Path:
        # A test outside the root must not lead out of the folder.
        parts = test_file.removesuffix(".py").split("/")
        return self._library.folder.joinpath(*("__" if part == ".." else part for part in parts))
