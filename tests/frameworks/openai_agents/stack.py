from contextlib import contextmanager

import agents
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

from tests.frameworks.loop import wait_for

Failure = RuntimeError
TRANSFER = ("transfer_to_specialist", {})

# The default processor uploads every trace.
agents.set_trace_processors([])


@contextmanager
def instrumented():
    OpenAIAgentsInstrumentor().instrument()
    yield
    OpenAIAgentsInstrumentor().uninstrument()
    agents.set_trace_processors([])


def build(name, tools, helper=None, hands_to=None):
    tools = [agents.function_tool(tool) for tool in tools]
    if helper:
        tools.append(helper.as_tool("researcher", "Looks things up."))
    handoffs = [hands_to] if hands_to else []
    return agents.Agent(
        name, instructions=f"You are {name}.", model="gpt-4o", tools=tools, handoffs=handoffs
    )


def delegation(task):
    return "researcher", {"input": task}


def run(agent, question, stream):
    async def streamed():
        async for _ in agents.Runner.run_streamed(agent, question).stream_events():
            pass

    wait_for(streamed() if stream else agents.Runner.run(agent, question))
