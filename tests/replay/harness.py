"""Runs code under a player, as the plugin would, without the cost of a pytest run."""

import contextlib
import json
import os
from dataclasses import replace

import httpx
import openai

from pytest_agenttrace import redaction
from pytest_agenttrace.replay import hooks
from pytest_agenttrace.replay.player import Player
from pytest_agenttrace.replay.store import Store
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.records import ModelRecord

SYSTEM = "You are the billing agent of a small firm.\nUse the tools, and never guess a figure."
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"Runs {name} against the billing database and returns what it finds.",
            "parameters": {"type": "object", "properties": {"id": {"type": "integer"}}},
        },
    }
    for name in ("get_invoice", "get_customer")
]


class Listener:
    guards_replies = False

    def __init__(self):
        self.records = []

    def model_call_started(self, request):
        self.records.append(ModelRecord(id=str(len(self.records)), request=request))
        return self.records[-1]

    def model_call_ended(self, record, reply, *, replayed):
        record.reply, record.replayed = reply, replayed


class Tape:
    def __init__(self, root):
        self.root = root
        self.settings = Settings()

    def configure(self, **changes):
        self.settings = replace(self.settings, **changes)

    def cassette(self, name="test_it", file="test_a.py", shared=False):
        return Store(self.root, self.settings).cassette(file, name, shared=shared)

    @contextlib.contextmanager
    def run(self, mode="auto", *, passed=True, cassette=None, limit=100, observer=None, **options):
        """Like a new process: it knows no secret of an earlier run."""
        redaction.configure(self.settings.redact)
        player = Player(
            cassette or self.cassette(),
            mode=mode,
            settings=self.settings,
            observer=observer or Listener(),
            max_model_calls=limit,
            **options,
        )
        hooks.activate(player)
        try:
            yield player
        finally:
            hooks.activate(None)
        player.save(passed=passed)

    @property
    def text(self):
        return self.cassette().path.read_text(encoding="utf-8")

    @property
    def entries(self):
        return json.loads(self.text)["exchanges"]

    def everything_written(self):
        return b"".join(path.read_bytes() for path in self.root.rglob("*") if path.is_file())


def user(text):
    return {"role": "user", "content": text}


def chat_url():
    return os.environ["OPENAI_BASE_URL"] + "/chat/completions"


def chat(text="Hello", **options):
    with openai.OpenAI(max_retries=0) as client:
        reply = client.chat.completions.create(model="m", messages=[user(text)], **options)
        if options.get("stream"):
            return "".join(chunk.choices[0].delta.content or "" for chunk in reply if chunk.choices)
        return reply.choices[0].message.content


def run_agent(question="Show invoice 42.", system=SYSTEM, tool=lambda args: "paid"):
    messages = [{"role": "system", "content": system}, user(question)]
    with openai.OpenAI(max_retries=0) as client:
        while True:
            reply = client.chat.completions.create(model="m", messages=messages, tools=TOOLS)
            message = reply.choices[0].message
            if not message.tool_calls:
                return message.content
            messages.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls:
                result = tool(json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def post(body, path="/chat/completions", **options):
    """A bare request, for bodies that an SDK would not send."""
    content = body if isinstance(body, bytes) else json.dumps(body)
    return httpx.post(os.environ["OPENAI_BASE_URL"] + path, content=content, **options)


def body_of(*messages, **fields):
    return {"model": "m", "messages": list(messages), **fields}
