"""The `agent_judge` fixture, its marker and its option."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from textwrap import indent
from typing import TYPE_CHECKING, NoReturn

import pytest

from pytest_agenttrace.errors import UsageError
from pytest_agenttrace.plugin.attempt import ATTEMPT, Attempt
from pytest_agenttrace.plugin.options import option_group

if TYPE_CHECKING:
    from pytest_agenttrace.judge.judge import Judge
    from pytest_agenttrace.judge.models import Json, Model


def pytest_addoption(parser: pytest.Parser) -> None:
    option_group(parser).addoption(
        "--agenttrace-judge",
        metavar="MODEL",
        help="The judge's model: openai/NAME, anthropic/NAME, openrouter/NAME, ollama/NAME, "
        "python/MODULE:FUNCTION, or a NAME on the server at AGENTTRACE_BASE_URL.",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "judge: a model judges this test. Set by agent_judge.")


def pytest_itemcollected(item: pytest.Item) -> None:
    if "agent_judge" in getattr(item, "fixturenames", ()):
        item.add_marker("judge")


@pytest.fixture
def agent_judge(request: pytest.FixtureRequest) -> Iterator[Judge]:
    """A model that scores a trace by a rubric, or checks statements. Its verdicts replay."""
    attempt: Attempt = request.node.stash[ATTEMPT]
    judge = new_judge(attempt)
    attempt.sections.append(partial(_section, judge))
    yield judge
    attempt.extras["verdicts"] = [verdict.to_json() for verdict in judge.verdicts]


def new_judge(attempt: Attempt, *, live: bool = False) -> Judge:
    """With `live`, a question that is not recorded is sent even in replay mode."""
    from pytest_agenttrace.judge.judge import Judge
    from pytest_agenttrace.replay.exchange import JUDGE

    return Judge(
        partial(_model, attempt),
        partial(attempt.begin().player.ask, JUDGE, live=live),
        (attempt.item.path.parent, attempt.item.config.rootpath),
        attempt.suite.settings.volatile_tools,
    )


def _model(attempt: Attempt) -> Model:
    """With no judge set, the one that was recorded can still be replayed."""
    __tracebackhide__ = True
    from pytest_agenttrace.judge.judge import NAMED_BY_TEST
    from pytest_agenttrace.judge.models import Model, choose_model
    from pytest_agenttrace.replay.exchange import JUDGE

    if name := attempt.item.config.option.agenttrace_judge or attempt.suite.settings.judge:
        return choose_model(name)
    recorded = [r for r in attempt.begin().player.recorded(JUDGE) if NAMED_BY_TEST not in r]
    return Model(recorded[-1]["model"], _no_judge) if recorded else _no_judge({})


def _no_judge(request: Json) -> NoReturn:
    __tracebackhide__ = True
    raise UsageError(
        "No judge is set, and no verdict is recorded for this run. Pass --agenttrace-judge=MODEL "
        "or set agenttrace_judge, where MODEL is openai/NAME, anthropic/NAME, openrouter/NAME, "
        "ollama/NAME, or a NAME on the server at AGENTTRACE_BASE_URL."
    )


def _section(judge: Judge) -> str:
    shown = (indent(str(verdict), "  ") for verdict in judge.verdicts)
    return "\n".join(["Verdicts", *shown]) if judge.verdicts else ""
