import asyncio

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, Tool, tool

from tests.recording.runs import tool_records


class GetInvoice(BaseTool):
    name: str = "get_invoice"
    description: str = "Look up an invoice."

    def _run(self, id: int, run_manager=None):
        return f"real, managed: {run_manager is not None}"


class GetInvoiceAsync(GetInvoice):
    async def _arun(self, id: int, run_manager=None):
        return self._run(id, run_manager)


def test_a_subclass_is_recorded_once_a_call_and_keeps_its_schema(recorder):
    tools = [GetInvoice(), GetInvoiceAsync()]
    before = [each.args for each in tools]
    recorder.tools.watch(tools)
    for each in tools:
        assert each.invoke({"id": 1}) == "real, managed: True"
        assert asyncio.run(each.ainvoke({"id": 2})) == "real, managed: True"

    assert [call.received_args for call in tool_records(recorder)] == [{"id": 1}, {"id": 2}] * 2
    assert [each.args for each in tools] == before
    recorder.close()
    assert not any({"_run", "_arun"} & vars(each).keys() for each in tools)


def test_injected_arguments_still_arrive_and_are_not_the_models(recorder):
    @tool
    async def whoami(greeting: str, config: RunnableConfig) -> str:
        """Greet the user."""
        return f"{greeting} {config['configurable']['user']}"

    recorder.tools.watch(whoami)
    reply = asyncio.run(whoami.ainvoke({"greeting": "Hi"}, {"configurable": {"user": "Ada"}}))

    assert reply == "Hi Ada"
    assert tool_records(recorder)[0].received_args == {"greeting": "Hi"}


def test_a_stub_needs_no_artifact(recorder):
    @tool(response_format="content_and_artifact")
    def search(query: str):
        """Search."""
        return "real", ["page"]

    recorder.tools.watch(search)
    recorder.tools.stub("search", "stubbed")

    assert search.invoke({"query": "March"}) == "stubbed"
    assert tool_records(recorder)[0].result == "stubbed"


def test_a_plain_tool_is_stubbed(recorder):
    search = Tool("search", lambda query: "real", "Search.")
    recorder.tools.watch({"any key": search})
    recorder.tools.stub("search", "stubbed")

    assert search.invoke("March") == "stubbed"
    assert tool_records(recorder)[0].received_args == {"query": "March"}
