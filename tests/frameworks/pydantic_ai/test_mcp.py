"""The MCP adapter, against a real server in this process."""

import asyncio

import pytest
from mcp import Client, ClientSession
from mcp.server import MCPServer
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.models.test import TestModel as CallsEveryTool

from pytest_agenttrace.errors import UsageError

server = MCPServer("billing")


@server.tool()
def get_invoice(id: int) -> str:
    if id < 0:
        raise KeyError(id)
    return "real"


def in_a_session(use):
    async def main():
        async with Client(server) as client:
            return await use(client.session)

    return asyncio.run(main())


@pytest.mark.parametrize("class_too", [False, True])
def test_a_session_is_watched_stubbed_and_restored(recorder, class_too):
    async def use(session):
        async def text(id):
            result = await session.call_tool("get_invoice", arguments={"id": id})
            return "failed" if result.is_error else result.content[0].text

        if class_too:
            recorder.tools.watch(ClientSession)
        recorder.tools.watch(session)
        seen = [await text(1), await text(-1)]
        recorder.tools.fail("get_invoice", TimeoutError("ledger"), times=1)
        recorder.tools.stub("get_invoice", {"id": 3})
        seen += [await text(2), await text(3)]
        recorder.close()
        assert "call_tool" not in vars(session)
        return [*seen, await text(4)]

    assert in_a_session(use) == ["real", "failed", "failed", '{"id": 3}', "real"]
    assert [(call.received_args, bool(call.error)) for call in recorder.trace().calls] == [
        ({"id": 1}, False),
        ({"id": -1}, True),
        ({"id": 2}, True),
        ({"id": 3}, False),
    ]
    assert recorder.problems() == []


def test_a_misspelt_name_is_refused_once_the_tools_are_listed(recorder):
    async def use(session):
        recorder.tools.watch(session)
        recorder.tools.stub("get_invoices", "early")
        await session.list_tools()
        with pytest.raises(UsageError, match="Did you mean 'get_invoice'"):
            recorder.tools.stub("get_invoise", "late")

    in_a_session(use)

    [problem] = recorder.problems()
    assert "'get_invoices' is watched. Did you mean 'get_invoice'" in str(problem)


def test_an_agents_own_session_is_reached_through_the_agent(recorder):
    agent = Agent(CallsEveryTool(), toolsets=[MCPToolset(server)])
    recorder.tools.watch(agent)
    recorder.tools.stub("get_invoice", "stubbed")

    assert asyncio.run(agent.run("Go.")).output == '{"get_invoice":"stubbed"}'
    assert recorder.trace().tool_names == ["get_invoice"]
