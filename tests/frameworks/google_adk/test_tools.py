import asyncio
from unittest import mock

from google.adk.tools import FunctionTool, ToolContext

from tests.recording.runs import tool_records


def test_a_function_tool_keeps_its_declaration_and_its_context(recorder):
    def get_invoice(id: int, tool_context: ToolContext) -> dict:
        """Look up an invoice."""
        return {"call": tool_context.function_call_id}

    tool = FunctionTool(get_invoice)
    declared = tool._get_declaration()
    recorder.tools.watch(tool)
    context = ToolContext(mock.MagicMock(), function_call_id="c1")

    assert asyncio.run(tool.run_async(args={"id": 42}, tool_context=context)) == {"call": "c1"}
    assert tool._get_declaration() == declared
    [call] = tool_records(recorder)
    assert (call.received_args, call.call_id) == ({"id": 42}, "c1")
