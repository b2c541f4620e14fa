"""Reading and writing the files that users keep."""

import codecs
import contextlib
import os
from pathlib import Path
from typing import Any

import orjson

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.settings import WORK_FOLDER

MAX_STORED_BYTES = 512 * 2**20


def read_bytes(path: Path, *, limit: int = MAX_STORED_BYTES) -> bytes:
    """The file's content, less the byte order mark that Windows editors add."""
    try:
        with path.open("rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > limit:
                raise FileError(f"{path} is larger than the limit of {limit // 2**20} MB.")
            return file.readall().removeprefix(codecs.BOM_UTF8)
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error


def parse_stored(path: Path, content: bytes, *, newest_format: int) -> dict[str, Any]:
    """One of our own JSON files, checked to be in a format that this release reads."""
    try:
        document = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        if content.startswith(b"<<<<<<<") or b"\n<<<<<<<" in content:
            raise FileError(f"{path} has merge conflict markers. Keep one side whole.") from None
        if content.startswith(b"version https://git-lfs"):
            raise FileError(f"{path} is only a Git LFS pointer. Run `git lfs pull`.") from None
        raise FileError(f"{path} is not valid JSON: {error}.") from None
    version = document.get("format") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise FileError(f"{path} has no `format` number, so pytest-agenttrace did not write it.")
    if version > newest_format:
        raise FileError(
            f"{path} has format {version}, and this release reads up to {newest_format}. "
            "Upgrade pytest-agenttrace."
        )
    return dict(document)


def read_stored(path: Path, *, newest_format: int) -> dict[str, Any]:
    return parse_stored(path, read_bytes(path), newest_format=newest_format)


def write_whole(path: Path, content: bytes) -> bool:
    """Replace the file in one step, unless it already says the same. True if it was written."""
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        # git may have checked the file out with CRLF line ends.
        if path.exists() and path.read_bytes().replace(b"\r\n", b"\n") == content:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content)
        temporary.replace(path)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    return True


def work_folder(root: Path) -> Path:
    """The project's `.agenttrace/` folder, made on first use so that git ignores it."""
    folder = root / WORK_FOLDER
    write_whole(folder / ".gitignore", b"*\n")
    return folder
