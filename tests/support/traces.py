"""Traces for unit tests, with no model and no spans.

    trace_of(did("search", limit=10), [did("get", id=1), "list"], answer="Three.")

Each step is one round: a tool name, a `did(...)`, or a list of those asked for together.
"""

import json
from dataclasses import replace

from pytest_agenttrace.trace.messages import Tool
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import ModelCall, ToolCall, Usage, walk


def did(name, args=None, /, *, result="ok", error=None, **more_args):
    """A finished call. Text for `args` stands for arguments that are not JSON."""
    if not isinstance(args, str):
        args = {**(args or {}), **more_args}
    return ToolCall(
        name,
        maybe_args=None if isinstance(args, str) else args,
        maybe_raw_args=args if isinstance(args, str) else json.dumps(args),
        maybe_result=result,
        maybe_error=error,
    )


def offered(name, *, required=(), **types):
    """A tool whose schema gives each argument a JSON type: `offered("get", id="integer")`."""
    properties = {key: {"type": kind} for key, kind in types.items()}
    return Tool(name, schema={"type": "object", "properties": properties, "required": [*required]})


def trace_of(*steps, answer="Done.", question="Help me.", tools=None, **fields):
    """`tools` defaults to those called, with no schema. `fields` override the Trace's own."""
    rounds = [_round(number, step, "", question) for number, step in enumerate(steps, 1)]
    rounds.append(_round(len(rounds) + 1, [], answer, question))
    if tools is None:
        tools = [node.name for node in walk(rounds) if isinstance(node, ToolCall)]
    tools = [Tool(tool) if isinstance(tool, str) else tool for tool in tools]
    facts = {
        "maybe_tools_offered": {tool.name: tool for tool in tools},
        "maybe_input": question,
        "maybe_output": answer,
        "maybe_outcome": "answer",
    }
    return Trace(tuple(rounds), **facts | fields)


def _round(number, step, text, question):
    asked = step if isinstance(step, list) else [step]
    calls = (did(call) if isinstance(call, str) else call for call in asked)
    return ModelCall(
        number,
        model="test-model",
        user_input=question if number == 1 else None,
        maybe_text=text,
        maybe_usage=Usage(100, 10),
        children=tuple(replace(call, maybe_round=number) for call in calls),
    )
