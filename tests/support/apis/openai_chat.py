import time

from tests.support.apis.common import SSE, args_text, fresh_id, pieces, sse

STREAM_TYPE = SSE


def whole(reply, request):
    message = {"role": "assistant", "content": reply.text or (None if reply.calls else "")}
    if reply.calls:
        message["tool_calls"] = [_call(name, args_text(args)) for name, args in reply.calls]
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    return {**_head(request, "chat.completion"), "choices": [choice], "usage": _usage(reply)}


def stream(reply, request):
    head = _head(request, "chat.completion.chunk")

    def chunk(delta, finish_reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return sse({**head, "choices": [choice]})

    yield chunk({"role": "assistant", "content": ""})
    for piece in pieces(reply.text):
        yield chunk({"content": piece})
    for index, (name, args) in enumerate(reply.calls):
        yield chunk({"tool_calls": [{"index": index, **_call(name, "")}]})
        for piece in pieces(args_text(args)):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, _finish_reason(reply))
    if (request.get("stream_options") or {}).get("include_usage"):
        yield sse({**head, "choices": [], "usage": _usage(reply)})
    yield b"data: [DONE]\n\n"


def _head(request, kind):
    model = request.get("model", "scripted")
    return {
        "id": fresh_id("chatcmpl-"),
        "object": kind,
        "created": int(time.time()),
        "model": model,
    }


def _call(name, args):
    function = {"name": name, "arguments": args}
    return {"id": fresh_id("call_"), "type": "function", "function": function}


def _finish_reason(reply):
    return "tool_calls" if reply.calls else "stop"


def _usage(reply):
    return {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
