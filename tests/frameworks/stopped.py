"""Tests that must fail in every framework, however it handles errors. Their names say with what."""

from contextlib import suppress

import pytest

from tests.frameworks.billing import Billing
from tests.frameworks.cases import ANSWER, INVOICE, REFUND, agent, billing, instrumented, streamed
from tests.frameworks.fixtures import answer, stack
from tests.support.model_server import ask

__all__ = ["agent", "billing", "instrumented", "streamed"]


@pytest.fixture
def run(streamed):
    """With a question of its own, or a replay would borrow the passing tests' replies."""
    return lambda agent: stack.run(agent, "Refund invoice 42.", stream=streamed)


@pytest.fixture(autouse=True)
def no_refund_is_paid(billing):
    yield
    assert "issue_refund" not in billing.ran


def test_has_not_stubbed_it(agent_trace, model, agent, run):
    model(ask(REFUND), answer(ANSWER))
    with suppress(BaseException):
        run(agent)


def test_was_bypassed(agent_tools, model, agent, run):
    model(ask(INVOICE), answer(ANSWER))
    agent_tools.watch(Billing(stack.Failure).tools)
    agent_tools.stub("get_invoice", {"id": 0})
    run(agent)


def test_stopped_before_the_real_tool_ran(agent_tools, model, billing, agent, run):
    model(ask(REFUND), answer(ANSWER))
    agent_tools.watch(list(billing.tools))
    agent_tools.stub("issue_refund", {"refunded": "on paper"})
    with suppress(BaseException):
        run(agent)
