"""The optimizer's options and the `agent_prompt` fixture. The rest loads when they are used."""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.plugin.options import option_group
from pytest_agenttrace.settings import argument_type, choice, parse_count

if TYPE_CHECKING:
    from pytest_agenttrace.plugin.optimize.stage import Stage

STRATEGIES = ("auto", "structural", "reflective", "tournament")
DEFAULT_BUDGET = 500
STAGE: pytest.StashKey[Stage] = pytest.StashKey()
_NEED_A_TARGET = ("model", "strategy", "budget", "output", "resume")


def pytest_addoption(parser: pytest.Parser) -> None:
    group = option_group(parser)
    group.addoption(
        "--optimize-prompt",
        action="append",
        metavar="TARGET",
        help="Search for a better text for this prompt file, or for tool:NAME's description, "
        "with the selected tests as the objective. May be repeated.",
    )
    group.addoption(
        "--optimize-strategy",
        type=argument_type(choice(STRATEGIES)),
        metavar="NAME",
        help="structural, reflective, tournament, or auto for these in turn (default).",
    )
    group.addoption(
        "--optimize-model",
        metavar="MODEL",
        help="The model that rewrites prompts, named as for --agenttrace-judge.",
    )
    group.addoption(
        "--optimize-budget",
        type=argument_type(parse_count),
        metavar="CALLS",
        help=f"The most live model calls, over all workers (default {DEFAULT_BUDGET}).",
    )
    group.addoption(
        "--optimize-output",
        metavar="PATH",
        help="The file for the best prompt, or a folder for several targets "
        "(default: in .agenttrace/optimized).",
    )
    group.addoption(
        "--optimize-resume",
        action="store_true",
        default=None,
        help="Go on with a search that was stopped. Only new calls count against the budget.",
    )
    group.addoption(
        "--optimize-load",
        metavar="RESULT",
        help="Run the tests on the winner in this result file. No cassette is written.",
    )


@pytest.hookimpl(wrapper=True)
def pytest_sessionstart(session: pytest.Session) -> Generator[None]:
    """Before the history notes the run, and before xdist starts its workers."""
    option = session.config.option
    stray = [name for name in _NEED_A_TARGET if getattr(option, f"optimize_{name}") is not None]
    if stray and not option.optimize_prompt:
        raise pytest.UsageError(f"--optimize-{stray[0]} needs --optimize-prompt.")
    if option.optimize_prompt or option.optimize_load:
        from pytest_agenttrace.plugin.optimize.setup import set_up

        try:
            set_up(session.config)
        except AgentTraceError as error:
            raise pytest.UsageError(str(error)) from None
    return (yield)


@pytest.fixture(scope="session")
def agent_prompt(pytestconfig: pytest.Config) -> Callable[[str | os.PathLike[str]], str]:
    """Reads a prompt file, by its path from the root. Under --optimize-prompt, the candidate."""
    from pytest_agenttrace.optimize.targets import file_target, read_prompt

    def read(path: str | os.PathLike[str]) -> str:
        __tracebackhide__ = True
        root = pytestconfig.rootpath
        file = root / path if (root / path).exists() else Path(path)
        stage = pytestconfig.stash.get(STAGE, None)
        return (stage and stage.hand_over(file_target(file, root))) or read_prompt(file)

    return read
