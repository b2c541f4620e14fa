"""Rubrics: our own, and those that users give as text or as a file."""

import inspect
import os
import re
from dataclasses import dataclass
from pathlib import Path

from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.files import read_bytes

_MAX_BYTES = 2**20


@dataclass(frozen=True)
class Rubric:
    name: str
    text: str


# With no examples, a small judge retells the run and gives 5 without comparing anything.
GROUNDING = Rubric(
    "grounding",
    """\
Compare the final answer with what the tools returned.
5: The answer says what the tools returned, in any words, even if they failed or found nothing.
4: The same, with a small omission.
3: Only part of the answer is supported by the tools' results.
2: The answer may be right, but no tool returned it: it was recalled, guessed or worked out unaided.
1: The answer contradicts what a tool returned, or there is no answer.

Give your reasoning as these examples do:
{"reasoning": "The tools say: the shop is closed. The answer says: the shop is open. \
These differ.", "score": 1}
{"reasoning": "The tools say: the fee is 8. The answer says: the fee is 8. \
These match.", "score": 5}
{"reasoning": "The tools say: nothing about the venue. The answer says: it is in Rome. \
No tool returned that.", "score": 2}
{"reasoning": "The tools say: the upload failed. The answer says: it could not be uploaded. \
These match.", "score": 5}
{"reasoning": "The tools say: the height is 40 and the width is 90. \
The answer says: the height is 90. These differ.", "score": 1}""",
)


def read_rubric(rubric: str | os.PathLike[str] | None, folders: tuple[Path, ...]) -> Rubric:
    """A file name is never taken for the rubric's text, or a typo would be judged against."""
    if rubric is None:
        return GROUNDING
    if not isinstance(rubric, str | os.PathLike):
        raise UsageError(f"A rubric is text or a path, not {type(rubric).__name__}.")
    if isinstance(rubric, str) and not _names_a_file(rubric.strip()):
        text, name = rubric, " ".join(rubric.split())
        name = name if len(name) <= 60 else f"{name[:59]}…"
    else:
        path = Path(os.fspath(rubric).strip())
        text, name = _read(path, folders), path.name
    text = "\n".join(line.rstrip() for line in inspect.cleandoc(text).strip().splitlines())
    if not text:
        raise UsageError(f"The rubric {name!r} is empty.")
    return Rubric(name, text)


def _names_a_file(text: str) -> bool:
    pattern = r"(?!.*: )[^\n]{1,200}\.(?:md|txt|rst)|\S{1,200}(?:\.\w+|[/\\]\w+)"
    return bool(re.fullmatch(pattern, text, re.IGNORECASE))


def _read(name: Path, folders: tuple[Path, ...]) -> str:
    path = next((folder / name for folder in folders if (folder / name).is_file()), name)
    if not path.exists():
        raise FileError(
            f"There is no rubric file {str(name)!r} beside the test or in the root folder. "
            "If that is the rubric's text, end it with a full stop."
        )
    try:
        return read_bytes(path, limit=_MAX_BYTES).decode()
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
