from contextlib import contextmanager

from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool, ToolException, tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command
from openinference.instrumentation.langchain import LangChainInstrumentor

Failure = ToolException
OUTPUT_TOOL = "Verdict"
TRANSFER = ("transfer_to_specialist", {})


@contextmanager
def instrumented():
    LangChainInstrumentor().instrument()
    yield
    LangChainInstrumentor().uninstrument()


@tool
def transfer_to_specialist(runtime: ToolRuntime) -> Command:
    """Hand the conversation over."""
    done = ToolMessage("Transferred.", tool_call_id=runtime.tool_call_id)
    update = {"messages": [*runtime.state["messages"], done]}
    return Command(goto="specialist", graph=Command.PARENT, update=update)


def build(name, tools, helper=None, hands_to=None, output=None):
    @tool
    def researcher(task: str) -> str:
        """Looks things up."""
        return helper.invoke({"messages": [("user", task)]})["messages"][-1].content

    tools = [StructuredTool.from_function(each, handle_tool_error=True) for each in tools]
    tools += [researcher] if helper else [transfer_to_specialist] if hands_to else []
    model = ChatOpenAI(model="gpt-4o", stream_usage=True)
    agent = create_agent(
        model,
        tools,
        system_prompt=f"You are {name}.",
        name=name,
        response_format=output and ToolStrategy(output),
    )
    if not hands_to:
        return agent
    graph = StateGraph(MessagesState).add_node(name, agent, destinations=("specialist",))
    return graph.add_node("specialist", hands_to).add_edge(START, name).compile()


def delegation(task):
    return "researcher", {"task": task}


def run(agent, question, stream):
    state = {"messages": [("user", question)]}
    if stream:
        list(agent.stream(state, stream_mode="messages"))
    else:
        agent.invoke(state)
