"""The fixtures. Their docstrings are what `pytest --fixtures` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from pytest_agenttrace.plugin.attempt import ATTEMPT

if TYPE_CHECKING:
    from pytest_agenttrace.expect.view import TraceView
    from pytest_agenttrace.recording.tools import AgentTools


@pytest.fixture
def agent_trace(request: pytest.FixtureRequest) -> TraceView:
    """The agent's run so far, to read and assert on. Its model calls replay from a cassette."""
    return request.node.stash[ATTEMPT].begin().view  # type: ignore[no-any-return]


@pytest.fixture
def agent_tools(request: pytest.FixtureRequest) -> AgentTools:
    """Watch the agent's tools, stub their results or make them fail, for this test only."""
    return request.node.stash[ATTEMPT].begin().recorder.tools  # type: ignore[no-any-return]
