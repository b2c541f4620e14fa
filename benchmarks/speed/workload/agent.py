"""An agent with 11 tools, and the script that its model follows."""

import json
from functools import partial

from tests.support.replies import ask, say

NAMES = [
    f"{verb}_{noun}"
    for verb in ("get", "list", "update")
    for noun in ("invoice", "customer", "plan")
] + ["issue_refund", "send_reminder"]
PROMPT = "\n".join(
    f"- Use {name} when the request is about it, and check its result." for name in NAMES
)
PARAMETERS = {
    "type": "object",
    "properties": {
        "id": {"type": "integer", "description": "The record's number."},
        "since": {"type": "string", "format": "date", "description": "The first day to include."},
        "status": {"type": "string", "enum": ["open", "paid", "void"]},
    },
    "required": ["id"],
}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": name,
            "description": f"Runs {name} on the billing system and returns the record as JSON.",
            "parameters": PARAMETERS,
        },
    }
    for name in NAMES
]


def planned_call(step):
    return NAMES[step % len(NAMES)], {"id": step, "since": "2026-03-01"}


def scripted_reply(step, model_calls):
    if step == model_calls - 1:
        return say("All the records were found, and none of them needs any action today.")
    return ask(planned_call(step))


def run_agent(client, question, stream, unchecked):
    """Returns the (name, arguments) of each tool call."""
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    made = []
    while call := _ask(client, messages, stream, unchecked):
        function = call["function"]
        made.append((function["name"], json.loads(function["arguments"])))
        result = {"id": len(made), "status": "paid", "amount": 1250, "note": "Paid by transfer."}
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)})
    return made


def _ask(client, messages, stream, unchecked):
    create = partial(client.chat.completions.create, model="scripted", tools=TOOLS)
    if unchecked:
        create, messages = partial(create, extra_body={"messages": messages}), []
    if stream:
        chunks = create(messages=messages, stream=True)
        parts = [part for chunk in chunks for part in chunk.choices[0].delta.tool_calls or ()]
    else:
        reply = create(messages=messages)
        parts = reply.choices[0].message.tool_calls
    if not parts:
        return None
    arguments = "".join(part.function.arguments for part in parts)
    function = {"name": parts[0].function.name, "arguments": arguments}
    return {"id": parts[0].id, "type": "function", "function": function}
