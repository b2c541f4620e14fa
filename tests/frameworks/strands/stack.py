from contextlib import nullcontext
from unittest import mock

from opentelemetry import trace
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.telemetry.tracer import get_tracer

Failure = RuntimeError

# Strands always traces, so it takes an effort to see it without.
instrumented = nullcontext


def bare():
    return mock.patch.object(get_tracer(), "tracer", trace.NoOpTracer())


def build(name, tools, helper=None):
    @tool
    def researcher(task: str) -> str:
        """Looks things up."""
        return str(helper(task))

    return Agent(
        OpenAIModel(model_id="gpt-4o"),
        name=name,
        system_prompt=f"You are {name}.",
        tools=[*map(tool, tools), *([researcher] if helper else [])],
        callback_handler=None,
    )


def delegation(task):
    return "researcher", {"task": task}


def run(agent, question, stream):
    agent.model.update_config(stream=stream)
    agent(question)
