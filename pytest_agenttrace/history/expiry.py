"""Deletes the oldest run files."""

from collections import Counter
from contextlib import suppress
from pathlib import Path

from pytest_agenttrace.history.run_file import FILE_NAME


def expire(folder: Path, keep: int) -> None:
    """Each mode is counted alone, so a day of replays cannot push out a month of live runs."""
    seen: Counter[str] = Counter()
    for name in sorted((path.name for path in folder.iterdir()), reverse=True):
        if ours := FILE_NAME.fullmatch(name):
            seen[ours["kind"]] += 1
            if seen[ours["kind"]] > keep:
                with suppress(OSError):  # Another run got there first, or a reader holds it.
                    (folder / name).unlink()
