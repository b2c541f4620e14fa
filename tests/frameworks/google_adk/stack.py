from contextlib import nullcontext
from unittest import mock

from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.adk.telemetry.tracing import tracer
from google.adk.tools import AgentTool
from google.genai import types
from opentelemetry import trace

from tests.frameworks.loop import wait_for

Failure = RuntimeError
# Gemini's API has a key for a tool's error.
FAILURES_ON_THE_WIRE = True
TRANSFER = ("transfer_to_agent", {"agent_name": "specialist"})

# ADK always traces, so it takes an effort to see it without.
instrumented = nullcontext


def bare():
    return mock.patch.object(tracer, "_real_tracer", trace.NoOpTracer())


def build(name, tools, helper=None, hands_to=None):
    return LlmAgent(
        name=name,
        model="gemini-2.5-flash",
        instruction=f"You are {name}.",
        tools=[*tools, *([AgentTool(helper)] if helper else [])],
        sub_agents=[hands_to] if hands_to else [],
        on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
    )


def delegation(task):
    return "researcher", {"request": task}


def run(agent, question, stream):
    async def main():
        runner = InMemoryRunner(agent)
        session = await runner.session_service.create_session(
            app_name=runner.app_name, user_id="user"
        )
        async for _ in runner.run_async(
            user_id="user",
            session_id=session.id,
            new_message=types.UserContent(question),
            run_config=RunConfig(
                streaming_mode=StreamingMode.SSE if stream else StreamingMode.NONE
            ),
        ):
            pass

    wait_for(main())
