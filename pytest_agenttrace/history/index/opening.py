"""Opens the index for reading, once it is up to date.

DuckDB allows many readers or one writer, and never waits. So commands take turns, by a file lock,
to check the index and update it, and then read side by side. pytest touches neither file.
"""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection
from filelock import FileLock

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.history.choosing import RunFile, run_paths, runs_folder
from pytest_agenttrace.history.index.tables import VERSION

PATIENCE = 60.0  # Seconds to wait for a program that has the index open.

_OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_LOCKED = ("set lock", "being used by another process", "already open")


@contextmanager
def open_index(runs: Sequence[RunFile]) -> Iterator[DuckDBPyConnection]:
    """A database whose tables hold exactly these runs, which must be distinct."""
    wanted = {stamp: file for file in runs if (stamp := _stamp(file.path))}
    path = _index_path(runs)
    try:
        database = _on_disk(path, wanted) if path else _in_memory(wanted)
    except (duckdb.Error, OSError) as error:
        raise _unusable(path, error) from None
    with database:
        database.execute("SET enable_progress_bar = false")
        try:
            yield database
        except duckdb.IOException as error:
            raise _unusable(path, error) from None


def _unusable(path: Path | None, error: Exception) -> FileError:
    remedy = f"\nIt is safe to delete {path}: the next command builds it again." if path else ""
    return FileError(f"The index of runs cannot be used: {error}{remedy}")


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return f"{status.st_size} {status.st_mtime_ns} {str(path.absolute())!a}"


def _index_path(runs: Sequence[RunFile]) -> Path | None:
    """Any choice of runs but the usual one has a second index, which leaves the first whole."""
    folder = runs_folder()
    if not os.access(folder.parent, os.W_OK):
        return None
    paths = {str(file.path.absolute()) for file in runs}
    kept = {str(path) for path in run_paths(folder) if "-unfinished-" not in path.name}
    return folder.with_name("index.duckdb" if paths == kept else "chosen.duckdb")


def _version() -> str:
    """Old and new prices side by side would look like drift."""
    return f"{VERSION} {duckdb.__version__} {metadata.version('genai-prices')}"


def _in_memory(wanted: Mapping[str, RunFile]) -> DuckDBPyConnection:
    from pytest_agenttrace.history.index.loading import create_tables, load

    database = duckdb.connect(config=_OFFLINE | {"temp_directory": ""})
    create_tables(database, _version())
    load(database, set(), wanted)
    return database


def _on_disk(path: Path, wanted: Mapping[str, RunFile]) -> DuckDBPyConnection:
    with FileLock(path.with_suffix(".lock")):
        held = None
        with suppress(duckdb.Error):  # Missing, damaged, or from another release of DuckDB.
            database = _connect(path, read_only=True)
            try:
                held = _stamps_in(database)
            finally:
                if held != set(wanted):
                    database.close()
        if held == set(wanted):
            return database
        _update(path, held, wanted)
        return _connect(path, read_only=True)


def _stamps_in(database: DuckDBPyConnection) -> set[str] | None:
    if database.execute("FROM internal.version").fetchall() != [(_version(),)]:
        return None
    return {stamp for (stamp,) in database.execute("SELECT stamp FROM internal.files").fetchall()}


def _update(path: Path, held: set[str] | None, wanted: Mapping[str, RunFile]) -> None:
    from pytest_agenttrace.history.index.loading import create_tables, load

    afresh = held is None or held.isdisjoint(wanted)
    if afresh:
        for stale in (path.with_suffix(".duckdb.wal"), path):
            stale.unlink(missing_ok=True)
    with _connect(path, read_only=False) as database:
        database.execute("SET enable_progress_bar = false")
        if afresh:
            create_tables(database, _version())
        load(database, set() if afresh or held is None else held, wanted)


def _connect(path: Path, *, read_only: bool) -> DuckDBPyConnection:
    deadline, told = time.monotonic() + PATIENCE, False
    while True:
        try:
            return duckdb.connect(path, read_only=read_only, config=_OFFLINE)
        except duckdb.IOException as error:
            if not any(sign in str(error).replace(str(path), "") for sign in _LOCKED):
                raise
        left = deadline - time.monotonic()
        if left < 0:
            raise FileError(f"Another program has {path} open. Close it there, and try again.")
        if left < PATIENCE - 2 and not told:
            print(f"agenttrace: waiting for another program to close {path}.", file=sys.stderr)
            told = True
        time.sleep(0.05)
