"""The same small tool loop on each real SDK.

An agent is a generator: it yields a request's arguments and is sent the SDK's reply, or the list
of a stream's chunks. So one agent serves the sync and the async client.
"""

import json
import uuid

SYSTEM = "You are a billing agent. Always check the invoice first."
QUESTION = "Is invoice 42 paid?"
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
TOOL = {"name": "get_invoice", "description": "Find an invoice."}
FUNCTION = {"type": "function", "function": {**TOOL, "parameters": SCHEMA}}
USER = {"role": "user", "content": QUESTION}


def get_invoice(args):
    return {"id": args["id"], "paid": True}


def result_of(args_text):
    return json.dumps(get_invoice(json.loads(args_text)))


def chat(system, stream):
    """OpenAI Chat Completions, which litellm and Mistral speak too."""
    messages = [{"role": "system", "content": system}, USER]
    while True:
        reply = yield {"messages": messages, "tools": [FUNCTION]}
        text, calls = _gather(reply) if stream else _read(reply.choices[0].message)
        if not calls:
            return text
        listed = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": args}}
            for id, name, args in calls
        ]
        messages.append({"role": "assistant", "content": text, "tool_calls": listed})
        for id, _, args in calls:
            messages.append({"role": "tool", "tool_call_id": id, "content": result_of(args)})


def _read(message):
    calls = [(c.id, c.function.name, c.function.arguments) for c in message.tool_calls or []]
    return message.content or "", calls


def _gather(chunks):
    text, calls = "", []
    for chunk in chunks:
        for choice in getattr(chunk, "data", chunk).choices:
            words, pieces = _read(choice.delta)
            text += words
            for id, name, args in pieces:
                if name:
                    calls.append([id or uuid.uuid4().hex, name, ""])
                calls[-1][2] += args or ""
    return text, calls


def responses(system, stream, *, stateful=False):
    request = {"instructions": system, "tools": [{"type": "function", **FUNCTION["function"]}]}
    request["input"] = QUESTION if stateful else [USER]
    while True:
        reply = yield request
        response = reply[-1].response if stream else reply
        results = [
            {"type": "function_call_output", "call_id": c.call_id, "output": result_of(c.arguments)}
            for c in response.output
            if c.type == "function_call"
        ]
        if not results:
            return response.output_text
        if stateful:
            request |= {"previous_response_id": response.id, "input": results}
        else:
            request["input"] += [*response.output, *results]


def anthropic(system, stream):
    messages = [USER]
    tools = [{**TOOL, "input_schema": SCHEMA}]
    while True:
        reply = yield {"system": system, "messages": messages, "tools": tools, "max_tokens": 100}
        message = reply[-1].message if stream else reply
        calls = [block for block in message.content if block.type == "tool_use"]
        if not calls:
            return message.content[0].text
        results = [
            {"type": "tool_result", "tool_use_id": c.id, "content": result_of(json.dumps(c.input))}
            for c in calls
        ]
        messages.append({"role": "assistant", "content": message.content})
        messages.append({"role": "user", "content": results})


def gemini(system, stream):
    contents = [{"role": "user", "parts": [{"text": QUESTION}]}]
    tools = [{"function_declarations": [FUNCTION["function"]]}]
    while True:
        reply = yield {
            "contents": contents,
            "config": {"system_instruction": system, "tools": tools},
        }
        chunks = reply if stream else [reply]
        parts = [part for chunk in chunks for part in chunk.candidates[0].content.parts]
        results = [
            {
                "function_response": {
                    "name": call.name,
                    "response": {"result": get_invoice(call.args)},
                }
            }
            for part in parts
            if (call := part.function_call)
        ]
        if not results:
            return "".join(part.text for part in parts)
        contents += [{"role": "model", "parts": parts}, {"role": "user", "parts": results}]


def converse(system, stream):
    messages = [{"role": "user", "content": [{"text": QUESTION}]}]
    tools = {"tools": [{"toolSpec": {**TOOL, "inputSchema": {"json": SCHEMA}}}]}
    while True:
        reply = yield {"system": [{"text": system}], "messages": messages, "toolConfig": tools}
        content = _converse_blocks(reply) if stream else reply["output"]["message"]["content"]
        results = [
            {"toolUseId": call["toolUseId"], "content": [{"json": get_invoice(call["input"])}]}
            for block in content
            if (call := block.get("toolUse"))
        ]
        if not results:
            return content[0]["text"]
        messages.append({"role": "assistant", "content": content})
        messages.append({"role": "user", "content": [{"toolResult": each} for each in results]})


def _converse_blocks(events):
    text, calls = "", []
    for event in events:
        if start := event.get("contentBlockStart"):
            calls.append({**start["start"]["toolUse"], "input": ""})
        elif delta := event.get("contentBlockDelta", {}).get("delta"):
            text += delta.get("text", "")
            if "toolUse" in delta:
                calls[-1]["input"] += delta["toolUse"]["input"]
    uses = [{"toolUse": {**call, "input": json.loads(call["input"])}} for call in calls]
    return [{"text": text}, *uses] if text else uses


def ollama(system, stream):
    messages = [{"role": "system", "content": system}, USER]
    while True:
        reply = yield {"messages": messages, "tools": [FUNCTION]}
        parts = [chunk.message for chunk in (reply if stream else [reply])]
        calls = [call for part in parts for call in part.tool_calls or []]
        if not calls:
            return "".join(part.content for part in parts)
        messages.append({"role": "assistant", "tool_calls": calls})
        for call in calls:
            result = json.dumps(get_invoice(call.function.arguments))
            messages.append({"role": "tool", "tool_name": call.function.name, "content": result})
