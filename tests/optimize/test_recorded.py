"""The searches that were recorded on a real model replay, by the commands in the manual."""

import shlex
import shutil

import pytest

from pytest_agenttrace.optimize.result import read_result
from tests.support.pages import REPOSITORY, code_blocks

STARTER = "example_suite/assistant/starter_prompt.md"


def documented_commands():
    blocks = code_blocks(REPOSITORY / "docs" / "optimizer.md")
    script = "".join(code for language, code in blocks if language == "sh").replace("\\\n", "")
    assert f"export ASSISTANT_PROMPT={STARTER}\n" in script
    lines = script.replace("$ASSISTANT_PROMPT", STARTER).splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("pytest ")]


@pytest.mark.parametrize("args", documented_commands(), ids=lambda args: args[-1])
def test_replays_to_the_committed_result(project, model, args):
    for folder in ("example_suite", "benchmarks/optimizer"):
        shutil.copytree(REPOSITORY / folder, project.path / folder)
    name = args[-1].replace(".md", ".result.json")
    (project.path / name).unlink()

    run = project.run(*args, env={"ASSISTANT_PROMPT": STARTER, "EXAMPLE_MODEL": None, "CI": "1"})

    assert run.ret == 0
    assert model.requests == []
    assert read_result(project.path / name) == read_result(REPOSITORY / name)
