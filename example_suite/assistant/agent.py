"""The assistant's loop: at most four rounds of asking the model and running its tool calls."""

import json
import os
from pathlib import Path
from typing import Any

from example_suite.assistant.tools import SCHEMAS, TOOLS
from example_suite.billing.agent import connect

PROMPT = Path(__file__).resolve().with_name("prompt.md")
MAX_ROUNDS = 4


def prompt_file() -> Path:
    return Path(os.environ.get("ASSISTANT_PROMPT", PROMPT)).resolve()


def answer(question: str) -> str | None:
    """None if the model still wants tools after its last round."""
    messages: list[Any] = [
        {"role": "system", "content": prompt_file().read_text(encoding="utf-8")},
        {"role": "user", "content": question},
    ]
    for _ in range(MAX_ROUNDS):
        completion = connect().chat.completions.create(
            model=os.environ.get("EXAMPLE_MODEL", "smollm3-3b"),
            messages=messages,
            tools=SCHEMAS,
            # One call a round: a small model that may ask for several repeats itself.
            stop="</tool_call>",
            temperature=0,
            max_completion_tokens=80,
        )
        reply: Any = completion.choices[0].message
        # A call that was cut off has broken arguments, which servers refuse to take back.
        if not reply.tool_calls or completion.choices[0].finish_reason == "length":
            return str(reply.content or "")
        messages.append(reply.model_dump(exclude_none=True))
        for call in reply.tool_calls:
            result = _run(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return None


def _run(name: str, arguments: str) -> str:
    try:
        return str(TOOLS[name](**json.loads(arguments)))
    except Exception as error:
        return f"Error: {error}"
