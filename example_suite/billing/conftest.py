from contextlib import closing

import pytest

from example_suite.billing.agent import MAX_ATTEMPTS, BillingAgent
from example_suite.billing.database import open_books
from example_suite.billing.tools import Billing


def pytest_agenttrace_check(trace):
    """Rules for every run, whatever its test is about."""
    trace.assert_valid_args()
    trace.assert_no_loops(at_most=MAX_ATTEMPTS)


@pytest.fixture
def books():
    with closing(open_books()) as books:
        yield books


@pytest.fixture
def sign_in(books, agent_tools):
    def agent_for(role):
        tools = Billing(books, role).tools()
        # The wire shows what the model asked for. Watching adds which calls raised.
        agent_tools.watch(tools)
        return BillingAgent(tools, role)

    return agent_for


@pytest.fixture
def clerk(sign_in):
    return sign_in("clerk")


@pytest.fixture
def admin(sign_in):
    return sign_in("admin")
