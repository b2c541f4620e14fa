"""Where a search's files go, and writing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from pytest_agenttrace import files
from pytest_agenttrace.errors import FileError, UsageError
from pytest_agenttrace.optimize.result import (
    FORMAT,
    RESULT_NAME,
    Result,
    result_beside,
    write_result,
)
from pytest_agenttrace.optimize.rollout import Prompts
from pytest_agenttrace.optimize.targets import tool_of
from pytest_agenttrace.settings import WORK_FOLDER


@dataclass(frozen=True)
class Outputs:
    prompts: dict[str, Path]
    result: Path

    @property
    def page(self) -> Path:
        return self.result.with_suffix(".html")

    def write(self, result: Result, prompts: Prompts) -> None:
        from pytest_agenttrace.optimize.page import page_of

        for name, text in prompts.items():
            files.write_whole(self.prompts[name], text.encode())
        write_result(self.result, result)
        files.write_whole(self.page, page_of(result).encode())


def recording_beside(result: Path) -> Path:
    return result.with_name(result.name.removesuffix(RESULT_NAME) + "replies.json")


def choose_outputs(chosen: Path | None, targets: Sequence[str], root: Path) -> Outputs:
    """One target's result is `best.result.json` beside `best.md`. A folder holds `result.json`."""
    names = _file_names(targets)
    default = root / WORK_FOLDER / "optimized"
    if len(targets) == 1 and not (chosen and chosen.is_dir()):
        file = chosen or default / names[targets[0]]
        outputs = Outputs({targets[0]: file}, result_beside(file))
    else:
        folder = chosen or default
        outputs = Outputs({name: folder / names[name] for name in targets}, folder / RESULT_NAME)
    _check(outputs, {(root / name).resolve() for name in targets})
    return outputs


def _file_names(targets: Sequence[str]) -> dict[str, str]:
    plain = {
        name: f"tool.{quote(tool, safe='')}.txt" if (tool := tool_of(name)) else Path(name).name
        for name in targets
    }
    taken = [*plain.values(), RESULT_NAME, "result.html", "replies.json"]
    return {
        name: file if taken.count(file) == 1 else f"{index}.{file}"
        for index, (name, file) in enumerate(plain.items(), 1)
    }


def _check(outputs: Outputs, inputs: set[Path]) -> None:
    """Before any call is paid for."""
    recording = recording_beside(outputs.result)
    for path in (*outputs.prompts.values(), outputs.result, outputs.page, recording):
        if path.resolve() in inputs:
            raise UsageError(
                f"--optimize-output would overwrite {path}. Choose another place, and use "
                "`agenttrace apply` once you have read the result."
            )
        if blocker := next((folder for folder in path.parents if folder.is_file()), None):
            raise UsageError(f"--optimize-output: {blocker} is a file, and must be a folder.")
    if outputs.result.exists():
        try:
            files.read_stored(outputs.result, newest_format=FORMAT)
        except FileError as error:
            raise UsageError(f"--optimize-output would overwrite a file: {error}") from None
