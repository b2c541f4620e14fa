import asyncio

import pytest
from pydantic_ai import Agent, ApprovalRequired, DeferredToolRequests, FunctionToolset, RunContext
from pydantic_ai.models.test import TestModel as CallsEveryTool

from pytest_agenttrace.errors import UsageError
from tests.recording.runs import tool_records


def get_invoice(context: RunContext[object], id: int) -> str:
    return "real"


def run(agent):
    return asyncio.run(agent.run("Go.")).output


def test_the_context_gives_the_call_id_and_is_no_argument(recorder):
    agent = Agent(CallsEveryTool(), tools=[get_invoice])
    recorder.tools.watch(agent)
    run(agent)

    [call] = tool_records(recorder)
    assert call.received_args == {"id": 0}
    assert call.call_id.endswith("get_invoice")


def test_a_tool_goes_by_the_name_that_the_model_sees(recorder):
    toolset = FunctionToolset([get_invoice]).renamed({"read": "get_invoice"}).prefixed("billing")
    agent = Agent(CallsEveryTool(), toolsets=[toolset])
    recorder.tools.watch(toolset)
    recorder.tools.stub("billing_read", "stubbed")

    assert run(agent) == '{"billing_read":"stubbed"}'
    recorder.close()
    assert run(agent) == '{"billing_read":"real"}'


def test_waiting_for_approval_is_no_failure(recorder):
    def issue_refund() -> str:
        raise ApprovalRequired

    agent = Agent(CallsEveryTool(), tools=[issue_refund], output_type=[str, DeferredToolRequests])
    recorder.tools.watch(agent)

    assert run(agent).approvals
    assert tool_records(recorder) == []


def test_an_agent_whose_tools_are_made_for_each_run_is_refused(recorder):
    agent = Agent(CallsEveryTool(), toolsets=[lambda context: FunctionToolset([get_invoice])])

    with pytest.raises(UsageError, match="Cannot watch the Agent"):
        recorder.tools.watch(agent)
