from contextlib import closing

import pytest

from example_suite.billing.agent import BillingAgent
from example_suite.billing.database import open_books
from example_suite.billing.marks import known_failure
from example_suite.billing.tools import Billing


def pytest_addoption(parser):
    parser.addoption(
        "--regressed",
        action="store_true",
        help="apply each demo test's edit to the shipped agent, so that the test fails",
    )


# A failing run is never recorded, but an expected failure is. So the "edited" cases keep the
# model's replies to each edited agent, and a --regressed run borrows them instead of going live.
@pytest.fixture(
    params=["shipped", pytest.param("edited", marks=known_failure("the edit is a bug"))]
)
def agent_after(request, agent_tools):
    edited = request.param == "edited" or request.config.getoption("regressed", False)
    with closing(open_books()) as books:
        tools = Billing(books).tools()
        agent_tools.watch(tools)
        agent = BillingAgent(tools)
        yield lambda edit: edit(agent) if edited else agent
