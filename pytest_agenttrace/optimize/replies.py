"""Every reply that an optimizer run has paid for, so that none is paid for again."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.replay.exchange import Exchange, Request
from pytest_agenttrace.replay.format import FORMAT
from pytest_agenttrace.replay.format.reader import read_cassette
from pytest_agenttrace.replay.format.writer import cassette_text
from pytest_agenttrace.replay.matching import Keys, Playlist
from pytest_agenttrace.settings import WORK_FOLDER, Mode, Settings


class Replies:
    """A file for each reply in `.agenttrace/`, and the `recording` of one run, to commit.

    The modes `record` and `live` ask again, so they take only the replies of `run_id`. It is None
    for a run that resumes another.
    """

    def __init__(
        self, root: Path, recording: Path, settings: Settings, mode: Mode, run_id: str | None
    ) -> None:
        self.folder = root / WORK_FOLDER / "optimize" / "replies"
        self.recording = recording
        self.settings = replace(settings, key="exact")
        self.mode = mode
        self.asks_again = mode in ("record", "live") and run_id is not None
        self._root = root
        self._run_id = run_id

    @property
    def miss(self) -> str:
        return (
            f"a request has no reply in {self.recording.name}, and the mode is replay. "
            "Run with --agenttrace-mode=auto to ask the model."
        )

    def find(self, name: str, request: Request, repeat: int) -> Exchange | None:
        if self.mode != "replay" and (kept := self._kept(name)):
            return kept
        recorded = [] if self.asks_again else self._recorded.matches(request)
        if repeat >= len(recorded):
            return None
        if self.mode != "replay":
            self.keep(name, recorded[repeat])
        return recorded[repeat]

    def keep(self, name: str, exchange: Exchange) -> None:
        files.work_folder(self._root)
        text = cassette_text([exchange], Keys(self.settings), run=self._run_id)
        files.write_whole(self.folder / f"{name}.json", text)

    def recorded_requests(self, api: str) -> list[Request]:
        return [e.request for e in self._recorded.exchanges if e.request.target.api == api]

    def record(self, names: Iterable[str], last_step: int | None) -> None:
        """`last_step` is where the search was cut short, which its replay must be too."""
        exchanges = filter(None, map(self._kept, names))
        text = cassette_text(exchanges, Keys(self.settings), last_step=last_step)
        files.write_whole(self.recording, text)

    def last_step(self) -> int | None:
        if not self.recording.exists():
            return None
        step = files.read_stored(self.recording, newest_format=FORMAT).get("last_step")
        return step if isinstance(step, int) else None

    @cached_property
    def _recorded(self) -> Playlist:
        path = self.recording
        exchanges = read_cassette(path, files.read_bytes(path)) if path.exists() else []
        return Playlist(exchanges, Keys(self.settings))

    def _kept(self, name: str) -> Exchange | None:
        path = self.folder / f"{name}.json"
        try:
            content = files.read_bytes(path)
            if self.asks_again and str(self._run_id).encode() not in content:
                return None
            return next(iter(read_cassette(path, content)), None)
        except FileError:
            return None


def reply_name(keys: Keys, request: Request, repeat: int) -> str:
    """A test that asks the same thing twice gets two replies."""
    return f"{keys.of(request)}-{repeat}"
