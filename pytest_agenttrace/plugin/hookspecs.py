"""Hooks that a project's conftest.py can implement."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_agenttrace.expect.view import TraceView
    from pytest_agenttrace.optimize.rollout import Failure


@pytest.hookspec
def pytest_agenttrace_check(trace: TraceView, item: pytest.Item) -> None:
    """Assert rules that hold for every traced test. Runs once the test's body has passed."""


@pytest.hookspec(firstresult=True)
def pytest_agenttrace_score(trace: TraceView, report: pytest.TestReport) -> float | None:
    """The optimizer's score for one run of one test, from 0 to 1. None keeps the default."""


@pytest.hookspec(firstresult=True)
def pytest_agenttrace_propose(
    prompts: dict[str, str], failures: list[Failure]
) -> dict[str, str] | None:
    """New texts for some of the optimizer's targets, or None when done.

    `prompts` is the candidate to improve, and `failures` are its failed training tests.
    """
