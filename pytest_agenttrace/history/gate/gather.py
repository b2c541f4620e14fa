"""Which runs the gate judges. Unlike other commands, it keeps those that never finished."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.choosing import Chooser, RunFile, current, no_run_named
from pytest_agenttrace.history.run import Run, RunInfo


def gather(words: Sequence[str], commit: str | None, mode: str | None) -> list[Run]:
    """Oldest first. With no words, the latest kept runs of that commit and mode, if it has any."""
    chooser = Chooser()
    found = []
    for word in words:
        named = _once_each(chooser.kept)[-1:] if word.lower() in ("last", "last~0") else []
        if not (named := named or chooser.named(word)):
            raise FileError(no_run_named(word))
        found += named if Path(word).exists() else _standing(named)
    if not words:
        kept = [file for file in chooser.kept if mode in (None, file.info.mode)]
        found = _standing([file for file in kept if is_of(file.info, commit)] or kept)
    if not found:
        raise FileError(f"There is no {f'{mode} ' if mode else ''}run in {chooser.folder}.")
    return [file.read() for file in _once_each(found)]


def is_of(info: RunInfo, commit: str | None) -> bool:
    return commit is None or (info.commit or "").startswith(commit)


def start_of(info: RunInfo) -> float:
    try:
        return datetime.fromisoformat(info.started).timestamp()
    except ValueError:
        raise FileError(f"Run {info.id} is damaged: {info.started!r} is not a time.") from None


def _standing(files: Sequence[RunFile]) -> list[RunFile]:
    """A run replaces only one that ended before it began. Others came from another machine."""
    files = _once_each(files)
    standing = {file.info.id: file.info for file in current(files)}
    return [
        file
        for file in files
        if file.info.id in standing
        or any(
            start_of(file.info) <= start_of(later) < start_of(file.info) + file.info.duration
            for later in standing.values()
        )
    ]


def _once_each(files: Iterable[RunFile]) -> list[RunFile]:
    """A run's final file stands in for the one that it wrote when it began."""
    final_last = sorted(files, key=lambda file: file.info.exit_status is not None)
    by_id = {file.info.id: file for file in final_last}
    return sorted(by_id.values(), key=lambda file: (file.info.started, file.info.id))
