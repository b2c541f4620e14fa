from tests.support.apis.common import SSE, args_text, fresh_id, pieces, sse

STREAM_TYPE = SSE


def whole(reply, request):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    content += [
        {"type": "tool_use", "id": fresh_id("toolu_"), "name": name, "input": args}
        for name, args in reply.calls
    ]
    return {
        "id": fresh_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": request.get("model", "scripted"),
        "content": content,
        "stop_reason": "tool_use" if reply.calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.input_tokens - reply.cached_tokens,
            "cache_read_input_tokens": reply.cached_tokens,
            "cache_creation_input_tokens": 0,
            "output_tokens": reply.output_tokens,
        },
    }


def stream(reply, request):
    return (sse(event, named=True) for event in events(reply, request))


def events(reply, request):
    message = whole(reply, request)
    usage = {**message["usage"], "output_tokens": 1}
    begun = {**message, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": begun}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty = {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
        else:
            empty = {"input": {}}
            parts = ["", *pieces(args_text(block["input"] or ""))]
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in parts]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {
        "type": "message_delta",
        "delta": ending,
        "usage": {"output_tokens": reply.output_tokens},
    }
    yield {"type": "message_stop"}
