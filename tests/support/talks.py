"""One conversation, written as a request to each API."""

import json
from dataclasses import dataclass, field

SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "note": {"type": "string"}},
    "required": ["id", "note"],
}


@dataclass
class Talk:
    """A question, two calls in one round, their results, and an answer."""

    system: str = "Be brief."
    description: str = "Find an invoice."
    schema: dict = field(default_factory=SCHEMA.copy)
    question: str = "Is it paid?"
    args: dict = field(default_factory=lambda: {"id": 42})
    ids: tuple = ("a", "b")
    results: tuple = ("paid", "Acme")
    results_reversed: bool = False
    answer: str = "Yes."

    def tool(self, schema_field):
        return {"name": "get_invoice", "description": self.description, schema_field: self.schema}

    def calls(self):
        return list(zip(self.ids, ("get_invoice", "get_customer"), strict=True))

    def replies(self):
        replies = [(*call, result) for call, result in zip(self.calls(), self.results, strict=True)]
        return replies[::-1] if self.results_reversed else replies


def _text(result):
    return result if isinstance(result, str) else json.dumps(result)


def _said(role, content):
    return {"role": role, "content": content}


def _openai_chat(talk, write_args=json.dumps):
    calls = [
        {"id": id, "function": {"name": name, "arguments": write_args(talk.args)}}
        for id, name in talk.calls()
    ]
    return {
        "model": "m",
        "temperature": 0,
        "tools": [{"type": "function", "function": talk.tool("parameters")}],
        "messages": [
            _said("system", talk.system),
            _said("user", talk.question),
            {"role": "assistant", "tool_calls": calls},
            *({**_said("tool", _text(r)), "tool_call_id": id} for id, _, r in talk.replies()),
            _said("assistant", talk.answer),
        ],
    }


def _responses(talk):
    args = json.dumps(talk.args)
    return {
        "model": "m",
        "temperature": 0,
        "instructions": talk.system,
        "tools": [{"type": "function", **talk.tool("parameters")}],
        "input": [
            _said("user", [{"type": "input_text", "text": talk.question}]),
            *(
                {"type": "function_call", "call_id": id, "name": name, "arguments": args}
                for id, name in talk.calls()
            ),
            *(
                {"type": "function_call_output", "call_id": id, "output": _text(result)}
                for id, _, result in talk.replies()
            ),
            _said("assistant", talk.answer),
        ],
    }


def _anthropic(talk):
    calls = [
        {"type": "tool_use", "id": id, "name": n, "input": talk.args} for id, n in talk.calls()
    ]
    results = [
        {"type": "tool_result", "tool_use_id": id, "content": [{"type": "text", "text": _text(r)}]}
        for id, _, r in talk.replies()
    ]
    return {
        "model": "m",
        "temperature": 0,
        "system": [{"type": "text", "text": talk.system}],
        "tools": [talk.tool("input_schema")],
        "messages": [
            _said("user", talk.question),
            _said("assistant", calls),
            _said("user", results),
            _said("assistant", talk.answer),
        ],
    }


def _gemini(talk):
    calls = [{"functionCall": {"id": id, "name": n, "args": talk.args}} for id, n in talk.calls()]
    results = [
        {"function_response": {"id": id, "name": name, "response": {"result": result}}}
        for id, name, result in talk.replies()
    ]
    return {
        "temperature": 0,
        "systemInstruction": {"parts": [{"text": talk.system}]},
        "tools": [{"functionDeclarations": [talk.tool("parameters")]}],
        "contents": [
            {"role": "user", "parts": [{"text": talk.question}]},
            {"role": "model", "parts": calls},
            {"role": "user", "parts": results},
            {"role": "model", "parts": [{"text": talk.answer}]},
        ],
    }


def _converse(talk):
    calls = [
        {"toolUse": {"toolUseId": id, "name": n, "input": talk.args}} for id, n in talk.calls()
    ]
    results = [
        {
            "toolResult": {
                "toolUseId": id,
                "content": [{"text" if isinstance(r, str) else "json": r}],
            }
        }
        for id, _, r in talk.replies()
    ]
    spec = {**talk.tool("inputSchema"), "inputSchema": {"json": talk.schema}}
    return {
        "temperature": 0,
        "system": [{"text": talk.system}],
        "toolConfig": {"tools": [{"toolSpec": spec}]},
        "messages": [
            _said("user", [{"text": talk.question}]),
            _said("assistant", calls),
            _said("user", results),
            _said("assistant", [{"text": talk.answer}]),
        ],
    }


BUILDERS = {
    "openai-chat": _openai_chat,
    "openai-responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock-converse": _converse,
    "ollama-chat": lambda talk: _openai_chat(talk, write_args=dict),
}


def places(value, path=()):
    """The path of every value in a JSON document."""
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step)
            yield from places(inner, (*path, step))
