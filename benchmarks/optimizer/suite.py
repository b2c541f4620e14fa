"""The made-up task as tests. Requests go through httpx to the script, and open no socket."""

import json
from pathlib import Path

import httpx
import pytest

from benchmarks.optimizer import scripted

REQUESTS = scripted.requests(60)
SCHEMAS = [{"type": "function", "function": {"name": name}} for name in scripted.TOOLS]


def serve(request):
    message = scripted.agent_reply(json.loads(request.content))
    finish = "tool_calls" if "tool_calls" in message else "stop"
    return httpx.Response(200, json={"choices": [{"message": message, "finish_reason": finish}]})


CLIENT = httpx.Client(transport=httpx.MockTransport(serve), base_url="http://127.0.0.1/v1")


def run_agent(request):
    messages = [
        {"role": "system", "content": Path("prompt.md").read_text(encoding="utf-8")},
        {"role": "user", "content": request},
    ]
    while True:
        body = {"model": "scripted", "messages": messages, "tools": SCHEMAS, "temperature": 0}
        reply = CLIENT.post("/chat/completions", json=body).json()["choices"][0]["message"]
        if "tool_calls" not in reply:
            return
        result = {"role": "tool", "tool_call_id": reply["tool_calls"][0]["id"], "content": "ok"}
        messages += [reply, result]


@pytest.mark.parametrize("number", range(len(REQUESTS)))
def test_request(agent_trace, number):
    request, plan = list(REQUESTS.items())[number]
    run_agent(request)

    for tool in plan:
        agent_trace.assert_called(tool)
    agent_trace.assert_only(*plan)
