from contextlib import contextmanager

from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIModel, ToolCallingAgent, tool

from tests.support.model_server import ask

Failure = RuntimeError
# The model is told of results in prose, with no call ids.
RESULTS_ON_THE_WIRE = False


@contextmanager
def instrumented():
    SmolagentsInstrumentor().instrument()
    yield
    SmolagentsInstrumentor().uninstrument()


def answer(text):
    return ask(("final_answer", {"answer": text}))


def build(name, tools, helper=None):
    return ToolCallingAgent(
        [tool(each) for each in tools],
        OpenAIModel("gpt-4o"),
        name=name,
        description="Looks things up.",
        managed_agents=[helper] if helper else None,
        verbosity_level=-1,
    )


def delegation(task):
    return "researcher", {"task": task}


def run(agent, question, stream):
    agent.stream_outputs = stream
    agent.run(question)
