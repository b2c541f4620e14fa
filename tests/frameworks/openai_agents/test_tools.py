import asyncio

import agents
import pytest
from agents.tool_context import ToolContext

from pytest_agenttrace.errors import UsageError
from tests.recording.runs import tool_records

agents.set_trace_processors([])


def invoke(tool, arguments):
    context = ToolContext(None, tool_name=tool.name, tool_call_id="c1", tool_arguments=arguments)
    return asyncio.run(tool.on_invoke_tool(context, arguments))


@agents.function_tool(name_override="get_invoice")
async def look_up(context: ToolContext, id: int) -> str:
    raise KeyError(id)


def test_the_function_is_watched_beneath_the_sdks_conversion_and_error_handler(recorder):
    recorder.tools.watch(look_up)
    invoke(look_up, '{"id": "42"}')

    [call] = tool_records(recorder)
    assert (call.name, call.call_id) == ("get_invoice", "c1")
    assert (call.received_args, call.error) == ({"id": 42}, "KeyError: 42")


def test_a_hand_made_tool_is_stubbed_and_restored(recorder):
    async def on_invoke(context, arguments):
        return "real"

    tool = agents.FunctionTool("pay", "Pays.", {"type": "object", "properties": {}}, on_invoke)
    recorder.tools.watch([tool])
    recorder.tools.stub("pay", lambda amount: f"stubbed {amount}")

    assert invoke(tool, '{"amount": 5}') == "stubbed 5"
    recorder.close()
    assert invoke(tool, '{"amount": 5}') == "real"


def test_agents_that_hand_over_to_each_other_are_each_watched(recorder):
    specialist = agents.Agent("specialist", tools=[look_up, agents.WebSearchTool()])
    triage = agents.Agent("triage", handoffs=[agents.handoff(specialist)])
    specialist.handoffs.append(triage)
    recorder.tools.watch(triage)

    assert recorder.tools.watched_names == ["get_invoice"]


def test_a_tool_that_the_provider_runs_is_refused(recorder):
    with pytest.raises(UsageError, match="WebSearchTool"):
        recorder.tools.watch([look_up, agents.WebSearchTool()])
