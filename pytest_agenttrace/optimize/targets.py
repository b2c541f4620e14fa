"""What is optimized: prompt files, and tools' descriptions."""

import os
from collections.abc import Iterable
from pathlib import Path

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.redaction import placeholder, secret_spans

TOOL_PREFIX = "tool:"
MAX_PROMPT_BYTES = 2**20


def tool_of(target: str) -> str | None:
    return target.removeprefix(TOOL_PREFIX) if target.startswith(TOOL_PREFIX) else None


def name_targets(written: Iterable[str], here: Path, root: Path) -> list[str]:
    """A file is named by its path from the project's root, so a result works on any machine."""
    names = []
    for text in written:
        if text.lower().startswith(TOOL_PREFIX):
            if not (tool := text[len(TOOL_PREFIX) :].strip()):
                raise UsageError(f"{text!r} names no tool. Write tool:NAME.")
            names.append(TOOL_PREFIX + tool)
        else:
            names.append(file_target(here / Path(text).expanduser(), root))
    return list(dict.fromkeys(names))


def file_target(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path.resolve(), root.resolve())).as_posix()


def read_prompt(path: Path) -> str:
    content = files.read_bytes(path, limit=MAX_PROMPT_BYTES)
    try:
        return content.decode().replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def read_originals(targets: Iterable[str], root: Path) -> dict[str, str]:
    """The files' texts. A tool's description is only known once a test has offered the tool."""
    originals = {name: read_prompt(root / name) for name in targets if not tool_of(name)}
    for name, text in originals.items():
        if not text.strip():
            raise UsageError(f"{name} is empty. Start it with one line that says what the job is.")
    return originals


def with_secrets_of(original: str, redacted: str) -> str:
    """Puts back what redaction took out of a text that was made from `original`."""
    for start, stop in secret_spans(original):
        redacted = redacted.replace(placeholder(original[start:stop]), original[start:stop])
    return redacted
