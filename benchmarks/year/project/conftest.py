import pytest
from shop.tools import TOOLS


@pytest.fixture(autouse=True)
def stubbed_tools(agent_tools):
    agent_tools.watch(TOOLS)
    agent_tools.stub("issue_refund", {"refunded": True})
    agent_tools.stub("update_address", {"updated": True})
    agent_tools.stub("send_email", {"sent": True})


def pytest_agenttrace_check(trace):
    trace.assert_valid_args()
    trace.assert_no_loops()
    if trace.outcome != "clarification":
        trace.assert_grounded()
