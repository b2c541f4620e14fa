"""The result file: every candidate, score and split of a search."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.optimize.rollout import Prompts
from pytest_agenttrace.optimize.splits import Splits
from pytest_agenttrace.optimize.targets import read_prompt, tool_of, with_secrets_of
from pytest_agenttrace.redaction import redact

FORMAT = 1
RESULT_NAME = "result.json"


@dataclass
class Entry:
    """A candidate. A split's mean is None unless all its tests were run."""

    number: int
    origin: str
    prompts: Prompts
    calls: int
    dropped: str | None
    train: float | None
    validation: float | None
    scores: dict[str, float]
    passed: list[str]


@dataclass
class Change:
    """A mean over the held-out tests, and the 95% interval of `after - before`."""

    before: float
    after: float
    interval: tuple[float, float]


@dataclass
class HeldOut:
    passed: Change
    score: Change


@dataclass
class Fixed:
    """A test that the winner passes and the original failed, with both traces."""

    test: str
    before: dict[str, Any]
    after: dict[str, Any]


@dataclass
class Result:
    """Candidate 0 is the original. `calls` counts each distinct reply, whenever it was paid for."""

    format: int
    strategy: str
    model: str | None
    calls: int
    stopped: str | None
    winner: int
    held_out: HeldOut | None
    splits: Splits
    candidates: list[Entry]
    fixed: list[Fixed] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    hopeless: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def original(self) -> Entry:
        return self.candidates[0]

    @property
    def best(self) -> Entry:
        return self.candidates[self.winner]

    def changes_to(self, root: Path) -> Prompts:
        """The winner's texts, if the files under `root` are still what it was made from."""
        changes = {}
        for name, text in self.best.prompts.items():
            now = self.original.prompts[name] if tool_of(name) else read_prompt(root / name)
            if redact(now) not in (self.original.prompts[name], text):
                raise FileError(
                    f"{name} has changed since this result was made. Optimize it again."
                )
            if redact(now) != text:
                changes[name] = with_secrets_of(now, text)
        return changes


def result_beside(prompt: Path) -> Path:
    return prompt.with_name(f"{prompt.stem}.{RESULT_NAME}")


def write_result(path: Path, result: Result) -> None:
    files.write_whole(path, msgspec.json.format(msgspec.json.encode(result)) + b"\n")


def find_result(path: Path) -> Path:
    """`path` is a result, or the file or folder that --optimize-output was given."""
    if path.is_dir():
        return path / RESULT_NAME
    return beside if (beside := result_beside(path)).exists() else path


def read_result(path: Path) -> Result:
    try:
        result = msgspec.convert(files.read_stored(path, newest_format=FORMAT), Result)
    except msgspec.ValidationError as error:
        raise FileError(f"{path} is not an optimizer's result: {error}.") from None
    if not 0 <= result.winner < len(result.candidates):
        raise FileError(f"{path} is damaged: it has no candidate {result.winner}.")
    if result.best.prompts.keys() != result.original.prompts.keys():
        raise FileError(f"{path} is damaged: its winner and its original have other targets.")
    return result
