"""The JSON documents of a file: the one that it is, or one on each line."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from pytest_agenttrace.errors import FileError
from pytest_agenttrace.files import MAX_STORED_BYTES, read_bytes

MAX_LINES_BYTES = 2 * 2**30
BAD_INPUT = (ValueError, TypeError, AttributeError, RecursionError, msgspec.DecodeError)

# A file is split into spans without being parsed: parsed whole, it takes ten times its size.
split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
split_array = msgspec.json.Decoder(list[msgspec.Raw] | None).decode
_check = msgspec.json.Decoder(msgspec.Raw).decode
# JavaScript cuts long values in the middle of an emoji, and msgspec refuses the half that is left.
_HALF_A_PAIR = re.compile(rb"\\u(?<!\\\\u)[dD][89abAB]\w\w(?!\\u[dD][c-fC-F])")
_mended = partial(_HALF_A_PAIR.sub, rb"\\ufffd")
_LONGEST_FIRST_LINE = 64 * 2**20


def documents(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place in the file. JSON Lines are never all in memory."""
    try:
        with path.open("rb") as file:
            first = file.readline(_LONGEST_FIRST_LINE).removeprefix(codecs.BOM_UTF8)
            if first.startswith(b'{"') and first.endswith((b"}\n", b"}\r\n")) and _is_json(first):
                if path.stat().st_size > MAX_LINES_BYTES:
                    raise FileError(f"{path} is larger than the limit of 2 GB for JSON Lines.")
                yield f"{path}, line 1", _mended(first)
                for number, line in enumerate(
                    iter(partial(file.readline, MAX_STORED_BYTES), b""), 2
                ):
                    if not line.isspace():
                        yield f"{path}, line {number}", _mended(line)
                return
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error
    del first
    yield from _read_whole(path, _mended(read_bytes(path)))


def cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, TypeError | AttributeError):
        return "a field has the wrong type"
    return str(error)


def _is_json(line: bytes) -> bool:
    try:
        _check(_mended(line))
    except BAD_INPUT:
        return False
    return True


def _read_whole(path: Path, content: bytes) -> Iterator[tuple[str, Any]]:
    if not content or content.isspace():
        raise FileError(f"{path} is empty.")
    try:
        whole = _check(content)
    except BAD_INPUT as error:
        if "trailing characters" not in str(error):
            offset = re.search(r"\(byte (\d+)\)", str(error))
            line = content.count(b"\n", 0, int(offset[1]) if offset else len(content) - 1) + 1
            raise FileError(f"{path}, line {line} is not UTF-8 JSON: {cause(error)}.") from None
    else:
        is_array = re.match(rb"\s*\[", content)
        for document in (split_array(whole) or []) if is_array else [whole]:
            yield str(path), document
        return
    if re.match(rb"\s*\{\r?\n", content):
        raise FileError(
            f"{path} holds several indented JSON documents, as OpenTelemetry's ConsoleSpanExporter "
            "prints. Export OTLP JSON, with one document on each line."
        )
    for number, match in enumerate(re.finditer(rb"[^\r\n]*\r?\n?", content), 1):
        if match[0].strip():
            yield f"{path}, line {number}", match[0]
