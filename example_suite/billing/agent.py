"""The agent's loop: ask the model, run the tools that it calls, and repeat until it answers."""

import json
import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from openai import OpenAI
from openai.types.chat import ChatCompletionFunctionToolParam, ChatCompletionMessage

from example_suite.billing import notes
from example_suite.billing.database import TODAY
from example_suite.billing.schemas import SCHEMAS
from example_suite.billing.tools import Tools

PROMPT = Path(__file__).with_name("prompt.md")
MAX_ROUNDS = 8
MAX_ATTEMPTS = 3
TIMED_OUT = {"error": "timeout"}


@cache
def connect() -> OpenAI:
    return OpenAI(
        base_url=os.environ.get("OPENAI_BASE_URL", "http://127.0.0.1:8080/v1"),
        api_key=os.environ.get("OPENAI_API_KEY", "not-needed"),
    )


@dataclass
class BillingAgent:
    """One conversation. Each `ask` is a turn, and sees the turns before it."""

    tools: Tools
    role: str = "clerk"
    prompt: str = field(default_factory=lambda: PROMPT.read_text(encoding="utf-8"))
    schemas: list[ChatCompletionFunctionToolParam] = field(default_factory=SCHEMAS.copy)
    client: OpenAI = field(default_factory=connect)
    history: list[Any] = field(default_factory=list)

    def ask(self, question: str) -> str:
        self.history.append({"role": "user", "content": question})
        results: list[object] = []
        for _ in range(MAX_ROUNDS):
            reply = self._next_reply()
            self.history.append(reply.model_dump(exclude_none=True))
            if not reply.tool_calls:
                return reply.content or ""
            for call in self.history[-1]["tool_calls"]:
                results.append(self._run(**call["function"]))
                self.history.append(
                    {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(results[-1])}
                )
            if note := self.note_after(results):
                self.history.append({"role": "system", "content": note})
        return "Sorry, I could not finish that."

    def note_after(self, results: list[object]) -> str | None:
        """Say what to do next, given this turn's tool results so far."""
        if results[-1] == TIMED_OUT:
            return notes.RETRY if results.count(TIMED_OUT) < MAX_ATTEMPTS else notes.GIVE_UP
        if results[-1] == {"refundable": True}:
            return notes.REFUNDABLE
        return None

    def _next_reply(self) -> ChatCompletionMessage:
        completion = self.client.chat.completions.create(
            model=os.environ.get("EXAMPLE_MODEL", "smollm3-3b"),
            messages=[
                {"role": "system", "content": self.prompt},
                {"role": "system", "content": f"Today is {TODAY}. {notes.BRIEFINGS[self.role]}"},
                *self.history,
            ],
            tools=self.schemas,
            temperature=0,
            max_completion_tokens=200,
        )
        return completion.choices[0].message

    def _run(self, name: str, arguments: str) -> object:
        try:
            return self.tools[name](**json.loads(arguments))
        except TimeoutError:
            return TIMED_OUT
        except Exception as error:  # The model explains it to the user.
            return {"error": str(error)}
