"""How every command chooses runs: by file, folder, run id or commit."""

import argparse
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.history.git import commit_named
from pytest_agenttrace.history.run import Run, RunInfo
from pytest_agenttrace.history.run_file import read_info, read_run
from pytest_agenttrace.settings import RUNS_FOLDER, WORK_FOLDER

_START_OF_AN_ID = re.compile(r"[0-9a-f]{4,64}")
_SENDS_LESS = {"record": ("auto", "replay"), "auto": ("replay",)}
_LAST = re.compile(r"last(?:~(\d{1,9}))?")


@dataclass(frozen=True)
class RunFile:
    path: Path
    info: RunInfo

    def read(self) -> Run:
        return read_run(self.path)


def add_runs_argument(parser: argparse.ArgumentParser, default: str = "all kept runs") -> None:
    parser.add_argument(
        "runs",
        nargs="*",
        default=[],
        metavar="RUNS",
        help=f"run files, folders of them, run ids, commits, or last~N (default: {default})",
    )


def runs_folder() -> Path:
    """The project's own, looked for from the current folder upwards."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / RUNS_FOLDER).is_dir():
            return folder / RUNS_FOLDER
        if (folder / ".git").exists():
            break
    return here / RUNS_FOLDER


def run_paths(folder: Path) -> list[Path]:
    """At any depth. Of a copied `.agenttrace` folder, only the runs are taken."""
    if (folder / "index.duckdb").exists() or folder.name == WORK_FOLDER.name:
        return run_paths(folder / RUNS_FOLDER.name)
    entries = sorted(folder.iterdir(), key=str) if folder.is_dir() else []
    # macOS adds a `._NAME` file beside each file that it copies to another file system.
    found = [e for e in entries if e.suffix.lower() == ".json" and not e.name.startswith("._")]
    for entry in entries:
        if entry.suffix.lower() != ".json" and entry.is_dir() and not entry.is_symlink():
            found += run_paths(entry)
    return found


class Chooser:
    """Ids and commits are looked up in `folder`, by default the project's own."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or runs_folder()

    @cached_property
    def kept(self) -> list[RunFile]:
        found = []
        for path in run_paths(self.folder):
            try:
                found.append(RunFile(path, read_info(path)))
            except FileError:
                if path.exists():  # Otherwise a run that has just ended has removed it.
                    raise
        return sorted(found, key=_time)

    def named(self, word: str) -> list[RunFile]:
        """Oldest first. Copies of one run and runs that never finished are all there."""
        path = Path(word)
        if path.is_file():
            return _described([path])
        if word and path.is_dir() and (paths := run_paths(path)):
            return _described(paths)
        if last := _LAST.fullmatch(word.lower()):
            return distinct(self.kept)[::-1][int(last[1] or 0) :][:1]
        return self._by_id(word.lower()) or self._by_revision(word)

    def _by_id(self, start: str) -> list[RunFile]:
        if not _START_OF_AN_ID.fullmatch(start):
            return []
        matches: dict[str, list[RunFile]] = {}
        for file in self.kept:
            for name in filter(None, (file.info.id, file.info.commit)):
                if name.startswith(start):
                    matches.setdefault(name, []).append(file)
        if len(matches) > 1:
            raise UsageError(f"{start!r} could mean {' or '.join(sorted(matches))}.")
        return next(iter(matches.values()), [])

    def _by_revision(self, word: str) -> list[RunFile]:
        commit = commit_named(word)
        if commit is None:  # A branch that this checkout lacks: its last commit that was run.
            commits = [file.info.commit for file in self.kept if file.info.branch == word]
            commit = commits[-1] if commits else None
        return [file for file in self.kept if commit and file.info.commit == commit]

    def choose(self, words: Sequence[str]) -> list[RunFile]:
        """Finished runs, each once, oldest first. There is always at least one."""
        chosen = []
        for word in words:
            if not (found := distinct(self.named(word))):
                raise UsageError(no_run_named(word))
            chosen += found
        if not words and not (chosen := distinct(self.kept)):
            raise UsageError(
                f"There is no run in {self.folder}. Run pytest on a traced test, or name run files."
            )
        return distinct(chosen)


def no_run_named(word: str) -> str:
    return f"{word!r} is not a run file, a folder of them, or the id or commit of a kept run."


def choose_runs(words: Sequence[str]) -> list[RunFile]:
    """The runs that the words name, or with no words all kept runs. Oldest first."""
    return Chooser().choose(words)


def choose_current(words: Sequence[str]) -> list[RunFile]:
    """The runs that the words name, or with no words those that describe the suite now."""
    return choose_runs(words) if words else current(choose_runs(words))


def distinct(runs: Iterable[RunFile]) -> list[RunFile]:
    finished = {file.info.id: file for file in runs if file.info.exit_status is not None}
    return sorted(finished.values(), key=_time)


def current(runs: Sequence[RunFile]) -> list[RunFile]:
    """The runs of the last commit that was run, less those that a later run did again."""
    standing: list[RunFile] = []
    # Even a run that was itself done again: a shard must not bring back one from before it.
    later: list[RunInfo] = []
    for file in reversed(runs):
        if file.info.commit == runs[-1].info.commit:
            if not any(_repeats(info, file.info) for info in later):
                standing.append(file)
            later.append(file.info)
    return standing[::-1]


def _repeats(later: RunInfo, earlier: RunInfo) -> bool:
    if earlier.mode == "live" and later.mode != "live":
        return False  # A replay says nothing of how the model answers today.
    if earlier.exit_status != 0 and later.mode in _SENDS_LESS.get(earlier.mode, ()):
        return False  # The failure left the cassettes alone, so their old answers still pass.
    if later.shard and earlier.shard and later.shard != earlier.shard:
        return False
    if later.shard and not earlier.shard:
        return not later.paths and not later.filters  # The gate asks for the other shards.
    return later.paths in ([], earlier.paths) and later.filters in ([], earlier.filters)


def _described(paths: Iterable[Path]) -> list[RunFile]:
    return sorted((RunFile(path, read_info(path)) for path in paths), key=_time)


def _time(file: RunFile) -> tuple[str, str]:
    return file.info.started, file.info.id
