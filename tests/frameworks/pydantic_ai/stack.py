from contextlib import contextmanager

from pydantic_ai import Agent, ModelRetry

from tests.frameworks.loop import wait_for

Failure = ModelRetry
OUTPUT_TOOL = "final_result"


@contextmanager
def instrumented():
    Agent.instrument_all()
    yield
    Agent.instrument_all(False)


def build(name, tools, helper=None, output=str):
    agent = Agent(
        "openai-chat:gpt-4o",
        name=name,
        instructions=f"You are {name}.",
        tools=tools,
        output_type=output,
    )
    if helper:

        @agent.tool_plain
        async def researcher(task: str) -> str:
            return (await helper.run(task)).output

    return agent


def delegation(task):
    return "researcher", {"task": task}


async def _drain(context, events):
    async for _ in events:
        pass


def run(agent, question, stream):
    wait_for(agent.run(question, event_stream_handler=_drain if stream else None))
