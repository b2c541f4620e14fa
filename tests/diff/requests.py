"""The requests of a small conversation, with any part swapped out."""

from pytest_agenttrace.trace.messages import AskedCall, Message, ModelRequest, ToolReply
from tests.support.traces import offered

TOOLS = (offered("get", id="integer"), offered("now"))


def conversation(*, question="Hi", args='{"id": 1}', got='{"sum": 5}', time="9:00", **setup):
    tag, order = setup.pop("tag", "c"), setup.pop("order", 1)
    setup = {"model": "small", "system": "Be brief.", "tools": TOOLS} | setup
    first = ModelRequest(messages=(Message("user", question),), **setup)
    calls = AskedCall(f"{tag}1", "get", args), AskedCall(f"{tag}2", "now", "{}")
    results = [ToolReply(f"{tag}1", got), ToolReply(f"{tag}2", time)][::order]
    added = Message("assistant", calls=calls), *(Message("tool", results=(r,)) for r in results)
    return [first, ModelRequest(messages=added, earlier=first, **setup)]
