"""Hooks that a project's conftest.py can implement."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from pytest_agenttrace.expect.view import TraceView


@pytest.hookspec
def pytest_agenttrace_check(trace: TraceView, item: pytest.Item) -> None:
    """Assert rules that hold for every traced test. Runs once the test's body has passed."""
