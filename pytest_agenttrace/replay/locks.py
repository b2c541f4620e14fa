"""A lock between processes, which the system frees when its holder dies."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from pytest_agenttrace.errors import FileError


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    from filelock import FileLock

    try:
        with FileLock(path):
            yield
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}.") from error
