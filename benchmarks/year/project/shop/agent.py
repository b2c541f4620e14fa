"""A plain tool-calling loop over OpenAI's chat format."""

import json
from pathlib import Path

import httpx
import scripted_model

from shop.tools import OFFERED, TOOLS

MODEL = "scripted-1"
MOST_ROUNDS = 25
PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")

# The transport answers in this process, so nothing is sent to the address.
_client = httpx.Client(
    base_url="http://127.0.0.1/v1", transport=httpx.MockTransport(scripted_model.respond)
)


def run_agent(question):
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    for _ in range(MOST_ROUNDS):
        request = {"model": MODEL, "messages": messages, "tools": OFFERED}
        message = _client.post("/chat/completions", json=request).json()["choices"][0]["message"]
        messages.append(message)
        calls = message.get("tool_calls", [])
        for call in calls:
            result = _execute(call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        if not calls or calls[-1]["function"]["name"] == "ask_user":
            return message["content"]
    return None


def _execute(name, arguments):
    try:
        result = TOOLS[name](**json.loads(arguments))
    except Exception as error:
        result = {"error": f"{type(error).__name__}: {error}"}
    return json.dumps(result)
