import time

from tests.support.apis.common import SSE, args_text, fresh_id, pieces, sse

STREAM_TYPE = SSE


def whole(reply, request):
    output = [_message(reply.text)] if reply.text or not reply.calls else []
    output += [_call(name, args_text(args)) for name, args in reply.calls]
    return {
        "id": fresh_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "status": "completed",
        "error": None,
        "model": request.get("model", "scripted"),
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": request.get("tools", []),
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def stream(reply, request):
    for number, (kind, fields) in enumerate(_events(whole(reply, request))):
        yield sse({"type": f"response.{kind}", "sequence_number": number, **fields}, named=True)


def _events(response):
    yield (
        "created",
        {"response": {**response, "status": "in_progress", "output": [], "usage": None}},
    )
    for index, item in enumerate(response["output"]):
        empty = {"content": []} if item["type"] == "message" else {"arguments": ""}
        begun = {**item, **empty, "status": "in_progress"}
        yield "output_item.added", {"output_index": index, "item": begun}
        place = {"output_index": index, "item_id": item["id"]}
        if item["type"] == "message":
            yield from _text_events(item["content"][0], {**place, "content_index": 0})
        else:
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", {**place, "delta": piece}
            yield "function_call_arguments.done", {**place, "arguments": item["arguments"]}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": response}


def _text_events(part, place):
    yield "content_part.added", {**place, "part": {**part, "text": ""}}
    for piece in pieces(part["text"]):
        yield "output_text.delta", {**place, "delta": piece, "logprobs": []}
    yield "output_text.done", {**place, "text": part["text"], "logprobs": []}
    yield "content_part.done", {**place, "part": part}


def _message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return _item("message", "msg_", role="assistant", content=content)


def _call(name, args):
    return _item("function_call", "fc_", call_id=fresh_id("call_"), name=name, arguments=args)


def _item(kind, prefix, **fields):
    return {"type": kind, "id": fresh_id(prefix), "status": "completed", **fields}
